"""`marks.csv`: the instructor's marks, comments, overrides and days late."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.gradebook.folder import MARKS
from mcrl_grader.records import ExerciseResult, Record
from mcrl_grader.sheets import BOM, Row, Sheet, csv_text, read_sheet
from mcrl_grader.text import folded, squashed

COLUMNS = (
    "student", "assignment", "exercise", "out_of", "mark", "comment",
    "override", "days_late", "answer_id",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Entry:
    """A row that the instructor has filled in. With no exercise it is about the assignment."""

    where: str
    exercise: str
    mark: float | None
    comment: str
    override: float | None
    days_late: float | None
    answer_id: str


@dataclass
class Marks:
    path: Path
    sheet: Sheet | None = None
    entries: dict[tuple[str, str], list[Entry]] = field(default_factory=lambda: defaultdict(list))
    listed: set[tuple[str, ...]] = field(default_factory=set)
    # Rows that could not be read. Any grade might depend on them.
    mistakes: list[str] = field(default_factory=list)

    def of(self, record: Record) -> list[Entry]:
        return self.entries.get((folded(record.student), folded(record.assignment)), [])

    def add_blank_rows(self, rows: Iterable[Sequence[str]]) -> None:
        """Append those of the rows, in COLUMNS' order, that are not there yet."""
        if self.mistakes:
            return
        new = [row for row in rows if not self._is_listed(row)]
        if not self.sheet:
            text = BOM + csv_text([COLUMNS, *new])  # the mark keeps Excel saving it as UTF-8
        elif new and self.sheet.column("exercise") is not None:
            names = [squashed(cell) for cell in self.sheet.header.cells]
            cells = (dict(zip(map(squashed, COLUMNS), row, strict=True)) for row in new)
            text = "" if self.sheet.all_rows[-1].text.endswith(("\n", "\r")) else "\r\n"
            ordered = ([row.get(name, "") for name in names] for row in cells)
            text += csv_text(ordered, self.sheet.delimiter)
        else:
            return
        with self.path.open("ab") as file:
            file.write(text.encode())

    def _is_listed(self, row: Sequence[str]) -> bool:
        key = tuple(map(folded, row[:3]))
        return (*key, row[-1]) in self.listed or (*key, "") in self.listed


def answer_id(exercise: ExerciseResult) -> str:
    """Ties a mark to the answer that was read. The letter stops it being taken for a number."""
    return "v" + sha256(" ".join(exercise.answer.split()).encode()).hexdigest()[:8]


def read_marks(out: Path) -> Marks:
    marks = Marks(out / MARKS)
    if not marks.path.exists() or not marks.path.stat().st_size:
        return marks
    try:
        expected = "the columns 'student' and 'assignment'"
        marks.sheet = sheet = read_sheet(marks.path, {"student", "assignment"}.issubset, expected)
        columns = _columns(sheet)
    except UserError as error:
        marks.mistakes.append(str(error))
        return marks
    known: dict[str, set[str]] = defaultdict(set)
    for path in out.glob("*/*.json"):
        known[folded(path.stem)].add(folded(path.parent.name))
    for row in sheet.rows:
        student, assignment, exercise = (row[columns[name]] for name in COLUMNS[:3])
        key = folded(student), folded(assignment)
        marks.listed.add((*key, folded(exercise), folded(row[columns["answer_id"]])))
        try:
            sheet.require_fit(row)
            if any(row[columns[name]] for name in ("mark", "comment", "override", "days_late")):
                _require_record(known, student, assignment, sheet.where(row))
                marks.entries[key].append(_entry(sheet, row, columns))
        except UserError as error:
            marks.mistakes.append(str(error))
    return marks


def _columns(sheet: Sheet) -> dict[str, int | None]:
    known = {*map(squashed, COLUMNS), "note"}
    for index, heading in enumerate(sheet.header.cells):
        if squashed(heading) not in known and any(row[index] for row in sheet.rows):
            hint = f"{did_you_mean(heading, COLUMNS)} Your own remarks can go in a column 'note'."
            raise UserError(f"{sheet.where(sheet.header)}: there is no column {heading!r}. {hint}")
    return {name: sheet.column(name) for name in COLUMNS}


def _require_record(known: dict[str, set[str]], student: str, assignment: str, where: str) -> None:
    if folded(assignment) not in known:
        hint = did_you_mean(assignment, known)
        raise UserError(f"{where}: no assignment {assignment!r} has been graded here. {hint}")
    students = known[folded(assignment)]
    if folded(student) not in students:
        nearest = get_close_matches(folded(student), students, n=1)
        hint = did_you_mean(student, nearest) if nearest else "The ids are in grades.csv."
        raise UserError(f"{where}: there is no student {student!r} in {assignment}. {hint}")


def _entry(sheet: Sheet, row: Row, columns: dict[str, int | None]) -> Entry:
    where, exercise, comment = sheet.where(row), row[columns["exercise"]], row[columns["comment"]]
    mark, override, days = (
        sheet.number(row, columns[n]) for n in ("mark", "override", "days_late")
    )
    if any(number is not None and number < 0 for number in (mark, override, days)):
        raise UserError(f"{where}: marks and days cannot be negative.")
    if comment.isdigit():
        raise UserError(f"{where}: the comment is a number. Did a decimal comma split the mark?")
    if mark is not None and not exercise:
        raise UserError(f"{where}: a mark needs an exercise. For the total, use 'override'.")
    if days is not None and (exercise or override is not None):
        raise UserError(f"{where}: days_late goes on a row with no exercise and no override.")
    return Entry(where, exercise, mark, comment, override, days, folded(row[columns["answer_id"]]))
