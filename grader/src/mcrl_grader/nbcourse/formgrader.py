"""Formgrader's pages show what was decided elsewhere, and its marks are taken in as they are made.

This is imported only in a server that has loaded formgrader.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

from filelock import Timeout
from nbgrader.api import MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, base, handlers

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.folder import locked
from mcrl_grader.nbcourse import totals
from mcrl_grader.nbcourse.folder import course_folder
from mcrl_grader.nbcourse.link import Link

_Method = Callable[..., Any]


@cache
def install() -> None:
    for lister in (
        handlers.GradebookAssignmentsHandler,
        handlers.GradebookNotebookSubmissionsHandler,
        handlers.ManageSubmissionsHandler,
        handlers.ManageStudentsHandler,
    ):
        lister.get = _after_exchange(lister.get, lambda *_: None)
    page = handlers.SubmissionHandler
    page.get = _after_exchange(page.get, lambda db, key: db.find_submission_notebook_by_id(key))
    grade, comment = apihandlers.GradeHandler, apihandlers.CommentHandler
    grade.put = _before_exchange(grade.put, lambda db, key: db.find_grade_by_id(key))
    comment.put = _before_exchange(comment.put, lambda db, key: db.find_comment_by_id(key))
    dates = apihandlers.AssignmentHandler
    dates.put = _before_exchange(dates.put, lambda *_: None)


def _after_exchange(method: _Method, find: _Method) -> _Method:
    @wraps(method)
    def wrapped(handler: base.BaseHandler, *args: str) -> Any:
        _exchange(handler, find, args)
        return method(handler, *args)

    return wrapped


def _before_exchange(method: _Method, find: _Method) -> _Method:
    @wraps(method)
    def wrapped(handler: base.BaseHandler, *args: str) -> None:
        method(handler, *args)
        totals.rebuild_soon(handler.coursedir)
        _exchange(handler, find, args)

    return wrapped


def _exchange(handler: base.BaseHandler, find: _Method, args: tuple[str, ...]) -> None:
    """For the student whose row `find` gives, or for everyone. A later command makes up for it."""
    if not handler.current_user or not course_folder(Path(handler.coursedir.root)):
        return
    try:
        with suppress(MissingEntry, Timeout):
            row = find(handler.gradebook, *args)
            link = Link(handler.coursedir, handler.coursedir, row and row.student.id)
            # Waiting for a run that is grading would stop the whole server.
            with locked(link.home, wait=False), link.opened():
                pass
    except (UserError, OSError) as error:
        handler.log.error("%s", error)
    handler.gradebook.db.expire_all()
