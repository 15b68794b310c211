"""A gradebook that is part of another system's course, as in nbgrader.

Such a course has one gradebook, in its home folder. Each `--out` folder that it is graded into is
a view: it has the usual files, its own marks.csv among them, and names the home in place of a
database.
"""

import os
import pkgutil
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from mcrl_grader.errors import UserError
from mcrl_grader.files import read_paths, write_atomically, write_paths

if TYPE_CHECKING:
    from mcrl_grader.course.layout import Course
    from mcrl_grader.course.settings import Settings

HOME_FOLDER = ".mcrl"  # in the course's folder
_HOME = ".home"  # in a view
_VIEWS = ".views"  # in the home
# A plugin, found by name so that no process can open a hosted gradebook without its host.
_FIND_HOST = "mcrl_grader.nbcourse:find_host"


class Host(Protocol):
    """The other system, in which people also mark and set dates."""

    home: Path

    def attached(self, book: Any) -> AbstractContextManager["Settings"]:
        """Serve this gradebook. Gives its settings, with the due dates that were set there."""

    def exchange(self) -> None:
        """Take in what was decided there, then show the grades there."""

    def rebuild_views(self) -> None:
        """Bring the other folders in line with the one in which a command has finished."""


def host_of(out: Path, course: "Course") -> Host | None:
    host: Host | None = pkgutil.resolve_name(_FIND_HOST)(out, course)
    if not host and (is_view(out) or out.name == HOME_FOLDER):
        raise UserError(f"{out} belongs to an nbgrader course. Give that course as --course.")
    return host


def is_view(out: Path) -> bool:
    return (out / _HOME).is_file()


def home_of(out: Path) -> Path:
    """The folder that has the database and the lock."""
    return _listed(out / _HOME)[0] if is_view(out) else out


def views_of(home: Path) -> list[Path]:
    """A copy of a course does not take over the views that stayed behind with the original."""
    return [view for view in _listed(home / _VIEWS) if home_of(view) == home.resolve()]


def join(view: Path, home: Path) -> None:
    """The caller holds the home's lock."""
    view, home = view.resolve(), home.resolve()
    if view != home and view not in views_of(home):
        _write_list(view / _HOME, [home])
        _write_list(home / _VIEWS, list(dict.fromkeys([*_listed(home / _VIEWS), view])))


def forget_lost_views(home: Path) -> bool:
    """Returns whether any was deleted or moved."""
    present = views_of(home)
    if is_any_lost := present != _listed(home / _VIEWS):
        _write_list(home / _VIEWS, present)
    return is_any_lost


def copy_records(home: Path, view: Path) -> None:
    for record in home.glob("*/*.json"):
        copy = view / record.relative_to(home)
        with suppress(FileNotFoundError):
            if copy.stat().st_mtime_ns == record.stat().st_mtime_ns:
                continue
        write_atomically(copy, record.read_bytes())
        shutil.copystat(record, copy)


def _listed(path: Path) -> list[Path]:
    return [(path.parent / each).resolve() for each in read_paths(path)]


def _write_list(path: Path, folders: list[Path]) -> None:
    """Relative paths, so that a course can be moved with its views."""
    write_paths(path, (os.path.relpath(each, path.parent.resolve()) for each in folders))
