"""Canvas: Download Submissions, the gradebook, a group set's roster and Re-Upload Submissions."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import log1p
from statistics import median
from typing import NamedTuple

from mcrl_grader.errors import UserError
from mcrl_grader.lms.annotated import FORMATS, annotated
from mcrl_grader.lms.interface import Download, Lms, Person, ReturnedFeedback, ids_in, student_rows
from mcrl_grader.records import Origin
from mcrl_grader.sheets import Row, Sheet, as_number, require_whole_id
from mcrl_grader.text import folded, mentioned, name_orders, one_line, squashed, words

_ASSIGNMENT = re.compile(r"(?P<title>.*) \(\d+\)")
_NOT_ASSIGNED = ("EX", "N/A")  # excused, or not assigned to this student
_IDS = ("SIS Login ID", "login_id", "SIS User ID", "user_id", "ID", "Integration ID")
# In the order that an import expects.
_IDENTITY = (
    "Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID",
    "Integration ID", "Root Account", "Section",
)  # fmt: skip

_FILE = r"_((?P<attachment>\d{1,20})_(?P<file>.+)|(text|link)\.html)"
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]{5})" + _FILE)
_NAMED = re.compile(r"(?P<name>.*?)_(?P<late>LATE_)?(?P<id>\d{1,20})" + _FILE)
_NAMED_WITH_NUMBER = re.compile(r"(?P<name>.*?_\d+)_(?P<late>)(?P<id>\d{1,20})" + _FILE)
_GROUP_NUMBER_DIGITS = 2


class _Reading(NamedTuple):
    name: str
    user: str
    late: bool
    attachment: str
    filename: str


class Canvas(Lms):
    name = "canvas"
    feedback_upload = "the assignment's Re-Upload Submissions"

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        title = sheet.column("Student", "LastName") or 0
        self._points = next((r for r in sheet.rows if squashed(r[title]) == "pointspossible"), None)
        self._people = list(self._read_people())
        self._by_user = {person.origin.lms_id: person for person in self._people}
        self._by_id = {folded(person.student): person for person in self._people}
        self._groups: dict[str, list[Person]] = defaultdict(list)
        for person in self._people:
            self._groups[person.group].append(person)

    @staticmethod
    def downloads(names: Collection[str]) -> dict[str, Download]:
        readings = {name: found for name in names if (found := _readings(name))}
        sure = [found[0] for found in readings.values() if len(found) == 1]
        typical = _typical_ids(sure)
        downloads = {}
        for name, found in readings.items():
            best = _likeliest(found, typical)
            origin = Origin(one_line(name), one_line(best.name), "canvas", best.user, best.late)
            downloads[name] = Download(origin, best.filename)
        return downloads

    @staticmethod
    def name_in_download(origin: Origin) -> str:
        readings = _readings(origin.file)
        own = [each for each in readings if each.user == origin.lms_id]
        return _likeliest(own or readings, None).name if readings else ""

    @staticmethod
    def recognises(sheet: Sheet) -> bool:
        headings = {squashed(cell) for cell in sheet.header.cells}
        if {"canvasuserid", "groupname"} <= headings:
            return True
        has_assignments = any(_ASSIGNMENT.fullmatch(cell.strip()) for cell in sheet.header.cells)
        return "id" in headings and bool(has_assignments or headings & {"sisloginid", "sisuserid"})

    def people(self) -> Iterator[Person]:
        return iter(self._people)

    def owners(self, origin: Origin) -> Sequence[Person]:
        reading = self._reading(origin)
        person = self._by_user.get(reading.user if reading else origin.lms_id)
        if person and reading and _is_named_for_group(reading, person):
            return self._groups[person.group]
        return [person] if person else []

    def grade_column(self, assignment: str, others: Collection[str], chosen: str) -> int:
        if self.sheet.column("ID") is None:
            raise UserError(f"{self.sheet.path} lists groups. Give the gradebook (Grades, Export).")
        matches = enumerate(_ASSIGNMENT.fullmatch(cell.strip()) for cell in self.sheet.header.cells)
        titles = {index: match["title"] for index, match in matches if match}
        own, names = squashed(assignment), [squashed(name) for name in (assignment, *others)]
        guesses = [i for i in titles if squashed(titles[i]) == own]
        guesses = guesses or [i for i in titles if mentioned(names, titles[i]) == own]
        return self.only_column(titles, guesses, assignment, chosen)

    def maximum(self, column: int) -> tuple[Row, int] | None:
        return (self._points, column) if self._points and self._points[column] else None

    def why_closed(self, person: Person, column: int) -> str:
        cell = person.row[column]
        return f"{cell} in the gradebook" if cell.upper() in _NOT_ASSIGNED else ""

    def upload(self, column: int, posted: Collection[Person]) -> bytes:
        # An import posts every cell that differs from Canvas's current one, blanks included.
        identity = (self.sheet.column(heading) for heading in _IDENTITY)
        columns = [*(index for index in identity if index is not None), column]
        rows = [self._points] if self._points else []
        rows += [person.row for person in self._people if person in posted]
        return self.sheet.extract(rows, columns)

    def feedback_place(self, person: Person, origin: Origin) -> tuple[str, Sequence[Person]]:
        reading = self._reading(origin) if origin.lms == "canvas" else None
        if not reading or not reading.filename.lower().endswith(FORMATS):
            return "", []
        owner, readers = self._by_user.get(reading.user), [person]
        if owner is not person or squashed(reading.name) not in name_orders(person.origin.name):
            members = (self._by_id.get(folded(student)) for student in origin.members)
            readers += [member for member in members if member and member is not person]
        if owner not in readers:
            return "", []
        # Canvas takes the first two numbers between underscores for the user and the attachment.
        name = reading.name.replace("_", "")
        parts = [f"group{name}" if name.isdigit() else name, *(["LATE"] if reading.late else [])]
        parts += [reading.user, reading.attachment, reading.filename.replace("\\", "_")]
        return "_".join(parts), readers

    def feedback_content(self, name: str, feedback: ReturnedFeedback) -> bytes:
        # The student sees the file under the name of their own, so it must open as that does.
        return annotated(name, feedback)

    def _read_people(self) -> Iterator[Person]:
        sheet = self.sheet
        user_column, group_column = sheet.column("ID", "canvas_user_id"), sheet.column("group_name")
        id_columns = [*map(sheet.column, _IDS), user_column]
        whole = sheet.column("Student", "name")
        parts = [sheet.column("LastName"), sheet.column("FirstName")]
        name_columns = parts if whole is None else [whole]
        for row in student_rows(sheet, exactly=True):
            name = ", ".join(filter(None, (row[column] for column in name_columns)))
            if not row[user_column] or name == "Student, Test":
                continue  # "Points Possible", the posting policy, or the teacher's student view
            require_whole_id(row[user_column], sheet.where(row))
            origin = Origin(name=one_line(name), lms="canvas", lms_id=as_number(row[user_column]))
            ids = ids_in(sheet, row, [row[column] for column in id_columns])
            yield Person(ids, origin, row, one_line(row[group_column]))

    def _reading(self, origin: Origin) -> _Reading | None:
        """The reading of a downloaded name that these people bear out best."""
        readings = _readings(origin.file)

        def evidence(reading: _Reading) -> tuple[bool, ...]:
            person = self._by_user.get(reading.user)
            is_theirs = person and (
                squashed(reading.name) in name_orders(person.origin.name)
                or _is_named_for_group(reading, person)
            )
            is_numbered_group = reading != readings[0] and reading == _likeliest(readings, None)
            return bool(is_theirs), bool(person), is_numbered_group, reading.user == origin.lms_id

        return max(readings, key=evidence, default=None)


def may_be_a_groups(origin: Origin, person: Person) -> bool:
    """Canvas names a group's download for the group, and a student's for the student."""
    name = squashed(Canvas.name_in_download(origin)) if origin.lms == Canvas.name else ""
    if not name or not person.origin.name:
        return False
    # A download may spell a name without the letters that are not ASCII.
    spellings = person.origin.name, person.origin.name.encode("ascii", "ignore").decode()
    parts = sorted({part for each in spellings for part in words(each)}, key=len, reverse=True)
    return name == squashed(origin.group) or bool(re.sub("|".join(parts), "", name))


def _is_named_for_group(reading: _Reading, person: Person) -> bool:
    return bool(person.group) and squashed(reading.name) == squashed(person.group)


def _readings(name: str) -> list[_Reading]:
    """Two for team_2_13_903_a.py: user 2's file 903_a.py, or user 13's a.py for the group team_2.

    Canvas removes a number between underscores from the middle of a name, so there is no third.
    """
    if found := _ANONYMOUS.fullmatch(name):
        return [_reading(found)._replace(user=f"anon_{found['id']}")]
    if not (found := _NAMED.fullmatch(name)):
        return []
    shifted = _NAMED_WITH_NUMBER.fullmatch(name)
    if shifted and shifted["name"] == f"{found['name']}_{found['id']}":
        return [_reading(found), _reading(shifted)]
    return [_reading(found)]


def _reading(found: re.Match[str]) -> _Reading:
    attachment, filename = found["attachment"] or "", found["file"] or ""
    return _Reading(found["name"], found["id"], bool(found["late"]), attachment, filename)


def _typical_ids(readings: Sequence[_Reading]) -> tuple[float, float] | None:
    """The usual size of a user's id and of an attachment's, as logarithms."""
    usable = [each for each in readings if each.user.isdigit() and each.attachment]
    if not usable:
        return None
    users, attachments = zip(*((each.user, each.attachment) for each in usable), strict=True)
    return median(map(_size, users)), median(map(_size, attachments))


def _likeliest(readings: Sequence[_Reading], typical: tuple[float, float] | None) -> _Reading:
    """Without a roster, ids of the usual size decide. Failing that, a short number is a group's."""
    if len(readings) == 1:
        return readings[0]
    if not typical:
        student, group = readings
        return group if len(student.user) <= _GROUP_NUMBER_DIGITS else student

    def oddness(reading: _Reading) -> float:
        attachment = abs(_size(reading.attachment) - typical[1]) if reading.attachment else 0
        return abs(_size(reading.user) - typical[0]) + attachment

    return min(readings, key=oddness)


def _size(number: str) -> float:
    return log1p(int(number))
