"""The one rule for a final grade: a record, with the decisions that fit it, less its penalty."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from mcrl_grader.course.settings import Settings
from mcrl_grader.gradebook import lateness
from mcrl_grader.gradebook.decisions import ROUNDING, WHOLE, Decision, Kind, work_id
from mcrl_grader.records import ExerciseResult, Record


class Hold(StrEnum):
    """Why a grade is not final. Where several hold, the first of these is given."""

    NONE = ""
    UNFINISHED = "Grading did not finish"
    MISSING = "Missing"
    UNREADABLE = "Unreadable"
    GRADER_ERROR = "Grader error"
    MISTAKE = "Mistake in marks.csv"
    OUTDATED = "Graded with other points"
    MISFILED = "Looks like another assignment"
    DRAFT = "Draft, never handed in"
    CHANGED = "Changed since it was marked"
    AWAITING = "Awaiting review"
    UNREAD_STATUS = "Status in the LMS not understood"
    DOUBTFUL_TIME = "Changed after it was handed in"
    LATE = "Late, with no days entered"
    SLIP_DAYS = "Slip days await an earlier assignment"


_PRECEDENCE = list(Hold)
_SETTLED_BY_DAYS = frozenset({Hold.UNREAD_STATUS, Hold.DOUBTFUL_TIME, Hold.LATE})
_NOT_GRADED = {
    "missing": Hold.MISSING,
    "unreadable": Hold.UNREADABLE,
    "grader_error": Hold.GRADER_ERROR,
}


class Grade(msgspec.Struct, omit_defaults=True):
    record: Record  # a copy, with the decisions and the penalty applied
    holds: list[Hold] = []
    comments: dict[str, str] = {}
    marked: list[str] = []
    overridden: list[str] = []
    given: list[str] = []  # exercises whose points everyone has
    days_late: float | None = None  # those that cost points
    slip_days: float = 0  # spent on this assignment
    penalty: float = 0
    adjustment: float = 0
    applied: list[Decision] = []
    stale: list[Decision] = []  # made for other work or other points, so they hold the grade

    @property
    def hold(self) -> Hold:
        return min(self.holds, key=_PRECEDENCE.index, default=Hold.NONE)

    @property
    def final_score(self) -> float | None:
        return None if self.holds else self.record.score

    @property
    def changed(self) -> set[str]:
        return {decision.exercise for decision in self.stale}

    @property
    def awaiting(self) -> dict[str, ExerciseResult]:
        exercises = self.record.exercises if self.record.pending else {}
        return {name: exercise for name, exercise in exercises.items() if exercise.pending}

    @property
    def needs_days(self) -> bool:
        return any(hold in _SETTLED_BY_DAYS for hold in self.holds)


def final_grade(
    record: Record,
    settings: Settings,
    decisions: Sequence[Decision] = (),
    item_shares: Mapping[int, float] | None = None,
    slip_days_left: float = 0,
) -> Grade:
    """`decisions` are the student's, their group's and the class's, oldest first."""
    record = without_dropped(record, decisions)
    grade = Grade(replace(record, exercises=dict(record.exercises)))
    _add_comments(grade, record, decisions)
    override = _standing(_about(decisions, Kind.OVERRIDE), record)
    is_overridden = override is not None and override.fits(record)
    for name in record.exercises if decisions else ():  # most students have none
        _decide_exercise(grade, record, name, decisions, item_shares or {})
    if override and is_overridden:
        grade.stale.clear()
        grade.applied.append(override)
        grade.overridden.append(WHOLE)
        grade.record.score, grade.record.pending = min(override.value, record.max_score), 0
        decisions = [decision for decision in decisions if decision.id > override.id]
        _adjust(grade, record, _extra_credit(decisions))
    elif record.score is None:
        by_hand = _scored_by_hand(record, settings, decisions)
        if not by_hand:
            grade.holds.append(_NOT_GRADED[record.status])
            return grade
        grade.applied += by_hand
        grade.record.score = sum(each.value for each in by_hand)
        _adjust(grade, record, _extra_credit(decisions))
        _charge_lateness(grade, record, settings, decisions, slip_days_left)
    else:
        grade.stale += [override] if override else []
        if grade.applied:
            results = grade.record.exercises.values()
            grade.record.score = sum(result.score for result in results)
            grade.record.pending = sum(result.pending for result in results)
        _hold_if_doubtful(grade, record, decisions)
        _adjust(grade, record, _extra_credit(decisions))
        _charge_lateness(grade, record, settings, decisions, slip_days_left)
    _adjust(grade, record, _about(decisions, Kind.ADJUSTMENT))
    if grade.stale:
        grade.holds.append(Hold.CHANGED)
    if grade.record.pending:
        grade.holds.append(Hold.AWAITING)
    return grade


def without_dropped(record: Record, decisions: Iterable[Decision]) -> Record:
    """The record as if the exercises that were dropped had never been set."""
    dropped = {each.exercise: each.out_of or 0 for each in decisions if each.kind == Kind.DROP}
    if not dropped:
        return record
    if record.score is None:
        return replace(record, max_score=max(0, round(record.max_score - sum(dropped.values()), 6)))
    kept = {name: result for name, result in record.exercises.items() if name not in dropped}
    return replace(
        record,
        exercises=kept,
        score=round(sum(result.score for result in kept.values()), 6),
        max_score=round(sum(result.max_score for result in kept.values()), 6),
        pending=round(sum(result.pending for result in kept.values()), 6),
    )


def _about(decisions: Iterable[Decision], kind: Kind, exercise: str = WHOLE) -> list[Decision]:
    return [each for each in decisions if each.kind == kind and each.exercise == exercise]


def _extra_credit(decisions: Iterable[Decision]) -> list[Decision]:
    """It is earned in an exercise, so a late penalty can take it too."""
    return [each for each in decisions if each.kind == Kind.ADJUSTMENT and each.exercise]


def _scored_by_hand(
    record: Record, settings: Settings, decisions: Sequence[Decision]
) -> list[Decision]:
    """For work that could not be graded, an override of every exercise, or else none."""
    unset = {WHOLE, *settings.of(record.assignment).skip}
    unset.update(each.exercise for each in decisions if each.kind == Kind.DROP)
    latest = {
        each.exercise: each
        for each in decisions
        if each.kind == Kind.OVERRIDE and each.exercise not in unset
        if each.work == work_id(record)
    }
    covered = sum(each.out_of or 0 for each in latest.values())
    return list(latest.values()) if abs(covered - record.max_score) <= ROUNDING else []


def _standing(decisions: Sequence[Decision], record: Record) -> Decision | None:
    """The latest one made for this work; failing that the latest of all, which is stale."""
    fitting = [decision for decision in decisions if decision.fits(record)]
    return (fitting or decisions)[-1] if decisions else None


def _add_comments(grade: Grade, record: Record, decisions: Sequence[Decision]) -> None:
    """The latest comment stands, but those in several rows of marks.csv are shown together."""
    previous: dict[str, Decision] = {}
    for comment in decisions:
        if comment.kind == Kind.COMMENT and comment.fits(record):
            name = comment.exercise
            joins = comment.row and name in previous and previous[name].row
            grade.comments[name] = (
                f"{grade.comments[name]}\n{comment.text}" if joins else comment.text
            )
            previous[name] = comment
    grade.comments = {name: text for name, text in grade.comments.items() if text}


def _decide_exercise(
    grade: Grade,
    record: Record,
    name: str,
    decisions: Sequence[Decision],
    item_shares: Mapping[int, float],
) -> None:
    result = record.exercises[name]
    # A mark lapses if nothing awaits one any more, as when the new answer is marked automatically.
    kinds = (Kind.MARK, Kind.OVERRIDE) if result.pending else (Kind.OVERRIDE,)
    rivals = [each for kind in kinds if (each := _standing(_about(decisions, kind, name), record))]
    candidates = _about(decisions, Kind.FULL_MARKS, name) or rivals
    if not candidates:
        return
    decision = max(candidates, key=lambda each: each.id)
    if decision.kind == Kind.FULL_MARKS:
        score, names = result.max_score, grade.given
    elif not decision.fits(record):
        grade.stale.append(decision)
        return
    elif decision.kind == Kind.OVERRIDE:
        score, names = min(decision.value, result.max_score), grade.overridden
    else:
        share = sum(item_shares.get(item, 0) for item in decision.items)
        mark = decision.value + share * result.pending
        score, names = result.score + min(max(mark, 0), result.pending), grade.marked
    names.append(name)
    grade.applied.append(decision)
    grade.record.exercises[name] = replace(
        result,
        status="passed" if score >= result.max_score - ROUNDING else "failed",
        score=score,
        pending=0,
        checks=[check for check in result.checks if check.status != "needs_review"],
        message="",
    )


def _hold_if_doubtful(grade: Grade, record: Record, decisions: Sequence[Decision]) -> None:
    accepted = [each for each in _about(decisions, Kind.ACCEPT) if each.fits(record)]
    if accepted:
        grade.applied.append(accepted[-1])
        return
    if record.misfiled:
        grade.holds.append(Hold.MISFILED)
    if record.origin.draft:
        grade.holds.append(Hold.DRAFT)
    has_days = any(each.fits(record) for each in _about(decisions, Kind.DAYS_LATE))
    if record.origin.unread_status and not has_days:
        grade.holds.append(Hold.UNREAD_STATUS)


def _charge_lateness(
    grade: Grade,
    record: Record,
    settings: Settings,
    decisions: Sequence[Decision],
    slip_days_left: float,
) -> None:
    typed = _standing(_about(decisions, Kind.DAYS_LATE), record)
    extension = _standing(_about(decisions, Kind.EXTENSION), record)
    is_stale = typed is not None and not typed.fits(record)
    typed_days = typed.value if typed and not is_stale else None
    days = lateness.days_late(record.origin, settings, record.assignment, extension, typed_days)
    if record.origin.changed_at and not any(d.fits(record) for d in _about(decisions, Kind.ACCEPT)):
        proven = replace(record.origin, submitted_at=record.origin.changed_at)
        if days != lateness.days_late(proven, settings, record.assignment, extension, typed_days):
            grade.holds.append(Hold.DOUBTFUL_TIME)
    if not settings.late.percent_per_day and not record.origin.penalty:
        grade.days_late = days or None
        return
    if typed and is_stale:
        grade.stale.append(typed)
    if days is None or is_stale:
        grade.holds.append(Hold.LATE)
        return
    grade.applied += filter(None, (extension, typed))
    grade.slip_days = min(days, slip_days_left) if settings.late.percent_per_day else 0
    grade.days_late = days - grade.slip_days
    score = grade.record.score or 0
    grade.penalty = lateness.penalty(grade.days_late, score, record.max_score, settings.late)
    if grade.days_late:
        grade.penalty = max(grade.penalty, min(record.origin.penalty, score))
    grade.record.score = score - grade.penalty


def _adjust(grade: Grade, record: Record, adjustments: Sequence[Decision]) -> None:
    fitting = [each for each in adjustments if each.fits(record)]
    grade.applied += fitting
    grade.stale += [each for each in adjustments if each not in fitting]
    points = sum(each.value for each in fitting)
    grade.adjustment += points
    grade.record.score = round(max(0, (grade.record.score or 0) + points), 9)
