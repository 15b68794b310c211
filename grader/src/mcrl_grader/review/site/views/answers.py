"""Marking one question's answers, and finding them again."""

from bisect import bisect_left, bisect_right
from functools import cache
from itertools import islice

from flask import Blueprint, abort, request
from markupsafe import Markup
from werkzeug import Response

from mcrl.maths import NotAnAnswer
from mcrl.public import Exercise, Maths
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.public_data import exercises_of
from mcrl_grader.course.rubric import Rubric
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Conflict
from mcrl_grader.gradebook.history import describe
from mcrl_grader.review.questions import questions, solution
from mcrl_grader.review.site import index
from mcrl_grader.review.site.context import (
    Neighbours,
    Page,
    address,
    assignment_named,
    go,
    marker,
    show,
    site,
    typed_number,
    typed_text,
)
from mcrl_grader.review.site.holds import earlier_answer
from mcrl_grader.review.site.marking import Mark, Marking, Seen, as_marked, blank_mark, full_marks
from mcrl_grader.review.student_page import own_code
from mcrl_grader.review.typesetting import formula

blueprint = Blueprint("answers", __name__, url_prefix="/class/<name>/question/<exercise>")

_COMMENTS_OFFERED = 9
_FILTERS = {
    index.ALL: "All answers",
    index.WAITING: "To mark",
    index.CHANGED: "Changed since they were marked",
    index.MARKED: "Marked",
    "full": "Full marks",
    "part": "Part marks",
    "none": "No marks",
}


def marking_of(name: str, exercise: str) -> Marking:
    question = assignment_named(name).questions.get(exercise) or abort(404)
    return Marking(site().book, name, exercise, question)


def question_address(marking: Marking, *path: str, **query: object) -> str:
    return address("class", marking.assignment, "question", marking.exercise, *path, **query)


@blueprint.get("")
def answers(name: str, exercise: str) -> Response:
    marking = marking_of(name, exercise)
    question = marking.question
    filters = _FILTERS | {
        index.marked_by(who): f"Marked by {who}" for who in sorted(question.markers)
    }
    filters |= {index.having(i.id): i.text for i in site().book.rubric(name, exercise)}
    if (chosen := request.args.get("only", index.ALL)).startswith("like:"):
        filters[chosen] = "Identical answers"
    return show(
        "answers.html",
        assignment=assignment_named(name),
        marking=marking,
        filters=filters,
        page=Page.of(_filtered(marking)),
        saved=question.answers.get(request.args.get("saved", "")),
    )


@blueprint.get("/next")
def next_answer(name: str, exercise: str) -> Response:
    return go(_next_address(marking_of(name, exercise), request.args.get("after", "")))


@blueprint.get("/answer/<alias>")
def answer(name: str, exercise: str, alias: str) -> Response:
    return _answer_page(marking_of(name, exercise), alias)


@blueprint.post("/answer/<alias>")
def save(name: str, exercise: str, alias: str) -> Response:
    book, form = site().book, request.form
    following = _neighbours(marking_of(name, exercise), alias, saved=alias).after
    draft = Mark(
        tuple(dict.fromkeys(form.getlist("item", type=int))),
        0 if form.get("give") else typed_number("points", 0),
        f"{typed_text('comment')}\n{typed_text('reuse')}".strip(),
        typed_text("note"),
    )
    seen = Seen(form.get("work", ""), form.get("decisions", ""))
    try:
        with book.transaction():
            site().index.catch_up()
            marking = marking_of(name, exercise)
            shown = marking.question.answers.get(alias) or abort(404)
            record = marking.record(shown.student)
            if give := form.get("give"):
                out_of = record.exercises[exercise].pending
                whole = (
                    full_marks(book.rubric(name, exercise, out_of), out_of)
                    if give == "full"
                    else Mark()
                )
                draft = draft._replace(items=whole.items, points=whole.points)
            elif not (draft.items or form.get("points", "").strip()):
                raise UserError("Choose an item, type the points, or give full marks or none.")
            count = marking.save(shown, draft, seen, marker().name, alone="alone" in form)
    except Conflict as conflict:
        marking = marking_of(name, exercise)
        return _answer_page(marking, alias, draft, f"Not saved. {conflict}")
    site().index.catch_up()
    if _is_filtered():
        return go(following or question_address(marking, saved=alias, **_filter()))
    return go(_next_address(marking, alias, saved=alias, count=count))


def _answer_page(
    marking: Marking, alias: str, draft: Mark | None = None, problem: str = ""
) -> Response:
    book, name, exercise = marking.book, marking.assignment, marking.exercise
    answers = marking.question.answers
    answer = answers.get(alias) or abort(404)
    record, grade = marking.record(answer.student), book.grade(answer.student, name) or abort(404)
    result = record.exercises[exercise]
    rubric = marking.rubric(result.pending)
    identical = marking.question.members[answer.likeness]
    # Work that came after an identical answer was marked starts from that mark.
    model = answer if answer.mark else None
    model = model or next((answers[a] for a in islice(identical, 50) if answers[a].mark), None)
    mark = as_marked(model, result.score) if model else blank_mark(rubric, result.pending)
    if not answer.mark:
        mark = mark._replace(comment=answer.comment or mark.comment)
    reservations = site().reservations
    rival = reservations.of_others(marker().name).get(marking.reservation(answer))
    if not rival:
        reservations.reserve(marker().name, marking.reservation(answer))
    stale = next((each for each in grade.stale if each.exercise == exercise), None)
    return show(
        "answer.html",
        409 if problem else 200,
        assignment=assignment_named(name),
        marking=marking,
        alias=alias,
        answer=answer,
        result=result,
        readings=[] if result.rubric else _readings(name, exercise, result.answer),
        code="" if result.answer else own_code(book, record).get(exercise, ""),
        asked=questions(book.course, name).get(exercise, ""),
        solution=solution(book.course, name, exercise),
        has_variants=bool(book.settings.variants.key),
        guidance=Rubric.read(result.rubric).guidance,
        rubric=rubric,
        mark=draft or mark,
        is_begun=bool(draft or model),
        is_copied=model not in (None, answer),
        identical=len(identical) - 1,
        seen=marking.seen(record),
        comments=book.used_comments(name, exercise)[:_COMMENTS_OFFERED],
        rival=rival,
        stale=stale and describe(book, stale),
        earlier=stale and earlier_answer(book, stale, result.answer),
        neighbours=_neighbours(marking, alias),
        saved=answers.get(request.args.get("saved", "")),
        problem=problem,
    )


def _filter() -> dict[str, str]:
    return {name: request.args.get(name, "") for name in ("only", "q")}


def _is_filtered() -> bool:
    return any(_filter().values())


def _filtered(marking: Marking) -> list[str]:
    return marking.question.find(request.args.get("only") or index.ALL, request.args.get("q", ""))


def _neighbours(marking: Marking, alias: str, **query: object) -> Neighbours:
    """In the list that the answer was opened from. Without one, the next is the next to mark."""
    aliases, query = _filtered(marking), {**_filter(), **query}
    start, end = bisect_left(aliases, alias), bisect_right(aliases, alias)
    before, after = (
        question_address(marking, "answer", side[0], **query) if side else ""
        for side in (aliases[max(start - 1, 0) : start], aliases[end : end + 1])
    )
    skip = question_address(marking, "next", after=alias)
    return Neighbours(before, after if _is_filtered() else skip)


def _next_address(marking: Marking, after: str, **query: object) -> str:
    reservations = site().reservations
    alias = marking.next_waiting(after, reservations.of_others(marker().name))
    if not alias:
        return question_address(marking, finished=1, **query)
    reservations.reserve(marker().name, marking.reservation(marking.question.answers[alias]))
    return question_address(marking, "answer", alias, **query)


def _readings(name: str, exercise: str, typed: str) -> list[Markup | str]:
    """Each line of a formula as the grader read it, typeset."""
    assignment = site().book.course.assignments.get(name)
    try:
        public = _public_exercises(assignment).get(exercise) if assignment else None
        if not isinstance(public, Maths):
            return []
        lines = public.read(typed.split("\n") if public.working else typed)
    except (NotAnAnswer, UserError):
        return []
    return [
        (line.latex and formula(line.latex, True)) or line.problem or line.text for line in lines
    ]


@cache
def _public_exercises(assignment: Assignment) -> dict[str, Exercise]:
    return exercises_of(assignment)
