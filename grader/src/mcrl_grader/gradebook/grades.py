"""A grade: a record with the instructor's marks and the late penalty applied to a copy."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from mcrl_grader.course.settings import Late
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.gradebook.marks import Entry, Marks, answer_id
from mcrl_grader.records import ExerciseResult, Record, read_records
from mcrl_grader.sheets import number_text
from mcrl_grader.text import squashed

WHOLE = ""  # in place of an exercise's name: the whole assignment
_ROUNDING = 0.005  # of points as they are shown
_NOT_GRADED = {"missing": "Missing", "unreadable": "Unreadable", "grader_error": "Grader error"}


class Grade(msgspec.Struct):
    record: Record
    comments: dict[str, str] = {}
    marked: set[str] = set()
    overridden: set[str] = set()
    changed: set[str] = set()  # answers that differ from the ones that were marked
    days_late: float | None = None
    penalty: float = 0
    needs_days: bool = False
    mistakes: list[str] = []
    in_doubt: bool = False  # marks.csv has a mistake that could bear on this grade

    @property
    def hold(self) -> str:
        """Why this grade is not final, if it is not."""
        if self.record.score is None:
            return _NOT_GRADED[self.record.status]
        if self.in_doubt:
            return "Mistake in marks.csv"
        if self.record.pending:
            return "Changed since it was marked" if self.changed else "Awaiting review"
        return "Late, with no days entered" if self.needs_days else ""

    @property
    def awaiting(self) -> dict[str, ExerciseResult]:
        exercises = self.record.exercises if self.record.pending else {}
        return {name: exercise for name, exercise in exercises.items() if exercise.pending}


def read_grades(out: Path, marks: Marks, late: Late, assignment: str = "*") -> Iterator[Grade]:
    return (_grade(record, marks, late) for record in read_records(out, assignment))


def _grade(record: Record, marks: Marks, late: Late) -> Grade:
    grade = Grade(record)
    for entry in marks.of(record):
        try:
            if entry.exercise:
                _apply_to_exercise(grade, entry)
            else:
                _apply_to_whole(grade, entry)
        except UserError as error:
            grade.mistakes.append(f"{entry.where}: {error}")
    grade.in_doubt = bool(marks.mistakes or grade.mistakes)
    if record.score is None or WHOLE in grade.overridden:
        return grade
    if grade.marked or grade.overridden:
        record.score = sum(exercise.score for exercise in record.exercises.values())
        record.pending = sum(exercise.pending for exercise in record.exercises.values())
    grade.changed &= grade.awaiting.keys()
    grade.needs_days = record.origin.late and late.percent_per_day > 0 and grade.days_late is None
    share = (grade.days_late or 0) * late.percent_per_day / 100
    grade.penalty = min(record.score, share * record.max_score)
    record.score -= grade.penalty
    return grade


def _apply_to_whole(grade: Grade, entry: Entry) -> None:
    record = grade.record
    if entry.days_late is not None:
        if grade.days_late is not None:
            raise UserError("an earlier row already gives the days late.")
        grade.days_late = entry.days_late
    if entry.override is not None:
        if WHOLE in grade.overridden:
            raise UserError("an earlier row already overrides this total.")
        record.score, record.pending = _within(entry.override, record.max_score), 0
        grade.overridden.add(WHOLE)
    _comment(grade, WHOLE, entry)


def _apply_to_exercise(grade: Grade, entry: Entry) -> None:
    exercises = grade.record.exercises
    if grade.record.status != "graded":
        if entry.answer_id:
            return  # the answer that was marked has been replaced by something ungraded
        raise UserError("this submission has no graded exercises. Override its total instead.")
    name = next((name for name in exercises if squashed(name) == squashed(entry.exercise)), None)
    if name is None:
        hint = did_you_mean(entry.exercise, exercises)
        raise UserError(f"there is no exercise {entry.exercise!r}. {hint}")
    exercise = exercises[name]
    if entry.answer_id and entry.answer_id != answer_id(exercise):
        grade.changed.add(name)
        return
    if entry.mark is not None or entry.override is not None:
        if name in grade.marked | grade.overridden:
            raise UserError(f"an earlier row already gives points for {name}.")
        if entry.override is not None:
            exercise.score = _within(entry.override, exercise.max_score)
            grade.overridden.add(name)
        elif exercise.pending:
            exercise.score += _within(entry.mark or 0, exercise.pending)
            grade.marked.add(name)
        else:
            raise UserError(f"{name} awaits no mark. To change its points, use 'override'.")
        exercise.pending = 0
        exercise.status = "passed" if exercise.score >= exercise.max_score - _ROUNDING else "failed"
        exercise.checks = [check for check in exercise.checks if check.status != "needs_review"]
        exercise.message = ""
    _comment(grade, name, entry)


def _comment(grade: Grade, name: str, entry: Entry) -> None:
    if entry.comment:
        grade.comments[name] = f"{grade.comments.get(name, '')}\n{entry.comment}".lstrip()


def _within(points: float, most: float) -> float:
    if points > most + _ROUNDING:
        raise UserError(f"{number_text(points)} is more than the {number_text(most)} on offer.")
    return min(points, most)
