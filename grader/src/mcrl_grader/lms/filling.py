"""Filling in one assignment's column of an LMS's sheet."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mcrl_grader.errors import UserError
from mcrl_grader.lms.interface import Lms, Person
from mcrl_grader.lms.roster import Roster
from mcrl_grader.records import Origin
from mcrl_grader.sheets import NUMBER, Sheet, number_text
from mcrl_grader.text import warn


class StudentResult(NamedTuple):
    student: str
    origin: Origin
    score: float | None
    max_score: float
    hold: str  # why the score may not be posted


@dataclass
class Filled:
    posted: dict[Person, StudentResult] = field(default_factory=dict)
    overwritten: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    not_in_sheet: list[str] = field(default_factory=list)
    without_result: list[str] = field(default_factory=list)


def lms_of(roster: Roster) -> Lms:
    if not roster.lms:
        raise UserError(
            f"{roster.sheet.path} is neither a Canvas gradebook (Grades, Export) nor a Moodle "
            "worksheet (the assignment's Download grading worksheet)."
        )
    return roster.lms


def require_fillable(
    roster: Roster, column: int, results: Sequence[StudentResult], *, scale: bool
) -> None:
    """Refuse a sheet that is for other students, or is out of other points."""
    _match(roster, results, Filled())
    cell = lms_of(roster).maximum(column)
    theirs = roster.sheet.number(*cell) if cell else None
    final = [each for each in results if not each.hold]
    _factor(roster.sheet, theirs, (final or results)[0].max_score, scale)


def fill(roster: Roster, column: int, results: Iterable[StudentResult], *, scale: bool) -> Filled:
    """Write each final score into the roster's sheet. Every other cell stays as it is."""
    lms, sheet, filled = lms_of(roster), roster.sheet, Filled()
    matched = _match(roster, results, filled)
    most, decimal = None, "."
    if cell := lms.maximum(column):
        row, index = cell
        most, decimal = sheet.number(row, index), "," if "," in row[index] else "."
    if most is None:
        warn(f"{sheet.path} gives no maximum, so check that the LMS's is the same as ours.")
    for person in roster.people:
        if person not in matched:
            filled.without_result.append(person.student)
            continue
        result, *rest = matched[person]
        if rest:
            filled.held.append(f"{result.student}: {rest[0].student} is a result for the same row")
        elif (reason := lms.why_closed(person, column) or result.hold) or result.score is None:
            filled.held.append(f"{result.student}: {reason}")
        else:
            score = number_text(result.score * _factor(sheet, most, result.max_score, scale))
            if (old := person.row[column]) and _plain(old) != score:
                filled.overwritten.append(f"{result.student}: {old} becomes {score}")
            sheet.set(person.row, column, score.replace(".", decimal))
            filled.posted[person] = result
    return filled


def _match(
    roster: Roster, results: Iterable[StudentResult], filled: Filled
) -> dict[Person, list[StudentResult]]:
    matched: dict[Person, list[StudentResult]] = defaultdict(list)
    for result in results:
        owners = roster.rows_of(result.student, result.origin)
        for person in owners:
            matched[person].append(result)
        if not owners:
            filled.not_in_sheet.append(result.student)
    if any(student.isdigit() for student in filled.not_in_sheet):
        roster.require_whole_ids(every_column=True)
    if not matched:
        raise UserError(
            f"No student in {roster.sheet.path} matches a result, such as "
            f"{filled.not_in_sheet[0]!r}. Is it for this course and assignment?"
        )
    return matched


def _plain(cell: str) -> str:
    return number_text(float(cell.replace(",", "."))) if NUMBER.fullmatch(cell) else cell


def _factor(sheet: Sheet, theirs: float | None, ours: float, scale: bool) -> float:
    if theirs is None:
        if scale:
            raise UserError(f"{sheet.path} gives no maximum to scale to.")
        return 1
    if number_text(theirs) == number_text(ours):
        return 1
    if scale and theirs and ours:
        return theirs / ours
    raise UserError(
        f"{sheet.path} marks this assignment out of {number_text(theirs)}, but it was graded out "
        f"of {number_text(ours)}. Add --scale to convert, or change the points in the LMS."
    )
