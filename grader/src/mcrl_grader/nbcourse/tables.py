"""Reading and writing nbgrader's database, a whole assignment at a time.

What we last posted for a submission is kept in a table of ours in the same database, and written
in the same transaction. So any difference from it was made by a person, even after a crash or a
restore from a backup.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql
from nbgrader import api

from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX

_POSTED = sql.Table(
    "mcrl_posted",
    sql.MetaData(),
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("posted", sql.Text, nullable=False),
)
_SUBMISSIONS, _NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
_GRADES, _COMMENTS = api.Grade.__table__, api.Comment.__table__


class Box(NamedTuple):
    """One exercise's score in formgrader."""

    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = False


class Form(msgspec.Struct):
    """All that nbgrader holds about the grade of one submission."""

    boxes: dict[str, Box] = {}  # by exercise
    comments: dict[str, str | None] = {}  # by cell
    extension: float | None = None  # in seconds
    penalty: float | None = None


class Posted(msgspec.Struct):
    form: Form
    result: int  # the record that the page shows, and so the one that an edit is about
    timestamp: datetime | None
    digest: str  # of all that the form and the feedback page were made from
    last_decision: tuple[int, str] | None  # its id and its time


@dataclass
class Entry:
    """One student's submission."""

    id: str
    notebook_id: str
    timestamp: datetime | None
    form: Form
    posted: Posted | None


class Tables:
    """One of our assignments. The caller commits."""

    def __init__(self, gradebook: api.Gradebook, name: str) -> None:
        self.name, self._db = name, gradebook.db
        self._assignment = gradebook.find_assignment(name)
        if [notebook.name for notebook in self._assignment.notebooks] != [name]:
            raise UserError(f"{name}.ipynb must be its assignment's only notebook.")
        notebook = self._assignment.notebooks[0]
        self._notebook_id = notebook.id
        self.due: datetime | None = self._assignment.duedate  # in UTC
        self.task_cells = {_exercise(cell.name): cell for cell in notebook.task_cells}
        scored = (*notebook.task_cells, *notebook.grade_cells)
        self._box_ids = {_exercise(cell.name): cell.id for cell in scored}
        commented = (*notebook.solution_cells, *notebook.task_cells)
        self._comment_ids = {cell.name: cell.id for cell in commented}
        _POSTED.create(self._db.connection(), checkfirst=True)

    def read(self, student: str | None = None) -> dict[str, Entry]:
        """Everyone's entry, or one student's."""
        submission, notebook = _SUBMISSIONS.c, _NOTEBOOKS.c
        joined = _SUBMISSIONS.join(_NOTEBOOKS)
        chosen = [submission.assignment_id == self._assignment.id]
        chosen += [] if student is None else [submission.student_id == student]

        def rows(source: sql.FromClause, *columns: Any) -> Iterable[Any]:
            query = sql.select(submission.student_id, *columns).select_from(source).where(*chosen)
            return self._db.execute(query)  # type: ignore[no-any-return]

        entries = {}
        for who, *keys, extension, penalty, posted in rows(
            joined.outerjoin(_POSTED, _POSTED.c.submission_id == submission.id),
            *(submission.id, notebook.id, submission.timestamp, submission.extension),
            *(notebook.late_submission_penalty, _POSTED.c.posted),
        ):
            form = Form({}, {}, extension.total_seconds() if extension else None, penalty)
            last = msgspec.json.decode(posted, type=Posted) if posted else None
            entries[who] = Entry(keys[0], keys[1], keys[2], form, last)
        names = {cell: name for name, cell in (self._box_ids.items())}
        for who, cell, *box in rows(joined.join(_GRADES), *_GRADES.c["cell_id", *Box._fields]):
            entries[who].form.boxes[names[cell]] = Box(*box)
        names = {cell: name for name, cell in self._comment_ids.items()}
        for who, cell, text in rows(
            joined.join(_COMMENTS), *_COMMENTS.c["cell_id", "manual_comment"]
        ):
            entries[who].form.comments[names[cell]] = text
        return entries

    def add(self, students: Iterable[str]) -> None:
        """The rows of `Gradebook.add_submission`, which would take longer than grading does."""
        rows: dict[sql.Table, list[dict[str, str]]] = defaultdict(list)
        for student in students:
            entry, notebook = api.new_uuid(), api.new_uuid()
            rows[_SUBMISSIONS].append(
                {"id": entry, "assignment_id": self._assignment.id, "student_id": student}
            )
            rows[_NOTEBOOKS].append(
                {"id": notebook, "assignment_id": entry, "notebook_id": self._notebook_id}
            )
            for table, cells in ((_GRADES, self._box_ids), (_COMMENTS, self._comment_ids)):
                rows[table] += ({"notebook_id": notebook, "cell_id": c} for c in cells.values())
        for table, values in rows.items():
            self._db.execute(table.insert(), values)

    def set_timestamps(self, times: Mapping[str, datetime | None]) -> None:
        """By the id of the entry."""
        self._update(_SUBMISSIONS, [({"id": k}, {"timestamp": time}) for k, time in times.items()])

    def post(self, postings: Iterable[tuple[Entry, Posted]]) -> None:
        """What a person has changed since the entry was read stays, to be taken in next time."""
        changes: dict[sql.Table, list[tuple[dict[str, Any], dict[str, Any]]]] = defaultdict(list)
        new = []
        for entry, posted in postings:
            was, now, notebook = entry.form, posted.form, {"notebook_id": entry.notebook_id}
            for name, box in was.boxes.items():
                if box != now.boxes[name]:
                    typed = {"manual_score": box.manual_score, "extra_credit": box.extra_credit}
                    where = notebook | {"cell_id": self._box_ids[name]} | typed
                    changes[_GRADES].append((where, now.boxes[name]._asdict()))
            for name, text in was.comments.items():
                if text != now.comments[name]:
                    where = notebook | {"cell_id": self._comment_ids[name], "manual_comment": text}
                    changes[_COMMENTS].append((where, {"manual_comment": now.comments[name]}))
            if was.extension != now.extension:
                extension = timedelta(seconds=now.extension) if now.extension else None
                changes[_SUBMISSIONS].append(({"id": entry.id}, {"extension": extension}))
            if was.penalty != now.penalty:
                penalty = {"late_submission_penalty": now.penalty}
                changes[_NOTEBOOKS].append(({"id": entry.notebook_id}, penalty))
            key, text = {"submission_id": entry.id}, msgspec.json.encode(posted).decode()
            if entry.posted:
                changes[_POSTED].append((key, {"posted": text}))
            else:
                new.append(key | {"posted": text})
        for table, rows in changes.items():
            self._update(table, rows)
        if new:
            self._db.execute(_POSTED.insert(), new)

    def _update(self, table: sql.Table, rows: list[tuple[dict[str, Any], dict[str, Any]]]) -> None:
        """Each row is the values to find, and the values to set."""
        if not rows:
            return
        found = (
            table.c[name] == sql.bindparam(f"old_{name}")
            if name.endswith("id")
            else table.c[name].is_not_distinct_from(sql.bindparam(f"old_{name}"))
            for name in rows[0][0]
        )
        values = [{f"old_{name}": old[name] for name in old} | new for old, new in rows]
        self._db.execute(table.update().where(*found), values)


def _exercise(cell: str) -> str:
    return cell.removesuffix(MARKS_SUFFIX)
