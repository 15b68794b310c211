"""What the public checks found of one exercise."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

SECONDS = 5.0  # for one probe, which a right solution passes in a hundredth of that

Status = Literal[
    "passed", "failed", "error", "timeout", "crashed", "broken", "waiting", "unanswered"
]


class Result(NamedTuple):
    name: str
    status: Status
    hints: list[str]
    hidden: str
    form_only: bool  # passing says only that the answer can be read
    claim: str = ""  # of the first probe that failed
    shows: str = ""
    expected: str = ""
    got: str = ""
    problem: str = ""
    printed: str = ""
    diagnosis: str = ""
    read_as: Sequence[tuple[int, str, str]] = ()  # of maths: each line's number, text and LaTeX
    warnings: Sequence[str] = ()  # of what may cost marks for form, though the probes pass
    reading: str = ""  # how the file had to be read, if not in the usual way
    caution: str = ""  # about what may be right as it is, so it holds nothing up


def count_unanswered(results: Iterable[Result]) -> int:
    return sum(result.status == "unanswered" for result in results)
