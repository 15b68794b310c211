"""Outlasting a cap on steps or episodes, which is made of the numbers in a student's code."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import CodeRaised
from mcrl_grader.sandbox.protocol import TOO_LARGE
from mcrl_grader.sandbox.requests import ListNumbers
from mcrl_grader.sandbox.session import Session, Stopped

_LEAST_CAP, _LARGEST_CAP = 5, 10_000  # a small number may be a factor, as in `20 * len(states)`
_SIZES = (1100, 2200, 5500, 11_000)  # only a few, so that a class shares their cases


def past_caps(trial: Trial, outlast: Callable[[Trial, int], object]) -> None:
    for size in _sizes_to_try(trial.session):
        # Under a name and counts of its own, so that no case depends on which sizes were tried.
        check = replace(trial.check, name=f"{trial.check.name} at {size}")
        at_size = replace(trial, check=check, explain=False, uses=trial.uses.copy())
        try:
            with suppress(Stopped), trial.session.own_clock():
                outlast(at_size, size)
                return
        except CodeRaised as error:
            if not str(error).startswith(("RecursionError", TOO_LARGE)):
                raise
        finally:
            trial.tests_made = at_size.tests_made


def _sizes_to_try(session: Session) -> list[int]:
    least = _SIZES[0]
    reply = session.request(ListNumbers())
    if reply.failure:  # the search is ours, so the work is not at fault if it raises
        return [least]
    numbers = [number for listed in shaped(reply.values, list[int]) for number in listed]
    if not (caps := [number for number in numbers if _LEAST_CAP <= number <= _LARGEST_CAP]):
        return []
    past = next(size for size in _SIZES if size >= 1.05 * max(caps))
    return [least] if past == least else [past, least]
