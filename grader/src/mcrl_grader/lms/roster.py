"""Who is in a class, from a plain list or an LMS's sheet, and whose a submission is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.lms.canvas import Canvas
from mcrl_grader.lms.interface import Lms, Person, ids_in, student_rows
from mcrl_grader.lms.moodle import FEWEST_COLUMNS, Moodle
from mcrl_grader.records import Origin
from mcrl_grader.sheets import Sheet, as_number, is_rounded, read_sheet, require_whole_id
from mcrl_grader.text import folded, name_orders, one_line, squashed

SYSTEMS: tuple[type[Lms], ...] = (Canvas, Moodle)

_PLAIN_IDS = (
    "student id", "id", "student", "username", "login", "student number", "email", "email address",
)  # fmt: skip
_NAMES = ("name", "full name", "student name", "student")
_HEADINGS = frozenset(map(squashed, ("Identifier", "canvas_user_id", *_PLAIN_IDS)))


class Roster:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.lms = next((system(sheet) for system in SYSTEMS if system.recognises(sheet)), None)
        self.people = list(self.lms.people() if self.lms else _listed_people(sheet))
        if not self.people:
            raise UserError(f"{sheet.path} lists no students.")
        self._index: dict[tuple[str, str], set[Person]] = defaultdict(set)
        for person in self.people:
            if not is_rounded(person.student):
                self._require_new("own", folded(person.student), person)
            if self.lms:
                self._require_new("lms", person.origin.lms_id, person)
            mailboxes = (each.partition("@")[0] for each in person.ids if "@" in each)
            ids = [each for each in (*person.ids, *mailboxes) if not is_rounded(each)]
            keys = [("own", folded(person.student)), ("lms", person.origin.lms_id)]
            keys += [("id", folded(each)) for each in ids]
            # A number that the LMS gave out never had leading zeros to lose.
            keys += [("number", as_number(each)) for each in ids if each != person.origin.lms_id]
            keys += [("name", order) for order in name_orders(person.origin.name)]
            for key in keys:
                self._index[key].add(person)

    def owners(self, student: str, origin: Origin) -> Sequence[Person]:
        """Whose a submission is: one person's, a group's members' or nobody's."""
        if self.lms and origin.lms == self.lms.name:
            return self.lms.owners(origin)
        keys = [("own", folded(student)), ("id", folded(student)), ("number", as_number(student))]
        if origin.lms and not self.lms:
            keys += [("lms", origin.lms_id), ("name", squashed(origin.name))]
        found = (self._index.get(key, set()) for key in keys if key[1])
        return next((list(people) for people in found if len(people) == 1), [])

    def rows_of(self, student: str, origin: Origin) -> Sequence[Person]:
        """Whose a result is. In a known group each member has their own, from the one download."""
        own = Origin(lms=origin.lms, lms_id=origin.lms_id) if origin.members else origin
        return self.owners(student, own)

    def with_facts(self, origin: Origin, person: Person) -> Origin:
        """A submission's origin, with what the person's row states of its time and status."""
        return self.lms.with_facts(origin, person) if self.lms else origin

    def require_whole_ids(self, *, every_column: bool = False) -> None:
        for person in self.people:
            for each in person.ids if every_column else [person.student]:
                require_whole_id(each, self.sheet.where(person.row))

    def _require_new(self, kind: str, key: str, person: Person) -> None:
        for other in self._index.get((kind, key), ()):
            shown = person.student if kind == "own" else key
            where = self.sheet.where(person.row)
            raise UserError(f"{where}: {shown!r} is already on line {other.row.line}.")


def read_roster(path: Path) -> Roster:
    expected = "an 'id' column, or the headings of a Canvas gradebook or a Moodle worksheet"
    return Roster(read_sheet(path, _is_header, expected))


def downloaded_name(origin: Origin) -> str:
    """The student's or the group's name, squashed, under which an LMS gave out the work."""
    system = next((each for each in SYSTEMS if each.name == origin.lms), None)
    return squashed(system.name_in_download(origin)) if system else ""


def _is_header(headings: set[str]) -> bool:
    return bool(headings & _HEADINGS) or len(headings - {""}) >= FEWEST_COLUMNS


def _listed_people(sheet: Sheet) -> Iterator[Person]:
    id_columns = [sheet.column(heading) for heading in _PLAIN_IDS]
    lms_column, whole = sheet.column("lms id", "canvas id"), sheet.column(*_NAMES)
    parts = [sheet.column("last name"), sheet.column("first name")]
    name_columns = parts if whole is None else [whole]
    for row in student_rows(sheet, exactly=False):
        name = ", ".join(filter(None, (row[column] for column in name_columns)))
        origin = Origin(name=one_line(name), lms_id=as_number(row[lms_column]))
        yield Person(ids_in(sheet, row, [row[column] for column in id_columns]), origin, row)
