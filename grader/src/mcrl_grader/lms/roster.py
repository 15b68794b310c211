"""Who is in a class, from a plain list, a Canvas gradebook or a Moodle worksheet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mcrl_grader.errors import UserError
from mcrl_grader.records import Origin
from mcrl_grader.sheets import NUMBER, Row, Sheet, read_sheet
from mcrl_grader.text import folded, one_line, squashed, words

Lms = Literal["", "canvas", "moodle"]

CANVAS_ASSIGNMENT = re.compile(r"(?P<title>.*) \(\d+\)")
# Moodle translates its headings, so a worksheet is known by its shape.
_MOODLE_COLUMNS = 7
_PARTICIPANT = re.compile(r"(?:\D{5,}|[^\x00-\x7f]+ ?)(\d+)")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_CANVAS_IDS = ("SIS Login ID", "SIS User ID", "ID", "Integration ID")
_MOODLE_IDS = ("Username", "ID number")
_PLAIN_IDS = (
    "student id",
    "id",
    "student",
    "username",
    "login",
    "student number",
    "email",
    "email address",
)
_NAMES = ("name", "full name", "student name", "student")
_HEADINGS = frozenset(map(squashed, ("Identifier", *_PLAIN_IDS)))


@dataclass(frozen=True, slots=True, eq=False)
class Person:
    student: str  # the id that the student knows
    origin: Origin
    ids: tuple[str, ...]
    row: Row


class Roster:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.lms = _lms_of(sheet)
        self.points_possible = next(
            (row for row in sheet.rows if squashed(row[0]) == "pointspossible"), None
        )
        self.people: list[Person] = []
        self._index: dict[tuple[str, str], set[Person]] = defaultdict(set)
        lines: dict[str, int] = {}
        for person in _people(sheet, self.lms):
            first = lines.setdefault(folded(person.student), person.row.line)
            if first != person.row.line:
                where = sheet.where(person.row)
                raise UserError(f"{where}: {person.student!r} is already on line {first}.")
            self.people.append(person)
            name = words(person.origin.name)
            keys = [("id", folded(each)) for each in person.ids]
            keys += [("name", "".join(name[i:] + name[:i])) for i in range(len(name))]
            for key in (*keys, ("lms", person.origin.lms_id), ("own", folded(person.student))):
                self._index[key].add(person)
        if not self.people:
            raise UserError(f"{sheet.path} lists no students.")

    def find(self, student: str, origin: Origin) -> Person | None:
        """The one person whom a submission or a record belongs to."""
        if origin.lms and origin.lms == self.lms:
            person = self._only("lms", origin.lms_id)
            # Moodle names a group's work by the group's number, which may be some participant's.
            if person and self.lms == "moodle" and origin.name:
                known = words(f"{person.row[_identifier(self.sheet)]} {person.origin.name}")
                return person if set(words(origin.name)) & set(known) else None
            return person
        person = self._only("own", folded(student)) or self._only("id", folded(student))
        if origin.lms and not self.lms:
            return (
                person
                or self._only("lms", origin.lms_id)
                or self._only("name", squashed(origin.name))
            )
        return person

    def _only(self, kind: str, key: str) -> Person | None:
        found = self._index.get((kind, key), set()) if key else set()
        return next(iter(found)) if len(found) == 1 else None


def read_roster(path: Path) -> Roster:
    expected = "an 'id' column, or the headings of a Canvas gradebook or a Moodle worksheet"
    return Roster(read_sheet(path, _is_header, expected))


def moodle_grade_columns(sheet: Sheet) -> list[int]:
    """Columns of numbers or blanks that come just before one maximum for everyone."""
    rows = list(sheet.rows)
    return [
        column
        for column in range(2, len(sheet.header.cells) - 3)
        if len({row[column + 1] for row in rows}) == 1
        and NUMBER.fullmatch(rows[0][column + 1])
        and all(not row[column] or NUMBER.fullmatch(row[column]) for row in rows)
    ]


def _identifier(sheet: Sheet) -> int:
    return sheet.column("Identifier") or 0


def _is_header(headings: set[str]) -> bool:
    return bool(headings & _HEADINGS) or len(headings - {""}) >= _MOODLE_COLUMNS


def _lms_of(sheet: Sheet) -> Lms:
    headings = {squashed(cell) for cell in sheet.header.cells}
    has_assignments = any(CANVAS_ASSIGNMENT.fullmatch(cell.strip()) for cell in sheet.header.cells)
    if "id" in headings and (has_assignments or headings & {"sisloginid", "sisuserid"}):
        return "canvas"
    identifier = _identifier(sheet)
    if all(_PARTICIPANT.fullmatch(row[identifier]) for row in sheet.rows) and (
        "identifier" in headings or moodle_grade_columns(sheet)
    ):
        return "moodle"
    return ""


def _people(sheet: Sheet, lms: Lms) -> Iterator[Person]:
    headings = {"canvas": _CANVAS_IDS, "moodle": _MOODLE_IDS, "": _PLAIN_IDS}
    id_columns = [sheet.column(heading) for heading in headings[lms]]
    lms_column = sheet.column("ID") if lms == "canvas" else sheet.column("lms id", "canvas id")
    name_columns = [sheet.column("last name"), sheet.column("first name")]
    # A translated worksheet's names are known only by coming second.
    is_named = lms == "moodle" and sheet.column("Identifier") is None
    if (column := 1 if is_named else sheet.column(*_NAMES)) is not None:
        name_columns = [column]
    identifier = _identifier(sheet)
    for row in sheet.rows:
        # A shifted row would take its grade in the wrong column.
        sheet.require_fit(row, exactly=bool(lms))
        name = ", ".join(filter(None, (row[column] for column in name_columns)))
        ids, lms_id = [row[column] for column in id_columns], row[lms_column]
        if lms == "moodle":
            lms_id = _PARTICIPANT.sub(r"\1", row[identifier])
            ids += [
                *(cell.strip() for cell in row.cells if _EMAIL.fullmatch(cell.strip())),
                f"{name or 'Participant'}_{lms_id}",
            ]
        elif lms == "canvas" and (not lms_id or name == "Student, Test"):
            continue  # "Points Possible", the posting policy, or the teacher's student view
        ids = [each for each in ids if each]
        if not ids:
            raise UserError(f"{sheet.where(row)} has no student id.")
        if row.cells != sheet.header.cells:
            mailboxes = (each.partition("@")[0] for each in ids if "@" in each)
            origin = Origin(name=one_line(name), lms=lms, lms_id=lms_id)
            yield Person(ids[0], origin, (*ids, *mailboxes), row)
