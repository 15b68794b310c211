"""The instructor's commands on one grade or one exercise: explain, correct, extend, confirm."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcrl.submission import Unreadable
from mcrl_grader.course.dates import read_deadline
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.announcing import print_changes
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import EVERYONE, Decision, Kind, exercise_named
from mcrl_grader.gradebook.excerpts import Excerpts
from mcrl_grader.gradebook.grades import Hold
from mcrl_grader.gradebook.history import describe, reckoning, timeline
from mcrl_grader.gradebook.lateness import seconds_between
from mcrl_grader.gradebook.marks import UnknownStudent
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.records import Record
from mcrl_grader.review.feedback import feedback_text
from mcrl_grader.review.publishing import publish
from mcrl_grader.sheets import KnownIds
from mcrl_grader.text import name_orders, print_lines, squashed, warn


@contextmanager
def deciding(out: Path, course: Path | None, *, may_be_new: bool = False) -> Iterator[Gradebook]:
    """Make all of the block's decisions or none, then rebuild the files and list the changes."""
    is_new = may_be_new and not (out.exists() and any(out.iterdir()))
    with open_gradebook(out, course, grading=is_new) as book:
        with book.transaction():
            yield book
        summary = publish(book)
    print_changes(book.course, summary.changes)
    for mistake in summary.mistakes:
        warn(mistake)


def correct_exercise(
    book: Gradebook, assignment: str, kind: Kind, exercise: str, reason: str, *, undo: bool
) -> None:
    book.require_assignment(assignment)
    name = exercise_named(exercise, list(book.exercises(assignment)))
    earlier = book.withdraw(EVERYONE, assignment, {kind}, name)
    if undo:
        _print_done(book, earlier, "Withdrawn")
    else:
        _print_done(book, [book.decide(EVERYONE, assignment, kind, name, text=reason)])


def adjust(
    book: Gradebook, assignment: str, student: str, points: float | None, reason: str
) -> None:
    """Add the points to the student's total. With none, withdraw all that were added or taken."""
    student = student_named(book, assignment, student)
    if points is None:
        _print_done(book, book.withdraw(student, assignment, {Kind.ADJUSTMENT}), "Withdrawn")
    else:
        made = book.decide(student, assignment, Kind.ADJUSTMENT, value=points, text=reason)
        _print_done(book, [made])


def extend(
    book: Gradebook, assignment: str, student: str, days: float | None, until: str | None
) -> None:
    """Replace the student's extension. With neither days nor a date, withdraw it."""
    book.course.assignment(assignment)
    everyone = {each for name in book.assignments() for each in book.students(name)}
    if not (known := KnownIds(everyone).find(student, "--student")):
        for other, name in book.db.execute("SELECT DISTINCT student, name FROM grades"):
            if squashed(student) in name_orders(name):
                raise UserError(f"--student takes an id, and that of {name} is {other!r}.")
        warn(
            f"{book.out} has no student {student!r} yet. It applies once work comes under that id."
        )
    student = known or student.strip()
    if not student:
        raise UserError("Give --student an id.")
    if days is None and until is None:
        _print_done(book, book.withdraw(student, assignment, {Kind.EXTENSION}), "Withdrawn")
        return
    try:
        deadline = None if until is None else read_deadline(until, book.settings.zone)
    except ValueError as error:
        raise UserError(f"--until: {error}") from error
    due = book.settings.of(assignment).due
    if deadline and due and seconds_between(due, deadline, book.settings) < 0:
        raise UserError(f"--until is before {assignment} is due, at {due:%Y-%m-%d %H:%M}.")
    text = deadline.isoformat(" ") if deadline else ""
    made = book.decide(student, assignment, Kind.EXTENSION, value=days or 0, text=text)
    _print_done(book, [made])


def confirm(
    book: Gradebook,
    assignment: str,
    student: str | None,
    exercise: str | None,
    *,
    scale: bool,
    discard: bool,
) -> None:
    book.require_assignment(assignment)
    if exercise:
        exercise = exercise_named(exercise, list(book.exercises(assignment)))
    if student:
        students = [student_named(book, assignment, student)]
    else:
        held = book.grades(assignment, only_held=True)
        students = [grade.record.student for grade in held if Hold.CHANGED in grade.holds]
    is_about_points = scale and not student  # so nobody has vouched for work that is new
    done: list[Decision] = []
    for each in students:
        try:
            if discard:
                done += book.discard_stale(each, assignment, exercise)
            else:
                done += book.confirm(
                    each, assignment, exercise, scale=scale, same_work_only=is_about_points
                )
        except UserError as error:
            advice = "Use --scale or --discard, or decide it anew."
            raise UserError(f"Nothing was confirmed. For {each}: {error} {advice}") from error
    _print_done(book, done, "Withdrawn" if discard else "Confirmed")


def explain(book: Gradebook, assignment: str, student: str, exercise: str | None) -> Iterator[str]:
    """With no exercise named, each one that lost points is shown."""
    student = student_named(book, assignment, student)
    grade, record = book.grade(student, assignment), book.record(student, assignment)
    assert grade
    origin = grade.record.origin
    yield f"{student}{f' ({origin.name})' if origin.name else ''}, {assignment}"
    about = {
        "Handed in": origin.submitted_at,
        "Last changed": origin.changed_at,
        "Group": origin.group,
        "Note": grade.record.message,
    }
    yield from (f"{label}: {text}" for label, text in about.items() if text)
    if exercise:
        exercise = exercise_named(exercise, list(book.exercises(assignment)))
    for name, result in record.exercises.items() if record else ():
        if record and (name == exercise or (not exercise and result.score < result.max_score)):
            yield from _section(f"The code for {name}", _code(book, record, name))
            yield from _section(f"The grader's result for {name}", feedback_text(result))
    events = timeline(book, student, assignment, exercise or "")
    lines = (f"{at:%Y-%m-%d %H:%M %Z}  {who or 'the grader'}  {what}" for at, who, what in events)
    yield from _section("History", "\n".join(lines))
    rows = list(reckoning(grade))
    width = max(len(label) for label, _ in rows)
    yield from _section("The grade", "\n".join(f"{a:<{width}}  {b}".rstrip() for a, b in rows))


def student_named(book: Gradebook, assignment: str, typed: str) -> str:
    book.require_assignment(assignment)
    students = book.students(assignment)
    if found := KnownIds(students).find(typed, "--student"):
        return found
    raise UnknownStudent("--student", typed, assignment, students)


def _code(book: Gradebook, record: Record, exercise: str) -> str:
    if (result := record.exercises.get(exercise)) and result.recovered:
        return result.recovered
    data = book.file(record)
    if data is None:
        return "The file was graded before files were kept. Grade it again to see it here."
    try:
        pieces = Excerpts(record.filename, data).code_for(exercise)
    except Unreadable as error:
        return str(error)
    return "\n\n".join(pieces) or f"{record.filename} does not define {exercise} at its top level."


def _section(title: str, text: str) -> list[str]:
    return ["", title, *(f"  {line}".rstrip() for line in text.expandtabs(4).splitlines())]


def _print_done(book: Gradebook, decisions: list[Decision], verb: str = "Recorded") -> None:
    lines = [f"{verb}{d.student and f' for {d.student}'}: {describe(book, d)}" for d in decisions]
    print_lines(lines or [f"There was nothing to be {verb.lower()}."])
