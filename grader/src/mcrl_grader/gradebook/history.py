"""How a grade came to be, in words: each result and decision, and the sum that they lead to."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from mcrl_grader.gradebook.decisions import EVERYONE, WHOLE, Decision, Kind
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.gradebook.marks import row_of
from mcrl_grader.records import Record
from mcrl_grader.sheets import number_text, points_text


class Event(NamedTuple):
    at: datetime  # in the course's time zone
    who: str  # empty for the grader
    what: str


def timeline(book: Ledger, student: str, assignment: str, exercise: str = "") -> list[Event]:
    """Oldest first. With an exercise, the decisions about other exercises are left out."""
    grade, zone = book.grade(student, assignment), book.settings.zone
    stale = {each.id for each in grade.stale} if grade else set()
    applied = {each.id for each in grade.applied} if grade else set()
    events = [
        (at, "", _result(record, exercise)) for _, at, record in book.results(student, assignment)
    ]
    decisions = book.decisions(student, assignment, withdrawn=True)
    for each in (*decisions, *book.decisions(EVERYONE, assignment, withdrawn=True)):
        if exercise and each.exercise not in (WHOLE, exercise):
            continue
        what = describe(book, each) + _source(each)
        if each.id in stale:
            what += " (made for other work or other points, so it holds the grade)"
        elif each.id not in applied and each.kind not in (Kind.COMMENT, Kind.DROP):
            what += "" if each.withdrawn_at else " (has no effect now)"
        events.append((each.at, each.marker, what))
        if each.withdrawn_at:
            events.append(
                (each.withdrawn_at, each.withdrawn_by, f"withdrew: {describe(book, each)}")
            )
    events.sort(key=lambda event: event[0])
    return [Event(datetime.fromisoformat(at).astimezone(zone), *rest) for at, *rest in events]


def describe(book: Ledger, decision: Decision) -> str:
    subject, value = decision.exercise or "the total", number_text(decision.value)
    out_of = f" of {number_text(decision.out_of)}" if decision.out_of is not None else ""
    reason = f": {decision.text}" if decision.text else ""
    match decision.kind:
        case Kind.MARK:
            items = book.ticked_items(decision)
            value = number_text(book.points_given(decision))
            ticked = "".join(f"; {item.text.removesuffix('.')}" for item in items)
            return f"marked {subject} {value}{out_of}{ticked}"
        case Kind.OVERRIDE:
            return f"set {subject} to {value}{out_of}{reason}"
        case Kind.COMMENT:
            return f"commented on {subject}{reason}"
        case Kind.DAYS_LATE:
            return f"set the days late to {value}"
        case Kind.ADJUSTMENT:
            return f"changed the total by {decision.value:+g}{reason}"
        case Kind.ACCEPT:
            return "accepted the file as the work to grade"
        case Kind.EXTENSION:
            length = f"until {decision.text}" if decision.text else f"of {_days(decision.value)}"
            return f"gave an extension {length}"
        case Kind.FULL_MARKS:
            return f"gave everyone the points of {subject}{reason}"
        case Kind.DROP:
            return f"dropped {subject} for everyone{reason}"


def reckoning(grade: Grade) -> Iterator[tuple[str, str]]:
    """The lines of the sum that gives the grade: a label, and its points."""
    record = grade.record
    how = dict.fromkeys(grade.marked, "marked") | dict.fromkeys(grade.given, "given to all")
    how |= dict.fromkeys(grade.overridden, "overridden")
    for name, result in record.exercises.items():
        state = how.get(name, result.status.replace("_", " "))
        yield f"{name} ({state})", points_text(result.score, result.max_score)
    if WHOLE in grade.overridden:
        yield "The total was overridden", ""
    if grade.slip_days:
        yield f"Slip days used: {number_text(grade.slip_days)}", ""
    if grade.penalty:
        yield f"{_days(grade.days_late or 0)} late", f"-{number_text(grade.penalty)}"
    if grade.adjustment:
        yield "Adjustment", f"{grade.adjustment:+g}"
    total = "" if record.score is None else points_text(record.score, record.max_score)
    yield f"Not final: {grade.hold}" if grade.hold else "Final grade", total


def _source(decision: Decision) -> str:
    if not decision.row:
        return ""
    typed = row_of(decision)[decision.kind]
    if decision.kind != Kind.COMMENT and float(typed) != decision.value:
        return f", scaled from the {typed} in marks.csv"
    return ", in marks.csv"


def _result(record: Record, exercise: str) -> str:
    if record.score is None:
        return f"{record.status.replace('_', ' ')}: {' '.join(record.message.split())[-200:]}"
    file = (
        f"{record.filename} ({record.sha256[:8]})" if record.sha256 else "a file that is not kept"
    )
    text = f"graded {file}: {points_text(record.score, record.max_score)}"
    if result := record.exercises.get(exercise):
        text += f", with {points_text(result.score, result.max_score)} for {exercise}"
    return text


def _days(days: float) -> str:
    return f"{number_text(days)} {'day' if days == 1 else 'days'}"
