"""Posting final grades to a learning management system's spreadsheet."""

from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import MARKS
from mcrl_grader.gradebook.opening import open_gradebook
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
    with open_gradebook(graded, course_folder) as book:
        course, results = book.course, _results(book, assignment)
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


def _results(book: Gradebook, assignment: str) -> list[Result]:
    book.require_finished(assignment)
    if mistakes := book.mistakes():
        raise UserError("\n".join(["Nothing was exported.", *map(one_line, mistakes)]))
    graded = ((grade.record, grade.hold) for grade in book.grades(assignment))
    return [Result(r.student, r.origin, r.score, r.max_score, hold) for r, hold in graded]
