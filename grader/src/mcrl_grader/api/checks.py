"""Declaring a check."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

import pytest

from mcrl_grader.errors import Wrong

P = ParamSpec("P")


@dataclass(frozen=True)
class Claim:
    """What `@check` declares about a test."""

    exercise: str
    label: str
    advice: str
    points: float
    supporting: bool
    random_tests: int


@dataclass(frozen=True)
class Check(Claim):
    """One test as pytest collected it. A parametrized claim has one for each of its cases."""

    name: str  # unique in its suite, and part of every seed that it draws
    test: Callable[..., None]  # takes `student`


class LookAgain(Exception):
    """A statistical screen saw something odd, so the check runs again on a larger sample."""


def check(
    exercise: str, *, points: float, supporting: bool = False, random_tests: int = 0
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Mark a pytest function or method as a check of one exercise.

    The docstring's first paragraph is the claim that students see, and the rest is what to try
    when it fails. A `supporting` check is one that a trivial answer could pass: it earns points
    only beside another check that passes. `random_tests` is the most calls that it makes of
    `follow` and the `expect_` methods, each of which takes a share of the false-fail budget.
    The cases of a parametrized check share its `points` equally.
    """

    def declare(test: Callable[P, None]) -> Callable[P, None]:
        @wraps(test)
        def run(*arguments: Any, **named: Any) -> None:
            try:
                try:
                    test(*arguments, **named)
                except LookAgain:
                    test(*arguments, **named | {"student": named["student"].second_look()})
            except pytest.xfail.Exception as error:
                raise RuntimeError("pytest.xfail gives no verdict, so no mark") from error
            except (AssertionError, pytest.fail.Exception) as error:
                raise Wrong(str(error) or "The claim does not hold.") from error

        label, _, advice = (inspect.getdoc(test) or "").partition("\n\n")
        if not label:
            raise ValueError(f"{test.__name__} needs a docstring that states its claim")
        label, advice = " ".join(label.split()), " ".join(advice.split())
        vars(run)["claim"] = Claim(exercise, label, advice, points, supporting, random_tests)
        return run

    return declare
