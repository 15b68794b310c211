"""Reading the gradebook, and keeping each student's stored grades in line with the rule."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from math import inf
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from mcrl_grader.course.layout import BUILT_IN
from mcrl_grader.course.settings import Settings
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.gradebook.decisions import EVERYONE, Decision, Kind
from mcrl_grader.gradebook.folder import DATABASE
from mcrl_grader.gradebook.grades import Grade, Hold, final_grade, without_dropped
from mcrl_grader.gradebook.hosting import Host, home_of, views_of
from mcrl_grader.gradebook.store import Database
from mcrl_grader.records import Origin, Record

_UNFINISHED = "Grading did not finish. Run it again."
_DECISION_COLUMNS = ", ".join(Decision.__struct_fields__)
_RECORD, _GRADE = msgspec.json.Decoder(Record), msgspec.json.Decoder(Grade)


class DatedRecord(NamedTuple):
    id: int
    at: str
    record: Record


class RubricItem(NamedTuple):
    id: int
    text: str
    points: float


@dataclass(frozen=True)
class _Rules:
    """All that a grade depends on besides the student's own work and decisions."""

    settings: Settings
    for_everyone: list[Decision]
    item_shares: dict[int, float]
    max_scores: dict[str, float]  # of each assignment, when it was last graded
    in_doubt: bool  # marks.csv has a mistake that could bear on any grade


class Ledger(Database):
    def __init__(self, out: Path) -> None:
        self.out, self.home = out, home_of(out)
        self.host: Host | None = None
        super().__init__(self.home / DATABASE)

    @property
    def folders(self) -> list[Path]:
        """All that show this gradebook, `out` first."""
        others = (self.home, *views_of(self.home))
        return [self.out, *(each for each in others if each.resolve() != self.out.resolve())]

    @property
    def settings(self) -> Settings:
        """The course's, as the last command read them."""
        return self.fact("settings", Settings) or Settings()

    def assignments(self) -> list[str]:
        names: list[str] = []
        query = "SELECT min(assignment) FROM submissions WHERE assignment > ?"
        while name := self.value(query, names[-1] if names else ""):
            names.append(name)
        return names

    def students(self, assignment: str) -> list[str]:
        query = "SELECT student FROM submissions WHERE assignment = ? ORDER BY student"
        return self.column(query, assignment)

    def exercises(self, assignment: str) -> dict[str, float]:
        """Their points, as the latest graded record has them. Dropped ones are included."""
        return self.fact(f"exercises of {assignment}", dict[str, float]) or {}

    def require_assignment(self, assignment: str) -> None:
        if assignment not in (known := self.assignments()):
            hint = did_you_mean(assignment, known)
            raise UserError(f"{self.out} holds no results for {assignment!r}. {hint}")

    def require_finished(self, assignment: str) -> None:
        self.require_assignment(assignment)
        query = "SELECT 1 FROM grades WHERE assignment = ? AND hold = ?"
        if self.value(query, assignment, Hold.UNFINISHED):
            raise UserError(
                f"Grading {assignment} in {self.out} did not finish. Run `mcrl-grader grade` again."
            )

    def grade(self, student: str, assignment: str) -> Grade | None:
        query = "SELECT grade FROM grades WHERE assignment = ? AND student = ?"
        stored = self.value(query, assignment, student)
        return _GRADE.decode(stored) if stored else None

    def grades(self, assignment: str, *, only_held: bool = False) -> Iterator[Grade]:
        """One at a time, ordered by student."""
        # The plus keeps SQLite from sorting whole grades.
        which = "AND +hold != ''" if only_held else ""
        query = f"SELECT grade FROM grades WHERE assignment = ? {which} ORDER BY student"
        return (_GRADE.decode(stored) for (stored,) in self.db.execute(query, (assignment,)))

    def record(self, student: str, assignment: str) -> Record | None:
        """The student's latest record, as the engine made it."""
        stored = self.value(
            "SELECT record FROM submissions s JOIN results ON results.id = result "
            "WHERE s.student = ? AND s.assignment = ?",
            student,
            assignment,
        )
        return _RECORD.decode(stored) if stored else None

    def results(self, student: str, assignment: str) -> list[DatedRecord]:
        """Every record that the student has had, oldest first."""
        query = (
            "SELECT id, at, record FROM results WHERE student = ? AND assignment = ? ORDER BY id"
        )
        rows = self.db.execute(query, (student, assignment))
        return [DatedRecord(number, at, _RECORD.decode(record)) for number, at, record in rows]

    def file(self, record: Record) -> bytes | None:
        """The file that the record is of, if it is kept."""
        return self.kept_file(record.sha256)

    def kept_file(self, digest: str) -> bytes | None:
        data: bytes | None = self.value("SELECT data FROM files WHERE sha256 = ?", digest)
        return data

    def teammates(self, student: str, assignment: str) -> list[str]:
        """The others who handed in this student's file with them."""
        return self.column(
            "SELECT other.student FROM submissions own JOIN submissions other "
            "USING (assignment, team) WHERE own.student = ? AND assignment = ? AND own.team != '' "
            "AND other.student != own.student",
            student,
            assignment,
        )

    def decisions(self, student: str, assignment: str, withdrawn: bool = False) -> list[Decision]:
        """The student's own and those that their group shares, oldest first."""
        query = "student = ? AND assignment = ?" + ("" if withdrawn else " AND withdrawn_at = ''")
        found = self.select_decisions(query, student, assignment)
        for other in self.teammates(student, assignment):
            found += (d for d in self.select_decisions(query, other, assignment) if d.is_shared)
        return sorted(found, key=lambda decision: decision.id)

    def select_decisions(self, condition: str, *parameters: object) -> list[Decision]:
        query = f"SELECT {_DECISION_COLUMNS} FROM decisions WHERE {condition} ORDER BY id"
        found = (Decision(*row) for row in self.db.execute(query, parameters))
        return [replace(d, kind=Kind(d.kind), items=tuple(json.loads(str(d.items)))) for d in found]

    def rubric(self, assignment: str, exercise: str, out_of: float = 1) -> list[RubricItem]:
        """The items, with their points for an answer that is marked out of this many."""
        query = (
            "SELECT id, text, share * ? FROM rubric_items "
            "WHERE assignment = ? AND exercise = ? AND NOT retired ORDER BY id"
        )
        return [RubricItem(*row) for row in self.db.execute(query, (out_of, assignment, exercise))]

    def ticked_items(self, mark: Decision) -> list[RubricItem]:
        rubric = self.rubric(mark.assignment, mark.exercise, mark.out_of or 0)
        return [item for item in rubric if item.id in mark.items]

    def points_given(self, mark: Decision) -> float:
        """With its items, and out of the points that it was made for."""
        points = mark.value + sum(item.points for item in self.ticked_items(mark))
        return min(max(points, 0), inf if mark.out_of is None else mark.out_of)

    def used_comments(self, assignment: str, exercise: str, among_last: int = 200) -> list[str]:
        """Comments to offer again, the most used first."""
        return self.column(
            "SELECT text FROM (SELECT id, text FROM decisions WHERE kind = 'comment' AND "
            "assignment = ? AND exercise = ? ORDER BY id DESC LIMIT ?) WHERE text != '' "
            "GROUP BY text ORDER BY count(*) DESC, max(id) DESC",
            assignment,
            exercise,
            among_last,
        )

    def mistakes(self) -> list[str]:
        """In marks.csv, as it was last read."""
        return self.column("SELECT message FROM mistakes ORDER BY rowid")

    def as_set(self, record: Record) -> Record:
        """The record that decisions are made about: without the exercises that were dropped."""
        return without_dropped(record, self._for_everyone(record.assignment))

    def refresh(self, students: Iterable[str] = ()) -> None:
        """Work these students' grades out again, or everyone's if the rules have changed."""
        with self.transaction():
            rules = self._rules()
            # Saving a rubric item refreshes just those whom it could bear on.
            common = msgspec.json.encode(vars(rules) | {"item_shares": None})
            digest = sha256(_rule_version() + common).hexdigest()
            if digest != self.fact("rules", str):
                self.set_fact("rules", digest)
                students = self.column("SELECT DISTINCT student FROM submissions")
            for student in set(students):
                for grade in self._term_grades(student, rules):
                    self._store(grade)

    def _for_everyone(self, assignment: str) -> list[Decision]:
        """A drop is out of the exercise's points as they are now."""
        decisions = self.decisions(EVERYONE, assignment)
        points = self.exercises(assignment) if decisions else {}
        return [replace(each, out_of=points.get(each.exercise, 0)) for each in decisions]

    def _rules(self) -> _Rules:
        query = "SELECT DISTINCT assignment FROM decisions WHERE student = ? ORDER BY 1"
        return _Rules(
            self.settings,
            [each for name in self.column(query, EVERYONE) for each in self._for_everyone(name)],
            dict(self.db.execute("SELECT id, share FROM rubric_items WHERE NOT retired")),
            self.fact("max scores", dict[str, float]) or {},
            bool(self.value("SELECT 1 FROM mistakes WHERE student = ?", EVERYONE)),
        )

    def _term_grades(self, student: str, rules: _Rules) -> Iterator[Grade]:
        """A student's grades go together, since slip days are spent in the order of due dates."""
        settings = rules.settings
        rows = self.db.execute(
            "SELECT s.assignment, record, origin, unfinished, scheme FROM submissions s "
            "LEFT JOIN results ON results.id = result WHERE s.student = ?",
            (student,),
        ).fetchall()
        rows.sort(key=lambda row: _place_in_term(row[0], settings))
        doubted = self.column("SELECT assignment FROM mistakes WHERE student = ?", student)
        slip_days_left, is_balance_known = float(settings.late.slip_days), True
        for name, stored, origin, unfinished, scheme in rows:
            decisions = [each for each in rules.for_everyone if each.assignment == name]
            if unfinished:
                most = rules.max_scores.get(name, _RECORD.decode(stored).max_score if stored else 0)
                record = Record.ungraded(student, name, most, "grader_error", _UNFINISHED)
                record.origin = msgspec.json.decode(origin, type=Origin)
                grade = Grade(without_dropped(record, decisions), [Hold.UNFINISHED])
            else:
                record = _RECORD.decode(stored)
                decisions += self.decisions(student, name)
                grade = final_grade(record, settings, decisions, rules.item_shares, slip_days_left)
                has_other_points = record.max_score != rules.max_scores.get(name, record.max_score)
                if has_other_points or scheme not in (None, settings.of(name).scheme):
                    grade.holds.append(Hold.OUTDATED)
                if rules.in_doubt or name in doubted:
                    grade.holds.append(Hold.MISTAKE)
                if grade.slip_days and not is_balance_known:
                    grade.holds.append(Hold.SLIP_DAYS)
            slip_days_left -= grade.slip_days
            is_balance_known &= not (grade.needs_days or unfinished)
            yield grade

    def _store(self, grade: Grade) -> None:
        record = grade.record
        key = record.assignment, record.student
        encoded = msgspec.json.encode(grade)
        query = "SELECT grade FROM grades WHERE assignment = ? AND student = ?"
        if encoded == self.value(query, *key):
            return
        row = *key, record.origin.name, grade.hold, record.score, record.max_score, encoded
        self.db.execute("REPLACE INTO grades VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _place_in_term(assignment: str, settings: Settings) -> tuple[float, float, str]:
    due = settings.of(assignment).due
    in_course = BUILT_IN.index(assignment) if assignment in BUILT_IN else inf
    return due.timestamp() if due else inf, in_course, assignment


@cache
def _rule_version() -> bytes:
    """So that an upgrade works every stored grade out again."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).digest()
