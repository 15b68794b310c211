"""A formula's value at fixed points: enough to know a slip, or a line that does not follow."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

from mcrl.maths.tree import BINDERS, UNEVALUATED, Node, Tree, free_names, operations, walk

_DIGITS = 60
_DERIVATIVE_STEP = Decimal("1e-15")
_MAX_STEPS = 2_000
# Looser than rounding to six places, which the grader accepts.
_TOLERANCE = Decimal("1e-3")

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda *terms: sum(terms),
    "mul": lambda *factors: math.prod(factors),
    "neg": lambda x: -x,
    "inv": lambda x: 1 / x,
    "pow": pow,
    "exp": Decimal.exp,
    "log": Decimal.ln,
    "abs": abs,
}


def fingerprint(tree: Tree, symbols: Sequence[str]) -> float | None:
    """The value to nine digits, or None if plain arithmetic does not give one."""
    if operations(tree) & UNEVALUATED:
        return None
    point = {name: Decimal(1 / math.sqrt(math.pi + place)) for place, name in enumerate(symbols)}
    value = value_at(tree, point)
    return None if value is None else float(f"{float(value):.9g}")


def differ(left: Tree, right: Tree) -> bool | None:
    """Whether two formulas have different values, or None if a few points cannot tell.

    The kit does not know where each symbol ranges, so it keeps out of what depends on that.
    """
    if "abs" in operations(left) | operations(right):
        return None
    names = sorted(free_names(left) | free_names(right))
    counts = _names_in_bounds(left) | _names_in_bounds(right)
    for turn in range(2):
        point = {
            name: Decimal(3 + turn if name in counts else math.sqrt(2 + turn + 3 * place) % 0.9)
            for place, name in enumerate(names)
        }
        one, other = value_at(left, point), value_at(right, point)
        if one is None or other is None:
            return None
        if abs(one - other) > _TOLERANCE * max(abs(one), abs(other), Decimal("1e-9")):
            return True
    return False


def _names_in_bounds(tree: Tree) -> set[str]:
    series = (part for part in walk(tree) if isinstance(part, Node) and part.op in BINDERS)
    return {name for part in series for bound in part.args[2:] for name in free_names(bound)}


def value_at(tree: Tree, point: Mapping[str, Decimal]) -> Decimal | None:
    steps = iter(range(_MAX_STEPS))

    def value(tree: Tree, point: Mapping[str, Decimal]) -> Decimal:
        if next(steps, None) is None:
            raise OverflowError
        match tree:
            case str():
                return point[tree]
            case Fraction():
                return Decimal(tree.numerator) / tree.denominator
            case Node("diff", (term, str(name))):
                above = value(term, {**point, name: point[name] + _DERIVATIVE_STEP})
                below = value(term, {**point, name: point[name] - _DERIVATIVE_STEP})
                return (above - below) / (2 * _DERIVATIVE_STEP)
            case Node("sum" | "prod" as op, (term, str(index), low, high)):
                places = range(round(value(low, point)), round(value(high, point)) + 1)
                terms = (value(term, {**point, index: Decimal(place)}) for place in places)
                return Decimal(_OPERATIONS["add" if op == "sum" else "mul"](*terms))
        return Decimal(_OPERATIONS[tree.op](*(value(arg, point) for arg in tree.args)))

    try:
        with localcontext(prec=_DIGITS, Emax=300):
            result = value(tree, point)
    except (ArithmeticError, KeyError):  # KeyError: an operation that has no value here
        return None
    return result if result.is_finite() else None
