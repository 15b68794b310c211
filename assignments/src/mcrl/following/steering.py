"""Real draws, some of which are made to give a chosen card, and the chance that they would have.

Unlike a walk, this hands the code nothing but real numbers and its own items, whatever they are.
All that is not steered stays random. So a run's weight is on average the probability that the
planned cards come up and the run ends as it did.

That needs every draw to be fresh. Code that replays its draws, by using a seed again or by copying
or restoring a generator, would get other numbers here than it really does, and is `Lost`.
"""

import inspect
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import Enum
from functools import partial
from itertools import compress, repeat
from operator import eq
from typing import Any, NamedTuple, NoReturn

import numpy as np

from mcrl.following.draws import MOST_OPTIONS, Deck, Lost, deck_law
from mcrl.following.shoes import VALUES, shoe_in_sight
from mcrl.following.sources import replaced

_SHOE_SIZES = range(52, 8 * 52 + 1, 52)
_PLAIN = (int, str, float, np.generic)
_COMPOUND = (dict, list, tuple)
_END = 12  # cards at each end of a shuffle, where dealing can begin


class Source(NamedTuple):
    """The single draws that one place in the code makes, or else one of the shuffles there."""

    site: frozenset[tuple[int, int]]
    shuffle: int | None


Slot = tuple[Source, int]  # with the number of the draw, or the position in the shuffle
Cards = Mapping[Slot, Hashable]


class Steering:
    """Give the code `rng`, and `draw_card` for its helper. Call it with `run`, while `active`."""

    def __init__(self, seed: int, deck: Deck | None) -> None:
        self._deck = deck
        self.noise = np.random.default_rng(seed)
        self.rng = _SteeredGenerator(self)
        self.alike: dict[Source, Mapping[Hashable, Hashable]] = {}  # cards that count as one
        self.options: dict[Source, dict[Hashable, None]] = defaultdict(dict)  # in noted runs
        self.run(lambda: None, {})

    def run(
        self, call: Callable[[], Any], plan: Cards, rest: Cards | None = None, notes: bool = False
    ) -> Any:
        """Only the `plan` counts in `weight`. The `rest` is steered too, where a card is left.

        With `notes`, it keeps what was `seen` in each slot, and the `shoes` that were drawn from.
        """
        self._plan, self._notes, self._is_lost = plan, notes, False
        self._wanted = {**plan, **(rest or {}), **plan}  # the plan has the first choice of cards
        self._uses: Counter[Hashable] = Counter()
        self._names: dict[int, Hashable] = {}
        self._named: list[Any] = []  # kept alive, so that no other item gets the same id
        self._unmet = len(plan)  # planned slots that the code has not reached
        self.seeds: set[tuple[str, str]] = set()  # each with the kind of generator that it was for
        self.weight, self.ran_out = 1.0, False
        self.seen: dict[Slot, Hashable] = {}
        self.shoes: list[Mapping[Hashable, float]] = []
        self.reached: set[Slot] = set()
        try:
            result = call()
        except Exception as error:
            raise Lost from error
        if self._is_lost:
            raise Lost
        self.weight *= not self._unmet
        return result

    def draw_card(self, rng: object) -> int:
        assert self._deck
        cards, chances = deck_law(self._deck)
        return cards[self.index(len(cards), cards, chances)]

    def shoe(self, size: int | None = None) -> Sequence[Any]:
        """Among the code's own variables. Ours hold the plan, which must not decide the cards."""
        return shoe_in_sight(size, within=Steering.run.__code__)

    def index(self, count: int, items: Any = None, weights: Any = None) -> int:
        """One of `count` options, which stand for the `items` or for a shoe of that size."""
        if not VALUES <= count <= MOST_OPTIONS:
            return self._any(range(count), weights)
        slot = self._next_slot()
        if slot not in self._wanted and not self._notes:
            return self._any(range(count), weights)
        if items is None and weights is None:
            items = self.shoe(count)
        return self._steered(
            slot, range(count) if items is None or not len(items) else items, weights
        )

    def uniform(self) -> float:
        """The shoe in sight shares out the unit interval, in case this is scaled to an index."""
        slot, within = self._next_slot(), self.noise.random()
        if (slot in self._wanted or self._notes) and len(shoe := self.shoe()):
            return min((self._steered(slot, shoe, None) + within) / len(shoe), 1 - 2**-53)
        return within

    def order(self, items: Any, count: int | None = None) -> list[int]:
        """The indices of `count` of the items, or of all, in a random order."""
        count = len(items) if count is None else count
        if not 0 <= count <= len(items):
            raise ValueError("there are too few items")
        site = self._site()
        source = Source(site, self._uses[site])
        order: list[int] = self.noise.permutation(len(items)).tolist()
        self._uses[site] += 1
        slots = [slot for slot in self._wanted if slot[0] == source and slot[1] < count]
        if not slots and not self._notes:
            return order[:count]
        cards = self._cards(source, items)
        # The wanted cards are taken out first, and the others fill the gaps in their random order.
        left = {card: _places(cards, card) for card in {self._wanted[slot] for slot in slots}}
        taken: dict[int, int] = {}
        for slot in slots:
            places = left[self._wanted[slot]]
            self._weigh(slot, len(places) / (len(cards) - len(taken)))
            if places:
                taken[slot[1]] = places.pop(self._any(range(len(places))))
                order.remove(taken[slot[1]])
        for position in sorted(taken):
            order.insert(position, taken[position])
        self.reached.update(slots)
        if self._notes:
            self._note(source, Counter(cards))
            ends = (at for at in range(count) if at < _END or at >= count - _END)
            self.seen |= {(source, at): cards[order[at]] for at in ends}
        return order[:count]

    def _steered(self, slot: Slot, items: Any, weights: Any) -> int:
        """The place of any item that is the wanted card, or of any at all if there is none."""
        cards = self._cards(slot[0], items)
        places: Sequence[int] = ()
        if slot in self._wanted:
            places = _places(cards, self._wanted[slot])
            if weights is None:
                self._weigh(slot, len(places) / len(cards))
            else:
                places = [place for place in places if weights[place]]
                self._weigh(slot, sum(weights[place] for place in places) / sum(weights))
        place = self._any(places or range(len(cards)), weights)
        if self._notes:
            shoe = Counter(cards) if weights is None else dict(zip(cards, weights, strict=True))
            self._note(slot[0], shoe)
            self.seen[slot] = cards[place]
        return place

    def _weigh(self, slot: Slot, chance: float) -> None:
        self.ran_out |= not chance
        if slot in self._plan:
            self.weight *= chance
            self._unmet -= 1

    def _note(self, source: Source, shoe: Mapping[Hashable, float]) -> None:
        self.shoes.append(shoe)
        self.options[source] |= dict.fromkeys(shoe)

    def _any(self, places: Sequence[int], weights: Any = None) -> int:
        if weights is None:
            return places[int(self.noise.integers(len(places)))]
        ends = np.cumsum([weights[place] for place in places])
        return places[int(ends.searchsorted(self.noise.random() * ends[-1], "right"))]

    def _next_slot(self) -> Slot:
        source = Source(self._site(), None)
        self.reached.add(slot := (source, self._uses[source]))
        self._uses[source] += 1
        return slot

    def _site(self) -> frozenset[tuple[int, int]]:
        """The calls that led here. It stays the same however many cards others have drawn."""
        frame, calls = inspect.currentframe(), []
        while frame and frame.f_code is not Steering.run.__code__:
            calls.append((frame.f_code.co_firstlineno, frame.f_lasti))
            frame = frame.f_back
        return frozenset(calls)

    def _cards(self, source: Source, items: Any) -> list[Hashable]:
        """The items by the names that plans use."""
        cards = items.tolist() if isinstance(items, np.ndarray) else list(items)
        if cards and _name(cards[0]) is not cards[0]:
            if not all(map(self._names.__contains__, map(id, cards))):
                self._named.append(cards)
                self._names |= {at: _name(card) for at, card in {id(c): c for c in cards}.items()}
            cards = [*map(self._names.__getitem__, map(id, cards))]
        return [*map(self.alike[source].get, cards)] if source in self.alike else cards

    def lose(self, *_: object, **__: object) -> NoReturn:
        self._is_lost = True  # a bare `except:` would swallow the exception
        raise Lost

    def _use_seed(self, kind: str, seed: object) -> None:
        if seed is not None and seed is not self.rng:
            if (kind, str(seed)) in self.seeds:
                self.lose()
            self.seeds.add((kind, str(seed)))

    def active(self) -> AbstractContextManager[None]:
        """Steer `random`, `np.random` and new generators too.

        Seeds are ignored, or code that is loaded for each run would draw the same ones each time.
        """
        rng = self.rng

        def seeded(kind: str, generator: object, seed: object = None) -> object:
            self._use_seed(kind, seed)
            return generator

        def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
            return rng.integers(low, high, size, dtype)

        def sample(population: Any, k: int) -> list[Any]:
            return [population[place] for place in self.order(population, k)]

        def choices(population: Any, weights: Any = None, *, k: int = 1) -> list[Any]:
            weights = None if weights is None else list(weights)
            return [population[self.index(len(population), population, weights)] for _ in range(k)]

        python: dict[str, Any] = {
            "random": self.uniform,
            "choice": lambda seq: seq[self.index(len(seq), seq)],
            "choices": choices,
            "shuffle": rng.shuffle,
            "sample": sample,
            "getrandbits": lambda k: int.from_bytes(self.noise.bytes(k // 8 + 1)) % (1 << k),
            "seed": lambda a=None, version=2: self._use_seed("Random", a),
            "setstate": self.lose,
        }
        methods = {name: _as_method(each) for name, each in python.items()}
        return replaced(
            {
                random.Random: methods | {"_randbelow": _as_method(self.index)},
                random: python,
                os: {"urandom": self.noise.bytes},
                np.random: {
                    "random": rng.random,
                    "rand": lambda *shape: rng.random(shape or None),
                    "choice": rng.choice,
                    "randint": randint,
                    "shuffle": rng.shuffle,
                    "permutation": rng.permutation,
                    "seed": partial(seeded, "RandomState", None),
                    "set_state": self.lose,
                    "default_rng": partial(seeded, "Generator", rng),
                    "RandomState": partial(seeded, "RandomState", np.random),
                },
                # Every seed of any other new numpy generator passes through here.
                np.random.bit_generator: {"_coerce_to_uint32_array": self.lose},
            }
        )


class _SteeredGenerator(np.random.Generator):
    def __init__(self, steering: Steering) -> None:
        super().__init__(steering.noise.bit_generator)
        self._steering, self._noise = steering, steering.noise

    @property
    def bit_generator(self) -> Any:
        self._steering.lose()

    def __reduce__(self) -> Any:
        self._steering.lose()

    def random(self, size: Any = None, *more: Any, **named: Any) -> Any:
        if size is None and not more and not named:
            return self._steering.uniform()
        drawn = self._noise.random(size, *more, **named)
        if drawn.ndim == 1 and len(drawn) in _SHOE_SIZES:  # perhaps keys to sort a shoe by
            shoe = self._steering.shoe(len(drawn))
            drawn[self._steering.order(shoe if len(shoe) else range(len(drawn)))] = np.sort(drawn)
        return drawn

    def permuted(self, x: Any, **named: Any) -> Any:
        return self._noise.permuted(x, **named) if named or np.ndim(x) > 1 else self.permutation(x)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: Any = False,
    ) -> Any:
        drawn = self._noise.integers(low, high, size, dtype, endpoint)
        if isinstance(drawn, np.ndarray):
            return drawn
        start, stop = (0, int(low)) if high is None else (int(low), int(high))
        count = stop + bool(endpoint) - start
        return drawn if count > MOST_OPTIONS else type(drawn)(start + self._steering.index(count))

    def choice(
        self, a: Any, size: Any = None, replace: Any = True, p: Any = None, *more: Any, **named: Any
    ) -> Any:
        items = None if isinstance(a, int | np.integer) else np.asarray(a)
        count = int(a) if items is None else len(items)
        is_single = size in (None, 1)
        if more or named or count > MOST_OPTIONS or not (is_single or (not replace and p is None)):
            return self._noise.choice(a, size, replace, p, *more, **named)
        place: Any
        if is_single:
            place = self._steering.index(count, items, None if p is None else [*map(float, p)])
        else:
            place = self._steering.order(range(count) if items is None else items, np.prod(size))
        place = place if size is None else np.reshape(place, size)
        return place if items is None else items[place]

    def permutation(self, x: Any, axis: Any = 0) -> Any:
        items = np.arange(x) if isinstance(x, int | np.integer) else np.array(x)
        self.shuffle(items, axis)
        return items

    def shuffle(self, x: Any, axis: Any = 0) -> None:
        if axis:
            self._noise.shuffle(x, axis)
        elif isinstance(x, np.ndarray):
            x[:] = x[self._steering.order(x)]
        elif isinstance(x, list):
            x[:] = map(x.__getitem__, self._steering.order(x))
        else:
            items = list(x)
            for position, place in enumerate(self._steering.order(items)):
                x[position] = items[place]


def _as_method(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _, *positional, **named: function(*positional, **named)


def _places(cards: Sequence[Hashable], card: Hashable) -> list[int]:
    return [*compress(range(len(cards)), map(eq, cards, repeat(card)))]


def _name(item: Any) -> Hashable:
    """What a card is called in every run, though its class may be defined afresh for each."""
    if isinstance(item, _PLAIN):
        return item
    if isinstance(item, Enum):
        return item._name_
    if isinstance(item, tuple) and all(type(part) in (int, str) for part in item):
        return item
    parts = getattr(item, "__dict__", item)
    if isinstance(parts, _COMPOUND):
        return tuple(map(_name, parts.values() if isinstance(parts, dict) else parts))
    return repr(item)
