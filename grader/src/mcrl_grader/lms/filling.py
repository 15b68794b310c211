"""Filling in one assignment's column of a Canvas gradebook or a Moodle worksheet."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.lms.roster import CANVAS_ASSIGNMENT, Person, Roster, moodle_grade_columns
from mcrl_grader.records import Origin
from mcrl_grader.sheets import NUMBER, Row, Sheet, number_text
from mcrl_grader.text import folded, mentioned, squashed, warn

_NOT_ASSIGNED = ("EX", "N/A")  # Canvas: excused, or not assigned to this student


class Result(NamedTuple):
    student: str
    origin: Origin
    score: float | None
    max_score: float
    hold: str  # why the score may not be posted


@dataclass
class Filled:
    posted: int = 0
    held: list[str] = field(default_factory=list)
    not_in_sheet: list[str] = field(default_factory=list)
    without_result: list[str] = field(default_factory=list)


def grade_column(roster: Roster, assignment: str, others: Collection[str], chosen: str) -> int:
    sheet = roster.sheet
    if not roster.lms:
        raise UserError(
            f"{sheet.path} is neither a Canvas gradebook (Grades, Export) nor a Moodle worksheet "
            "(the assignment's Download grading worksheet)."
        )
    titles = dict(enumerate(cell.strip() for cell in sheet.header.cells))
    if roster.lms == "canvas":
        matches = ((index, CANVAS_ASSIGNMENT.fullmatch(title)) for index, title in titles.items())
        titles = {index: match["title"] for index, match in matches if match}
    if chosen:
        found = [
            i for i in titles if folded(chosen) in (folded(titles[i]), folded(sheet.header[i]))
        ]
    elif roster.lms == "canvas":
        own, names = squashed(assignment), [squashed(name) for name in (assignment, *others)]
        found = [i for i in titles if squashed(titles[i]) == own]
        found = found or [i for i in titles if mentioned(names, titles[i]) == own]
    else:
        found = [i for i in titles if squashed(titles[i]) == "grade"] or moodle_grade_columns(sheet)
    if len(found) != 1:
        choices = [sheet.header[index] for index in found or titles]
        hint = did_you_mean(chosen, choices) if choices else "It has no assignment's column."
        raise UserError(f"Say with --column which column of {sheet.path} is {assignment}. {hint}")
    return found[0]


def fill(roster: Roster, column: int, results: Iterable[Result], *, scale: bool) -> Filled:
    """Write each final score into the roster's sheet. Every other cell stays as it is."""
    filled = Filled()
    matched: dict[Person, list[Result]] = defaultdict(list)
    for result in results:
        if person := roster.find(result.student, result.origin):
            matched[person].append(result)
        else:
            filled.not_in_sheet.append(result.student)
    if not matched:
        raise UserError(
            f"No student in {roster.sheet.path} matches a result, such as "
            f"{filled.not_in_sheet[0]!r}. Is it for this course and assignment?"
        )
    most, decimal = _maximum(roster, column)
    if most is None:
        warn(f"{roster.sheet.path} gives no maximum, so check that the LMS's is the same as ours.")
    for person in roster.people:
        if person not in matched:
            filled.without_result.append(person.student)
            continue
        result, *rest = matched[person]
        if rest:
            filled.held.append(f"{result.student}: {rest[0].student} is a result for the same row")
        elif person.row[column].upper() in _NOT_ASSIGNED:
            filled.held.append(f"{result.student}: {person.row[column]} in the gradebook")
        elif result.hold or result.score is None:
            filled.held.append(f"{result.student}: {result.hold}")
        else:
            score = result.score * _factor(roster.sheet, most, result.max_score, scale)
            roster.sheet.set(person.row, column, number_text(score).replace(".", decimal))
            filled.posted += 1
    return filled


def _maximum(roster: Roster, column: int) -> tuple[float | None, str]:
    """What the LMS marks out of, if the sheet says, and its decimal separator."""
    sheet, row = roster.sheet, roster.people[0].row
    if roster.lms == "canvas":
        row = roster.points_possible or Row(0, [], "")
    elif sheet.column("Scale") is not None:
        raise UserError(f"{sheet.path} grades on a scale. Set the grade type to Point in Moodle.")
    elif (named := sheet.column("Maximum Grade")) is not None:
        column = named
    elif NUMBER.fullmatch(row[column + 1]):
        column += 1
    else:
        return None, "."
    return sheet.number(row, column), "," if "," in row[column] else "."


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
