"""What a class's grades add up to. A grade is added or taken out without a pass over the rest."""

import sys
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from mcrl_grader.course.layout import Course
from mcrl_grader.gradebook.announcing import print_changes
from mcrl_grader.gradebook.book import Change
from mcrl_grader.gradebook.folder import FEEDBACK, GRADES, MARKS, REPORT
from mcrl_grader.gradebook.grades import Grade, Hold
from mcrl_grader.review import groups
from mcrl_grader.sheets import number_text
from mcrl_grader.text import one_line, print_lines, warn

FEWEST_FOR_DISCRIMINATION = 5
_UNITS = 10**6  # in a point. Whole numbers add and subtract without drift
_LONGEST_NOTE = 300
_MOST_LINES = 10


class Line(NamedTuple):
    """One student's row in the class's tables."""

    student: str
    name: str
    status: str
    score: float | None
    max_score: float
    pending: float
    penalty: float
    hold: str
    notes: tuple[str, ...]
    groups: tuple[str, ...]

    @property
    def note(self) -> str:
        return "; ".join(self.notes)

    @property
    def labels(self) -> tuple[str, ...]:
        """What a search can find besides the id and the name. The first is the state."""
        low = ["below half"] if groups.LOW in self.groups else []
        return self.hold or "Final", *self.notes, *low


class Members(dict[str, list[str]]):
    """For each group that has any, its members in order."""

    def __missing__(self, group: str) -> list[str]:
        return []

    def enter(self, member: str, keys: tuple[str, ...]) -> None:
        for key in keys:
            members = self.setdefault(key, [])
            if members and member < members[-1]:
                insort(members, member)
            else:
                members.append(member)

    def leave(self, member: str, keys: tuple[str, ...]) -> None:
        for key in keys:
            del self[key][bisect_left(self[key], member)]
            if not self[key]:
                del self[key]


@dataclass
class ExerciseSummary:
    """Sums over students of x, their share of its points, and y, their points elsewhere."""

    max_score: float = 0
    students: int = 0
    unread: int = 0  # written answers that await a mark
    n: int = 0
    x: int = 0
    y: int = 0
    xx: int = 0
    yy: int = 0
    xy: int = 0

    def count(self, share: float, elsewhere: float, sign: int) -> None:
        x, y = round(share * _UNITS), round(elsewhere * _UNITS)
        self.n += sign
        self.x += sign * x
        self.y += sign * y
        self.xx += sign * x * x
        self.yy += sign * y * y
        self.xy += sign * x * y

    @property
    def mean_share(self) -> float | None:
        """None until every written answer is marked: the blanks alone would say 0."""
        return self.x / self.n / _UNITS if self.n and not self.unread else None

    @property
    def discrimination(self) -> float | None:
        """The correlation of this exercise's points with the rest of the assignment's."""
        spread = (self.n * self.xx - self.x**2) * (self.n * self.yy - self.y**2)
        if not spread or self.unread or self.n < FEWEST_FOR_DISCRIMINATION:
            return None
        return (self.n * self.xy - self.x * self.y) / sqrt(spread)


@dataclass
class Misconception:
    diagnosis: str = ""
    exercises: Counter[str] = field(default_factory=Counter)


class AssignmentSummary:
    def __init__(self) -> None:
        self.lines: dict[str, Line] = {}
        self.members = Members()
        self.exercises: dict[str, ExerciseSummary] = defaultdict(ExerciseSummary)
        self._misconceptions: dict[str, Misconception] = defaultdict(Misconception)
        self._scores: Counter[float] = Counter()
        self._max_scores: Counter[float] = Counter()

    def add(self, grade: Grade) -> None:
        line = self.lines[grade.record.student] = _line(grade)
        self.members.enter(line.student, line.groups)
        self._count(grade, 1)

    def remove(self, grade: Grade) -> None:
        """`grade` is the one that was added."""
        line = self.lines.pop(grade.record.student)
        self.members.leave(line.student, line.groups)
        self._count(grade, -1)

    def _count(self, grade: Grade, sign: int) -> None:
        record = grade.record
        self._max_scores[record.max_score] += sign
        if record.score is not None:
            self._scores[record.score] += sign
        total = sum(result.score for result in record.exercises.values())
        for name, result in record.exercises.items() if record.status == "graded" else ():
            exercise = self.exercises[name]
            exercise.students += sign
            if sign > 0:
                exercise.max_score = result.max_score
            if result.pending:
                exercise.unread += sign * bool(result.rubric and record.pending)
            elif result.max_score:
                exercise.count(result.score / result.max_score, total - result.score, sign)
            if not exercise.students:
                del self.exercises[name]
            for each in result.misconception.split(" + ") if result.misconception else ():
                known = self._misconceptions[each]
                known.exercises[name] += sign
                if each == result.misconception:
                    known.diagnosis = known.diagnosis or result.diagnosis

    @property
    def misconceptions(self) -> dict[str, Misconception]:
        """The commonest first. Each is counted once for a student, in however many exercises."""
        counts = {name: len(self.members[groups.believing(name)]) for name in self._misconceptions}
        names = sorted(filter(counts.get, counts), key=lambda name: (-counts[name], name))
        return {name: self._misconceptions[name] for name in names}

    @property
    def max_score(self) -> float:
        return max(+self._max_scores, default=0)

    @property
    def mean(self) -> float:
        return sum(score * count for score, count in self._scores.items()) / self._scores.total()

    @property
    def median(self) -> float:
        middle = (self._scores.total() - 1) / 2
        seen, ends = 0, []
        for score, count in sorted(self._scores.items()):
            if count and seen - 1 < middle < seen + count:  # it has a place next to the middle
                ends.append(score)
            seen += count
        return sum(ends) / len(ends)

    @property
    def histogram(self) -> list[int]:
        return [len(self.members[groups.scoring(tenth)]) for tenth in range(groups.BINS)]

    @property
    def holds(self) -> dict[Hold, int]:
        """A grade that is held for several reasons counts under each."""
        return {hold: count for hold in Hold if (count := len(self.members[groups.held(hold)]))}


def _line(grade: Grade) -> Line:
    record, found = grade.record, list[str]()
    keys = [groups.ALL, groups.HELD if grade.holds else groups.FINAL]
    keys += map(groups.held, dict.fromkeys(grade.holds))
    if record.score is not None:
        tenth = int(round(groups.BINS * record.score / (record.max_score or 1), 6))
        keys += groups.GRADED, groups.scoring(min(groups.BINS - 1, tenth))
        if record.score + record.pending < record.max_score / 2:
            keys.append(groups.LOW)
    for name, result in record.exercises.items() if record.status == "graded" else ():
        if record.pending or not result.pending:  # an overridden total leaves nothing to mark
            keys.append(groups.earning(name, groups.outcome_of(result)))
        if result.misconception:
            found += result.misconception.split(" + ")
    found = list(dict.fromkeys(found))
    keys += map(groups.believing, found)
    notes = [" ".join(record.message.split())[:_LONGEST_NOTE], *found, record.misfiled]
    if grade.overridden:
        notes.append("overridden")
    if record.origin.late or grade.days_late or grade.slip_days:
        notes.append("late")
    return Line(
        record.student,
        record.origin.name,
        record.status,
        record.score,
        record.max_score,
        record.pending,
        grade.penalty,
        grade.hold,
        tuple(map(one_line, filter(None, notes))),
        tuple(map(sys.intern, keys)),
    )


@dataclass
class Summary:
    out: Path
    course: Course
    assignments: dict[str, AssignmentSummary] = field(
        default_factory=lambda: defaultdict(AssignmentSummary)
    )
    mistakes: list[str] = field(default_factory=list)  # in marks.csv
    changes: list[Change] = field(default_factory=list)

    @property
    def statuses(self) -> Counter[str]:
        everyone = (each.lines.values() for each in self.assignments.values())
        return Counter(line.status for lines in everyone for line in lines)


def print_summary(summary: Summary) -> None:
    print_changes(summary.course, summary.changes)
    for name, assignment in sorted(summary.assignments.items()):
        everyone, graded = assignment.lines.values(), len(assignment.members[groups.GRADED])
        most = number_text(assignment.max_score)
        mean = f", mean {number_text(assignment.mean)} of {most}" if graded else ""
        lines = [f"{name}: {graded:,} of {len(everyone):,} graded{mean}"]
        holds = Counter(line.hold for line in everyone if line.hold)
        lines += [f"  {hold}: {count:,}" for hold, count in holds.most_common()]
        ungraded = [line for line in everyone if line.score is None]
        ungraded.sort(key=lambda line: line.status != "grader_error")
        lines += [f"    {line.student}: {line.note}" for line in ungraded[:_MOST_LINES]]
        for title, each in list(assignment.misconceptions.items())[:3]:
            count = len(assignment.members[groups.believing(title)])
            lines.append(f"  Misconception in {', '.join(each.exercises)}: {title} ({count:,})")
        print_lines(lines)
    if any(Hold.CHANGED in each.holds for each in summary.assignments.values()):
        print("Where work or points changed, mark again, or see `mcrl-grader confirm --help`.")
    places = {"Grades": GRADES, "Report": REPORT, "Pages": FEEDBACK, "Marks": MARKS}
    print_lines(f"{label:<7}{summary.out / entry}" for label, entry in places.items())
    for mistake in summary.mistakes:
        warn(mistake)
