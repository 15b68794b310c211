"""What the rest of the grader needs from one learning management system."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.records import Origin
from mcrl_grader.sheets import Row, Sheet
from mcrl_grader.text import folded


class Download(NamedTuple):
    """What the name of a downloaded file or folder says."""

    origin: Origin
    filename: str  # the student's own name for it, if the download keeps that


@dataclass(frozen=True, slots=True, eq=False)
class Person:
    """A row of a roster."""

    ids: tuple[str, ...]
    origin: Origin  # who they are in the LMS
    row: Row
    group: str = ""

    @property
    def student(self) -> str:
        """The id that the student knows."""
        return self.ids[0]


class ReturnedFeedback(NamedTuple):
    """What one student may read, in each form that an LMS takes."""

    summary: list[str]  # the points and the marker's comments, a line each
    text: str
    page: bytes  # HTML
    filename: str  # of the work that was graded
    work: bytes | None


class Lms(ABC):
    """One gradebook or worksheet, as its LMS reads it."""

    name: ClassVar[str]
    feedback_upload: ClassVar[str]  # where the teacher uploads the zip

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet

    @staticmethod
    @abstractmethod
    def downloads(names: Collection[str]) -> dict[str, Download]:
        """Those of a download's top-level names that this LMS made."""

    @staticmethod
    @abstractmethod
    def name_in_download(origin: Origin) -> str:
        """The student's or the group's, or "" if the work came by another way."""

    @staticmethod
    @abstractmethod
    def recognises(sheet: Sheet) -> bool: ...

    @abstractmethod
    def people(self) -> Iterator[Person]: ...

    @abstractmethod
    def owners(self, origin: Origin) -> Sequence[Person]:
        """Whose work a download of this LMS is: one student's, a group's or nobody's."""

    @abstractmethod
    def grade_column(self, assignment: str, others: Collection[str], chosen: str) -> int: ...

    @abstractmethod
    def maximum(self, column: int) -> tuple[Row, int] | None:
        """The cell that says what a column is marked out of."""

    @abstractmethod
    def why_closed(self, person: Person, column: int) -> str:
        """Why the LMS takes no grade for this student, or "" if it takes one."""

    @abstractmethod
    def upload(self, column: int, posted: Collection[Person]) -> bytes:
        """The filled-in sheet, without what could only undo changes made since its download."""

    @abstractmethod
    def feedback_place(self, person: Person, origin: Origin) -> tuple[str, Sequence[Person]]:
        """A feedback file's name in the zip, or "" if the LMS can take none, and its readers."""

    @abstractmethod
    def feedback_content(self, name: str, feedback: ReturnedFeedback) -> bytes: ...

    def with_facts(self, origin: Origin, person: Person) -> Origin:
        """A submission's origin, with what the person's row states of its time and status."""
        return origin

    def add_comment(self, person: Person, feedback: ReturnedFeedback) -> None:  # noqa: B027
        """Put the summary into the sheet, if it has a place for one."""

    def edition(self) -> str:
        """For an LMS that skips rows graded since a download: what tells downloads apart."""
        return ""

    def only_column(
        self, titles: dict[int, str], guesses: list[int], assignment: str, chosen: str
    ) -> int:
        """The column that the user chose by its title or heading, or else the only guess."""
        header = self.sheet.header
        found = guesses
        if chosen:
            found = [i for i in titles if folded(chosen) in (folded(titles[i]), folded(header[i]))]
        if len(found) == 1:
            return found[0]
        choices = [header[index] for index in found or titles]
        hint = did_you_mean(chosen, choices) if choices else "It has no assignment's column."
        path = self.sheet.path
        raise UserError(f"Say with --column which column of {path} is {assignment}. {hint}")


def ids_in(sheet: Sheet, row: Row, cells: Sequence[str]) -> tuple[str, ...]:
    if ids := tuple(filter(None, cells)):
        return ids
    raise UserError(f"{sheet.where(row)} has no student id.")


def student_rows(sheet: Sheet, *, exactly: bool) -> Iterator[Row]:
    """With `exactly`, even empty extra cells are refused: a shifted row's grade would be lost."""
    for row in sheet.rows:
        sheet.require_fit(row, exactly=exactly)
        if row.cells != sheet.header.cells:
            yield row
