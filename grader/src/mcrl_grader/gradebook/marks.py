"""`marks.csv` as a spreadsheet: reading what was typed, and appending rows to fill in."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Context, Decimal
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.gradebook.decisions import Decision, Kind, work_id
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.sheets import BOM, NUMBER, KnownIds, Row, Sheet, csv_text, is_rounded, read_sheet
from mcrl_grader.text import folded, squashed

COLUMNS = (
    "student", "assignment", "exercise", "out_of", "mark", "comment",
    "override", "days_late", "answer_id",
)  # fmt: skip
_NUMBERS = (Kind.MARK, Kind.OVERRIDE, Kind.DAYS_LATE)  # each is a column's name


class Cell(NamedTuple):
    """One thing that was typed. With no exercise it is about the whole assignment."""

    where: str
    student: str
    assignment: str
    exercise: str
    kind: Kind
    value: float
    text: str
    out_of: float | None
    answer_id: str

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.student, self.assignment, self.signature

    @property
    def signature(self) -> str:
        """What a decision keeps as its `row`, to be matched with this cell again."""
        text = " ".join(self.text.split())  # a spreadsheet may change its line endings
        return json.dumps(
            [squashed(self.exercise), self.kind, self.value, text, self.out_of, self.answer_id]
        )


class Blank(NamedTuple):
    """A row to fill in."""

    student: str
    assignment: str
    exercise: str = ""
    out_of: str = ""
    answer_id: str = ""


@dataclass
class Marks:
    path: Path
    sheet: Sheet | None = None
    cells: list[Cell] = field(default_factory=list)
    # The out_of and answer_id of rows with no number yet, by student, assignment and exercise.
    blanks: dict[tuple[str, str, str], list[tuple[float | None, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    mistakes: list[str] = field(default_factory=list)  # any grade might depend on these rows

    def add_blanks(self, blanks: Iterable[Blank]) -> None:
        """Append those that are not there yet."""
        if not self.mistakes:
            self.append(blank._asdict() for blank in blanks if not self._has(blank))

    def append(self, rows: Iterable[Mapping[str, str]]) -> None:
        cells = [{squashed(name): text for name, text in row.items()} for row in rows]
        if not self.sheet:
            # The byte order mark keeps Excel saving it as UTF-8.
            headings, delimiter, text = list(COLUMNS), ",", BOM + csv_text([COLUMNS])
        elif cells and self.sheet.column("exercise") is not None:
            headings, delimiter = self.sheet.header.cells, self.sheet.delimiter
            text = "" if self.sheet.all_rows[-1].text.endswith(("\n", "\r")) else "\r\n"
        else:
            return
        names = list(map(squashed, headings))
        text += csv_text(([row.get(name, "") for name in names] for row in cells), delimiter)
        with self.path.open("ab") as file:
            file.write(text.encode())

    def _has(self, blank: Blank) -> bool:
        listed = self.blanks.get((blank.student, blank.assignment, squashed(blank.exercise)), ())
        return any(
            answer in ("", blank.answer_id)
            and (not blank.out_of or most in (None, float(blank.out_of)))
            for most, answer in listed
        )


class _Class:
    """Finds the student and the assignment that a row names."""

    def __init__(self, book: Ledger) -> None:
        self._book = book
        self._students = {name: set(book.students(name)) for name in book.assignments()}
        self._ever_graded: dict[str, set[str]] = defaultdict(set)
        for student, name in book.db.execute("SELECT DISTINCT student, assignment FROM results"):
            self._ever_graded[name].add(student)
            self._students.setdefault(name, set())
        self._assignments = {folded(name): name for name in self._students}
        self._former = dict(book.db.execute("SELECT former, student FROM former_ids"))
        self._ids: dict[str, KnownIds] = {}
        self._authors = cache(self._read_authors)

    def find(self, typed: Mapping[str, str], where: str) -> tuple[str, str]:
        student, assignment = typed["student"], typed["assignment"]
        name = self._assignments.get(folded(assignment))
        if not name:
            hint = did_you_mean(assignment, self._students)
            raise UserError(f"{where}: no assignment {assignment!r} has been graded here. {hint}")
        present = self._students[name]
        if is_rounded(student) and student not in present and typed["answer_id"]:
            student = self._author(name, typed) or student
        if name not in self._ids:
            renamed = (former for former, now in self._former.items() if now in present)
            self._ids[name] = KnownIds(present.union(renamed))
        found = self._ids[name].find(student, where)
        if found is None:
            # The rows of a student who has left are no mistake, and apply again if they return.
            if left := KnownIds(self._ever_graded[name] - present).find(student, where):
                return left, name
            raise UnknownStudent(where, student, name, present)
        return found if found in present else self._former[found], name

    def _author(self, assignment: str, typed: Mapping[str, str]) -> str | None:
        """The one student who wrote the row's answer and whose id rounds to what is left of it."""
        rounded = Decimal(typed["student"].replace(",", "."))
        digits = Context(prec=len(rounded.as_tuple().digits), rounding=ROUND_HALF_UP)
        ids = self._authors(assignment)[typed["exercise"], typed["answer_id"]]
        alike = [each for each in ids if digits.create_decimal(each) == rounded]
        return alike[0] if len(alike) == 1 else None

    def _read_authors(self, assignment: str) -> dict[tuple[str, str], list[str]]:
        """By exercise and answer id, the students whose id is a number."""
        authors = defaultdict(list)
        for record in (grade.record for grade in self._book.grades(assignment)):
            if record.student.isdecimal():
                for name in record.exercises:
                    authors[name, work_id(record, name)].append(record.student)
        return authors


class UnknownStudent(UserError):
    def __str__(self) -> str:  # only for a row that is filled in, since the search is slow
        where, student, assignment, known = self.args
        nearest = get_close_matches(folded(student), known, n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "The ids are in grades.csv."
        return f"{where}: there is no student {student!r} in {assignment}. {hint}"


def row_of(decision: Decision) -> dict[str, str]:
    """The row that a decision was read from, as it was typed."""
    _, kind, value, _, out_of, answer = json.loads(decision.row)
    return {
        "student": decision.student,
        "assignment": decision.assignment,
        "exercise": decision.exercise,
        "out_of": "" if out_of is None else repr(out_of).removesuffix(".0"),
        kind: decision.text or repr(value).removesuffix(".0"),
        "answer_id": answer,
    }


def read_marks(path: Path, book: Ledger) -> Marks:
    marks = Marks(path)
    if not path.exists() or not path.stat().st_size:
        return marks
    try:
        expected = "the columns 'student' and 'assignment'"
        marks.sheet = sheet = read_sheet(path, {"student", "assignment"}.issubset, expected)
        columns = _columns(sheet)
    except UserError as error:
        marks.mistakes.append(str(error))
        return marks
    known = _Class(book)
    for row in sheet.rows:
        typed = {name: row[column] for name, column in columns.items()}
        has_number = any(typed[kind] for kind in _NUMBERS)
        try:
            sheet.require_fit(row)
        except UserError as error:
            marks.mistakes.append(str(error))
            continue
        try:
            key = known.find(typed, sheet.where(row))
            if has_number or typed["comment"]:
                marks.cells += _cells(sheet, row, columns, *key)
        except UserError as error:
            if has_number or typed["comment"]:
                marks.mistakes.append(str(error))
            continue
        if not has_number:
            about = _out_of(typed["out_of"]), folded(typed["answer_id"])
            marks.blanks[*key, squashed(typed["exercise"])].append(about)
    return marks


def _columns(sheet: Sheet) -> dict[str, int | None]:
    known = {*map(squashed, COLUMNS), "note"}
    for index, heading in enumerate(sheet.header.cells):
        if squashed(heading) not in known and any(row[index] for row in sheet.rows):
            hint = f"{did_you_mean(heading, COLUMNS)} Your own remarks can go in a column 'note'."
            raise UserError(f"{sheet.where(sheet.header)}: there is no column {heading!r}. {hint}")
    return {name: sheet.column(name) for name in COLUMNS}


def _cells(
    sheet: Sheet, row: Row, columns: dict[str, int | None], student: str, assignment: str
) -> Iterator[Cell]:
    where, exercise, comment = sheet.where(row), row[columns["exercise"]], row[columns["comment"]]
    read = ((kind, sheet.number(row, columns[kind])) for kind in _NUMBERS)
    numbers = {kind: number for kind, number in read if number is not None}
    if any(number < 0 for number in numbers.values()):
        raise UserError(f"{where}: marks and days cannot be negative.")
    if comment.isdigit():
        raise UserError(f"{where}: the comment is a number. Did a decimal comma split the mark?")
    if Kind.MARK in numbers and not exercise:
        raise UserError(f"{where}: a mark needs an exercise. For the total, use 'override'.")
    if Kind.DAYS_LATE in numbers and (exercise or Kind.OVERRIDE in numbers):
        raise UserError(f"{where}: days_late goes on a row with no exercise and no override.")
    answer = folded(row[columns["answer_id"]]) if exercise else ""
    for kind, number in numbers.items():
        out_of = _out_of(row[columns["out_of"]]) if kind == Kind.MARK else None
        yield Cell(where, student, assignment, exercise, kind, number, "", out_of, answer)
    if comment:
        yield Cell(where, student, assignment, exercise, Kind.COMMENT, 0, comment, None, answer)


def _out_of(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None
