"""From a file's bytes to its code cells. Nothing here parses or runs Python."""

import json
import re
from importlib.util import decode_source
from typing import Any, NamedTuple

from mcrl.submission.errors import Unreadable

MB = 2**20
MAX_FILE_BYTES = 64 * MB
MAX_CODE_BYTES = 1 * MB
MAX_CELLS = 10_000
MAX_NESTING = 100
# What a notebook may hold apart from saved output. These two bound the JSON parser's memory.
MAX_TEXT_BYTES = 24 * MB
MAX_JSON_VALUES = 500_000

_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a zip archive or an office document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"{\\rtf": "a rich-text document",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
}
_NOTEBOOK = re.compile(rb'\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# A field that is never read and holds a string or a flat list: saved text, images and plot data.
_OUTPUT = re.compile(
    rb'"(?!(?:source|input|cell_type|cells|worksheets)")[\w/+.-]{1,80}+"\s*+:\s*+'
    rb'(?:%s|\[(?:[^"\[\]{}:]++|%s)*+\])' % (_STRING, _STRING)
)
_IMAGE = re.compile(r"(?<=;base64,)[\w+/=]++")
_NO_CELLS = "the file is JSON, but not a notebook: it has no list of cells"
_TOO_DEEP = f"the notebook's JSON is nested more than {MAX_NESTING} levels deep"


class Cell(NamedTuple):
    """A notebook's code cell, labelled "cell 4", or a whole script, whose label is empty."""

    label: str
    source: str
    is_text: bool = False  # a Markdown or raw cell


def read_cells(filename: str, data: bytes, *, with_text: bool = False) -> list[Cell]:
    """The code in a `.py` or `.ipynb` file. Raises Unreadable with the cause.

    An answer may have been typed into a text cell, so whatever grades asks for those too.
    """
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"the file is larger than the limit of {MAX_FILE_BYTES // MB} MB")
    head = data.removeprefix(b"\xef\xbb\xbf").lstrip()[:200]
    if not head:
        raise Unreadable("the file is empty")
    for signature, kind in _OTHER_FORMATS.items():
        if head.lower().startswith(signature.lower()):
            raise Unreadable(f"the file is {kind}, not a Python script or a notebook")
    if filename.lower().endswith(".ipynb") or _NOTEBOOK.match(head):
        return [cell for cell in _notebook(data) if with_text or not cell.is_text]
    if filename.lower().endswith(".py"):
        return [_script(data)]
    raise Unreadable("the file's name ends in neither .py nor .ipynb")


def _limit_code(size: int) -> None:
    if size > MAX_CODE_BYTES:
        raise Unreadable(f"the file holds more than the limit of {MAX_CODE_BYTES // MB} MB of code")


def _script(data: bytes) -> Cell:
    _limit_code(len(data))
    if b"\0" in data:
        raise Unreadable("the file holds NUL bytes, so it is binary or UTF-16: save it as UTF-8")
    try:
        return _cell("", decode_source(data))
    except (SyntaxError, ValueError, LookupError) as error:
        raise Unreadable(
            "the file's encoding is not UTF-8 or the one its coding line names: save it as UTF-8"
        ) from error


def _cell(label: str, source: str) -> Cell:
    # An escape can spell a lone surrogate, which could not be encoded later.
    source = source.encode(errors="replace").decode()
    return Cell(label, source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def _notebook(data: bytes) -> list[Cell]:
    notebook = _json(data)
    if not isinstance(notebook, dict):
        raise Unreadable(_NO_CELLS)
    sheets = notebook.get("worksheets") or [notebook]  # Before nbformat 4, cells were in sheets.
    if not isinstance(sheets, list) or not all(
        isinstance(sheet, dict) and isinstance(sheet.get("cells"), list) for sheet in sheets
    ):
        raise Unreadable(_NO_CELLS)
    entries = [entry for sheet in sheets for entry in sheet["cells"]]
    if len(entries) > MAX_CELLS:
        raise Unreadable(f"the notebook has more than the limit of {MAX_CELLS:,} cells")
    cells, size, text_room = [], 0, MAX_CODE_BYTES
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise Unreadable(f"the notebook is damaged: entry {number} is not a cell")
        is_text = entry.get("cell_type", "code") != "code"
        source = entry.get("source", entry.get("input")) or ""
        lines = source if isinstance(source, list) else [source]
        if is_text:
            text = _IMAGE.sub("", "".join(each for each in lines if isinstance(each, str)))
            cells.append(_cell(f"cell {number}", text[:text_room])._replace(is_text=True))
            text_room -= len(cells[-1].source)
            continue
        if not all(isinstance(line, str) for line in lines):
            raise Unreadable(f"the notebook is damaged: cell {number} does not hold text")
        size += sum(map(len, lines))
        _limit_code(size)
        cells.append(_cell(f"cell {number}", "".join(lines)))
    return cells


def _is_bulky(data: bytes) -> bool:
    return len(data) > MAX_TEXT_BYTES or sum(map(data.count, b",[{")) > MAX_JSON_VALUES


def _json(data: bytes) -> Any:
    if _is_bulky(data):
        data = _OUTPUT.sub(b'"":0', data, count=MAX_JSON_VALUES)
        if _is_bulky(data):
            raise Unreadable(
                f"the notebook is past the limit of {MAX_TEXT_BYTES // MB} MB of text or "
                f"{MAX_JSON_VALUES:,} JSON values: clear its outputs and save it again"
            )
    try:
        notebook = json.loads(data, strict=False)
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except UnicodeError as error:
        raise Unreadable("the notebook's encoding is not UTF-8, or it is cut off") from error
    except ValueError as error:
        raise Unreadable(
            f"the notebook is not valid JSON, so it is cut off or is not a notebook ({error})"
        ) from error
    level = [notebook]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return notebook
    raise Unreadable(_TOO_DEEP)
