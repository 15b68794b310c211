"""Evaluate a tree at a point: exactly where it is rational, else inside a guaranteed interval."""

import math
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from mpmath import MPIntervalContext, mp, mpf

from mcrl.maths.tree import INFINITY, ONE, ZERO, Node, Tree
from mcrl_grader.maths.question import Point

MAX_DIGITS = 10_000
MAX_BITS = round(MAX_DIGITS * math.log2(10))
MAX_TERMS = 500

iv = MPIntervalContext()
iv.prec = 200

# A Fraction or an interval.
Value: TypeAlias = Any


class Undefined(Exception):
    """The expression has no real value here. The message says why."""


class NotReal(Undefined):
    """Undefined through a negative number, which unlike 0/0 is no mere gap in a right formula."""


class TooLarge(Exception):
    """A number on the way has more than MAX_DIGITS digits."""


class Unknown(Exception):
    """This method cannot tell."""


NO_VALUE = (TooLarge, Undefined, Unknown)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def exact_power(base: Fraction, exponent: int) -> Fraction:
    if (_bits(base) - 1) * abs(exponent) > MAX_BITS:
        raise TooLarge
    return base**exponent


def value_at(tree: Tree, point: Point) -> Value:
    if tree in (INFINITY, Node("neg", (INFINITY,))):
        return iv.mpf("inf" if tree == INFINITY else "-inf")
    return _Evaluation().value(tree, point)


def differ(left: Value, right: Value) -> bool:
    """Whether two values are certainly different."""
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return left != right
    left, right = _interval(left), _interval(right)
    return bool(left.b < right.a or right.b < left.a)


def approximate(value: Value) -> Any:
    """The nearest mpmath float, which unlike Python's does not overflow."""
    return mpf(_interval(value).a)


def show(value: Value) -> str:
    return str(mp.nstr(approximate(value), 10)).removesuffix(".0").removeprefix("+")


def _interval(value: Value) -> Any:
    return iv.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def _sign(value: Value) -> int:
    if isinstance(value, Fraction):
        if value == 0:
            return 0
    elif 0 in value:
        raise Unknown
    return 1 if value > 0 else -1


def _bounded(value: Value) -> Value:
    if (_bits(value) if isinstance(value, Fraction) else iv.mag(value)) > MAX_BITS:
        raise TooLarge
    return value


def _combine(op: str, left: Value, right: Value) -> Value:
    is_exact = isinstance(left, Fraction) and isinstance(right, Fraction)
    if not is_exact:
        left, right = _interval(left), _interval(right)
    if op in ("min", "max"):
        pick = min if op == "min" else max
        if is_exact:
            return pick(left, right)
        return iv.mpf([pick(left.a, right.a), pick(left.b, right.b)])
    return _bounded(left + right if op in ("add", "sum") else left * right)


def _exp(value: Value) -> Value:
    if abs(_interval(value)).b > MAX_BITS:
        raise TooLarge
    return _bounded(iv.exp(_interval(value)))


def _power(base: Value, exponent: Value) -> Value:
    whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if isinstance(base, Fraction) and base == 0:
        if _sign(exponent) < 0:
            raise Undefined("it divides by zero")
        return ONE if _sign(exponent) == 0 else ZERO
    if whole and isinstance(base, Fraction):
        return exact_power(base, int(exponent))
    if whole and 0 <= exponent <= 64:
        return _bounded(base ** int(exponent))
    if _sign(base) < 0 and not whole:
        if isinstance(exponent, Fraction):
            raise NotReal("it takes a root of a negative number")
        raise Unknown
    size = _exp(_interval(exponent) * iv.log(abs(_interval(base))))
    return -size if _sign(base) < 0 and exponent % 2 else size


class _Evaluation:
    def __init__(self) -> None:
        self.terms_left = MAX_TERMS

    def value(self, tree: Tree, point: Point) -> Value:
        if not isinstance(tree, Node):
            return point[tree] if isinstance(tree, str) else tree
        if tree.op in ("inf", "diff", "limit"):
            raise Unknown
        if tree.op in ("sum", "prod"):
            return self.series(tree, point)
        args = [self.value(arg, point) for arg in tree.args]
        match tree.op:
            case "between":  # Never typed: it stands for a number that was rounded.
                return iv.mpf([_interval(args[0]).a, _interval(args[1]).b])
            case "neg":
                return -args[0]
            case "abs":
                return abs(args[0])
            case "exp":
                return _exp(args[0])
            case "pow":
                return _power(*args)
            case "inv":
                if _sign(args[0]) == 0:
                    raise Undefined("it divides by zero")
                return 1 / args[0]
            case "log":
                if _sign(args[0]) == 0:
                    raise Undefined("it takes the log of zero")
                if _sign(args[0]) < 0:
                    raise NotReal("it takes the log of a negative number")
                return iv.log(_interval(args[0]))
        return reduce(lambda left, right: _combine(tree.op, left, right), args)

    def series(self, tree: Node, point: Point) -> Value:
        term, index, *bounds = tree.args
        low, high = (self.value(bound, point) for bound in bounds)
        if not (isinstance(low, Fraction) and isinstance(high, Fraction)):
            raise Unknown
        if low.denominator != 1 or high.denominator != 1:
            raise Undefined(f"a bound of its {tree.op} is not a whole number")
        self.terms_left -= max(0, int(high - low) + 1)
        if self.terms_left < 0:
            raise Unknown
        total = ONE if tree.op == "prod" else ZERO
        for number in range(int(low), int(high) + 1):
            value = self.value(term, {**point, str(index): Fraction(number)})
            total = _combine(tree.op, total, value)
        return total
