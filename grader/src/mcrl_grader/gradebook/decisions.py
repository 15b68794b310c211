"""What people decide about grades, and the work that each decision belongs to."""

from enum import StrEnum
from getpass import getuser
from hashlib import sha256

import msgspec

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.records import Record
from mcrl_grader.sheets import number_text
from mcrl_grader.text import squashed

WHOLE = ""  # in place of an exercise's name: the whole assignment
EVERYONE = ""  # in place of a student's id: the whole class
ROUNDING = 0.005001  # of points as they are shown
_LARGEST = 1e6


class Kind(StrEnum):
    MARK = "mark"  # an answer's pending points: `value`, plus the points of the rubric `items`
    OVERRIDE = "override"  # replaces an exercise's points, or the total
    COMMENT = "comment"
    DAYS_LATE = "days_late"
    ADJUSTMENT = "adjustment"  # points added to the total or taken; with an exercise, extra credit
    ACCEPT = "accept"  # a draft, or a file that looks misfiled, is the work to grade
    EXTENSION = "extension"  # `value` days, or until the moment in `text`
    FULL_MARKS = "full_marks"
    DROP = "drop"


FOR_EVERYONE = frozenset({Kind.FULL_MARKS, Kind.DROP})


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    student: str
    assignment: str
    kind: Kind
    exercise: str = WHOLE
    value: float = 0
    text: str = ""  # a comment, a deadline, or the reason for the decision
    items: tuple[int, ...] = ()
    marker: str = ""
    at: str = ""  # ISO 8601, in UTC
    work: str = ""  # the `work_id` that it was made for; empty if it holds for any work
    out_of: float | None = None
    row: str = ""  # the cells of marks.csv that it was read from, while they are there
    withdrawn_at: str = ""
    withdrawn_by: str = ""
    id: int = 0  # a later decision has a higher one

    @property
    def cell_identity(self) -> tuple[str, str, str]:
        return self.student, self.assignment, self.row

    @property
    def is_shared(self) -> bool:
        """Whether it is about a submission, and so holds for all of a group that handed it in."""
        is_personal = self.kind in (Kind.OVERRIDE, Kind.COMMENT) and self.exercise == WHOLE
        return not is_personal and self.kind != Kind.ADJUSTMENT

    def fits(self, record: Record) -> bool:
        """Whether the work, and the points on offer, are those that it was made for."""
        if self.work and self.work != work_id(record, self.exercise):
            return False
        is_zero = not self.value and not self.items  # nothing is nothing, out of any points
        if self.out_of is None or is_zero:
            return True
        return abs(self.out_of - (on_offer(record, self.kind, self.exercise) or 0)) <= ROUNDING


def current_user() -> str:
    try:
        return getuser()
    except (KeyError, OSError):  # a container's account may have no name
        return "instructor"


def answer_id(answer: str) -> str:
    """The letter stops a spreadsheet from taking it for a number."""
    return "v" + sha256(" ".join(answer.split()).encode()).hexdigest()[:8]


def work_id(record: Record, exercise: str = WHOLE) -> str:
    """Names what a person looked at: an exercise's written answer, or else the whole file."""
    if (result := record.exercises.get(exercise)) and result.answer:
        return answer_id(result.answer)
    if record.status == "missing":
        return "missing"
    refusal = record.origin.file + record.message if record.status == "unreadable" else ""
    file = record.sha256 or refusal or record.fingerprint
    return "f" + sha256(f"{record.status} {file}".encode()).hexdigest()[:12]


def on_offer(record: Record, kind: Kind, exercise: str) -> float | None:
    """The most that a mark or an override can give."""
    if kind == Kind.OVERRIDE and exercise == WHOLE:
        return record.max_score
    if kind in (Kind.MARK, Kind.OVERRIDE) and (result := record.exercises.get(exercise)):
        return result.pending if kind == Kind.MARK else result.max_score
    return None


def exercise_named(typed: str, names: list[str]) -> str:
    for name in names:
        if squashed(name) == squashed(typed):
            return name
    raise UserError(f"There is no exercise {typed!r}. {did_you_mean(typed, names)}")


def bound(decision: Decision, record: Record) -> Decision:
    """The decision as made for this work. Raises UserError if it makes no sense for it."""
    kind, exercise, value = decision.kind, decision.exercise, decision.value
    if not abs(value) <= _LARGEST:
        raise UserError(f"{value:g} is not a possible number of points or days.")
    if value < 0 and kind != Kind.ADJUSTMENT:
        raise UserError("Marks and days cannot be negative.")
    if exercise and record.status != "graded":
        raise UserError("This submission has no graded exercises. Override its total instead.")
    if exercise:
        exercise = exercise_named(exercise, list(record.exercises))
    most = on_offer(record, kind, exercise)
    if kind == Kind.MARK and not most:
        raise UserError(
            f"{exercise or 'The total'} awaits no mark. To change its points, use 'override'."
        )
    if most is not None and value > most + ROUNDING:
        raise UserError(f"{number_text(value)} is more than the {number_text(most)} on offer.")
    work = "" if kind == Kind.EXTENSION else work_id(record, exercise)
    return msgspec.structs.replace(decision, exercise=exercise, work=work, out_of=most)
