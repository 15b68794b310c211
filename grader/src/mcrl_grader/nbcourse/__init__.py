"""Running the assignments inside an nbgrader course. Importing this does not import nbgrader."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traitlets.config import Config

    from mcrl_grader.course.layout import Course
    from mcrl_grader.gradebook.hosting import Host


def configure(config: "Config") -> None:
    """Called by a course's nbgrader_config.py."""
    from mcrl_grader.nbcourse import hooks

    hooks.install(config)


def find_host(out: Path, course: "Course") -> "Host | None":
    """nbgrader, if `out` shows the gradebook of a course that `init` has prepared."""
    from mcrl_grader.nbcourse.folder import course_folder, shows_gradebook

    folder = course_folder(course.folder)
    if not folder or not shows_gradebook(out, folder):
        return None
    from mcrl_grader.nbcourse import hooks, link

    app = hooks.load_configured_course(folder)
    return link.Link(app, app.coursedir)
