"""Posting final grades to a learning management system's spreadsheet."""

from pathlib import Path

from mcrl_grader.course.settings import Late
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.folder import MARKS, course_of, finished
from mcrl_grader.gradebook.grades import read_grades
from mcrl_grader.gradebook.marks import read_marks
from mcrl_grader.lms.filling import Result, fill, grade_column
from mcrl_grader.lms.roster import read_roster
from mcrl_grader.text import one_line, print_lines


def export_grades(
    graded: Path,
    assignment: str,
    into: Path,
    out: Path,
    *,
    column: str,
    scale: bool,
    course_folder: Path | None,
) -> None:
    if out.resolve() == (graded / MARKS).resolve():
        raise UserError(f"{out} holds your marks. Choose another --out.")
    roster = read_roster(into)
    with finished(graded):
        course = course_of(graded, course_folder)
        results = _results(graded, assignment, course.settings.late)
    index = grade_column(roster, assignment, course.assignments, column)
    filled = fill(roster, index, results, scale=scale)
    write_atomically(out, roster.sheet.encode())

    lines = [f"Grades filled in under {roster.sheet.header[index]!r} in {out}: {filled.posted:,}"]
    for title, students in (
        ("Not posted, and left as they were", filled.held),
        (f"Graded, but not found in {into.name}", filled.not_in_sheet),
        (f"In {into.name}, but with no result", filled.without_result),
    ):
        if students:
            lines += [f"{title} ({len(students):,}):", *(f"  {each}" for each in students)]
    print_lines(lines)


def _results(graded: Path, assignment: str, late: Late) -> list[Result]:
    known = sorted({path.stem for path in graded.glob("*/*.json")})
    if assignment not in known:
        hint = did_you_mean(assignment, known)
        raise UserError(f"{graded} holds no results for {assignment!r}. {hint}")
    marks = read_marks(graded)
    mistakes, results = list(marks.mistakes), []
    for grade in read_grades(graded, marks, late, assignment):
        record = grade.record
        mistakes += grade.mistakes
        results.append(
            Result(record.student, record.origin, record.score, record.max_score, grade.hold)
        )
    if mistakes:
        raise UserError("\n".join(["Nothing was exported.", *map(one_line, mistakes)]))
    return results
