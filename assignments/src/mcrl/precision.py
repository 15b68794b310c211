"""How closely numbers must agree, and how to tell that a function rounds its results."""

import math
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

TOLERANCE = 1e-5  # above the error of a few hundred steps in single precision
FREE_PLACES = 6
COARSE_CREDIT = 0.75
_MOST_PLACES, _MOST_DIGITS = 12, 5


class Rounding(NamedTuple):
    """Results are cut to `kept` decimal places or, if `significant`, significant digits."""

    kept: int
    significant: bool = False

    def __str__(self) -> str:
        unit = "significant digit" if self.significant else "decimal place"
        return f"{self.kept} {unit}{'s' * (self.kept > 1)}"

    @property
    def is_free(self) -> bool:
        return not self.significant and self.kept >= FREE_PLACES

    @property
    def advice(self) -> str:
        harm = "which turns a tiny weight into 0" if self.is_free else "which is too coarse"
        return (
            f"The results are rounded to {self}, {harm} and costs up to a quarter of the marks. "
            "Return the numbers as they are, and round only what you print."
        )

    def error(self, size: float) -> float:
        """Half a unit in the last place, and more where a running total may be rounded too."""
        unit = size * 10.0 ** (1 - self.kept) if self.significant else 10.0**-self.kept
        return unit * self.kept**2 / 2

    def leaves(self, number: float) -> bool:
        rounded = float(f"{number:.{self.kept}{'g' if self.significant else 'f'}}")
        return number in (rounded, _single(rounded))


_allowed: ContextVar[tuple[Rounding, bool] | None] = ContextVar("rounding", default=None)


def tolerance(size: float = 1.0, *, is_weight: bool = False) -> float:
    """How far a result may be from the right one, where the numbers involved have this size."""
    if allowed := _allowed.get():
        rounding, in_weights = allowed
        if in_weights or not is_weight:
            return TOLERANCE * size + rounding.error(size)
    return TOLERANCE * size


@contextmanager
def allowing(rounding: Rounding, *, in_weights: bool) -> Iterator[None]:
    """Widen `tolerance`, to find out whether this rounding is all that is wrong."""
    token = _allowed.set((rounding, in_weights))
    try:
        yield
    finally:
        _allowed.reset(token)


def roundings_in(results: object) -> list[Rounding]:
    """The fewest places, and the fewest digits, that hold all the numbers in these plain values.

    The one that explains them better comes first.

    >>> [str(each) for each in roundings_in([{"A": 0.333}, {"A": 12.667}])]
    ['3 decimal places', '5 significant digits']
    >>> roundings_in([1 / 3]), roundings_in([1.0, -1.0])
    ([], [])
    """
    possible = [Rounding(places) for places in range(1, _MOST_PLACES + 1)]
    possible += [Rounding(digits, significant=True) for digits in range(2, _MOST_DIGITS + 1)]
    seen: set[float] = set()
    for number in numbers_in(results):
        if number % 1 and number not in seen:
            seen.add(number)
            if not (possible := [each for each in possible if each.leaves(number)]):
                return []
    fewest = {each.significant: each for each in reversed(possible if seen else [])}
    return sorted(fewest.values(), key=lambda each: (-_coarseness(each, seen), each.significant))


def is_imprecise(results: object) -> bool:
    """Whether the numbers are single precision or rounded, in a way that costs no marks."""
    if roundings := roundings_in(results):
        return roundings[0].is_free
    fractions = [number for number in numbers_in(results) if number % 1]
    return bool(fractions) and all(_single(number) == number for number in fractions)


def _single(number: float) -> float:
    return array("f", [number])[0]


def _coarseness(rounding: Rounding, numbers: set[float]) -> float:
    """The exponent of the last place that is kept, added up over the numbers."""
    if not rounding.significant:
        return -rounding.kept * len(numbers)
    return sum(math.floor(math.log10(abs(number))) + 1 - rounding.kept for number in numbers)


def numbers_in(value: object) -> Iterator[float]:
    """The finite floats in a plain value, apart from a dict's keys."""
    pending: list[Any] = [value]
    while pending:
        item = pending.pop()
        if type(item) is float:
            if math.isfinite(item):
                yield item
        elif type(item) in (list, tuple, dict):
            pending += item.values() if type(item) is dict else item
