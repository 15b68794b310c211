"""The class report: one file, which needs no server and no scripts."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from mcrl_grader.gradebook.decisions import WHOLE
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.review import pages
from mcrl_grader.review.search import PLAIN_LETTERS
from mcrl_grader.review.summary import Summary

MOST_ANSWERS_SHOWN = 300  # of one exercise, both of those that wait and of those that are marked


class ShownAnswer(NamedTuple):
    student: str
    text: str
    rubric: str
    points: float | None  # None while it awaits a mark
    out_of: float
    comment: str
    marker: str
    is_changed: bool


@dataclass
class Sample:
    count: int = 0
    shown: list[ShownAnswer] = field(default_factory=list)


class ClassReport:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        # By assignment, then by exercise: those that wait, and those that are marked.
        self._answers: dict[str, dict[str, tuple[Sample, Sample]]] = defaultdict(
            lambda: defaultdict(lambda: (Sample(), Sample()))
        )

    def add(self, grade: Grade) -> None:
        record, awaiting = grade.record, grade.awaiting
        self.summary.assignments[record.assignment].add(grade)
        for name in dict.fromkeys([*awaiting, *grade.marked, *grade.overridden, *grade.comments]):
            if name == WHOLE or name in record.exercises:
                waiting, marked = self._answers[record.assignment][name]
                sample = waiting if name in awaiting else marked
                sample.count += 1
                if sample.count <= MOST_ANSWERS_SHOWN:
                    sample.shown.append(_answer(grade, name))

    def render(self) -> bytes:
        return pages.render(
            "class.html", summary=self.summary, answers=self._answers, letters=PLAIN_LETTERS
        )


def _answer(grade: Grade, name: str) -> ShownAnswer:
    record, is_waiting = grade.record, name in grade.awaiting
    result = record.exercises.get(name)
    scored = result or record
    return ShownAnswer(
        record.student,
        result.answer if result else "",
        result.rubric if result else "",
        None if is_waiting else scored.score,
        scored.pending if is_waiting else scored.max_score,
        grade.comments.get(name, ""),
        next((each.marker for each in grade.applied if each.exercise == name), ""),
        name in grade.changed,
    )
