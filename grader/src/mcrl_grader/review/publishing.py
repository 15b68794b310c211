"""Rebuilding everything that is made from the records."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Feedback
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook import folder
from mcrl_grader.gradebook.grades import Grade, read_grades
from mcrl_grader.gradebook.marks import answer_id, read_marks
from mcrl_grader.review import pages
from mcrl_grader.review.feedback import STATUS_WORDS, headline, helpers_note, visible
from mcrl_grader.review.summary import Summary
from mcrl_grader.sheets import csv_text, number_text
from mcrl_grader.text import warn

_GRADE_COLUMNS = (
    "student", "name", "assignment", "status", "score", "max_score",
    "pending", "late_penalty", "final", "note",
)  # fmt: skip


def publish(out: Path, course: Course) -> Summary:
    """Rebuild grades.csv, the students' pages and the class report. The caller holds the lock."""
    current: set[str] = set()
    try:
        return _publish(out, course, current)
    except BaseException:
        folder.remove_totals(out)
        raise
    finally:
        _remove_other_pages(out, current)


def _publish(out: Path, course: Course, current: set[str]) -> Summary:
    folder.remember_course(out, course)
    marks = read_marks(out)
    summary = Summary(out, mistakes=list(marks.mistakes))
    to_mark: list[tuple[str, ...]] = []
    for grade in read_grades(out, marks, course.settings.late):
        record = grade.record
        page = folder.page_path(out, record.student, record.assignment)
        _write_student_page(page, grade, course.settings.feedback)
        current.add(str(page))
        summary.assignments[record.assignment].add(grade)
        summary.mistakes += grade.mistakes
        to_mark += _blank_rows(grade)
    write_atomically(out / folder.GRADES, csv_text(_grade_rows(summary)).encode())
    write_atomically(out / folder.REPORT, pages.render("class.html", summary=summary))
    (out / folder.UNFINISHED).unlink(missing_ok=True)
    try:
        marks.add_blank_rows(sorted(to_mark, key=lambda row: (row[1], row[2], row[0])))
    except PermissionError:
        warn(f"{marks.path} is open elsewhere or read-only, so it lacks the newest rows to mark.")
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
        overridden=grade.overridden,
        days_late=grade.days_late,
        penalty=grade.penalty,
        final=not grade.hold,
    )


def _blank_rows(grade: Grade) -> Iterator[tuple[str, ...]]:
    key = grade.record.student, grade.record.assignment
    for name, exercise in grade.awaiting.items():
        yield *key, name, number_text(exercise.pending), "", "", "", "", answer_id(exercise)
    if grade.needs_days:
        yield *key, "", "", "", "", "", "", ""


def _grade_rows(summary: Summary) -> Iterator[tuple[str, ...]]:
    yield _GRADE_COLUMNS
    for name, assignment in sorted(summary.assignments.items()):
        for line in assignment.lines:
            numbers = line.score, line.max_score, line.pending, line.penalty
            points = ("" if number is None else number_text(number, 6) for number in numbers)
            note = "; ".join(filter(None, (line.hold, line.note)))
            final = "no" if line.hold else "yes"
            yield line.student, line.name, name, line.status, *points, final, note


def _remove_other_pages(out: Path, current: set[str]) -> None:
    for page in (out / folder.FEEDBACK).glob("*/*.html"):
        if str(page) not in current:
            page.unlink()
            with suppress(OSError):
                page.parent.rmdir()
