"""Opening an output folder for a command, once it is known to be ours."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook import hosting, submissions
from mcrl_grader.gradebook.belonging import course_of, remember_course
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import DATABASE, GRADES, MARKS, REPORT, locked
from mcrl_grader.gradebook.marks import read_marks
from mcrl_grader.gradebook.typed import take_in_marks
from mcrl_grader.text import listed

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
            remember_course(out, course)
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
