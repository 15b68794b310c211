"""Grading a class into an output folder, redoing only what has changed."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from mcrl.submission import Unreadable
from mcrl_grader.engine.job import Job, Pool, Task
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.folder import withdraw
from mcrl_grader.intake import Missing, Submission
from mcrl_grader.records import Record, RecordStatus, read_record, record_path, write_record

SEED_FILE = ".seed"


def secret_seed(folder: Path) -> int:
    """The folder's seed, drawn on first use. The caller holds the folder's lock."""
    path = folder / SEED_FILE
    if not path.exists():
        write_atomically(path, b"%d\n" % secrets.randbits(128), mode=0o600)
    try:
        return int(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged. Restore it, or delete it for a new seed.") from error


def stale(job: Job, submissions: Sequence[Submission], out: Path) -> list[Submission]:
    """The submissions whose record is absent, out of date or a fault of ours."""
    return [submission for submission in submissions if not _is_current(job, submission, out)]


def grade_into(
    job: Job, submissions: Sequence[Submission], out: Path, pool: Pool
) -> Iterator[Record]:
    """Grade each submission, yielding its record once stored. The caller holds the lock."""
    by_student = {submission.student: submission for submission in submissions}
    fingerprints: dict[str, str] = {}
    refused: list[Record] = []

    def tasks() -> Iterator[Task]:
        for submission in submissions:
            fingerprints[submission.student], task = _read(job, submission)
            if isinstance(task, Task):
                yield task
            else:
                status: RecordStatus = "missing" if isinstance(task, Missing) else "unreadable"
                refused.append(job.ungraded(submission.student, status, str(task)))

    for done, record in enumerate(chain(pool(job, tasks()), refused)):
        if not done:
            # Grading works, so the old scores go: a run that is killed leaves none that is stale.
            withdraw(out, by_student, job.assignment)
        record.origin = by_student[record.student].origin
        record.fingerprint = fingerprints.pop(record.student)
        write_record(out, record)
        yield record


def _is_current(job: Job, submission: Submission, out: Path) -> bool:
    try:
        record = read_record(record_path(out, submission.student, job.assignment))
    except (FileNotFoundError, UserError):
        return False
    return record.status != "grader_error" and record.fingerprint == _read(job, submission)[0]


def _read(job: Job, submission: Submission) -> tuple[str, Task | Missing | Unreadable]:
    """A submission's fingerprint, and its task or else the reason that it has none."""
    digest = hashlib.sha256(job.fingerprint + repr(submission.origin).encode())
    try:
        task = Task(submission.student, *submission.read())
    except (Missing, Unreadable) as error:
        digest.update(repr(error).encode())
        return digest.hexdigest(), error
    digest.update(repr(task.filename).encode())
    digest.update(task.data)
    return digest.hexdigest(), task
