"""Moodle: Download all submissions, the offline grading worksheet and the feedback zip."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256
from html import escape

from msgspec.structs import replace

from mcrl_grader.errors import UserError
from mcrl_grader.lms import moodle_wording as wording
from mcrl_grader.lms.interface import Download, Lms, Person, ReturnedFeedback, ids_in, student_rows
from mcrl_grader.records import Origin
from mcrl_grader.sheets import NUMBER, Row, Sheet
from mcrl_grader.text import one_line, squashed, words

# Moodle translates its headings, so a worksheet is known by its shape.
FEWEST_COLUMNS = 7
_PARTICIPANT = re.compile(r"(?:\D{5,}|[^\x00-\x7f]+ ?)(\d+)")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_DOWNLOAD = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(_(?P<file>.*))?")
# Words mark our part of a comment, as a worksheet may come back without its tags.
_OPENING, _CLOSING = "Autograder feedback:", "End of autograder feedback."
_OUR_COMMENT = re.compile(f"(<p>)?{_OPENING}.*{re.escape(_CLOSING)}(</p>)?", re.DOTALL)


class Moodle(Lms):
    name = "moodle"
    feedback_upload = "Upload multiple feedback files in a zip, after the grades"

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        self._rows = list(student_rows(sheet, exactly=True))
        self._columns = _Columns(sheet, self._rows)
        self._people = [self._person(row) for row in self._rows]
        self._by_participant = {person.origin.lms_id: person for person in self._people}
        self._groups: dict[str, list[Person]] = defaultdict(list)
        for person in self._people:
            self._groups[_as_downloaded(person.group)].append(person)
        self._groups.pop("", None)

    @staticmethod
    def downloads(names: Collection[str]) -> dict[str, Download]:
        return {
            name: Download(
                Origin(one_line(name), one_line(found["name"]), "moodle", found["id"]),
                found["file"] or "",
            )
            for name in names
            if (found := _DOWNLOAD.fullmatch(name))
        }

    @staticmethod
    def name_in_download(origin: Origin) -> str:
        return found["name"] if (found := _DOWNLOAD.fullmatch(origin.file)) else ""

    @staticmethod
    def recognises(sheet: Sheet) -> bool:
        identifier = sheet.column("Identifier")
        rows = [row for row in sheet.rows if row.cells != sheet.header.cells]
        return all(_PARTICIPANT.fullmatch(row[identifier or 0]) for row in rows) and (
            identifier is not None or bool(_grade_columns(sheet, rows))
        )

    def people(self) -> Iterator[Person]:
        return iter(self._people)

    def owners(self, origin: Origin) -> Sequence[Person]:
        if members := self._groups.get(_as_downloaded(origin.name)):
            is_one_group = len({person.group for person in members}) == 1
            return members if is_one_group else []
        if not (person := self._by_participant.get(origin.lms_id)):
            return []
        # A group's work bears the group's number, which may be some participant's too.
        known = words(f"{person.row[self._columns.identifier]} {person.origin.name}")
        return [person] if not origin.name or set(words(origin.name)) & set(known) else []

    def grade_column(self, assignment: str, others: Collection[str], chosen: str) -> int:
        if self.sheet.column("Scale") is not None:
            path = self.sheet.path
            raise UserError(f"{path} grades on a scale. Set the grade type to Point in Moodle.")
        titles = dict(enumerate(cell.strip() for cell in self.sheet.header.cells))
        return self.only_column(titles, self._columns.grades, assignment, chosen)

    def maximum(self, column: int) -> tuple[Row, int] | None:
        row, named = self._rows[0], self.sheet.column("Maximum Grade")
        if named is not None:
            return next((each for each in self._rows if each[named]), row), named
        return (row, column + 1) if NUMBER.fullmatch(row[column + 1]) else None

    def why_closed(self, person: Person, column: int) -> str:
        is_locked = squashed(person.row[self._columns.changeable]) in wording.NO
        return "Locked, so the grade cannot be changed in Moodle" if is_locked else ""

    def with_facts(self, origin: Origin, person: Person) -> Origin:
        if origin.lms not in ("", self.name):
            return origin
        columns, row = self._columns, person.row
        if columns.status is None:
            return origin
        status, time = row[columns.status], row[columns.submitted]
        is_undated = columns.submitted is not None and not re.search(r"\d", time)
        if not _DOWNLOAD.fullmatch(origin.file) and wording.is_absence(status, is_undated):
            return origin  # the work, if there is any, came by another way than Moodle
        cleared = replace(origin, late=False, seconds_late=None, draft=False, unread_status="")
        origin = wording.with_status(replace(cleared, submitted_at=wording.time_in(time)), status)
        has_own_date = not origin.late and wording.time_in(row[columns.own_due_date])
        return replace(origin, seconds_late=0) if has_own_date else origin

    def upload(self, column: int, posted: Collection[Person]) -> bytes:
        # An import skips an empty grade, but an empty comment erases one typed since the download.
        comments, rows = self._columns.comments, self._rows
        columns = list(range(len(self.sheet.header.cells)))
        if any(row[comments] for row in rows):
            rows = [row for row in rows if row[column] or row[comments]]
        elif comments is not None:
            columns.remove(comments)
        return self.sheet.extract(rows, columns)

    def feedback_place(self, person: Person, origin: Origin) -> tuple[str, Sequence[Person]]:
        name, number, readers = person.origin.name, person.origin.lms_id, [person]
        found, group = _DOWNLOAD.fullmatch(origin.file), _as_downloaded(person.group)
        if found and group and _as_downloaded(found["name"]) == group:
            name, number, readers = person.group, found["id"], self._groups[group]
        elif group and not found:
            return "", []  # Moodle could take the participant's number for some group's
        # Moodle splits the folder's name at underscores, and older versions need the last one.
        name = re.sub(r"[\W_]+", " ", name).strip()[:80] or "Participant"
        return f"{name}_{number}_assignsubmission_file_/feedback.html", readers

    def feedback_content(self, name: str, feedback: ReturnedFeedback) -> bytes:
        return feedback.page

    def add_comment(self, person: Person, feedback: ReturnedFeedback) -> None:
        if (column := self._columns.comments) is None:
            return
        theirs = _OUR_COMMENT.sub("", "".join(person.row.cells[column : column + 1]))
        lines = "<br>".join(escape(line) for line in (_OPENING, *feedback.summary, _CLOSING))
        self.sheet.set(person.row, column, f"{theirs}<p>{lines}</p>")

    def edition(self) -> str:
        # An upload changes the time of each row's last grading, but no cell that we write.
        written = {*self._columns.grades, self._columns.comments}
        kept = [i for i in range(len(self.sheet.header.cells)) if i not in written]
        cells = sorted([row[i] for i in kept] for row in self._rows)
        return sha256(repr(cells).encode()).hexdigest()

    def _person(self, row: Row) -> Person:
        columns = self._columns
        name = one_line(row[columns.name])
        participant = _PARTICIPANT.sub(r"\1", row[columns.identifier])
        origin = Origin(name=name, lms="moodle", lms_id=participant)
        cells = (row[i] for i in range(len(row.cells)) if i not in columns.free_text)
        ids = [*(row[i] for i in columns.ids), *filter(_EMAIL.fullmatch, cells)]
        ids.append(f"{name or 'Participant'}_{participant}")
        return Person(ids_in(self.sheet, row, ids), origin, row, one_line(row[columns.group]))


class _Columns:
    """Where things are: by English heading, or else by Moodle's order and the cells' content."""

    def __init__(self, sheet: Sheet, rows: Sequence[Row]) -> None:
        self._sheet, self._rows = sheet, rows
        is_english = sheet.column("Identifier") is not None
        self.identifier = sheet.column("Identifier") or 0
        self.name = sheet.column("Full name", "Name") if is_english else 1
        self.ids = [sheet.column("Username"), sheet.column("ID number")]
        self.group = sheet.column(*wording.GROUP_HEADINGS)
        self.own_due_date = sheet.column("Due date")  # there only if someone has an override
        named = sheet.column("Grade")
        self.grades = [named] if named is not None else _grade_columns(sheet, rows)
        self.status = sheet.column(*wording.STATUS_HEADINGS)
        self.changeable = sheet.column("Grade can be changed")
        self.submitted = sheet.column("Last modified (submission)")
        self.comments = sheet.column("Feedback comments")
        # What people typed there could be a classmate's e-mail address.
        self.free_text: Collection[int | None] = {sheet.column("Online text"), self.comments}
        if named is None or not is_english:
            self._find_translated(self.grades[-1] if self.grades else len(sheet.header.cells))

    def _find_translated(self, grade: int) -> None:
        headings, rows = self._sheet.header.cells, self._rows
        before, after = range(2, grade), range(grade + 2, len(headings))
        self.free_text = after
        if self.status is None and before:
            # In an unknown language no cell can be read, so whichever is taken holds the grade.
            statuses = (i for i in before if any(_is_like_a_status(row[i]) for row in rows))
            self.status = next(statuses, before[-1])
        if self.changeable is None:
            answers = wording.YES | wording.NO
            found = (i for i in after if all(squashed(row[i]) in answers for row in rows))
            self.changeable = next(found, None)
        if self.submitted is None and self.changeable is not None:
            self.submitted = self.changeable + 1
        if self.comments is None and wording.COMMENTS_HEADING.search(squashed(headings[-1])):
            self.comments = len(headings) - 1


def _is_like_a_status(cell: str) -> bool:
    return " - " in cell or wording.is_known_status(cell)


def _grade_columns(sheet: Sheet, rows: Sequence[Row]) -> list[int]:
    """Columns of numbers or blanks that come just before one maximum for everyone."""
    return [
        column
        for column in range(2, len(sheet.header.cells) - 3)
        if len({row[column + 1] for row in rows}) == 1
        and NUMBER.fullmatch(rows[0][column + 1])
        and all(not row[column] or NUMBER.fullmatch(row[column]) for row in rows)
    ]


def _as_downloaded(group: str) -> str:
    """A group's name without what Moodle drops from, or replaces in, the name of a folder."""
    return re.sub(r"""[\s_&<>"`|':\\/]+""", "", group.replace("amp;", ""))
