"""Marking one question across the class: its rubric, identical answers, and who takes which."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mcrl_grader.course.rubric import Rubric
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Conflict, Gradebook
from mcrl_grader.gradebook.decisions import ROUNDING, Decision, Kind, work_id
from mcrl_grader.gradebook.ledger import RubricItem
from mcrl_grader.records import Record
from mcrl_grader.review.site.index import WAITING, Answer, Question

SECONDS_RESERVED = 600  # for which an answer that one marker has open is offered to no other


class Mark(NamedTuple):
    """What a marker fills in."""

    items: tuple[int, ...] = ()
    points: float = 0  # besides the items'
    comment: str = ""
    note: str = ""  # for other markers alone


class Seen(NamedTuple):
    """What they were shown."""

    work: str
    decisions: str


@dataclass
class Reservations:
    """Each marker has at most one answer open. This spares work; `Seen` is what keeps marks."""

    _open: dict[str, tuple[str, float]] = field(default_factory=dict)

    def reserve(self, marker: str, answer: str) -> None:
        self._open[marker] = answer, time.monotonic() + SECONDS_RESERVED

    def of_others(self, marker: str) -> dict[str, str]:
        """By answer, the marker who has it open."""
        now = time.monotonic()
        return {key: who for who, (key, end) in self._open.items() if who != marker and end > now}


@dataclass
class Marking:
    book: Gradebook
    assignment: str
    exercise: str
    question: Question

    def record(self, student: str) -> Record:
        record = self.book.record(student, self.assignment)
        if not record or self.exercise not in record.exercises:
            raise Conflict("The student's work has changed since you opened it.")
        return record

    def seen(self, record: Record) -> Seen:
        latest = (
            self.book.latest(record.student, self.assignment, kind, self.exercise)
            for kind in (Kind.MARK, Kind.COMMENT)
        )
        out_of = record.exercises[self.exercise].pending
        return Seen(f"{work_id(record, self.exercise)} {out_of}", " ".join(map(str, latest)))

    def rubric(self, out_of: float) -> list[RubricItem]:
        """The first time, it is made from the suite's items. From then on it is the markers'."""
        key = self.assignment, self.exercise
        begun = "SELECT 1 FROM rubric_items WHERE assignment = ? AND exercise = ?"
        if not self.book.value(begun, *key) and (items := Rubric.read(self.question.rubric).items):
            with self.book.transaction():
                if not self.book.value(begun, *key):  # by another process, meanwhile
                    for text, share in items.items():
                        self.book.save_rubric_item(*key, text, share)
        return self.book.rubric(*key, out_of)

    def reservation(self, answer: Answer) -> str:
        return f"{self.assignment}/{self.exercise}/{answer.likeness}"

    def next_waiting(self, after: str, taken: dict[str, str]) -> str | None:
        """The alias that follows, going round, of an answer that no other marker has open."""
        waiting = self.question.members[WAITING]
        start = bisect_right(waiting, after)
        aliases = (waiting[(start + step) % len(waiting)] for step in range(len(waiting)))
        answers = self.question.answers
        return next((a for a in aliases if self.reservation(answers[a]) not in taken), None)

    def marked_along(self, answer: Answer) -> list[Answer]:
        """The identical answers that await a mark, or that have this one's mark and comment."""
        identical = (self.question.answers[a] for a in self.question.members[answer.likeness])
        return [
            other
            for other in identical
            if other is not answer
            and (not other.mark or _outcome(other) == _outcome(answer))
            and other.comment in ("", answer.comment)
        ]

    def save(self, answer: Answer, mark: Mark, seen: Seen, marker: str, *, alone: bool) -> int:
        """Call it in a transaction that has caught the index up. Returns how many it marked."""
        record = self.record(answer.student)
        now = self.seen(record)
        if now.work != seen.work:
            raise Conflict("The answer or its points changed after you opened it. Read it again.")
        if now.decisions != seen.decisions:
            who = answer.mark.marker if answer.mark else "Someone"
            raise Conflict(f"{who} changed this after you opened it. Save again to replace that.")
        out_of = record.exercises[self.exercise].pending
        others = [] if alone else self.marked_along(answer)
        others = [o for o in others if self.seen(self.record(o.student)).work == now.work]
        if mark.points > out_of + ROUNDING:
            raise UserError(f"{mark.points:g} is more than the {out_of:g} on offer.")
        for each in (*others, answer):
            about = each.student, self.assignment
            self.book.decide(
                *about,
                Kind.MARK,
                self.exercise,
                value=mark.points,
                items=mark.items,
                text=mark.note,
                marker=marker,
            )
            if mark.comment != each.comment:
                self.book.decide(
                    *about, Kind.COMMENT, self.exercise, text=mark.comment, marker=marker
                )
        return 1 + len(others)


def full_marks(rubric: Sequence[RubricItem], out_of: float) -> Mark:
    earning = [item for item in rubric if item.points > 0]
    short = round(out_of - sum(item.points for item in earning), 6)
    return Mark(tuple(item.id for item in earning), max(short, 0))


def blank_mark(rubric: Sequence[RubricItem], out_of: float) -> Mark:
    """A rubric that only deducts starts from full marks."""
    points = [item.points for item in rubric if item.points]
    only_deducts = points and max(points) < 0
    return Mark(points=out_of if only_deducts else 0)


def as_marked(answer: Answer, automatic: float) -> Mark:
    """An override is shown as the mark that gives the same points."""
    mark: Decision | None = answer.mark
    assert mark
    points = mark.value if mark.kind == Kind.MARK else max(mark.value - automatic, 0)
    return Mark(mark.items, points, answer.comment, mark.text)


def _outcome(answer: Answer) -> object:
    mark = answer.mark
    return mark and (mark.kind, mark.value, sorted(mark.items), mark.text, answer.comment)
