"""What an output folder holds besides records, and who may write to it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.records import record_path

GRADES = "grades.csv"
MARKS = "marks.csv"
REPORT = "report.html"
FEEDBACK = "feedback"
OWN_ENTRIES = frozenset({GRADES, MARKS, REPORT, FEEDBACK})
UNFINISHED = ".unfinished"
_COURSE = ".course"


def page_path(out: Path, student: str, assignment: str) -> Path:
    return out / FEEDBACK / student / f"{assignment}.html"


def withdraw(out: Path, students: Iterable[str] = (), assignment: str = "") -> None:
    """Remove the class's totals and, for students about to be regraded, pages and records."""
    out.mkdir(parents=True, exist_ok=True)
    (out / UNFINISHED).touch()
    remove_totals(out)
    for student in students:
        page_path(out, student, assignment).unlink(missing_ok=True)
        record_path(out, student, assignment).unlink(missing_ok=True)


def remove_totals(out: Path) -> None:
    (out / GRADES).unlink(missing_ok=True)
    (out / REPORT).unlink(missing_ok=True)


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Be the one writer of `out`. The system releases the lock if this process dies."""
    from filelock import FileLock, Timeout

    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another mcrl-grader that is writing to {out} ...", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def remember_course(out: Path, course: Course) -> None:
    if course.folder:
        write_atomically(out / _COURSE, str(course.folder).encode())
    else:
        (out / _COURSE).unlink(missing_ok=True)


def course_of(out: Path, folder: Path | None = None) -> Course:
    """The course in `folder`, or else the one that `out` was last published with.

    Falling back to the defaults would drop its late penalty and widen its feedback.
    """
    if folder or not (out / _COURSE).is_file():
        return Course.open(folder)
    remembered = Path((out / _COURSE).read_text(encoding="utf-8"))
    if not remembered.is_dir():
        raise UserError(f"{out} was graded with the course in {remembered}. Give --course.")
    return Course.open(remembered)


@contextmanager
def finished(out: Path) -> Iterator[None]:
    """Lock a folder whose last grading ran to its end, so that none of its records is stale."""
    if not (out / UNFINISHED).exists() and not any(out.glob("*/*.json")):
        raise UserError(f"{out} holds no results. Give the --out folder of `mcrl-grader grade`.")
    with locked(out):
        if (out / UNFINISHED).exists():
            raise UserError(f"Grading in {out} did not finish. Run `mcrl-grader grade` again.")
        yield
