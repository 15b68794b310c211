"""Feedback for an LMS's bulk upload, made only of what each student may see."""

from collections.abc import Iterator, Mapping
from html import escape

from mcrl_grader.files import zipped
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import WHOLE
from mcrl_grader.gradebook.folder import page_path
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.lms.filling import StudentResult
from mcrl_grader.lms.interface import Lms, Person, ReturnedFeedback
from mcrl_grader.review.feedback import feedback_text, visible
from mcrl_grader.sheets import number_text, points_text

_NO_PLACE = "The LMS has no script, notebook or zip in their name to attach it to"
_NOT_ALIKE = "Their group would read one file, and its members' feedback differs or is held"


def return_feedback(
    book: Gradebook, assignment: str, lms: Lms, posted: Mapping[Person, StudentResult]
) -> tuple[bytes, list[str]]:
    """Fill in the sheet's comments. Returns the zip, and who has no file in it, with why."""
    served: set[Person] = set()
    reasons: dict[Person, str] = {}

    def shared_text(person: Person) -> str | None:
        grade = book.grade(posted[person].student, assignment) if person in posted else None
        return _feedback(book, grade, is_shared=True).text if grade else None

    def files() -> Iterator[tuple[str, bytes]]:
        for person, result in posted.items():
            name, readers = lms.feedback_place(person, result.origin)
            grade = book.grade(result.student, assignment)
            assert grade
            feedback = _feedback(book, grade, is_shared=len(readers) > 1)
            lms.add_comment(person, feedback)
            if person in served:
                continue
            if not name:
                reasons[person] = _NO_PLACE
            elif any(shared_text(other) != feedback.text for other in readers if other != person):
                reasons[person] = _NOT_ALIKE
            else:
                served.update(readers)
                yield name, lms.feedback_content(name, feedback)

    archive = zipped(files())
    return archive, [f"{posted[p].student}: {why}" for p, why in reasons.items() if p not in served]


def _feedback(book: Gradebook, grade: Grade, *, is_shared: bool) -> ReturnedFeedback:
    record = visible(grade.record, book.settings.feedback_of(grade.record.assignment))
    totals = list(_totals(grade))
    summary, sections = list(totals), ["\n".join(totals)]
    for name, exercise in record.exercises.items():
        comment = _comment(grade, name)
        summary += [f"{name}: {points_text(exercise.score, exercise.max_score)}", *comment]
        sections.append("\n".join([f"== {name} ==", feedback_text(exercise), *comment]))
    text = "\n\n".join(sections)
    if is_shared:  # a member's own page bears their name
        page = f'<!doctype html><meta charset="utf-8"><pre>{escape(text)}</pre>'.encode()
    else:
        page = page_path(book.out, record.student, record.assignment).read_bytes()
    return ReturnedFeedback(summary, text, page, grade.record.filename, book.file(grade.record))


def _totals(grade: Grade) -> Iterator[str]:
    record = grade.record
    total = points_text(record.score or 0, record.max_score)
    yield f"Your grade for {record.assignment} is {total}."
    if WHOLE in grade.overridden:
        yield "Your instructor set this total."
    if grade.penalty:
        days = number_text(grade.days_late or 0)
        yield f"Days late: {days}. Points taken off for that: {number_text(grade.penalty)}."
    if grade.slip_days:
        yield f"Slip days spent: {number_text(grade.slip_days)}."
    if grade.adjustment:
        yield f"Your instructor adjusted the total by {grade.adjustment:+g}."
    yield from _comment(grade, WHOLE)


def _comment(grade: Grade, exercise: str) -> list[str]:
    text = grade.comments.get(exercise)
    return f"Comment: {text}".splitlines() if text else []
