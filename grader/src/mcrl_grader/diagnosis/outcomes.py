"""What a call came to, and whether two calls came to the same whatever their containers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcrl.public import confirmation

_RELATIVE = 2e-6  # wide enough for single precision
_ABSOLUTE = 1e-9  # of an example's scale
_ROWS = (list, tuple)
_NUMBERS = (int, float)


class Example(NamedTuple):
    """One call's arguments by name, and how its results are compared (as in `Expected`)."""

    case: dict[str, Any]
    size: int = 100  # in bytes, as a measure of the work
    scale: float = 1.0
    blank: float = 0.0


@dataclass(frozen=True)
class Raised:
    """An exception's headline, and on the next line the student's code that raised it."""

    message: str

    @property
    def kind(self) -> str:
        """Python raises where numpy gives NaN, so all failures of arithmetic are of one kind."""
        kind = self.message.partition("\n")[0].partition(":")[0]
        return NOT_A_NUMBER.message if kind in confirmation.ARITHMETIC_ERRORS else kind


NOT_A_NUMBER = Raised(confirmation.NOT_A_NUMBER)


def numeric_entries(value: Any) -> Iterator[float]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, _NUMBERS):
            yield item
        elif isinstance(item, _ROWS):
            waiting += item
        elif isinstance(item, dict):
            waiting += item.values()


def outcome_of(value: Any) -> Any:
    return value if math.isfinite(sum(numeric_entries(value))) else NOT_A_NUMBER


def agree(one: Any, other: Any, example: Example) -> bool:
    if one == other:
        return True
    if isinstance(one, _NUMBERS) and isinstance(other, _NUMBERS):
        return abs(one - other) <= _RELATIVE * abs(one) + _ABSOLUTE * example.scale
    if isinstance(one, _ROWS) and isinstance(other, _ROWS):
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(agree(a, b, example) for a, b in pairs)
    if isinstance(one, Raised) and isinstance(other, Raised):
        return one.kind == other.kind
    if not isinstance(one, (dict, *_ROWS)) or not isinstance(other, (dict, *_ROWS)):
        return False
    one, other = (t if isinstance(t, dict) else dict(enumerate(t)) for t in (one, other))
    return all(
        agree(one[key], other[key], example)
        if key in one and key in other
        else _is_blank(one.get(key, other.get(key)), example)
        for key in one | other
    )


def _is_blank(entry: Any, example: Example) -> bool:
    return all(agree(example.blank, number, example) for number in numeric_entries(entry))
