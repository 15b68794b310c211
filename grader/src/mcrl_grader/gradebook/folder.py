"""What an output folder holds besides records, and its lock."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

GRADES = "grades.csv"
MARKS = "marks.csv"
REPORT = "report.html"
FEEDBACK = "feedback"
SIMILAR = "similar.csv"
DATABASE = "gradebook.sqlite"
OWN_ENTRIES = frozenset(
    {GRADES, MARKS, REPORT, FEEDBACK, SIMILAR, DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm"}
)


def page_path(out: Path, student: str, assignment: str) -> Path:
    return out / FEEDBACK / student / f"{assignment}.html"


def remove_page(out: Path, student: str, assignment: str) -> None:
    page = page_path(out, student, assignment)
    page.unlink(missing_ok=True)
    with suppress(OSError):
        page.parent.rmdir()


def remove_totals(out: Path) -> None:
    (out / GRADES).unlink(missing_ok=True)
    (out / REPORT).unlink(missing_ok=True)


@contextmanager
def locked(out: Path, *, wait: bool = True) -> Iterator[None]:
    """Be the one writer of `out`'s files. The system releases the lock if this process dies.

    A thread that holds the lock may take it again. Unless it may `wait`, this raises Timeout.
    """
    from filelock import FileLock, Timeout

    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out.resolve() / ".lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise
        print(f"Waiting for another mcrl-grader that is writing to {out} ...", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
