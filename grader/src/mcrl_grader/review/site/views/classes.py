"""The queues, each assignment's overview, and the students behind each count."""

from pathlib import Path

from flask import Blueprint, abort, request
from werkzeug import Response

from mcrl_grader.gradebook.grades import Hold
from mcrl_grader.review import groups
from mcrl_grader.review.site.context import Page, assignment_named, show, site
from mcrl_grader.review.site.guard import STATIC_PAGE_POLICY
from mcrl_grader.review.site.index import among

blueprint = Blueprint("classes", __name__)

_LONGEST_QUERY = 200


@blueprint.get("/")
def queues() -> Response:
    book, assignments = site().book, site().index.assignments
    return show(
        "queues.html",
        assignments=sorted(assignments.items()),
        mistakes=book.mistakes(),
        compared=[name for name in assignments if _similar_page(name).is_file()],
        awaiting=Hold.AWAITING,
    )


@blueprint.get("/class/<name>/similar")
def similar(name: str) -> Response:
    if not (path := _similar_page(assignment_named(name).name)).is_file():
        abort(404)
    policy = {"Content-Security-Policy": f"{STATIC_PAGE_POLICY}; script-src 'unsafe-inline'"}
    return Response(path.read_bytes(), headers=policy, mimetype="text/html")


@blueprint.get("/class/<name>")
def overview(name: str) -> Response:
    return show("class_overview.html", assignment=assignment_named(name))


@blueprint.get("/class/<name>/students")
def students(name: str) -> Response:
    assignment = assignment_named(name)
    group, order = request.args.get("group", groups.ALL), request.args.get("sort", "")
    found = assignment.summary.members[group]
    if query := request.args.get("q", "")[:_LONGEST_QUERY]:
        hits = assignment.directory.search(query)
        found = hits if group == groups.ALL else among(hits, found)
    if everyone := assignment.orders.get(order.removeprefix("-")):
        found = everyone if len(found) == len(everyone) else among(everyone, found)
        found = found[::-1] if order.startswith("-") else found
    return show("students.html", assignment=assignment, group=group, page=Page.of(found))


def _similar_page(name: str) -> Path:
    return site().book.out / f"similar-{name}.html"
