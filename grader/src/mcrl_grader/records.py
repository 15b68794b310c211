"""The result record: what `grade` stores, and what every report and export reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically

FORMAT = 1

RecordStatus = Literal["graded", "missing", "unreadable", "grader_error"]
Status = Literal["passed", "failed", "error", "timeout", "not_attempted", "needs_review"]


class CheckResult(msgspec.Struct, omit_defaults=True):
    """One claim about an exercise."""

    label: str
    status: Status
    score: float
    max_score: float
    message: str = ""
    example: str = ""  # the smallest failing input, with what was expected and what came back
    advice: str = ""


class ExerciseResult(msgspec.Struct, omit_defaults=True):
    """One function or answer. `pending` points await a person and are not in `score`."""

    status: Status
    score: float
    max_score: float
    message: str
    pending: float = 0
    checks: list[CheckResult] = []
    misconception: str = ""  # the name of the mistake, or of several joined by " + "
    diagnosis: str = ""
    helpers: list[str] = []  # the student's functions that right ones stood in for
    notes: list[str] = []  # feedback that carries no marks
    answer: str = ""  # what the student wrote, where a person must read it
    recovered: str = ""  # the code that was graded, if it was found in a comment or a text cell
    figure: bytes = b""  # a PNG that the grader made from the pixels of the student's figure
    rubric: str = ""  # for the marker alone: it gives the answer away
    output: str = ""


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a submission came from."""

    file: str = ""  # its name in the download, by which an LMS takes feedback back
    name: str = ""
    lms: Literal["", "canvas", "moodle"] = ""
    lms_id: str = ""
    late: bool = False  # the LMS says so, perhaps without saying by how much
    submitted_at: str = ""  # ISO 8601; without an offset it is in the course's time zone
    changed_at: str = ""  # its files' last change, where the student could forge `submitted_at`
    seconds_late: float | None = None  # as the LMS states it, after its own extensions; 0: on time
    penalty: float = 0  # what nbgrader's late plugin takes; the larger of it and ours counts
    draft: bool = False  # uploaded, but never handed in
    unread_status: str = ""  # the LMS's words for the submission, if they could not be understood
    group: str = ""  # the LMS's name for the group that handed it in
    members: tuple[str, ...] = ()  # that group's student ids, this student's included


class Record(msgspec.Struct, kw_only=True):
    """One student's result for one assignment. `score` is None unless it was graded."""

    format: int = FORMAT
    student: str
    assignment: str
    status: RecordStatus
    score: float | None
    max_score: float
    pending: float = 0
    message: str = ""
    exercises: dict[str, ExerciseResult] = {}
    origin: Origin = Origin()
    filename: str = ""  # of the file that was graded
    sha256: str = ""  # of that file, which the gradebook keeps
    misfiled: str = ""  # why the file seems to be meant for another assignment, if it does
    fingerprint: str = ""  # changes with the file, the suite, the settings, the seed or a library

    @classmethod
    def ungraded(
        cls, student: str, assignment: str, max_score: float, status: RecordStatus, message: str
    ) -> "Record":
        return cls(
            student=student,
            assignment=assignment,
            status=status,
            score=None,
            max_score=max_score,
            message=message,
        )


def record_path(out: Path, student: str, assignment: str) -> Path:
    return out / student / f"{assignment}.json"


def write_record(out: Path, record: Record) -> None:
    text = msgspec.json.format(msgspec.json.encode(record), indent=1)
    write_atomically(record_path(out, record.student, record.assignment), text + b"\n")


def read_record(path: Path) -> Record:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=Record)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is not a result record ({error}). Move it away.") from error
    if record.format != FORMAT:
        raise UserError(f"{path} has format {record.format}. Upgrade mcrl-grader to read it.")
    return record


def read_records(out: Path, assignment: str = "*") -> Iterator[Record]:
    """The records in an output folder, one at a time, ordered by student."""
    return (read_record(path) for path in sorted(out.glob(f"*/{assignment}.json")))
