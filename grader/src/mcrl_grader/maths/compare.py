"""Decide whether two trees are equal: look for a point where they differ, then for a proof."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from mcrl.maths.tree import ZERO, Node, Tree, free_names, walk
from mcrl_grader.maths import symbolic
from mcrl_grader.maths.numeric import (
    MAX_DIGITS,
    MAX_TERMS,
    NO_VALUE,
    NotReal,
    TooLarge,
    Undefined,
    Unknown,
    approximate,
    differ,
    show,
    value_at,
)
from mcrl_grader.maths.points import sample_points
from mcrl_grader.maths.question import Domains, Point


class Verdict(NamedTuple):
    """`detail` finishes a sentence about an unequal answer, and reveals nothing of the other."""

    kind: Literal["equal", "unequal", "undecided"]
    detail: str = ""


EQUAL = Verdict("equal")
UNDECIDED = Verdict("undecided")
TOO_LARGE = Verdict(
    "unequal",
    f"it is too large to work out. The limits are {MAX_DIGITS:,} digits in a number, and "
    f"{MAX_TERMS} terms in a sum that has no simple formula.",
)


@lru_cache(maxsize=4096)
def compare(answer: Tree, expected: Tree, domains: Domains) -> Verdict:
    if answer == expected:
        return EQUAL
    points = sample_points(domains)
    # Sympy proves sqrt(x)^2 = x by way of complex numbers, so such answers meet every point first.
    first_points = points if _has_root_or_log(answer) else points[:1]
    if verdict := _refute(answer, expected, first_points) or _valueless(answer, points):
        return verdict
    try:
        return _compare_by_algebra(answer, expected, domains)
    except TooLarge:
        return _refute(answer, expected, points) or TOO_LARGE
    except Unknown:
        return _refute(answer, expected, points) or UNDECIDED


def _compare_by_algebra(typed: Tree, expected: Tree, domains: Domains) -> Verdict:
    points = sample_points(domains)
    answer, expected = symbolic.worked_out(typed, domains), symbolic.worked_out(expected, domains)
    if answer == expected:
        return EQUAL
    if answer != typed and (verdict := _valueless(answer, points)):
        return verdict
    # 0/0 cancels on paper, so a proof counts only for an answer that has a value somewhere.
    has_value = any(_has_value(answer, point) for point in points)
    for gap in symbolic.differences(answer, expected, dict(domains)):
        if has_value and gap == ZERO:
            return EQUAL
        # With the large parts cancelled, a difference below the working precision shows.
        for point in points:
            with suppress(*NO_VALUE):
                if differ(value_at(gap, point), ZERO):
                    return _unequal(answer, expected, point)
    return _refute(answer, expected, points) or UNDECIDED


def _has_root_or_log(tree: Tree) -> bool:
    """Whether a symbol stands under a log, or under a power that may not be whole."""
    for part in walk(tree):
        match part:
            case Node("pow", (_, Fraction(denominator=1))):
                pass
            case Node("pow" | "log", (inside, *_)) if free_names(inside):
                return True
    return False


def _has_value(tree: Tree, point: Point) -> bool:
    try:
        value_at(tree, point)
    except NO_VALUE:
        return False
    return True


def _valueless(answer: Tree, points: Sequence[Point]) -> Verdict | None:
    """The verdict on an answer that is undefined or too large at every point."""
    verdicts = []
    for point in points:
        try:
            value_at(answer, point)
        except Undefined as reason:
            verdicts.append(Verdict("unequal", f"{_at(point, answer)}{reason}."))
        except TooLarge:
            verdicts.append(TOO_LARGE)
        except Unknown:
            return None
        else:
            return None
    return verdicts[0]


def _refute(answer: Tree, expected: Tree, points: Sequence[Point]) -> Verdict | None:
    for point in points:
        with suppress(*NO_VALUE):
            right = value_at(expected, point)
            try:
                if differ(value_at(answer, point), right):
                    return _unequal(answer, expected, point)
            except NotReal as reason:
                return Verdict("unequal", f"{_at(point, answer)}{reason}.")
    return None


def _at(point: Point, *trees: Tree) -> str:
    used = set().union(*map(free_names, trees))
    values = [f"{name} = {show(value)}" for name, value in point.items() if name in used]
    return f"at {', '.join(values)} " if values else ""


def _unequal(answer: Tree, expected: Tree, point: Point) -> Verdict:
    got, right = value_at(answer, point), value_at(expected, point)
    detail = f"{_at(point, answer, expected)}it gives {show(got)}."
    has_decimal = any(isinstance(part, Fraction) and part.denominator > 1 for part in walk(answer))
    if has_decimal and abs(approximate(got) - approximate(right)) < abs(approximate(got)) / 25:
        detail += " That is close: a small term is wrong, or a number looks rounded."
        detail += " Use exact numbers, such as fractions."
    return Verdict("unequal", detail)
