"""What each student has handed in, its latest result, and the JSON record that shows it.

These write files as well as tables, so the caller holds the folder's lock. Those that return
students leave it to the caller to refresh their grades.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.folder import OWN_ENTRIES, remove_page, remove_totals
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.gradebook.store import now
from mcrl_grader.records import FORMAT, Origin, Record, record_path, write_record
from mcrl_grader.text import warn

_ONE = "WHERE student = ? AND assignment = ?"


class File(msgspec.Struct, frozen=True, array_like=True):
    name: str
    sha256: str


class Work(msgspec.Struct, frozen=True, omit_defaults=True):
    """The file to grade, or several that may each be the one, or the reason that there is none."""

    files: tuple[File, ...] = ()
    status: Literal["missing", "unreadable"] = "unreadable"  # of the record, if none is graded
    message: str = ""
    misfiled: str = ""
    group: str = ""  # the student's in a groups file
    submitter: str = ""  # the member who handed it in, if another did

    @property
    def digests(self) -> list[str]:
        return [file.sha256 for file in self.files]

    def is_that_of(self, record: Record) -> bool:
        if self.files:
            return record.sha256 in self.digests
        return (self.status, self.message) == (record.status, record.message)


NOTHING = Work(status="missing", message="Nothing was handed in.")
HandIn = tuple[Work, Origin]


class Entry(NamedTuple):
    work: Work | None  # None if only its record is known
    origin: Origin
    fingerprint: str  # of its result; empty if it has none that will do


def entries(book: Ledger, assignment: str) -> dict[str, Entry]:
    works, origins = msgspec.json.Decoder(Work), msgspec.json.Decoder(Origin)
    query = "SELECT student, work, origin, fingerprint FROM submissions WHERE assignment = ?"
    return {
        student: Entry(work and works.decode(work), origins.decode(origin), fingerprint)
        for student, work, origin, fingerprint in book.db.execute(query, (assignment,))
    }


def keep_file(book: Ledger, name: str, data: bytes) -> File:
    file = File(name, sha256(data).hexdigest())
    if not book.value("SELECT 1 FROM files WHERE sha256 = ?", file.sha256):
        book.db.execute("INSERT INTO files VALUES (?, ?)", (file.sha256, data))
    return file


def hand_in(book: Ledger, student: str, assignment: str, work: Work, origin: Origin) -> None:
    """New work. The grade is held from now until it has a result."""
    book.db.execute(
        "INSERT INTO submissions (student, assignment, work, origin, received, unfinished) "
        "VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT (student, assignment) DO UPDATE "
        "SET work = excluded.work, origin = excluded.origin, received = excluded.received, "
        "unfinished = 1, fingerprint = ''",
        (student, assignment, msgspec.json.encode(work), msgspec.json.encode(origin), time.time()),
    )


def received_at(book: Ledger, student: str, assignment: str) -> float:
    return float(book.value(f"SELECT received FROM submissions {_ONE}", student, assignment) or 0)


def attach(book: Ledger, student: str, assignment: str, work: Work) -> bool:
    """Supply the file behind a record that came without one. False if it is of another file."""
    record = book.record(student, assignment)
    if not record or [record.sha256] != work.digests:
        return False
    query = f"UPDATE submissions SET work = ? {_ONE}"
    book.db.execute(query, (msgspec.json.encode(work), student, assignment))
    return True


def set_origin(book: Ledger, student: str, assignment: str, origin: Origin) -> list[str]:
    key = student, assignment
    affected = [student, *book.teammates(*key)]
    book.db.execute(
        f"UPDATE submissions SET origin = ? {_ONE}", (msgspec.json.encode(origin), *key)
    )
    record = book.record(*key)
    is_finished = not book.value(f"SELECT unfinished FROM submissions {_ONE}", *key)
    if record and is_finished and record.origin != origin:
        _rewrite(book, replace(record, origin=origin))
    return affected + book.teammates(*key)


def begin_grading(book: Ledger, assignment: str, students: list[str], max_score: float) -> None:
    """Take down the scores that are about to be replaced, so that a killed run leaves none."""
    with book.transaction():
        book.db.executemany(
            f"UPDATE submissions SET unfinished = 1, fingerprint = '' {_ONE}",
            ((student, assignment) for student in students),
        )
        known = book.fact("max scores", dict[str, float]) or {}
        book.set_fact("max scores", known | {assignment: max_score})
        book.refresh(students)
    for folder in book.folders:
        remove_totals(folder)
    _remove_files(book, students, assignment)


def add_result(book: Ledger, record: Record, scheme: str) -> None:
    key = record.student, record.assignment
    write_record(book.home, record)
    with book.transaction():
        affected = _store_result(book, record, scheme)
        book.db.execute(f"UPDATE submissions SET unfinished = 0 {_ONE}", key)
        book.refresh(affected + book.teammates(*key))


def rename(book: Ledger, assignment: str, former: str, student: str) -> list[str]:
    """Move a student's work, history and decisions to the id that a roster gives them."""
    for table in ("submissions", "results", "decisions", "announced"):
        query = f"UPDATE OR REPLACE {table} SET student = ? {_ONE}"
        book.db.execute(query, (student, former, assignment))
    book.db.execute("REPLACE INTO former_ids VALUES (?, ?)", (former, student))
    if record := book.record(student, assignment):
        _rewrite(book, replace(record, student=student))
    _remove(book, former, assignment)
    for folder in book.folders:
        with suppress(OSError):
            (folder / former).rmdir()
    return [student, former, *book.teammates(student, assignment)]


def read_record_files(book: Ledger) -> list[str]:
    """Take in the records that were added, replaced or deleted by anything but this gradebook."""
    query = "SELECT student, assignment, stamp, unfinished FROM submissions"
    known = {(row[0], row[1]): row[2:] for row in book.db.execute(query)}
    affected = []
    for key, path in _json_files(book.home):
        stamp, unfinished = known.pop(key, ("", False))
        if unfinished:
            Path(path).unlink()  # it is of earlier work, and stays in the history
        elif stamp != _stamp(path):
            affected += _read_record_file(book, key, Path(path))
    for key, (_, unfinished) in known.items():
        if not unfinished:
            affected += [key[0], *book.teammates(*key)]
            _remove(book, *key)
    return affected


def _read_record_file(book: Ledger, key: tuple[str, str], path: Path) -> list[str]:
    stored, record = book.record(*key), _record_at(path)
    if not record and not stored:
        warn(f"{path} is not a result record of {key[0]}, so it is left out.")
        return []
    if stored and not record:
        warn(f"{path} was damaged. It has been written again from the gradebook.")
        write_record(book.home, stored)
    if not record or record == stored:
        book.db.execute(f"UPDATE submissions SET stamp = ? {_ONE}", (_stamp(path), *key))
        return []
    work = None
    if record.status == "missing":
        work = Work(status="missing", message=record.message)
    elif book.file(record) is not None:
        work = Work((File(record.filename, record.sha256),), misfiled=record.misfiled)
    book.db.execute(
        "INSERT INTO submissions (student, assignment, work, origin) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (student, assignment) DO UPDATE "
        "SET work = excluded.work, origin = excluded.origin",
        (*key, work and msgspec.json.encode(work), msgspec.json.encode(record.origin)),
    )
    return _store_result(book, record, None) + book.teammates(*key)


def has_records(out: Path) -> bool:
    return any(_record_at(Path(path)) for _, path in _json_files(out))


def has_remembered_records(out: Path) -> bool:
    """Whether a gradebook wrote any of them. Those of version 0.1.0 name no kept file."""
    records = (_record_at(Path(path)) for _, path in _json_files(out))
    return any(record and record.sha256 for record in records)


def _record_at(path: Path) -> Record | None:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    if record.format != FORMAT:
        raise UserError(f"{path} has format {record.format}. Upgrade mcrl-grader to read it.")
    return record if (record.student, record.assignment) == (path.parent.name, path.stem) else None


def _json_files(out: Path) -> Iterator[tuple[tuple[str, str], str]]:
    for folder in os.scandir(out):
        if folder.is_dir() and not folder.name.startswith(".") and folder.name not in OWN_ENTRIES:
            for file in os.scandir(folder):
                if file.name.endswith(".json") and file.name[0] != "." and file.is_file():
                    yield (folder.name, file.name.removesuffix(".json")), file.path


def _store_result(book: Ledger, record: Record, scheme: str | None) -> list[str]:
    """Returns the student, and those who were their teammates until now."""
    key = record.student, record.assignment
    affected = [record.student, *book.teammates(*key)]
    row = *key, now(), msgspec.json.encode(record)
    result = book.db.execute("INSERT INTO results VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    fingerprint = "" if record.status == "grader_error" else record.fingerprint
    stamp = _stamp(record_path(book.home, *key))
    book.db.execute(
        "UPDATE submissions SET result = ?, fingerprint = ?, scheme = ?, team = ?, stamp = ? "
        + _ONE,
        (result, fingerprint, scheme, _team(record), stamp, *key),
    )
    points = {name: exercise.max_score for name, exercise in record.exercises.items()}
    if points and points != book.exercises(record.assignment):
        book.set_fact(f"exercises of {record.assignment}", points)
    return affected


def _rewrite(book: Ledger, record: Record) -> None:
    """Replace the latest result with one that differs only in whose it is or how it came."""
    key = record.student, record.assignment
    write_record(book.home, record)
    book.db.execute(
        f"UPDATE results SET record = ? WHERE id = (SELECT result FROM submissions {_ONE})",
        (msgspec.json.encode(record), *key),
    )
    book.db.execute(
        f"UPDATE submissions SET team = ?, stamp = ? {_ONE}",
        (_team(record), _stamp(record_path(book.home, *key)), *key),
    )


def _remove(book: Ledger, student: str, assignment: str) -> None:
    """The student leaves this assignment's class. Their files, results and decisions stay."""
    for table in ("submissions", "grades"):
        book.db.execute(f"DELETE FROM {table} {_ONE}", (student, assignment))
    _remove_files(book, [student], assignment)


def _remove_files(book: Ledger, students: list[str], assignment: str) -> None:
    for folder in book.folders:
        for student in students:
            remove_page(folder, student, assignment)
            record_path(folder, student, assignment).unlink(missing_ok=True)


def _team(record: Record) -> str:
    return f"{record.origin.group} {record.sha256}" if record.origin.group and record.sha256 else ""


def _stamp(path: Path | str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 (there are thousands, and a Path costs more)
    except FileNotFoundError:
        return ""
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"
