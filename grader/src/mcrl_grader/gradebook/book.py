"""The gradebook: making, withdrawing and confirming decisions, and listing what they changed."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook import submissions
from mcrl_grader.gradebook.decisions import (
    EVERYONE,
    FOR_EVERYONE,
    WHOLE,
    Decision,
    Kind,
    bound,
    current_user,
    exercise_named,
    on_offer,
    work_id,
)
from mcrl_grader.gradebook.grades import Hold
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.gradebook.store import now
from mcrl_grader.records import Origin, Record

_POINTS = frozenset({Kind.MARK, Kind.OVERRIDE})
_ACCEPTABLE = frozenset({Hold.DRAFT, Hold.MISFILED, Hold.UNREAD_STATUS, Hold.DOUBTFUL_TIME})


class Conflict(UserError):
    """The work or its mark is no longer what the marker was shown. Nothing was saved."""


class Change(NamedTuple):
    """A final grade that is not as it was last listed. Each side is a score and its maximum."""

    assignment: str
    student: str
    before: tuple[float, float] | None  # None if it was not final
    after: tuple[float, float] | None
    hold: str  # why it is not final now


class Gradebook(Ledger):
    """Any number of these may be open on one folder. A command gets its own from `opening`."""

    def __init__(self, out: Path, course: Course | None = None) -> None:
        super().__init__(out)
        self.course = course or Course(settings=self.settings)

    def decide(
        self,
        student: str,
        assignment: str,
        kind: Kind,
        exercise: str = WHOLE,
        *,
        value: float = 0,
        text: str = "",
        items: Iterable[int] = (),
        marker: str = "",
    ) -> Decision:
        """Record a decision about the student's current work. It stands over earlier ones."""
        decision = Decision(student, assignment, Kind(kind), exercise, value, text, tuple(items))
        with self.transaction():
            if decision.kind in FOR_EVERYONE:
                name = exercise_named(exercise, list(self.exercises(assignment)))
                decision = replace(decision, student=EVERYONE, exercise=name)
            elif decision.kind == Kind.EXTENSION:  # which may come before any work
                decision = bound(decision, Record.ungraded(student, assignment, 0, "missing", ""))
            else:
                decision = bound(decision, self._current(student, assignment))
            if not {*decision.items} <= {i.id for i in self.rubric(assignment, decision.exercise)}:
                raise Conflict("The rubric has changed since you opened it.")
            decision = self.insert(replace(decision, marker=marker or current_user()))
            self.refresh(self.with_teammates(student, assignment))
        return decision

    def latest(self, student: str, assignment: str, kind: Kind, exercise: str = WHOLE) -> int:
        """The id of the decision that a new one would stand over, or 0."""
        kinds = _POINTS if kind in _POINTS else {kind}
        rivals = self._matching(student, assignment, kinds, exercise)
        return rivals[-1].id if rivals else 0

    def withdraw(
        self,
        student: str,
        assignment: str,
        kinds: Collection[Kind],
        exercise: str = WHOLE,
        *,
        marker: str = "",
    ) -> list[Decision]:
        """Take back the decisions of these kinds. They stay in the history."""
        with self.transaction():
            decisions = self._matching(student, assignment, kinds, exercise)
            self.retract(decisions, marker)
            self.refresh(self.with_teammates(student, assignment))
        return decisions

    def confirm(
        self,
        student: str,
        assignment: str,
        exercise: str | None = None,
        *,
        scale: bool = False,
        same_work_only: bool = False,
        marker: str = "",
    ) -> list[Decision]:
        """Say that the decisions which hold a grade are right for the work as it is now.

        With `scale`, each keeps its share of the points. With no exercise, it also accepts a
        draft or a file that looks misfiled.
        """
        marker, made = marker or current_user(), []
        with self.transaction():
            record, grade = self._current(student, assignment), self.grade(student, assignment)
            assert grade
            for old in (each for each in grade.stale if exercise in (None, each.exercise)):
                if same_work_only and old.work != work_id(record, old.exercise):
                    continue
                comments = self._matching(student, assignment, {Kind.COMMENT}, old.exercise)
                comments = [c for c in comments if c.work == old.work and not c.fits(record)]
                for each in (self._carried_over(old, record, scale=scale), *comments):
                    made.append(self.insert(replace(bound(each, record), marker=marker)))
                    self.retract([each], marker, unlink=True)
            if exercise is None and not same_work_only and _ACCEPTABLE & {*grade.holds}:
                made.append(self.decide(student, assignment, Kind.ACCEPT, marker=marker))
            self.refresh(self.with_teammates(student, assignment))
        return made

    def discard_stale(
        self, student: str, assignment: str, exercise: str | None = None, *, marker: str = ""
    ) -> list[Decision]:
        """Withdraw the decisions that hold a grade because they were made for other work."""
        discarded: list[Decision] = []
        with self.transaction():
            # Withdrawing one may uncover an older one.
            while (grade := self.grade(student, assignment)) and (
                stale := [each for each in grade.stale if exercise in (None, each.exercise)]
            ):
                self.retract(stale, marker)
                self.refresh(self.with_teammates(student, assignment))
                discarded += stale
        return discarded

    def save_rubric_item(
        self,
        assignment: str,
        exercise: str,
        text: str,
        share: float,
        *,
        item: int | None = None,
        retired: bool = False,
    ) -> int:
        """Add an item, or change one for everyone who has it.

        It is worth `share` of the points on offer, or nothing once it is retired.
        """
        with self.transaction():
            row = item, assignment, exercise, text, share, retired
            saved = self.db.execute("REPLACE INTO rubric_items VALUES (?, ?, ?, ?, ?, ?)", row)
            if item:
                marks = self.select_decisions(
                    "assignment = ? AND exercise = ?", assignment, exercise
                )
                ticked = {mark.student for mark in marks if item in mark.items}
                self.refresh(s for each in ticked for s in self.with_teammates(each, assignment))
        return saved.lastrowid or 0

    def update_origin(self, student: str, assignment: str, origin: Origin) -> None:
        """Store newer facts about the same file, such as that it was late. Hold the lock."""
        with self.transaction():
            self.refresh(submissions.set_origin(self, student, assignment, origin))

    def take_changes(self) -> list[Change]:
        """The final grades that have changed since this was last called."""
        final = "SELECT assignment, student, score, max_score FROM grades WHERE hold = ''"
        with self.transaction():
            before = {row[:2]: row[2:] for row in self.db.execute("SELECT * FROM announced")}
            after = {row[:2]: row[2:] for row in self.db.execute(final)}
            changes = []
            where = "WHERE assignment = ? AND student = ?"
            for key in sorted({key for key, _ in before.items() ^ after.items()}):
                hold = self.value(f"SELECT hold FROM grades {where}", *key)
                hold = "Removed" if hold is None else hold
                changes.append(Change(key[0], key[1], before.get(key), after.get(key), hold))
                self.db.execute(f"DELETE FROM announced {where}", key)
                if key in after:
                    self.db.execute("INSERT INTO announced VALUES (?, ?, ?, ?)", key + after[key])
        return changes

    def with_teammates(self, student: str, assignment: str) -> list[str]:
        return [student, *self.teammates(student, assignment)]

    def insert(self, decision: Decision) -> Decision:
        """Store a decision as it is. The caller refreshes the grades."""
        decision = replace(decision, at=now())
        row = asdict(decision) | {"id": None, "items": json.dumps(decision.items)}
        names, places = ", ".join(row), ", ".join(f":{name}" for name in row)
        saved = self.db.execute(f"INSERT INTO decisions ({names}) VALUES ({places})", row)
        return replace(decision, id=saved.lastrowid or 0)

    def retract(self, decisions: Iterable[Decision], marker: str, *, unlink: bool = False) -> None:
        """The caller refreshes the grades. Unless unlinked, a row of marks.csv is not read anew."""
        for each in decisions:
            when, who = each.withdrawn_at or now(), each.withdrawn_by or marker or current_user()
            self.db.execute(
                "UPDATE decisions SET withdrawn_at = ?, withdrawn_by = ?, row = ? WHERE id = ?",
                (when, who, "" if unlink else each.row, each.id),
            )

    def _matching(
        self, student: str, assignment: str, kinds: Collection[Kind], exercise: str
    ) -> list[Decision]:
        decisions = self.decisions(student, assignment)
        return [each for each in decisions if each.kind in kinds and each.exercise == exercise]

    def _current(self, student: str, assignment: str) -> Record:
        record = self.record(student, assignment)
        if not record:
            raise UserError(f"{student} has no result for {assignment}. Grade it first.")
        return self.as_set(record)

    def _carried_over(self, decision: Decision, record: Record, *, scale: bool) -> Decision:
        """The decision with the same share of the points now on offer, or with the same points."""
        most = on_offer(record, decision.kind, decision.exercise)
        if not decision.out_of or most in (None, decision.out_of):
            return decision
        if scale:  # its items are shares already
            share = min(decision.value / decision.out_of, 1)
            return replace(decision, value=round(share * (most or 0), 6))
        return replace(decision, value=self.points_given(decision), items=())
