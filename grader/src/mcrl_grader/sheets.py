"""The one reader and writer of CSV files, as spreadsheets save them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.text import folded, one_line, squashed

BOM = "\ufeff"
MAX_SHEET_BYTES = 50 * 1024 * 1024
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # rows
_FORMULA = re.compile(r"'*\s*[=+\-@]")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", re.ASCII)
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_WHOLE_NUMBER = re.compile(r"'?(\d+)(?:[.,]0{1,2})?", re.ASCII)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?e\+\d\d", re.ASCII | re.IGNORECASE)
_SAVE_AS = "Save it as 'CSV UTF-8'."


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]
    text: str  # as it was saved, with its line ending

    def __getitem__(self, column: int | None) -> str:
        """A cell's text, without padding or the apostrophe that marks it as text."""
        if column is None or column >= len(self.cells):
            return ""
        cell = self.cells[column].strip()
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@dataclass
class Sheet:
    path: Path
    bom: str
    delimiter: str
    all_rows: list[Row]
    header_index: int

    @property
    def header(self) -> Row:
        return self.all_rows[self.header_index]

    @property
    def rows(self) -> Iterator[Row]:
        """The rows below the header that hold anything."""
        below = self.all_rows[self.header_index + 1 :]
        return (row for row in below if "".join(row.cells).strip())

    def column(self, *names: str) -> int | None:
        """Where the first of these headings that the sheet has is."""
        headings = [squashed(cell) for cell in self.header.cells]
        for name in map(squashed, names):
            if headings.count(name) > 1:
                raise UserError(f"{self.path} has two columns named {name!r}. Keep one.")
            if name in headings:
                return headings.index(name)
        return None

    def where(self, row: Row) -> str:
        return f"{self.path}, line {row.line}"

    def require_fit(self, row: Row, *, exactly: bool = False) -> None:
        extra = row.cells[len(self.header.cells) :]
        if "".join(extra).strip() or (extra and exactly):
            raise UserError(
                f"{self.where(row)} has more cells than the header. "
                f"Put quotes around any cell that holds {self.delimiter!r}."
            )

    def number(self, row: Row, column: int | None) -> float | None:
        """A cell's number, with a decimal point or a decimal comma. None if it is empty."""
        text = row[column]
        if not text:
            return None
        if not NUMBER.fullmatch(text):
            raise UserError(f"{self.where(row)}: {text!r} is not a number such as 2 or 1.5.")
        if self.delimiter != ";" and _THOUSANDS_OR_DECIMAL.fullmatch(text):
            readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
            raise UserError(f"{self.where(row)}: {text!r} is ambiguous. Write {readings}.")
        return float(text.replace(",", "."))

    def set(self, row: Row, column: int, value: str) -> None:
        row.cells += [""] * (column + 1 - len(row.cells))
        row.cells[column] = value
        ending = row.text[len(row.text.rstrip("\r\n")) :]
        row.text = _csv([row.cells], self.delimiter).removesuffix("\r\n") + ending

    def extract(self, rows: Iterable[Row], columns: Sequence[int]) -> bytes:
        """The header and these rows, cut down to these columns, as the sheet was saved."""
        header = self.header.text
        ending = header[len(header.rstrip("\r\n")) :] or "\r\n"
        is_whole, lines = list(columns) == list(range(len(self.header.cells))), []
        for row in (self.header, *rows):
            if is_whole:
                lines.append(row.text.rstrip("\r\n"))
            else:
                cells = [row.cells[i] if i < len(row.cells) else "" for i in columns]
                lines.append(_csv([cells], self.delimiter).removesuffix("\r\n"))
        return (self.bom + ending.join(lines) + ending).encode()


class KnownIds:
    """Finds an id again after a spreadsheet took it for a number and saved 0012345 as 12345."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._exact = {folded(each): each for each in ids}
        self._numbers: dict[str, list[str]] = defaultdict(list)
        for each in self._exact.values():
            self._numbers[as_number(each)].append(each)

    def find(self, saved: str, where: str) -> str | None:
        """The id that `saved` stands for. One that cannot be restored is an error at `where`."""
        if folded(saved) in self._exact:
            return self._exact[folded(saved)]
        require_whole_id(saved, where)
        alike = self._numbers.get(as_number(saved), [])
        if len(alike) > 1:
            raise UserError(
                f"{where}: {saved!r} could be {' or '.join(alike)}, as a spreadsheet drops leading "
                "zeros. Format the column as text, and type the id again."
            )
        return alike[0] if alike else None


def as_number(student: str) -> str:
    """What is left of an id if a spreadsheet saves it as a number."""
    found = _WHOLE_NUMBER.fullmatch(student)
    return (found[1].lstrip("0") or "0") if found else folded(student)


def is_rounded(student: str) -> bool:
    return bool(_ROUNDED.fullmatch(student))


def require_whole_id(student: str, where: str) -> None:
    if is_rounded(student):
        raise UserError(
            f"{where}: a spreadsheet has rounded a long id to {student!r}, and its last digits are "
            "lost. Use a copy that no spreadsheet has saved, or format the column as text and "
            "type the ids again."
        )


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], expected: str) -> Sheet:
    """The table whose squashed headings satisfy `is_header`, below any title or `sep=` line."""
    text = _read_text(path)
    bom, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    lines = io.StringIO(text, newline="").readlines()
    headers = []
    for delimiter in _DELIMITERS:
        for index, row in enumerate(islice(_rows(path, lines, delimiter, False), _HEADER_WITHIN)):
            if is_header({squashed(cell) for cell in row.cells}):
                headers.append((-len(row.cells), index, delimiter))
                break
    if not headers:
        first = one_line(text.strip().partition("\n")[0].strip()[:80])
        raise UserError(f"{path} has no header row with {expected}. It begins {first!r}.")
    _, index, delimiter = min(headers)
    return Sheet(path, bom, delimiter, list(_rows(path, lines, delimiter, True)), index)


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    """Rows in which nothing is a formula to a spreadsheet."""
    guarded = ([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return _csv(guarded, delimiter)


def number_text(value: float, places: int = 2) -> str:
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def points_text(score: float, most: float) -> str:
    return f"{number_text(score)} of {number_text(most)}"


def _csv(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_SHEET_BYTES >> 20} MB.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook (xlsx, xls or ods), not a CSV file. {_SAVE_AS}")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. {_SAVE_AS}") from error


def _rows(path: Path, lines: list[str], delimiter: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 0
    try:
        for cells in reader:
            yield Row(start + 1, cells, "".join(lines[start : reader.line_num]))
            start = reader.line_num
    except csv.Error as error:
        if strict:
            raise UserError(f"{path}, line {start + 1}: a quote is misplaced ({error}).") from error
