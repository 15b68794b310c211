"""The choices of one run, each made as a script says and noted with its probability."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

from mcrl.following.shoes import equal_cards

MOST_OPTIONS = 4096  # a wider draw can only be followed as a seed
_SLIVER = 1e-12  # of the unit interval: what rounding leaves between two cuts that should meet
_LEAST_CHANCE = 1e-18  # ends a path that stays in a rejection loop


class Lost(BaseException):
    """The code did something that cannot be followed. Its `except Exception` must not see this."""


class TooUnlikely(BaseException):
    """The rest of this path is not worth following."""


class Deck(NamedTuple):
    """Equally likely `ranks`, and the name of the student's function that draws one of them.

    The `spare` cards follow any stack, for code that draws more than it needs. With `guesses`, a
    stack also feeds other draws that have the deck's probabilities, as if they listed it in order.
    """

    ranks: tuple[int, ...]
    helper: str
    spare: tuple[int, ...] = ()
    guesses: bool = True


@lru_cache(maxsize=256)
def evenly(count: int) -> tuple[float, ...]:
    return (1 / count,) * count


@lru_cache(maxsize=8)
def deck_law(deck: Deck) -> tuple[list[int], list[float]]:
    """The different cards, and their probabilities."""
    cards = sorted(set(deck.ranks))
    return cards, [deck.ranks.count(card) / len(deck.ranks) for card in cards]


class Draws:
    """Takes the options in `script`, and after those the first that is possible.

    With `stacked` cards, the deck deals those instead.
    """

    def __init__(self, deck: Deck | None = None) -> None:
        self.deck, self._wide = deck, 1
        self.start((), None)

    def start(
        self, script: Sequence[int], stacked: Sequence[int] | None, real: list[Any] | None = None
    ) -> None:
        """`real` are the values to give, in turn, in place of undecided ones."""
        self._script, self._stacked, self.real = script, stacked, real
        self._undecided: list[Callable[[Callable[[], float]], Any]] = []
        # For each `decide`: the picks and the cards before it, and whether it took a card.
        self._deciding: list[tuple[int, int, bool]] = []
        self.picks: list[int] = []
        self.forks: list[tuple[int, float, Sequence[float]]] = []  # depth, chance so far, options
        self.cards: list[int] = []
        self.seeds: list[int] = []  # wide draws that have not been used as seeds yet
        self.chance, self.is_lost = 1.0, False

    def lose(self, *_: object, **__: object) -> NoReturn:
        self.is_lost = True  # a bare `except:` would swallow the exception
        raise Lost

    def undecided(self, stand_in: Any, realise: Callable[[Callable[[], float]], Any]) -> Any:
        """`realise(uniform)` gives a real value that agrees with what `stand_in` came to be."""
        if self.real is None:
            self._undecided.append(realise)
            return stand_in
        return self.real.pop(0) if self.real else self.lose()

    def uniform(self) -> Any:
        span = [0.0, 1.0]
        return self.undecided(Uniform(self, span), lambda u: span[0] + u() * (span[1] - span[0]))

    def decide(self, chances: Sequence[float]) -> int:
        """A `pick` for a stand-in, which a real value has no need of."""
        picks, cards = len(self.picks), len(self.cards)
        option = self.pick(chances)
        self._deciding.append((picks, cards, len(self.cards) > cards))
        return option

    def realised(self) -> tuple[list[int], list[int] | None, list[Any]] | None:
        """How to `start` this run again with real values, unless it had no others."""
        if not self._undecided:
            return None
        picks = {depth for depth, _, took_card in self._deciding if not took_card}
        cards = {place for _, place, took_card in self._deciding if took_card}
        script = [option for depth, option in enumerate(self.picks) if depth not in picks]
        stack = [card for place, card in enumerate(self.cards) if place not in cards]
        real = [realise(self._real_uniform) for realise in self._undecided]
        return script, None if self._stacked is None else stack, real

    def any_of(self, chances: Sequence[float]) -> int:
        """A real draw, which belongs to no path."""
        ends = list(accumulate(chances))
        return bisect(ends, self._real_uniform() * ends[-1])

    def _real_uniform(self) -> float:
        return self._arbitrary(2**53) / 2**53

    def _arbitrary(self, count: int) -> int:
        """Another number below `count` each time. Every usual generator is followed or watched."""
        self._wide = (self._wide * 6364136223846793005 + 1) % 2**64
        return self._wide * count >> 64

    def pick(self, chances: Sequence[float]) -> int:
        """One of the options, by its index."""
        if self._stacked is not None and len(chances) > 2 and (at := self._places(chances)):
            places = at[self.card()]
            return places[(len(self.cards) + self.cards[0]) % len(places)]
        depth = len(self.picks)
        if depth < len(self._script):
            option = self._script[depth]
            if option >= len(chances):
                self.lose()
        else:
            option = 0
            while not chances[option]:
                option += 1
            self.forks.append((depth, self.chance, chances))
        self.picks.append(option)
        self.chance *= chances[option]
        if self.chance < _LEAST_CHANCE:
            raise TooUnlikely
        return option

    def below(self, count: int) -> int:
        """A uniform integer from 0 to `count` - 1."""
        if count > MOST_OPTIONS:
            self.seeds.append(self._arbitrary(count))  # a result that depends on it won't repeat
            return self.seeds[-1]
        return self.index(evenly(count), self.pick) if count > 1 else 0

    def index(self, chances: Sequence[float], pick: Callable[[Sequence[float]], int]) -> int:
        """`pick(chances)`, in which the equal cards of a shoe are one option."""
        count = len(chances)
        groups = equal_cards(count) if self.deck else []
        if not groups or max(chances) - min(chances) > _SLIVER:
            return pick(chances)
        group = groups[pick([len(group) / count for group in groups])]
        return group[self._arbitrary(len(group))]

    def use_seed(self, seed: object) -> None:
        """A fresh random seed changes no law. A fixed one does, and only sampling can tell how."""
        if isinstance(seed, int | np.integer) and seed in self.seeds:
            self.seeds.remove(int(seed))
        elif seed is not None:
            self.lose()

    def card(self) -> int:
        assert self.deck
        if self._stacked is not None:
            return self._next_stacked()
        cards, chances = deck_law(self.deck)
        self.cards.append(cards[self.pick(chances)])
        return self.cards[-1]

    def _next_stacked(self) -> int:
        assert self.deck
        assert self._stacked is not None
        if (beyond := len(self.cards) - len(self._stacked)) < 0:
            card = self._stacked[beyond]
        elif beyond < len(self.deck.spare):
            card = self.deck.spare[beyond]
        else:
            self.lose()
        self.cards.append(card)
        return card

    def _places(self, chances: Sequence[float]) -> dict[int, list[int]]:
        assert self.deck
        return _places_of_cards(self.deck, tuple(chances)) if self.deck.guesses else {}


@lru_cache(maxsize=64)
def _places_of_cards(deck: Deck, chances: tuple[float, ...]) -> dict[int, list[int]]:
    """Where each card lies among a draw's options. Empty if the draw is not like the deck's."""
    cards, law = deck_law(deck)
    if len(chances) == len(cards) and np.allclose(chances, law, rtol=0, atol=1e-7):
        return {card: [place] for place, card in enumerate(cards)}
    if len(chances) == len(deck.ranks) and max(chances) == min(chances):
        return {c: [place for place, rank in enumerate(deck.ranks) if rank == c] for c in cards}
    return {}


class Uniform:
    """`offset + scale * u`, where all that is known of the uniform `u` is that it lies in `span`.

    A comparison picks a side and narrows the span. This is no `float`, or C code would read a
    value from it unseen: what it does not offer raises an error, and the walk is given up.
    """

    __slots__ = ("_draws", "_offset", "_scale", "_span")
    __array_ufunc__ = None  # so that numpy leaves comparisons to the methods below

    def __init__(
        self, draws: Draws, span: list[float], scale: float = 1, offset: float = 0
    ) -> None:
        self._draws, self._span = draws, span
        self._scale, self._offset = scale, offset

    def __lt__(self, other: Any) -> Any:
        if other is self:  # as `searchsorted` asks
            return False
        if type(other) is not float and isinstance(other, np.ndarray):
            return np.array([self < item for item in other.flat]).reshape(other.shape)
        cut, (low, high) = (self._number(other) - self._offset) / self._scale, self._span
        if cut <= low + _SLIVER or cut >= high - _SLIVER:
            under = cut > low + _SLIVER
        else:
            width = high - low
            under = not self._draws.decide(((cut - low) / width, (high - cut) / width))
            self._span[1 if under else 0] = cut
        is_less = under == (self._scale > 0)
        return np.bool_(is_less) if isinstance(other, np.generic) else is_less

    def __gt__(self, other: Any) -> Any:
        return other is not self and self >= other

    def __le__(self, other: Any) -> Any:
        return other is self or self < other

    def __ge__(self, other: Any) -> Any:
        return (self < other) ^ True  # unlike `not`, this keeps an array or a numpy boolean

    def __add__(self, other: Any) -> "Uniform":
        return Uniform(self._draws, self._span, self._scale, self._offset + self._number(other))

    def __mul__(self, other: Any) -> Any:
        factor = self._number(other)
        return factor and Uniform(
            self._draws, self._span, self._scale * factor, self._offset * factor
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> "Uniform":
        return self + -self._number(other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / self._number(other))

    def __floordiv__(self, other: Any) -> float:
        return float(math.floor(self / other))

    def __floor__(self) -> int:
        low, high = sorted(self._offset + self._scale * end for end in self._span)
        if high - low > MOST_OPTIONS:
            self._draws.lose()
        margin = _SLIVER * abs(self._scale)
        first = math.floor(low + margin)
        cuts = [low, *range(first + 1, math.ceil(high - margin)), high]
        widths = [(cuts[n + 1] - cuts[n]) / (high - low) for n in range(len(cuts) - 1)]
        option = self._draws.index(widths, self._draws.decide) if len(widths) > 1 else 0
        ends = ((cut - self._offset) / self._scale for cut in cuts[option : option + 2])
        self._span[:] = sorted(ends)
        return first + option

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        floor = math.floor(self)
        return floor + (floor < 0)

    def __round__(self, digits: None = None) -> int:
        return math.floor(self + 0.5) if digits is None else self._draws.lose()

    def _number(self, value: Any) -> float:
        if type(value) is float:
            return value
        return float(value) if isinstance(value, Real) else self._draws.lose()

    def _lose(self, *_: object) -> NoReturn:
        self._draws.lose()

    # Each of these would let a value out, or a copy that no longer narrows with the original.
    __float__ = __reduce_ex__ = _lose
    __repr__: Callable[..., Any] = _lose
    __hash__: Callable[..., Any] = _lose
