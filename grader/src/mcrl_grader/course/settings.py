"""`course.toml`: the one file of course settings."""

import tomllib
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from mcrl_grader.course.dates import read_deadline, zone_named
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_text

SETTINGS_FILE = "course.toml"

Feedback = Literal["marks", "claims", "full"]
Hints = bool | Annotated[int, Meta(ge=0, le=100)]  # all, none, or so many for each exercise
Seconds = Annotated[float, Meta(gt=0, le=3600)]


class Limits(msgspec.Struct, frozen=True):
    """What one exercise may use."""

    cpu_seconds: Seconds = 10
    sleep_seconds: Seconds = 15
    memory_mb: Annotated[int, Meta(ge=64, le=65536)] = 1024
    output_kb: Annotated[int, Meta(ge=0, le=1024)] = 4


class Variants(msgspec.Struct, frozen=True):
    """Per-student numbers are on when there is a key. The key is public."""

    key: str = ""


class Late(msgspec.Struct, frozen=True):
    percent_per_day: Annotated[float, Meta(ge=0, le=100)] = 0
    grace_minutes: Annotated[float, Meta(ge=0, le=1e6)] = 0
    slip_days: Annotated[int, Meta(ge=0, le=1000)] = 0  # free days for each student, in all


class AssignmentSettings(msgspec.Struct, frozen=True):
    skip: tuple[str, ...] = ()
    points: dict[str, Annotated[float, Meta(ge=0, le=1e6)]] = {}
    due: datetime | None = None  # with its offset from UTC, once the file has been read
    groups: str = ""  # a file, relative to the course's folder
    feedback: Feedback | None = None  # None is the course's
    hints: Hints | None = None

    @property
    def scheme(self) -> str:
        """The part of these settings that decides a record."""
        return repr((sorted(self.skip), sorted((k, float(v)) for k, v in self.points.items())))


class Settings(msgspec.Struct, frozen=True):
    feedback: Feedback = "full"
    hints: Hints = True
    extra_imports: tuple[str, ...] = ()
    time_zone: str = ""
    self_study: bool = False
    limits: Limits = Limits()
    variants: Variants = Variants()
    late: Late = Late()
    assignments: dict[str, AssignmentSettings] = {}

    def of(self, assignment: str) -> AssignmentSettings:
        return self.assignments.get(assignment, AssignmentSettings())

    def feedback_of(self, assignment: str) -> Feedback:
        return self.of(assignment).feedback or self.feedback

    def hints_of(self, assignment: str) -> bool | int:
        own = self.of(assignment).hints
        return self.hints if own is None else own

    @property
    def zone(self) -> tzinfo | None:
        return zone_named(self.time_zone) if self.time_zone else None


def read_settings(path: Path) -> Settings:
    try:
        table = tomllib.loads(read_text(path))
        _refuse_unknown_keys(table, msgspec.inspect.type_info(Settings), "")
        _read_feedback(table, "")
        for name, own in _assignment_tables(table):
            _read_feedback(own, f"assignments.{name}.")
        _read_dates(table)
        return msgspec.convert(table, Settings)
    except (ValueError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {str(error).replace('`$.', '`')}") from error


def _assignment_tables(table: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    assignments = table.get("assignments")
    pairs = assignments.items() if isinstance(assignments, dict) else ()
    return [(name, own) for name, own in pairs if isinstance(own, dict)]


def _read_feedback(table: dict[str, Any], where: str) -> None:
    if "feedback" in table:
        level = table["feedback"] = str(table["feedback"]).lower()
        if level not in get_args(Feedback):
            advice = did_you_mean(level, get_args(Feedback))
            raise ValueError(f"{where}feedback is {level!r}. {advice}")


def _read_dates(table: dict[str, Any]) -> None:
    zone = zone_named(str(table["time_zone"])) if table.get("time_zone") else None
    for name, own in _assignment_tables(table):
        if "due" in own:
            try:
                own["due"] = read_deadline(str(own["due"]), zone)
            except ValueError as error:
                raise ValueError(f"assignments.{name}.due: {error}") from error


def _refuse_unknown_keys(table: Any, shape: msgspec.inspect.Type, where: str) -> None:
    if not isinstance(table, dict):
        return
    for key, value in table.items():
        if isinstance(shape, msgspec.inspect.DictType):
            _refuse_unknown_keys(value, shape.value_type, f"{where}{key}.")
        elif isinstance(shape, msgspec.inspect.StructType):
            fields = {field.name: field.type for field in shape.fields}
            if key not in fields:
                raise ValueError(f"there is no setting {where}{key}. {did_you_mean(key, fields)}")
            _refuse_unknown_keys(value, fields[key], f"{where}{key}.")
