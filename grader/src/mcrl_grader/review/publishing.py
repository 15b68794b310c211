"""Rebuilding the files that are made from the gradebook."""

from collections.abc import Iterator
from pathlib import Path

from mcrl_grader.course.settings import Feedback
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook import folder
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.gradebook.typed import blank_rows, take_in_marks
from mcrl_grader.review import pages
from mcrl_grader.review.feedback import STATUS_WORDS, headline, helpers_note, visible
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


def _publish(book: Gradebook) -> Summary:
    out, level = book.out, book.settings.feedback
    marks = take_in_marks(book)
    summary = Summary(out, book.course, mistakes=book.mistakes())
    for assignment in book.assignments():
        for grade in book.grades(assignment):
            page = folder.page_path(out, grade.record.student, assignment)
            _write_student_page(page, grade, level)
            summary.assignments[assignment].add(grade)
    write_atomically(out / folder.GRADES, csv_text(_grade_rows(summary)).encode())
    write_atomically(out / folder.REPORT, pages.render("class.html", summary=summary))
    try:
        marks.add_blanks(blank_rows(book))
    except PermissionError:
        warn(f"{marks.path} is open elsewhere or read-only, so it lacks the newest rows to mark.")
    summary.changes = book.take_changes()
    return summary


def _write_student_page(path: Path, grade: Grade, level: Feedback) -> None:
    record = visible(grade.record, level)
    pages.write_page(
        path,
        "student.html",
        record=record,
        words=STATUS_WORDS,
        headlines={name: headline(each) for name, each in record.exercises.items()},
        helpers={name: helpers_note(each) for name, each in record.exercises.items()},
        comments=grade.comments,
        marked=grade.marked,
        overridden=grade.overridden + grade.given,
        days_late=grade.days_late,
        slip_days=grade.slip_days,
        penalty=grade.penalty,
        adjustment=grade.adjustment,
        final=not grade.hold,
    )


def _grade_rows(summary: Summary) -> Iterator[tuple[str, ...]]:
    yield _GRADE_COLUMNS
    for name, assignment in sorted(summary.assignments.items()):
        for line in assignment.lines:
            numbers = line.score, line.max_score, line.pending, line.penalty
            points = ("" if number is None else number_text(number, 6) for number in numbers)
            note = "; ".join(filter(None, (line.hold, line.note)))
            final = "no" if line.hold else "yes"
            yield line.student, line.name, name, line.status, *points, final, note
