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
        seen=_version(items),
    )


@blueprint.post("")
def save(name: str, exercise: str) -> Response:
    marking, form = marking_of(name, exercise), request.form
    book = marking.book
    with book.transaction():
        items = book.rubric(name, exercise)
        if form.get("seen") != _version(items):
            raise Conflict("Someone else has changed the rubric. Reload this page to see it.")
        site().index.catch_up()
        _refuse_while_scaling_waits(marking)
        for old in items:
            is_removed = f"remove-{old.id}" in form
            text, points = (old.text, old.points) if is_removed else _typed_item(str(old.id))
            if is_removed or text != old.text or not isclose(points, old.points, abs_tol=1e-9):
                book.save_rubric_item(name, exercise, text, points, item=old.id, retired=is_removed)
        if typed_text("text-new") or typed_text("points-new"):
            book.save_rubric_item(name, exercise, *_typed_item("new"))
        if len(book.rubric(name, exercise)) > _MOST_ITEMS:
            raise UserError(f"A rubric holds at most {_MOST_ITEMS} items.")
    if (alias := request.args.get("from", "")) in marking.question.answers:
        return go(question_address(marking, "answer", alias))
    return go(question_address(marking, "rubric", saved=1))


def _refuse_while_scaling_waits(marking: Marking) -> None:
    """Such a mark is scaled from its items' points, which must still be the old ones."""
    for alias in marking.question.members[index.CHANGED]:
        grade = marking.book.grade(marking.question.answers[alias].student, marking.assignment)
        for old in grade.stale if grade else ():
            if old.exercise == marking.exercise and old.items and old.out_of != _out_of(marking):
                raise UserError(
                    "Some marks were made out of other points. Settle them first, in their queue "
                    "or all at once with `mcrl-grader confirm --scale`."
                )


def _typed_item(key: str) -> tuple[str, float]:
    if not (text := " ".join(typed_text(f"text-{key}").split())):
        raise UserError("Every item needs some text.")
    return text, typed_number(f"points-{key}")


def _out_of(marking: Marking) -> float:
    student = next(iter(marking.question.answers.values())).student
    return marking.record(student).exercises[marking.exercise].pending


def _version(items: list[RubricItem]) -> str:
    return sha256(repr(items).encode()).hexdigest()[:16]
