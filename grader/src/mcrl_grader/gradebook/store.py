"""The gradebook's SQLite database: its tables, and how it is opened and written."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mcrl_grader.errors import UserError

T = TypeVar("T")

_VERSION = 1
_SECONDS_TO_WAIT = 120  # for another writer

# `grades` is worked out from the others. Nothing is deleted from `files`, `results` or `decisions`.
_SCHEMA = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE files (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE results (
    id INTEGER PRIMARY KEY, student TEXT NOT NULL, assignment TEXT NOT NULL, at TEXT NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX results_by_student ON results (student, assignment);
CREATE TABLE submissions (
    student TEXT NOT NULL, assignment TEXT NOT NULL,
    work BLOB,  -- a submissions.Work; null if only its record is known
    origin BLOB NOT NULL,
    received REAL,  -- when the work was entered, in seconds since 1970
    unfinished INTEGER NOT NULL DEFAULT 0,
    result INTEGER REFERENCES results,
    fingerprint TEXT NOT NULL DEFAULT '',  -- the result's; empty if it must be graded again
    scheme TEXT,  -- the points and skips that it was graded with, if they are known
    team TEXT NOT NULL DEFAULT '',  -- equal for those who handed in one file together
    stamp TEXT NOT NULL DEFAULT '',  -- of the record's file, to notice a change without reading it
    PRIMARY KEY (student, assignment)
);
CREATE INDEX submissions_by_team ON submissions (assignment, team);
CREATE TABLE former_ids (former TEXT PRIMARY KEY, student TEXT NOT NULL);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, student TEXT NOT NULL, assignment TEXT NOT NULL, kind TEXT NOT NULL,
    exercise TEXT NOT NULL, value REAL NOT NULL, text TEXT NOT NULL, items TEXT NOT NULL,
    marker TEXT NOT NULL, at TEXT NOT NULL, work TEXT NOT NULL, out_of REAL, row TEXT NOT NULL,
    withdrawn_at TEXT NOT NULL, withdrawn_by TEXT NOT NULL
);
CREATE INDEX decisions_by_student ON decisions (student, assignment);
CREATE INDEX comments_by_exercise ON decisions (assignment, exercise) WHERE kind = 'comment';
CREATE TABLE rubric_items (
    id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, exercise TEXT NOT NULL, text TEXT NOT NULL,
    share REAL NOT NULL,  -- of the points on offer, so that it follows them
    retired INTEGER NOT NULL
);
CREATE TABLE mistakes (student TEXT NOT NULL, assignment TEXT NOT NULL, message TEXT NOT NULL);
CREATE INDEX mistakes_by_student ON mistakes (student, assignment);
CREATE TABLE grades (
    assignment TEXT NOT NULL, student TEXT NOT NULL, name TEXT NOT NULL, hold TEXT NOT NULL,
    score REAL, max_score REAL NOT NULL, grade BLOB NOT NULL,
    PRIMARY KEY (assignment, student)
);
CREATE INDEX grades_by_hold ON grades (assignment, hold, student, score, max_score);
CREATE TABLE announced (  -- the final grades as a command last listed them
    assignment TEXT NOT NULL, student TEXT NOT NULL, score REAL NOT NULL, max_score REAL NOT NULL,
    PRIMARY KEY (assignment, student)
) WITHOUT ROWID
"""


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(
            path, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
        )
        try:
            self.db.execute("PRAGMA synchronous = NORMAL")
            if not self.value("PRAGMA user_version"):
                self._create()
            if self.value("PRAGMA user_version") > _VERSION:
                raise UserError(f"{path} has a newer format. Upgrade mcrl-grader to read it.")
        except BaseException:
            self.close()
            raise

    def _create(self) -> None:
        self.db.execute("PRAGMA journal_mode = WAL")  # so that readers never wait for a writer
        with self.transaction():
            if not self.value("PRAGMA user_version"):
                for statement in _SCHEMA.split(";\nCREATE"):
                    self.db.execute("CREATE" + statement.removeprefix("\nCREATE"))
                self.db.execute(f"PRAGMA user_version = {_VERSION}")

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes happen or none does. An inner block joins the outer one."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.db.execute(query, parameters)]

    def fact(self, name: str, shape: type[T]) -> T | None:
        stored = self.value("SELECT value FROM facts WHERE name = ?", name)
        return None if stored in (None, b"null") else msgspec.json.decode(stored, type=shape)

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, msgspec.json.encode(value)))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
