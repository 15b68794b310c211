"""What the site's pages have in common: the state behind them, addresses, and typed values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from flask import abort, current_app, redirect, request
from jinja2 import Environment
from werkzeug import Response

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.review.site.guard import MARKER
from mcrl_grader.review.site.index import AssignmentIndex, Index
from mcrl_grader.review.site.links import Links, Marker
from mcrl_grader.review.site.marking import Reservations

T = TypeVar("T")

ROWS_ON_A_PAGE = 25
LONGEST_TEXT = 5000
_NUMBER = re.compile(r"[-+]?(\d{1,6}(\.\d{0,20})?|\.\d{1,20}|\d{1,6}/[1-9]\d{0,5})", re.ASCII)


@dataclass
class Site:
    """It serves one request at a time. Other processes may write to its gradebook meanwhile."""

    book: Gradebook
    index: Index
    links: Links
    templates: Environment
    reservations: Reservations = field(default_factory=Reservations)
    showing_names: set[str] = field(default_factory=set)  # the markers who asked for them


@dataclass
class Page(Generic[T]):
    """Of a long list."""

    rows: Sequence[T]
    start: int
    total: int

    @classmethod
    def of(cls, rows: Sequence[T]) -> "Page[T]":
        last = max(len(rows) - 1, 0) // ROWS_ON_A_PAGE * ROWS_ON_A_PAGE
        start = min(max(request.args.get("start", 0, type=int), 0), last)
        return cls(rows[start : start + ROWS_ON_A_PAGE], start, len(rows))

    @property
    def before(self) -> str:
        return here(start=max(self.start - ROWS_ON_A_PAGE, 0)) if self.start else ""

    @property
    def after(self) -> str:
        end = self.start + ROWS_ON_A_PAGE
        return here(start=end) if end < self.total else ""


class Neighbours(NamedTuple):
    """The addresses on each side of one in a queue. Each is empty if there is none."""

    before: str
    after: str


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def marker() -> Marker:
    found: Marker = request.environ[MARKER]
    return found


def assignment_named(name: str) -> AssignmentIndex:
    return site().index.assignments.get(name) or abort(404)


def show(template: str, status: int = 200, **context: object) -> Response:
    common = {
        "me": marker(),
        "root": request.script_root,
        "query": request.args,
        "assignment": None,
        "problem": "",
        "shows_names": marker().name in site().showing_names,
    }
    page = site().templates.get_template(template).render(common | context)
    return Response(f"<!doctype html>\n{page}", status, mimetype="text/html")


def address(*path: str, **query: object) -> str:
    parts = (quote(part, safe="") for part in path)
    return _with_query("/".join([request.script_root, *parts]), query)


def here(**changes: object) -> str:
    path = request.script_root + quote(request.path)
    return _with_query(path, {**request.args.to_dict(), **changes})


def go(to: str) -> Response:
    return redirect(to, 303)


def typed_text(name: str) -> str:
    text = request.form.get(name, "").replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) > LONGEST_TEXT:
        raise UserError(f"That text is longer than the limit of {LONGEST_TEXT:,} characters.")
    return text


def typed_number(name: str, default: float | None = None) -> float:
    text = "".join(request.form.get(name, "").split()).replace(",", ".").replace("−", "-")
    if not text and default is not None:
        return default
    if not _NUMBER.fullmatch(text) or re.search(r"\d\s+\d", request.form[name]):
        raise UserError("Type a number, such as 2, 0.5 or 1/3.")
    return float(Fraction(text))


def _with_query(path: str, query: dict[str, object]) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path
