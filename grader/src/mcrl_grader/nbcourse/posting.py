"""Keeping one assignment the same in our gradebook and in nbgrader's database and folders."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace
from nbgrader.converters import Autograde

from mcrl.submission import Cell, Unreadable, read_cells
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook import submissions as kept
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import EVERYONE, Kind, work_id
from mcrl_grader.gradebook.grades import Grade, Hold
from mcrl_grader.intake import folder_name
from mcrl_grader.nbcourse import receipts
from mcrl_grader.nbcourse.answers import Lesson
from mcrl_grader.nbcourse.edits import EARLIER_WORK, Edits
from mcrl_grader.nbcourse.forms import form_for
from mcrl_grader.nbcourse.late_plugin import LatePlugin
from mcrl_grader.nbcourse.students import Step, folder_of
from mcrl_grader.nbcourse.tables import Entry, Posted, Tables
from mcrl_grader.records import Record


def submitted_at(timestamp: datetime | None) -> str:
    return timestamp.replace(tzinfo=UTC).isoformat() if timestamp else ""


class Poster:
    """One exchange, for these of nbgrader's students. `converter` carries nbgrader's settings."""

    def __init__(
        self, book: Gradebook, tables: Tables, converter: Autograde, students: Collection[str]
    ) -> None:
        self._book, self._tables, self._name = book, tables, tables.name
        self._converter = converter
        query = "SELECT student, result FROM submissions WHERE assignment = ? AND result NOT NULL"
        self._results = dict(book.db.execute(query, (self._name,)))
        query = "SELECT student FROM submissions WHERE assignment = ? AND scheme IS NULL"
        self._inherited = set(book.column(query, self._name))  # not graded by this gradebook
        # Our ids are safe as file names, which a few of nbgrader's are not.
        ids = {student: folder_name(student, ()) for student in students}
        self._ids = {student: ours for student, ours in ids.items() if ours in self._results}
        self._only = next(iter(students)) if len(students) == 1 else None
        self._entries = tables.read(self._only)
        dropped = {d.exercise for d in book.decisions(EVERYONE, self._name) if d.kind == Kind.DROP}
        self._points = {k: v for k, v in book.exercises(self._name).items() if k not in dropped}

    def take_in(self) -> None:
        """Store what people have changed in nbgrader, and when the work was handed in."""
        book, name = self._book, self._name
        with book.transaction():
            affected, origins = [], kept.entries(book, name)
            for _, ours, entry in self._submissions():
                posted = self._trusted(entry.posted)
                if not posted or posted.form != entry.form:
                    record = self._record(posted.result if posted else self._results[ours])
                    Edits(book, record, posted, self._points).take_in(entry.form)
                    affected += book.with_teammates(ours, name)
                origin = origins[ours].origin
                if entry.timestamp and not origin.submitted_at:
                    # Version 0.1.0 kept only whether it was late, which the due date now decides.
                    known = 0 if origin.late and not book.settings.of(name).due else None
                    time = submitted_at(entry.timestamp)
                    origin = replace(origin, submitted_at=time, seconds_late=known)
                    affected += kept.set_origin(book, ours, name, origin)
            book.refresh(affected)

    def hold_superseded(self) -> None:
        """A grade is not final once newer work has been collected."""
        book, name, held = self._book, self._name, []
        collected = [each for each in self._ids if self._folder("submitted", each).exists()]
        finished = "SELECT student FROM submissions WHERE assignment = ? AND NOT unfinished"
        standing = set(book.column(finished, name))
        for student in collected:
            ours = self._ids[student]
            if ours in standing and self._is_superseded(student):
                held += book.with_teammates(ours, name)
                record = self._record(self._results[ours])
                if record.score is None and not record.sha256:  # the next may be refused alike
                    book.db.execute(
                        "UPDATE decisions SET work = ? WHERE work = ? AND student = ? "
                        "AND assignment = ?",
                        (EARLIER_WORK, work_id(record), ours, name),
                    )
        if held:
            most = sum(book.exercises(name).values())
            known = book.fact("max scores", dict[str, float]) or {}
            kept.begin_grading(book, name, held, known.get(name, round(most, 6)))

    def charge(self, plugin: LatePlugin) -> None:
        """The plugin may look at the score, so it is asked again after every change."""
        book, name, settings = self._book, self._name, self._book.settings
        origins = kept.entries(book, name)
        for student, ours in self._ids.items():
            origin = origins[ours].origin
            if (plugin.is_set or origin.penalty) and (grade := book.grade(ours, name)):
                penalty = plugin.penalty(student, grade, book.decisions(ours, name), settings)
                if penalty != origin.penalty:
                    book.update_origin(ours, name, replace(origin, penalty=penalty))

    def post(self) -> None:
        """Show the grades in nbgrader. The caller commits."""
        book, name = self._book, self._name
        if self._points:
            for exercise, cell in self._tables.task_cells.items():
                cell.max_score = self._points.get(exercise, 0)
        absent = [student for student in self._ids if student not in self._entries]
        if new := [student for student in absent if self._counts(student)]:
            self._tables.add(new)  # such as a group's members, whose work came from another
            self._entries = self._tables.read(self._only) | self._entries
        level = book.settings.feedback_of(name)
        shared = msgspec.json.encode([level, self._points, self._tables.due])
        postings = []
        for student, ours, entry in self._submissions():
            decisions = book.decisions(ours, name)
            query = "SELECT grade FROM grades WHERE assignment = ? AND student = ?"
            stored, result = book.value(query, name, ours), self._results[ours]
            digest = sha256(shared + stored + msgspec.json.encode(decisions)).hexdigest()
            last = self._trusted(entry.posted)
            is_shown = last and (last.result, last.timestamp) == (result, entry.timestamp)
            if last and is_shown and (last.digest, last.form) == (digest, entry.form):
                continue
            grade, record = msgspec.json.decode(stored, type=Grade), self._record(result)
            if not (last and is_shown and last.digest == digest):
                self._remove_feedback(student)
            timestamp = entry.timestamp
            if Hold.UNFINISHED in grade.holds:
                timestamp = last.timestamp if last else None
            elif not is_shown:
                self._write_notebook(student, record)
            form = form_for(grade, record, decisions, entry.form, self._points, self._tables.due)
            newest = (decisions[-1].id, decisions[-1].at) if decisions else None
            postings.append((entry, Posted(form, result, timestamp, digest, newest)))
        self._tables.post(postings)

    def _submissions(self) -> Iterator[tuple[str, str, Entry]]:
        for student, ours in self._ids.items():
            if entry := self._entries.get(student):
                yield student, ours, entry

    def _trusted(self, posted: Posted | None) -> Posted | None:
        """None if our gradebook has since been lost or restored, so that nbgrader's marks stay."""
        if not posted or not self._book.value("SELECT 1 FROM results WHERE id = ?", posted.result):
            return None
        query = "SELECT 1 FROM decisions WHERE id = ? AND at = ?"
        is_known = not posted.last_decision or self._book.value(query, *posted.last_decision)
        return posted if is_known else None

    def _record(self, result: int) -> Record:
        stored = self._book.value("SELECT record FROM results WHERE id = ?", result)
        return self._book.as_set(msgspec.json.decode(stored, type=Record))

    def _counts(self, student: str) -> bool:
        grade = self._book.grade(self._ids[student], self._name)
        return grade is not None and grade.record.score is not None

    def _is_superseded(self, student: str) -> bool:
        entry = self._entries.get(student)
        if not entry or entry.timestamp != receipts.time_if_any(self._folder("submitted", student)):
            return True
        # A failed stock `autograde` records the new timestamp, but removes the autograded folder.
        ours = self._ids[student]
        if entry.posted:
            was_written = entry.posted.result == self._results[ours]
        else:
            was_written = ours in self._inherited
        return was_written and not self._folder("autograded", student).exists()

    @cached_property
    def _lesson(self) -> Lesson:
        points = {name: self._points.get(name, 0) for name in self._tables.task_cells}
        return Lesson(self._book.course, self._name, points)

    def _write_notebook(self, student: str, record: Record) -> None:
        data, folder = self._book.file(record), self._folder("autograded", student)
        if data is None and folder.exists() and record.status == "graded":
            return  # it was graded before files were kept
        cells: list[Cell] = []
        with suppress(Unreadable):
            cells = read_cells(record.filename, data) if data else []
        files = {f"{self._name}.ipynb": self._lesson.answered(cells)}
        for name, content in (
            files | receipts.receipts(self._folder("submitted", student))
        ).items():
            write_atomically(folder / name, content)
        self._converter.set_permissions(self._name, student)

    def _remove_feedback(self, student: str) -> None:
        """Otherwise `release_feedback` would hand out the page with the earlier score."""
        folder = self._folder("feedback", student)
        for filename in (f"{self._name}.html", receipts.TIMESTAMP, receipts.SECRET):
            (folder / filename).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()

    def _folder(self, step: Step, student: str) -> Path:
        return folder_of(self._converter.coursedir, step, student, self._name)
