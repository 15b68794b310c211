"""Which course an output folder belongs to."""

import os
from pathlib import Path

from mcrl_grader.course.layout import NO_COURSE, Course, enclosing_course, refuse_course_below
from mcrl_grader.errors import UserError
from mcrl_grader.files import read_paths, write_paths
from mcrl_grader.gradebook.folder import DATABASE

_COURSE = ".course"  # the course's folder, then where this folder was at the time
_DOWNLOADS = ".downloads"  # the folders of submissions that were graded into this one


def course_of(out: Path, named: Path | None = None, download: Path | None = None) -> Course:
    """The course that is named, or that `out` was graded with, or that lies around the paths.

    Falling back to the defaults would change points, drop the late penalty and widen feedback,
    so any doubt is a question. Nothing is read from within a folder of submissions.
    """
    if named:
        return Course.open(named)
    downloads = read_paths(out / _DOWNLOADS) + ([download.resolve()] if download else [])
    around_download = download and enclosing_course(download.resolve().parent, downloads)
    if remembered := _remembered_course(out):
        found = [remembered, around_download]
    else:
        around_out = enclosing_course(out.resolve(), downloads)
        found = [around_out, around_download, enclosing_course(Path.cwd(), downloads)]
    courses = sorted({folder for folder in found if folder})
    if len(courses) > 1:
        raise UserError(
            f"This could belong to the course in {' or in '.join(map(str, courses))}. "
            "Give --course."
        )
    if not courses and not (out / DATABASE).exists():
        refuse_course_below(Path.cwd(), downloads)
    return Course.open(courses[0] if courses else NO_COURSE)


def remember_download(out: Path, download: Path) -> None:
    known = read_paths(out / _DOWNLOADS)
    if download.is_dir() and download.resolve() not in known:
        write_paths(out / _DOWNLOADS, [*known, download.resolve()])


def remember_course(out: Path, course: Course) -> None:
    if not course.folder:
        (out / _COURSE).unlink(missing_ok=True)
    elif read_paths(out / _COURSE) != (places := [course.folder.resolve(), out.resolve()]):
        write_paths(out / _COURSE, places)


def _remembered_course(out: Path) -> Path | None:
    """If `out` was copied or moved along with its course, that is the course's new place."""
    if not (lines := read_paths(out / _COURSE)):
        return None
    course, *was_at = lines
    here = out.resolve()
    if was_at != [here]:
        alongside = [(here / os.path.relpath(course, old)).resolve() for old in was_at]
        for folder in (*alongside, enclosing_course(here)):
            if folder and Course.is_in(folder):
                return folder
    if not Course.is_in(course):
        raise UserError(f"{out} was graded with the course in {course}. Give --course.")
    return course
