"""Editing a question's rubric. A change reaches everyone who has the item."""

from hashlib import sha256
from math import isclose

from flask import Blueprint, request
from werkzeug import Response

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Conflict
from mcrl_grader.gradebook.ledger import RubricItem
from mcrl_grader.review.site import index
from mcrl_grader.review.site.context import (
    assignment_named,
    go,
    show,
    site,
    typed_number,
    typed_text,
)
from mcrl_grader.review.site.marking import Marking
from mcrl_grader.review.site.views.answers import marking_of, question_address

blueprint = Blueprint("rubrics", __name__, url_prefix="/class/<name>/question/<exercise>/rubric")

_MOST_ITEMS = 30


@blueprint.get("")
def rubric(name: str, exercise: str) -> Response:
    marking = marking_of(name, exercise)
    out_of = _out_of(marking)
    items = marking.rubric(out_of)
    return show(
        "rubric.html",
        assignment=assignment_named(name),
        marking=marking,
        items=items,
        uses={item.id: marking.question.count(index.having(item.id)) for item in items},
        out_of=out_of,
        seen=_version(items, out_of),
    )


@blueprint.post("")
def save(name: str, exercise: str) -> Response:
    book, form = site().book, request.form
    with book.transaction():
        site().index.catch_up()
        marking = marking_of(name, exercise)
        out_of = _out_of(marking)
        items = book.rubric(name, exercise, out_of)
        if form.get("seen") != _version(items, out_of):
            raise Conflict("The rubric or its points have changed. Reload this page to see them.")
        for old in items:
            is_removed = f"remove-{old.id}" in form
            text, points = (old.text, old.points) if is_removed else _typed_item(str(old.id))
            if is_removed or text != old.text or not isclose(points, old.points, abs_tol=1e-9):
                share = points / out_of
                book.save_rubric_item(name, exercise, text, share, item=old.id, retired=is_removed)
        if typed_text("text-new") or typed_text("points-new"):
            text, points = _typed_item("new")
            book.save_rubric_item(name, exercise, text, points / out_of)
        if len(book.rubric(name, exercise)) > _MOST_ITEMS:
            raise UserError(f"A rubric holds at most {_MOST_ITEMS} items.")
    if (alias := request.args.get("from", "")) in marking.question.answers:
        return go(question_address(marking, "answer", alias))
    return go(question_address(marking, "rubric", saved=1))


def _typed_item(key: str) -> tuple[str, float]:
    if not (text := " ".join(typed_text(f"text-{key}").split())):
        raise UserError("Every item needs some text.")
    return text, typed_number(f"points-{key}")


def _out_of(marking: Marking) -> float:
    question = marking.question
    student = question.answers[question.members[index.ALL][0]].student
    result = marking.record(student).exercises[marking.exercise]
    return result.pending or result.max_score or 1  # an overridden answer may have awaited no mark


def _version(items: list[RubricItem], out_of: float) -> str:
    return sha256(repr((items, out_of)).encode()).hexdigest()[:16]
