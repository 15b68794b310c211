"""Opening an output folder for a command: whose it is, and which course it belongs to."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from mcrl_grader.course.layout import NO_COURSE, Course, enclosing_course, refuse_course_below
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook import hosting, submissions
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import DATABASE, GRADES, MARKS, REPORT, locked
from mcrl_grader.gradebook.marks import read_marks
from mcrl_grader.gradebook.typed import take_in_marks
from mcrl_grader.text import listed

_COURSE = ".course"  # the course's folder, then where this folder was at the time
_DOWNLOADS = ".downloads"  # the folders of submissions that were graded into this one
_UNFINISHED = ".unfinished"  # left by a killed run of version 0.1.0
_CLUTTER = frozenset({"thumbs.db", "desktop.ini"})
_OUR_WORDS = {GRADES: b"late_penalty", REPORT: b"<title>Class report"}


@contextmanager
def open_gradebook(
    out: Path,
    course: Course | Path | None = None,
    *,
    grading: bool = False,
    host: hosting.Host | None = None,
) -> Iterator[Gradebook]:
    """Lock `out`, and take in its records, its marks.csv and the course's settings.

    Only for `grading` may the folder be new.
    """
    require_ours(out, grading=grading)
    if not isinstance(course, Course):
        course = course_of(out, course)
    host = host or hosting.host_of(out, course)
    try:
        with (
            _locked_home(out, host),
            _book_in(out, course, host) as book,
            host.attached(book) if host else nullcontext(course.settings) as settings,
        ):
            book.host = host
            _remember_course(out, course)
            with book.transaction():
                is_new = not book.assignments()
                book.set_fact("settings", settings)
                book.refresh(submissions.read_record_files(book))
            take_in_marks(book)
            if is_new:
                book.take_changes()  # the grades that a folder came with are no change
            yield book
            if host:
                host.rebuild_views()
            if grading:
                (out / _UNFINISHED).unlink(missing_ok=True)
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
            raise
        raise UserError(
            f"{hosting.home_of(out) / DATABASE} could not be used: {error}. Check the disk's space "
            "and the file's permissions. If it is damaged, restore the folder from a backup."
        ) from error


@contextmanager
def _book_in(out: Path, course: Course, host: hosting.Host | None) -> Iterator[Gradebook]:
    with closing(Gradebook(out, course)) as book:
        is_blank = not book.value("SELECT 1 FROM results")
        if is_blank and submissions.has_remembered_records(book.home):
            _refuse_lost_database(book, is_hosted=host is not None)
        yield book


def _refuse_lost_database(book: Gradebook, *, is_hosted: bool) -> None:
    """A new one would tie old rows of marks.csv to new work. Only a host has the marks too."""
    remedy = f"To start again without them, move {book.home} away and grade every download anew."
    if is_hosted:
        sheets = (read_marks(folder / MARKS, book) for folder in book.folders)
        if not (typed := [str(each.path) for each in sheets if each.cells or each.mistakes]):
            return
        remedy = f"To go on with the marks that nbgrader has, move {listed(typed)} away."
    raise UserError(
        f"{book.home / DATABASE} was deleted or emptied. It held the marks, extensions and "
        f"corrections, and the work that each was for. Restore it from a backup. {remedy}"
    )


@contextmanager
def _locked_home(out: Path, host: hosting.Host | None) -> Iterator[None]:
    with locked(host.home if host else out):
        if host:
            hosting.join(out, host.home)
        yield


def require_ours(out: Path, *, grading: bool) -> None:
    if out.is_file():
        raise UserError(f"{out} is a file. Give --out a folder.")
    if out.name == hosting.HOME_FOLDER and out.is_dir():
        return
    has_gradebook = (out / DATABASE).exists() or hosting.is_view(out)
    if has_gradebook and (grading or not (out / _UNFINISHED).exists()):
        return
    names = [entry.name for entry in out.iterdir()] if out.is_dir() else []
    if _UNFINISHED in names and not grading:
        raise UserError(f"Grading in {out} did not finish. Run `mcrl-grader grade` again.")
    if _UNFINISHED in names or (names and submissions.has_records(out)):
        foreign = [
            name
            for name, words in _OUR_WORDS.items()
            if name in names and words not in (out / name).read_bytes()
        ]
    elif not grading:
        raise UserError(f"{out} holds no results. Give the --out folder of `mcrl-grader grade`.")
    else:
        foreign = [name for name in names if name[0] != "." and name.lower() not in _CLUTTER]
    if foreign:
        raise UserError(
            f"Nothing was written, because {out} holds files that mcrl-grader did not make: "
            f"{listed(sorted(foreign))}. Results need a folder of their own."
        )


def course_of(out: Path, named: Path | None = None, download: Path | None = None) -> Course:
    """The course that is named, or that `out` was graded with, or that lies around the paths.

    Falling back to the defaults would change points, drop the late penalty and widen feedback,
    so any doubt is a question. Nothing is read from within a folder of submissions.
    """
    if named:
        return Course.open(named)
    downloads = _lines(out / _DOWNLOADS) + ([download.resolve()] if download else [])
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
    known = _lines(out / _DOWNLOADS)
    if download.is_dir() and download.resolve() not in known:
        _write_lines(out / _DOWNLOADS, [*known, download.resolve()])


def _remember_course(out: Path, course: Course) -> None:
    if not course.folder:
        (out / _COURSE).unlink(missing_ok=True)
    elif _lines(out / _COURSE) != (places := [course.folder.resolve(), out.resolve()]):
        _write_lines(out / _COURSE, places)


def _remembered_course(out: Path) -> Path | None:
    """If `out` was copied or moved along with its course, that is the course's new place."""
    if not (lines := _lines(out / _COURSE)):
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


def _lines(path: Path) -> list[Path]:
    lines = path.read_bytes().splitlines() if path.is_file() else []
    return [Path(os.fsdecode(line)) for line in lines]


def _write_lines(path: Path, folders: list[Path]) -> None:
    write_atomically(path, b"\n".join(map(os.fsencode, folders)))
