"""Running one exercise's checks and turning their outcomes into marks."""

from collections.abc import Callable

import pytest

from mcrl.precision import COARSE_CREDIT, Rounding
from mcrl.values import printable
from mcrl_grader.api.checks import Check
from mcrl_grader.api.student import Student
from mcrl_grader.errors import CodeRaised, NeedsReview, Wrong
from mcrl_grader.records import CheckResult, ExerciseResult, Status
from mcrl_grader.sandbox.session import Stopped

_WORST_FIRST: tuple[Status, ...] = ("timeout", "error", "failed", "not_attempted", "needs_review")
_EDITING_SHARE = 0.5
_NOT_RUN = "This was not checked, since your code could not go on."


def mark(
    checks: list[Check], student_for: Callable[[Check, ExerciseResult], Student]
) -> ExerciseResult:
    total = round(sum(check.points for check in checks), 6)
    result = ExerciseResult("passed", 0, total, "")
    stopped: Stopped | None = None
    counted: list[Check] = []
    for check in checks:
        outcome = CheckResult(check.label, "passed", 0, check.points)
        try:
            if stopped:
                outcome.status = stopped.status
                outcome.message = "" if stopped.status == "not_attempted" else _NOT_RUN
            else:
                check.test(student=student_for(check, result))
                outcome.score = check.points
        except pytest.skip.Exception:
            continue
        except Wrong as wrong:
            outcome.status = "error" if isinstance(wrong, CodeRaised) else "failed"
            outcome.score = check.points * wrong.credit
            outcome.message, outcome.example = printable(str(wrong)), printable(wrong.example)
            outcome.advice = check.advice
        except NeedsReview as review:
            outcome.status, outcome.message = "needs_review", printable(str(review))
            result.answer, result.rubric = printable(review.answer), review.rubric
            result.figure = review.figure
        except Stopped as stop:
            stopped, outcome.status, outcome.message = stop, stop.status, str(stop)
        counted.append(check)
        result.checks.append(outcome)

    if all(check.supporting for check in counted):
        message = "The checks of this exercise were skipped, so a person will mark it."
        return ExerciseResult("needs_review", 0, total, message, pending=total)
    _withhold_lone_support(counted, result.checks)
    _share_points(total, result.checks)
    lost = [outcome for outcome in result.checks if outcome.status != "passed"]
    if not lost:
        result.score = total
        return result
    worst = min(lost, key=lambda outcome: _WORST_FIRST.index(outcome.status))
    result.status, result.message = worst.status, str(stopped or worst.message)
    result.score = min(total, round(sum(outcome.score for outcome in result.checks), 6))
    result.pending = round(sum(each.max_score for each in lost if each.status == "needs_review"), 6)
    return result


def rounded_too_coarsely(result: ExerciseResult, rounding: Rounding) -> ExerciseResult:
    """The result of work that passes every check once its rounding is allowed for."""
    for outcome in result.checks:
        if outcome.status != "passed":
            outcome.score = round(COARSE_CREDIT * outcome.max_score, 6)
            outcome.advice = "Only the rounding is at fault."
    result.score = round(sum(outcome.score for outcome in result.checks), 6)
    result.misconception, result.diagnosis = "results rounded", rounding.advice
    return result


def charge_for_editing(helper: ExerciseResult, caller: str, most: float) -> None:
    """A helper that passed its checks broke `caller`, which would have lost `most` by it."""
    helper.score = round(helper.score - min(most, _EDITING_SHARE * helper.max_score), 6)
    helper.status = "failed"
    helper.message = (
        "The results are right, but this function changes a list, dict or array that it is given. "
        f"`{caller}` goes on using that, and goes wrong. Work on a copy, such as `list(values)`."
    )


def _withhold_lone_support(checks: list[Check], outcomes: list[CheckResult]) -> None:
    """A supporting check earns nothing unless one that is not supporting passes too."""
    passed = [pair for pair in zip(checks, outcomes, strict=True) if pair[1].status == "passed"]
    if all(check.supporting for check, _ in passed):
        for _, outcome in passed:
            outcome.status, outcome.score = "failed", 0
            outcome.message = "This holds, but counts only once another claim holds too."


def _share_points(total: float, outcomes: list[CheckResult]) -> None:
    """The checks that ran share the points of any that skipped itself."""
    counted = sum(outcome.max_score for outcome in outcomes)
    scale = total / counted if counted else 0
    for outcome in outcomes:
        outcome.score = round(outcome.score * scale, 6)
        outcome.max_score = round(outcome.max_score * scale, 6)
