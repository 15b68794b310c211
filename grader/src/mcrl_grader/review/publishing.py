"""Rebuilding the files that are made from the gradebook."""

from collections.abc import Iterable, Iterator

from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook import folder
from mcrl_grader.gradebook.book import Change, Gradebook
from mcrl_grader.gradebook.typed import blank_rows, take_in_marks
from mcrl_grader.records import Record
from mcrl_grader.review.class_report import ClassReport
from mcrl_grader.review.student_page import StudentPages
from mcrl_grader.review.summary import Summary
from mcrl_grader.sheets import csv_text, number_text
from mcrl_grader.text import warn

_GRADE_COLUMNS = (
    "student", "name", "assignment", "status", "score", "max_score",
    "pending", "late_penalty", "final", "note",
)  # fmt: skip


def publish(book: Gradebook) -> Summary:
    """Rebuild grades.csv, the students' pages and the class report. The caller holds the lock."""
    try:
        return _publish(book)
    except BaseException:
        folder.remove_totals(book.out)
        raise


def publish_if_changed(book: Gradebook) -> list[Change]:
    """For a command that only reads. Opening the gradebook may still have taken in marks.csv."""
    changes = book.take_changes()
    return changes + publish(book).changes if changes else []


def publish_if_stale(book: Gradebook) -> list[Change]:
    """Likewise, but a new comment or a lost file counts too. Each page's checksum tells."""
    has_totals = all((book.out / name).exists() for name in (folder.GRADES, folder.REPORT))
    if has_totals and all(
        all(map(StudentPages(book, assignment).is_current, book.grades(assignment)))
        for assignment in book.assignments()
    ):
        return publish_if_changed(book)
    return publish(book).changes


def with_pages(book: Gradebook, assignment: str, stored: Iterable[Record]) -> Iterator[Record]:
    """Write each record's page while others are graded. Left to `publish`, they use one core."""
    pages = None
    for record in stored:
        pages = pages or StudentPages(book, assignment)
        if grade := book.grade(record.student, assignment):
            pages.write(grade)
        yield record


def _publish(book: Gradebook) -> Summary:
    out = book.out
    marks = take_in_marks(book)
    summary = Summary(out, book.course, mistakes=book.mistakes())
    report = ClassReport(summary)
    for assignment in book.assignments():
        pages = StudentPages(book, assignment)
        for grade in book.grades(assignment):
            pages.write(grade)
            report.add(grade)
    write_atomically(out / folder.GRADES, csv_text(_grade_rows(summary)).encode())
    write_atomically(out / folder.REPORT, report.render())
    try:
        marks.add_blanks(blank_rows(book))
    except PermissionError:
        warn(f"{marks.path} is open elsewhere or read-only, so it lacks the newest rows to mark.")
    summary.changes = book.take_changes()
    return summary


def _grade_rows(summary: Summary) -> Iterator[tuple[str, ...]]:
    yield _GRADE_COLUMNS
    for name, assignment in sorted(summary.assignments.items()):
        for line in assignment.lines.values():
            numbers = line.score, line.max_score, line.pending, line.penalty
            points = ("" if number is None else number_text(number, 6) for number in numbers)
            note = "; ".join(filter(None, (line.hold, line.note)))
            final = "no" if line.hold else "yes"
            yield line.student, line.name, name, line.status, *points, final, note
