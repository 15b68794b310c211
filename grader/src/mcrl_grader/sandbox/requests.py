"""What the trusted process can ask of a student's process."""

from collections.abc import Sequence
from dataclasses import dataclass

from mcrl.submission import Cell


@dataclass(frozen=True)
class Open:
    """Read a submission. None of it runs yet."""

    cells: list[Cell]
    exercises: list[str]


@dataclass(frozen=True)
class Select:
    """Turn to an exercise, in a fresh namespace where `right_helpers` replace the student's."""

    exercise: str
    right_helpers: Sequence[str]
    output_room: int  # how many printed characters to keep


@dataclass(frozen=True)
class Reseed:
    """Seed `random` and `np.random`."""

    seed: int


@dataclass(frozen=True)
class Read:
    """The value of the exercise, which is a variable."""


@dataclass(frozen=True)
class Call:
    """The function's results: `times` for each packed case, with one generator for them all."""

    cases: list[bytes]
    times: int
    seed: int


@dataclass(frozen=True)
class ListUses:
    """The other exercises that this one reaches."""


@dataclass(frozen=True)
class ListSetupErrors:
    """The top-level statements that failed while the exercise was loaded."""


@dataclass(frozen=True)
class Observe:
    """What the public probes see of the exercise."""

    public_code: bytes


@dataclass(frozen=True)
class RunHelper:
    """For the solution's process: `count` results of a function that stands in for a student's."""

    name: str
    arguments: bytes
    count: int
    seed: int


Request = Open | Select | Reseed | Read | Call | ListUses | ListSetupErrors | Observe | RunHelper
