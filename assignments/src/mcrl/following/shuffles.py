"""A shuffled deck has too many orders to walk, so each card is only chosen when it is looked at."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from mcrl.following.draws import Draws
from mcrl.following.shoes import is_deck

_USES = (
    "int index float bool hash repr format neg eq ne lt le gt ge add radd sub rsub mul rmul "
    "mod rmod floordiv rfloordiv truediv rtruediv reduce_ex"
)


class FaceDown:
    """Stands for an integer. Any use of it draws one of those left, and goes on with that."""

    __slots__ = ("_draws", "_left", "_run", "_value")

    def __init__(self, draws: Draws, left: Counter[Any]) -> None:
        self._draws, self._left, self._run = draws, left, draws.picks
        self._value: Any = None

    def turned(self) -> Any:
        is_kept = self._run is not self._draws.picks  # from an earlier call
        self._draws.is_lost |= is_kept
        if self._value is None:
            total = self._left.total()
            chances = [count / total for count in self._left.values()]
            # A notebook goes on using what its code kept, so that must stay a random card.
            option = self._draws.any_of(chances) if is_kept else self._draws.decide(chances)
            self._value = list(self._left)[option]
            self._left[self._value] -= 1
        return self._value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # numpy asks every item whether it is an array
            raise AttributeError(name)
        return getattr(self.turned(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:  # for `isinstance`
        return type(self.turned())


def _passed_on(name: str) -> Callable[..., Any]:
    def use(card: FaceDown, *others: Any) -> Any:
        plain = [other.turned() if type(other) is FaceDown else other for other in others]
        result = getattr(card.turned(), name)(*plain)
        # Python would go on to the other operand, and for `==` to comparing identities.
        return card._draws.lose() if result is NotImplemented else result

    return use


for _use in _USES.split():
    setattr(FaceDown, f"__{_use}__", _passed_on(f"__{_use}__"))


def face_down(draws: Draws, items: Sequence[Any], count: int) -> Any:
    """`count` of `items`, in a random order. It is lost unless they are a deck of integers."""
    if not is_deck(items) or count > len(items):
        draws.lose()
    left = Counter(sorted(items))
    cards = [FaceDown(draws, left) for _ in range(count)]

    def realise(uniform: Callable[[], float]) -> list[Any]:
        rest = sorted(left.elements(), key=lambda _: uniform())
        return [rest.pop() if card._value is None else card._value for card in cards]

    return draws.undecided(cards.copy(), realise)  # the code may pop from its list
