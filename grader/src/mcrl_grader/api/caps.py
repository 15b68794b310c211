"""Outlasting a cap on steps or episodes, which is made of the numbers in a student's code."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import CodeRaised
from mcrl_grader.sandbox.constants import LARGEST_CAP
from mcrl_grader.sandbox.protocol import TOO_LARGE
from mcrl_grader.sandbox.requests import ListNumbers
from mcrl_grader.sandbox.session import Session, Stopped

_SHORT = 60  # well past any cap up to `_SMALL_CAP`
_SMALL_CAP = 40
_SIZES = (1100, 2200, 5500, 11_000)  # only a few, so that a class shares their cases
_UNKNOWN = {1000: 1000}  # as if the code named 1000, where its numbers cannot be listed
_OUTGROWN = ("RecursionError", "OverflowError", TOO_LARGE)


def past_caps(
    trial: Trial,
    outlast: Callable[[Trial, int], object],
    outlasted: int,
    in_the_task: Collection[int] = (),
) -> None:
    session = trial.session
    if session.caps is None:
        session.caps = _search(session)
    caps = [cap for number, cap in session.caps.items() if number not in in_the_task]
    for size in _sizes_to_try(max(caps, default=0), outlasted):
        # Under a name and counts of its own, so that no case depends on which sizes were tried.
        check = replace(trial.check, name=f"{trial.check.name} at {size}")
        at_size = replace(trial, check=check, explain=False, uses=trial.uses.copy())
        try:
            with suppress(Stopped), session.own_clock():
                outlast(at_size, size)
                return
        except CodeRaised as error:
            if not str(error).startswith(_OUTGROWN):
                raise
        finally:
            trial.tests_made = at_size.tests_made


def _search(session: Session) -> dict[int, int]:
    """The search is ours, so the work is not at fault if it raises or takes long."""
    with suppress(Stopped), session.own_clock():
        if not (reply := session.request(ListNumbers())).failure:
            caps: dict[int, int] = shaped(reply.values or [{}], dict[int, int])[0]
            return caps
    return _UNKNOWN


def _sizes_to_try(cap: int, outlasted: int) -> list[int]:
    """Longest first. Another is only tried if the work outgrows a limit on the one before."""
    if cap <= _SMALL_CAP:
        return [_SHORT] if cap and outlasted < _SHORT else []
    least, past = _SIZES[0], next(size for size in _SIZES if size >= 1.05 * min(cap, LARGEST_CAP))
    return [least] if past == least else [past, least]
