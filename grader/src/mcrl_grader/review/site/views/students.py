"""One student's work, its history, and the decisions that are made about it in place."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from hashlib import sha256
from io import BytesIO

import msgspec
from flask import Blueprint, abort, request, send_file
from werkzeug import Response
from werkzeug.utils import secure_filename

from mcrl.submission import Unreadable, read_cells
from mcrl_grader.course.dates import read_deadline
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Conflict, Gradebook
from mcrl_grader.gradebook.decisions import Decision, Kind
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.gradebook.history import describe, timeline
from mcrl_grader.records import Record
from mcrl_grader.review.site.context import (
    Neighbours,
    address,
    assignment_named,
    go,
    here,
    marker,
    show,
    site,
    typed_number,
    typed_text,
)
from mcrl_grader.review.site.guard import STATIC_PAGE_POLICY
from mcrl_grader.review.site.holds import earlier_answer
from mcrl_grader.review.student_page import StudentPages, own_code, shortened

blueprint = Blueprint("students", __name__, url_prefix="/class/<name>/student/<alias>")

_LONGEST_FILE = 100_000  # characters shown
_WITHDRAWABLE = {Kind.OVERRIDE, Kind.DAYS_LATE, Kind.EXTENSION, Kind.ADJUSTMENT, Kind.ACCEPT}


@blueprint.get("")
def student(name: str, alias: str) -> Response:
    book, grade = site().book, _grade(name, alias)
    record = grade.record
    answers = {exercise: result.answer for exercise, result in record.exercises.items()}
    return show(
        "student_work.html",
        assignment=assignment_named(name),
        alias=alias,
        grade=grade,
        code=own_code(book, record),
        stale=[
            (each, describe(book, each), earlier_answer(book, each, answers.get(each.exercise, "")))
            for each in grade.stale
        ],
        decisions=_withdrawable(book, grade),
        history=timeline(book, record.student, name),
        settings=book.settings,
        seen=_version(book, grade),
        neighbours=_neighbours(name, record.student),
        others=[
            other
            for other in site().index.assignments.values()
            if other.name != name and record.student in other.aliases
        ],
    )


@blueprint.post("")
def decide(name: str, alias: str) -> Response:
    book = site().book
    with book.transaction():
        grade = _grade(name, alias)
        if request.form.get("seen") != _version(book, grade):
            raise Conflict("This grade has changed since you opened it. Reload the page to see it.")
        _carry_out(book, grade.record.student, name)
    site().index.catch_up()
    group, student = request.args.get("group", ""), grade.record.student
    members = assignment_named(name).summary.members
    if group.startswith("hold:") and student not in members[group]:
        before, after = _neighbours(name, student)
        return go(after or before or address(""))
    return go(here())


@blueprint.get("/feedback")
def feedback(name: str, alias: str) -> Response:
    page = StudentPages(site().book, name).render(_grade(name, alias))
    policy = {"Content-Security-Policy": STATIC_PAGE_POLICY}
    return Response(page, headers=policy, mimetype="text/html")


@blueprint.get("/code")
def code(name: str, alias: str) -> Response:
    record = _grade(name, alias).record
    data = _kept_file(record)
    try:
        cells = read_cells(record.filename, data)
        text, problem = "\n\n".join(cell.source for cell in cells), ""
    except Unreadable as error:
        text = data[: 4 * _LONGEST_FILE].decode(errors="replace")
        problem = f"This is the file's raw text, because {error}."
    return show(
        "code.html",
        assignment=assignment_named(name),
        alias=alias,
        record=record,
        code=shortened(text, _LONGEST_FILE),
        problem=problem,
    )


@blueprint.get("/file")
def file(name: str, alias: str) -> Response:
    record = _grade(name, alias).record
    data = BytesIO(_kept_file(record))
    saved_as = secure_filename(f"{record.student}-{record.filename}") or "submission"
    response = send_file(data, "application/octet-stream", True, saved_as)
    response.cache_control.no_store = True
    return response


def _carry_out(book: Gradebook, student: str, name: str) -> None:
    who, exercise = marker().name, request.form.get("exercise", "")
    match request.form.get("action"):
        case "override" | "adjustment" | "days_late" as kind:
            value, text = typed_number("value"), typed_text("reason")
            book.decide(student, name, Kind(kind), exercise, value=value, text=text, marker=who)
        case "comment":
            book.decide(student, name, Kind.COMMENT, exercise, text=typed_text("text"), marker=who)
        case "accept":
            book.decide(student, name, Kind.ACCEPT, marker=who)
        case "extension":
            days, until = _typed_extension(book)
            book.decide(student, name, Kind.EXTENSION, value=days, text=until, marker=who)
        case "keep" | "scale" as how:
            book.confirm(student, name, exercise, scale=how == "scale", marker=who)
        case "discard":
            book.discard_stale(student, name, exercise, marker=who)
        case "withdraw" if request.form.get("kind") in _WITHDRAWABLE:
            book.withdraw(student, name, {Kind(request.form["kind"])}, exercise, marker=who)
        case _:
            abort(400)


def _typed_extension(book: Gradebook) -> tuple[float, str]:
    typed = typed_text("value")
    if len(typed) < len("2030-1-1"):
        return typed_number("value"), ""
    try:
        return 0, read_deadline(typed, book.settings.zone).isoformat(" ")
    except ValueError as error:
        raise UserError(str(error)) from error


def _grade(name: str, alias: str) -> Grade:
    student = assignment_named(name).students.get(alias) or abort(404)
    return site().book.grade(student, name) or abort(404)


def _kept_file(record: Record) -> bytes:
    data = site().book.file(record)
    return abort(404) if data is None else data


def _withdrawable(book: Gradebook, grade: Grade) -> list[tuple[Decision, str]]:
    """What each button withdraws: the latest decision of a kind, or all the adjustments."""
    kinds = defaultdict(list)
    for each in book.decisions(grade.record.student, grade.record.assignment):
        if each.kind in _WITHDRAWABLE and each not in grade.stale:
            kinds[each.kind, each.exercise].append(each)
    shown = (made if kind == Kind.ADJUSTMENT else made[-1:] for (kind, _), made in kinds.items())
    return [(made[-1], "; ".join(describe(book, each) for each in made)) for made in shown]


def _version(book: Gradebook, grade: Grade) -> str:
    """It changes with the work, its points, and every decision about it."""
    shown = grade, book.decisions(grade.record.student, grade.record.assignment)
    return sha256(msgspec.json.encode(shown)).hexdigest()[:16]


def _neighbours(name: str, student: str) -> Neighbours:
    assignment, group = assignment_named(name), request.args.get("group", "")
    members = assignment.summary.members[group]
    start, end = bisect_left(members, student), bisect_right(members, student)
    return Neighbours(
        *(
            address("class", name, "student", assignment.aliases[side[0]], group=group)
            if side
            else ""
            for side in (members[max(start - 1, 0) : start], members[end : end + 1])
        )
    )
