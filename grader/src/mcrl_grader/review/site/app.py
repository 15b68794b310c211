"""The site as a WSGI application."""

import sqlite3
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

from flask import Flask, request
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer
from werkzeug import Response
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Conflict, Gradebook
from mcrl_grader.gradebook.folder import DATABASE
from mcrl_grader.review import pages
from mcrl_grader.review.site.context import LONGEST_TEXT, Site, address, here, show
from mcrl_grader.review.site.guard import HEADERS, Guard
from mcrl_grader.review.site.holds import ADVICE
from mcrl_grader.review.site.index import Index
from mcrl_grader.review.site.links import Links
from mcrl_grader.review.site.views import answers, classes, markers, rubrics, students
from mcrl_grader.sheets import number_text

LARGEST_REQUEST = 1_000_000  # bytes
_LONGEST_HIGHLIGHTED_LINE = 500  # the lexer's time can grow as the square of a line's length
_TEMPLATES = Path(__file__).parent / "templates"
_ASSETS = {"site.css": "text/css", "site.js": "text/javascript"}


def new_app(
    book: Gradebook, on_change: Callable[[], None] = lambda: None, public_url: str = ""
) -> Guard:
    templates = pages.new_environment(_TEMPLATES)
    templates.filters.update(highlighted=_highlighted, editable=_editable)
    templates.globals.update(address=address, here=here, longest_text=LONGEST_TEXT, advice=ADVICE)
    site = Site(book, Index(book), Links(book.out), templates)
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.url_map.merge_slashes = False
    app.extensions["site"] = site
    for part in (classes, answers, rubrics, students, markers):
        app.register_blueprint(part.blueprint)
    database = book.home / DATABASE
    opened = database.stat().st_ino

    @app.before_request
    def catch_up() -> None:
        if not database.exists() or database.stat().st_ino != opened:
            raise ServiceUnavailable("The results were moved or replaced. Start the site again.")
        site.index.catch_up()

    @app.after_request
    def finish(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        if request.method == "POST" and response.status_code < 400:
            on_change()
        return response

    @app.get("/<any('site.css', 'site.js'):name>")
    def asset(name: str) -> Response:
        text = templates.get_template(name).render()
        caching = {"Cache-Control": "private, no-cache"}
        response = Response(text, headers=caching, mimetype=_ASSETS[name])
        response.add_etag()
        return response.make_conditional(request)

    @app.errorhandler(UserError)
    def refuse(error: UserError) -> Response:
        status = 409 if isinstance(error, Conflict) else 400
        return show("refusal.html", status, message=f"Nothing was saved. {error}")

    @app.errorhandler(sqlite3.OperationalError)
    def refuse_for_now(error: sqlite3.OperationalError) -> Response:
        return show("refusal.html", 503, message=f"Nothing was saved: {error}. Try again.")

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        gone = "This is not here, or is no longer. The work may have been graded again."
        message = gone if error.code == 404 else error.description
        return show("refusal.html", error.code or 500, message=message)

    return Guard(app, site.links, public_url)


def _highlighted(code: str) -> str:
    if any(len(line) > _LONGEST_HIGHLIGHTED_LINE for line in code.split("\n")):
        return code
    return Markup(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)).rstrip("\n"))


def _editable(points: float) -> str:
    """Text that reads back as the same number, so that three thirds still make a whole."""
    simple = Fraction(points).limit_denominator(1000)
    if float(number_text(points, 4)) == round(points, 9) or abs(simple - points) > 1e-9:
        return number_text(points, 9)
    return str(simple)
