"""What the trusted process can ask of a student's process."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from mcrl.following.draws import Deck
from mcrl.following.excess import Question
from mcrl.submission import Cell, Reading


class Open(Struct, frozen=True):
    """Read a submission. None of it runs yet."""

    cells: list[Cell]
    exercises: list[str]


class Select(Struct, frozen=True):
    """Turn to an exercise, in a fresh namespace where `right_helpers` replace the student's."""

    exercise: str
    right_helpers: Sequence[str]
    output_room: int  # how many printed characters to keep
    readings: Mapping[str, Reading]  # of the exercises that are not loaded in the usual way


class Reseed(Struct, frozen=True):
    """Seed `random` and `np.random`."""

    seed: int


class Read(Struct, frozen=True):
    """The value of the exercise, which is a variable."""


class Call(Struct, frozen=True):
    """The function's results: `times` for each packed case, with one generator for them all."""

    cases: list[bytes]
    times: int
    seed: int


class Repeat(Struct, frozen=True):
    """For a process with no student code: the records that a packed `Given` makes of these calls.

    They are those of a `Call` with one case and this `seed`.
    """

    given: bytes
    seed: int
    records: Sequence[Any]


class DrawFigure(Struct, frozen=True):
    """The pixels of the figure that the function draws."""


class Stack(NamedTuple):
    """The deck's cards in order, and by (name, *arguments) what a right helper gives with them."""

    cards: tuple[int, ...] | None = None
    answers: Mapping[tuple[Any, ...], Any] = {}


class Walk(Struct, frozen=True):
    """The paths that the function's draws can take, within `most` of them and `seconds`."""

    case: bytes
    deck: Deck | None
    stack: Stack
    most: int
    seconds: float


# A packed case, the parts of a `Stack`, and the option to take at each draw. Hundreds go at once.
Script = tuple[bytes, tuple[int, ...] | None, Mapping[tuple[Any, ...], Any], tuple[int, ...]]


class Retrace(Struct, frozen=True):
    """The path of each script, or None. `as_proof` looks harder for draws that are not followed."""

    scripts: bytes  # a pickled list of them, which a whole class may share
    deck: Deck | None
    as_proof: bool


class FindExcess(Struct, frozen=True):
    """An event that is too likely, as cards dealt without replacement make it; or nothing."""

    question: Question
    deck: Deck | None
    level: float
    seed: int
    seconds: float


class ListNumbers(Struct, frozen=True):
    """The whole numbers in the code that the exercise reaches."""


class ListUses(Struct, frozen=True):
    """The other exercises that this one reaches."""


class FindEditor(Struct, frozen=True):
    """The first of the student's own `helpers` to change an argument in these calls, if any."""

    helpers: Sequence[str]
    calls: Sequence[Call]


class ListReadings(Struct, frozen=True):
    """The other ways to read the file that could change what the exercise does."""


class FindBorrowed(Struct, frozen=True):
    """The first of these names of the kit's that the exercise uses, if any."""

    off_limits: Sequence[str]


class QuoteRecovered(Struct, frozen=True):
    """Each exercise whose answer was found in a comment or a text cell, and then its text."""


class ExplainDoubt(Struct, frozen=True):
    """Why a person should look at an exercise that ended so, and its text; or nothing."""

    is_function: bool
    status: str


class ListSetupErrors(Struct, frozen=True):
    """The top-level statements that failed while the exercise was loaded."""


class Observe(Struct, frozen=True):
    """What the public probes see of the exercise."""

    public_code: bytes


class RunHelper(Struct, frozen=True):
    """For the solution's process: `count` results of a function that stands in for a student's."""

    name: str
    arguments: bytes
    count: int
    seed: int


Request = (
    Open
    | Select
    | Reseed
    | Read
    | Call
    | Repeat
    | DrawFigure
    | Walk
    | Retrace
    | FindExcess
    | ListNumbers
    | ListUses
    | FindEditor
    | ListReadings
    | FindBorrowed
    | QuoteRecovered
    | ExplainDoubt
    | ListSetupErrors
    | Observe
    | RunHelper
)
