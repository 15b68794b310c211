"""Keeping each folder's grades.csv and class report from outliving a change made in nbgrader.

They are removed at once, so that a rebuild that is slow or fails leaves no wrong grade.
"""

import atexit
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nbgrader.coursedir import CourseDirectory
from traitlets.config import LoggingConfigurable

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.folder import FEEDBACK, remove_totals
from mcrl_grader.gradebook.hosting import views_of
from mcrl_grader.nbcourse.folder import RECORDS_FOLDER

if TYPE_CHECKING:
    from mcrl_grader.review.site.rebuilding import Rebuilder


def rebuild_now(parent: LoggingConfigurable, coursedir: CourseDirectory) -> None:
    if not _take_down(coursedir):
        return
    from mcrl_grader.nbcourse.link import Link

    try:
        with Link(parent, coursedir).opened():
            pass
    except (UserError, OSError) as error:
        parent.log.warning("grades.csv and report.html were not rebuilt: %s", error)


def rebuild_soon(coursedir: CourseDirectory) -> None:
    """For formgrader, which must not keep a marker waiting. One folder's rebuild does them all."""
    if folders := _take_down(coursedir):
        _rebuilder(folders[0], Path(coursedir.root)).note_change()


def _take_down(coursedir: CourseDirectory) -> list[Path]:
    home = Path(coursedir.root, RECORDS_FOLDER)
    folders = views_of(home) + [home] * (home / FEEDBACK).exists()
    for folder in folders:
        remove_totals(folder)
    return folders


@cache
def _rebuilder(out: Path, course: Path) -> "Rebuilder":
    from mcrl_grader.review.site.rebuilding import Rebuilder

    rebuilder = Rebuilder(out, course)
    rebuilder.start()
    atexit.register(rebuilder.close)
    return rebuilder
