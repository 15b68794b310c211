"""What a class's grades add up to, gathered one grade at a time."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import correlation, fmean, median
from typing import NamedTuple

from mcrl_grader.course.layout import Course
from mcrl_grader.gradebook.announcing import print_changes
from mcrl_grader.gradebook.book import Change
from mcrl_grader.gradebook.folder import FEEDBACK, GRADES, MARKS, REPORT
from mcrl_grader.gradebook.grades import Grade, Hold
from mcrl_grader.records import ExerciseResult
from mcrl_grader.sheets import number_text
from mcrl_grader.text import one_line, print_lines, warn

BINS = 10
FEWEST_FOR_DISCRIMINATION = 5
MOST_ANSWERS_SHOWN = 300  # of one exercise; the next appear as these are marked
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
    note: str

    @property
    def is_low(self) -> bool:
        return self.score is not None and self.score + self.pending < self.max_score / 2


class Answer(NamedTuple):
    student: str
    text: str
    rubric: str
    points: float
    changed: bool


@dataclass
class ExerciseSummary:
    max_score: float = 0
    statuses: Counter[str] = field(default_factory=Counter)
    shares: list[float] = field(default_factory=list)
    rest: list[float] = field(default_factory=list)  # the same students' points elsewhere
    awaiting: int = 0
    answers: list[Answer] = field(default_factory=list)

    def add(self, exercise: ExerciseResult, total: float) -> None:
        self.max_score = exercise.max_score
        self.statuses[exercise.status] += 1
        if exercise.max_score and not exercise.pending:
            self.shares.append(exercise.score / exercise.max_score)
            self.rest.append(round(total - exercise.score, 6))

    @property
    def mean_share(self) -> float | None:
        return fmean(self.shares) if self.shares else None

    @property
    def discrimination(self) -> float | None:
        """The correlation of this exercise's points with the rest of the assignment's."""
        varies = len(set(self.shares)) > 1 and len(set(self.rest)) > 1
        enough = len(self.shares) >= FEWEST_FOR_DISCRIMINATION
        return correlation(self.shares, self.rest) if varies and enough else None


@dataclass
class AssignmentSummary:
    lines: list[Line] = field(default_factory=list)
    exercises: dict[str, ExerciseSummary] = field(
        default_factory=lambda: defaultdict(ExerciseSummary)
    )
    misconceptions: Counter[tuple[str, str]] = field(default_factory=Counter)
    diagnoses: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, grade: Grade) -> None:
        record = grade.record
        total = sum(exercise.score for exercise in record.exercises.values())
        found = []
        for name, exercise in record.exercises.items() if record.status == "graded" else ():
            self.exercises[name].add(exercise, total)
            if exercise.misconception:
                self.misconceptions[name, exercise.misconception] += 1
                self.diagnoses.setdefault((name, exercise.misconception), exercise.diagnosis)
                found.append(exercise.misconception)
        for name, exercise in grade.awaiting.items():
            summary = self.exercises[name]
            summary.awaiting += 1
            if summary.awaiting <= MOST_ANSWERS_SHOWN:
                text, rubric, changed = exercise.answer, exercise.rubric, name in grade.changed
                summary.answers.append(
                    Answer(record.student, text, rubric, exercise.pending, changed)
                )
        notes = [" ".join(record.message.split())[:_LONGEST_NOTE], *dict.fromkeys(found)]
        notes += [record.misfiled] + ["overridden"] * bool(grade.overridden)
        notes += ["late"] * bool(record.origin.late or grade.days_late or grade.slip_days)
        self.lines.append(
            Line(
                record.student,
                record.origin.name,
                record.status,
                record.score,
                record.max_score,
                record.pending,
                grade.penalty,
                grade.hold,
                one_line("; ".join(filter(None, notes))),
            )
        )

    @property
    def scores(self) -> list[float]:
        return [line.score for line in self.lines if line.score is not None]

    @property
    def max_score(self) -> float:
        return max(line.max_score for line in self.lines)

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def median(self) -> float:
        return median(self.scores)

    @property
    def holds(self) -> Counter[str]:
        return Counter(line.hold for line in self.lines if line.hold)

    @property
    def histogram(self) -> list[int]:
        bins = Counter(
            min(BINS - 1, int(round(BINS * line.score / (line.max_score or 1), 6)))
            for line in self.lines
            if line.score is not None
        )
        return [bins[index] for index in range(BINS)]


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
        return Counter(line.status for each in self.assignments.values() for line in each.lines)


def print_summary(summary: Summary) -> None:
    print_changes(summary.course, summary.changes)
    for name, assignment in sorted(summary.assignments.items()):
        scores, most = assignment.scores, number_text(assignment.max_score)
        mean = f", mean {number_text(assignment.mean)} of {most}" if scores else ""
        lines = [f"{name}: {len(scores):,} of {len(assignment.lines):,} graded{mean}"]
        lines += [f"  {hold}: {count:,}" for hold, count in assignment.holds.most_common()]
        ungraded = [line for line in assignment.lines if line.score is None]
        ungraded.sort(key=lambda line: line.status != "grader_error")
        lines += [f"    {line.student}: {line.note}" for line in ungraded[:_MOST_LINES]]
        lines += [
            f"  Misconception in {exercise}: {misconception} ({count:,})"
            for (exercise, misconception), count in assignment.misconceptions.most_common(3)
        ]
        print_lines(lines)
    if any(Hold.CHANGED in each.holds for each in summary.assignments.values()):
        print("Where work or points changed, mark again, or see `mcrl-grader confirm --help`.")
    places = {"Grades": GRADES, "Report": REPORT, "Pages": FEEDBACK, "Marks": MARKS}
    print_lines(f"{label:<7}{summary.out / entry}" for label, entry in places.items())
    for mistake in summary.mistakes:
        warn(mistake)
