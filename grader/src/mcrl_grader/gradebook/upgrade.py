"""Finding the file behind a record of version 0.1.0, which kept neither the file nor its hash.

That record's fingerprint covers the file, so working it out again shows whether a file is the
same one. If it is, the decisions that were made for the record stay with the file.
"""

import tomllib
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mcrl_grader.course.layout import AUTHORED_FOLDER, Assignment, files_in
from mcrl_grader.engine.job import Job
from mcrl_grader.gradebook.decisions import work_id
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.gradebook.submissions import File


def recognise_file(book: Ledger, job: Job, student: str, file: File) -> None:
    old = book.record(student, job.assignment)
    if not old or old.sha256:
        return
    origin = _as_written(old.origin, "file", "name", "lms", "lms_id", "late")
    text = (origin + repr(file.name)).encode()
    fingerprint = sha256(_job_fingerprint(job) + text + (book.kept_file(file.sha256) or b""))
    if fingerprint.hexdigest() != old.fingerprint:
        return
    new, key = replace(old, filename=file.name, sha256=file.sha256), (student, job.assignment)
    with book.transaction():
        book.db.execute(
            "UPDATE decisions SET work = ? WHERE work = ? AND student = ? AND assignment = ?",
            (work_id(new), work_id(old), *key),
        )
        book.db.execute(
            "UPDATE results SET record = ? WHERE id = "
            "(SELECT result FROM submissions WHERE student = ? AND assignment = ?)",
            (msgspec.json.encode(new), *key),
        )


def _job_fingerprint(job: Job) -> bytes:
    settings = job.course.settings
    deciding = (
        _as_written(settings.limits, "cpu_seconds", "sleep_seconds", "memory_mb", "output_kb"),
        _as_written(settings.variants, "key"),
        repr(settings.extra_imports),
        _as_written(settings.of(job.assignment), "skip", "points"),
    )
    version = _suite_version(job.course.assignment(job.assignment))
    return sha256(f"({version!r}, {job.seed}, ({', '.join(deciding)}))".encode()).digest()


@cache
def _suite_version(assignment: Assignment) -> str:
    known = tomllib.loads(Path(__file__).with_name("version_0_1_0.toml").read_text("utf-8"))
    if assignment.folder.parent.name == AUTHORED_FOLDER:
        files = (*files_in(assignment.folder), assignment.source)
        own = [sha256(path.read_bytes()).hexdigest() for path in files]
    else:
        own = [known["sources"].get(assignment.name, "")]
    return sha256(bytes.fromhex("".join(sorted(known["packages"] + own)))).hexdigest()


def _as_written(value: object, *fields: str) -> str:
    """Its `repr` when it had only these fields."""
    shown = ", ".join(f"{name}={getattr(value, name)!r}" for name in fields)
    return f"{type(value).__name__}({shown})"
