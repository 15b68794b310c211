"""Turn what student code returns into built-in data, compare it and display it."""

import math
import numbers
import re
import sys
from array import array
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from itertools import count, islice, takewhile
from typing import Any

from mcrl.precision import numbers_in, tolerance

MAX_ITEMS = 1_000_000
MAX_DEPTH = 32

_SCALARS = frozenset({int, float, bool, str, type(None)})
_NUMBERS = frozenset({int, float, bool})
_ROWS = frozenset({list, tuple})
_ABSENT = object()
# Control characters but tab and newline, line separators, direction overrides and surrogates.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Placeholder:
    """An argument of a case that stands for something else. It is shown by its `repr`."""


def plain(value: object) -> Any:
    """Copy `value` as exact built-in types. Raises TypeError if it is not data or is too large."""
    numpy, sympy = sys.modules.get("numpy"), sys.modules.get("sympy")
    room = MAX_ITEMS

    def spend(items: int) -> None:
        nonlocal room
        room -= items
        if room < 0:
            raise TypeError(f"the value holds more than {MAX_ITEMS:,} items")

    def convert(item: Any, depth: int) -> Any:
        kind = type(item)
        if kind in _SCALARS:
            return item
        if depth >= MAX_DEPTH:
            raise TypeError(f"the value holds itself, or is nested over {MAX_DEPTH} levels deep")
        depth += 1
        if kind not in _ROWS:
            # The base type's own method reads the true value, whatever a subclass overrides.
            if issubclass(kind, float):
                return float.__float__(item)
            if issubclass(kind, str):
                return str.__str__(item)
            if numpy and isinstance(item, numpy.ndarray | numpy.bool_):
                if item.size > room or math.prod(filter(None, item.shape)) > room:
                    spend(room + 1)
                return convert(item.tolist(), depth)
            if isinstance(item, Mapping):
                pairs = list(islice(item.items(), room + 1))
                spend(len(pairs))
                return {convert(key, depth): convert(entry, depth) for key, entry in pairs}
            if isinstance(item, numbers.Number):
                return _number(item)
            if sympy and isinstance(item, sympy.Basic):
                # As text, a formula is read by the same parser as one that was typed.
                return f"{item.lhs} = {item.rhs}" if isinstance(item, sympy.Eq) else str(item)
            if not isinstance(item, Sequence | Iterator | ValuesView | array):
                raise TypeError(f"a {printable(kind.__name__[:60])} is not a number, list or dict")
        items = []
        # One at a time, since a generator may change and yield the same object again.
        for entry in item:
            spend(1)
            items.append(entry if type(entry) in _SCALARS else convert(entry, depth))
        return tuple(items) if isinstance(item, tuple) else items

    return convert(value, 0)


def _number(number: Any) -> int | float:
    if isinstance(number, numbers.Integral):
        return int(number)
    if isinstance(number, numbers.Complex) and not isinstance(number, numbers.Real):
        raise TypeError("a complex number is not a real number")
    try:
        return float(number)
    except (OverflowError, ValueError) as error:
        raise TypeError("the number does not fit in a float") from error


def difference(
    expected: object,
    got: object,
    *,
    blank: float = 0.0,
    scale: float | None = None,
    are_weights: bool = False,
) -> str | None:
    """Say where two plain values first differ, or return None if they agree.

    Numbers agree within the tolerance for max(|expected|, scale). An infinity agrees only with
    itself, and NaN with nothing.
    `scale` is the size of the terms that may cancel: by default the largest expected float, or 1.
    An entry that either table lacks counts as `blank`.
    """
    found = _Comparison(expected, blank, scale, are_weights).compare(expected, got, False)
    return None if found is None else _explain(*found)


# Not closures: a recursive one is a cycle, which keeps both values until the next collection.
class _Comparison:
    def __init__(
        self, expected: object, blank: float, scale: float | None, are_weights: bool
    ) -> None:
        self.expected, self.blank = expected, blank
        self.scale, self.are_weights = scale, are_weights

    def are_close(self, want: float, have: float) -> bool:
        if self.scale is None:
            if abs(want - have) <= tolerance():
                return True
            self.scale = max([1.0, *map(abs, numbers_in(self.expected))])
        if want in (math.inf, -math.inf):
            return want == have
        size = max(abs(want), self.scale)
        return abs(want - have) <= tolerance(size, is_weight=self.are_weights) < math.inf

    def compare(self, want: Any, have: Any, is_row: bool) -> tuple[list[str], Any, Any] | None:
        """A mismatch is (path, expected, got), and is only put into words at the end."""
        kind, other = type(want), type(have)
        if kind in _NUMBERS and other in _NUMBERS:
            try:
                if self.are_close(want, have):
                    return None
            except OverflowError:
                pass
        elif (kind in _ROWS and other in _ROWS and len(want) == len(have)) or kind is dict is other:
            for key, left, right in _entries(want, have):
                if type(left) is float is type(right) and left - right == 0:
                    continue
                if found := self.compare(left, right, kind is dict):
                    label = "action" if is_row else "state" if kind is dict else "position"
                    found[0].append(f"{label} {show(key, 40)}")
                    return found
            return None
        elif want is _ABSENT or have is _ABSENT:
            if self.is_blank(have if want is _ABSENT else want):
                return None
        elif is_row and dict in (kind, other) and (kind in _ROWS or other in _ROWS):
            return self.compare(_by_action(want), _by_action(have), True)
        elif kind is other and kind in _SCALARS and want == have:
            return None
        return [], want, have

    def is_blank(self, entry: Any) -> bool:
        if type(entry) is dict or type(entry) in _ROWS:
            entries = _by_action(entry).values()
            return not any(self.compare(self.blank, each, False) for each in entries)
        return self.compare(self.blank, entry, False) is None


def _entries(want: Any, have: Any) -> Iterator[tuple[Any, Any, Any]]:
    if type(want) is not dict:
        return zip(count(), want, have)
    return ((key, want.get(key, _ABSENT), have.get(key, _ABSENT)) for key in want | have)


def _by_action(row: Any) -> dict[Any, Any]:
    return row if type(row) is dict else dict(enumerate(row))


def _explain(path: list[str], want: Any, have: Any) -> str:
    if type(want) in _ROWS and type(have) in _ROWS:
        sides = [f"{len(side)} item{'' if len(side) == 1 else 's'}" for side in (want, have)]
    elif want is _ABSENT or have is _ABSENT:
        sides = ["no entry" if side is _ABSENT else show(side, 60) for side in (want, have)]
    else:
        sides = show_apart(want, have, 60)
    place = f"at {', '.join(reversed(path[-3:]))}: " if path else ""
    return f"{place}expected {sides[0]}, got {sides[1]}"


def show_apart(expected: object, got: object, limit: int = 300) -> list[str]:
    """Both values, with as many digits or from as far along as it takes to show a difference."""
    sides = [show(expected, limit), show(got, limit)]
    for digits in (6, 12, 17):
        if sides[0] != sides[1]:
            break
        whole = [show(side, MAX_ITEMS, digits) for side in (expected, got)]
        if whole[0] != whole[1]:
            shared = sum(takewhile(bool, map(str.__eq__, *whole)))
            start = shared - limit // 2 if shared > limit - 6 else 0
            sides = [_clipped("..." * bool(start) + text[start:], limit) for text in whole]
    return sides


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def show(value: object, limit: int = 300, digits: int = 6) -> str:
    """One line of at most `limit` characters."""
    text = ""
    for piece in _pieces(value, limit, digits):
        text += piece
        if len(text) > limit:
            break
    return _clipped(text, limit)


def _pieces(value: Any, limit: int, digits: int) -> Iterator[str]:
    kind = type(value)
    if kind is float:
        yield f"{value:.{digits}g}"
    elif kind is int and value.bit_length() > 1000:
        yield "<a huge integer>"
    elif kind in _SCALARS:
        yield repr(value[:limit] if kind is str else value)
    elif kind is dict or kind in _ROWS:
        opening, closing = "{}" if kind is dict else "[]" if kind is list else "()"
        yield opening
        for index, item in enumerate(value):
            yield ", " if index else ""
            yield from _pieces(item, limit, digits)
            if kind is dict:
                yield ": "
                yield from _pieces(value[item], limit, digits)
        yield ",)" if kind is tuple and len(value) == 1 else closing
    elif issubclass(kind, Placeholder):
        yield repr(value)
    else:
        yield f"<{ascii(kind.__name__)[1:-1]}>"


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal shows them instead of obeying them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
