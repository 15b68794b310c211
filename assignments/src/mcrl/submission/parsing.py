"""Parse a cell, stepping over IPython's magics and containing each syntax error."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from mcrl.submission.cells import Cell
from mcrl.submission.literals import STRING, as_typed
from mcrl.submission.newer_python import backported

# The parser reports too much nesting as the last two.
SYNTAX_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

# Groups are atomic rather than possessive, which early releases of Python 3.11 match wrongly.
_CELL_MAGIC = re.compile(r"(?>(?:[ \t]*+(?:#.*+)?\n)*)[ \t]*+%%(\w+)")
_DEFINING_CELL_MAGICS = {"time", "capture", "prun"}
_FIRST_INDENT = re.compile(r"(?>(?:[ \t]*+(?:#.*+)?\n)*)([ \t]*+)")
_MAGIC = re.compile(
    r"(?P<indent>[ \t]*+)(?:"
    r"(?P<target>\w[\w, .]*+=[ ]*+)?(?:%time[ ]++(?P<timed>)|[%!](?>(?:.*\\\n)*).*+)"
    r"|\?.*+|[\w.*]++\?\??[ ]*+$)",
    re.MULTILINE,
)
_TOKEN = re.compile(rf"#.*+|\\\n|[][(){{}}\n]|{STRING}")
_COLAB_NOTE = "# Commented out IPython magic to ensure Python compatibility.\n"
_COLAB_CELL = re.compile(
    rf"(?m)(^{_COLAB_NOTE}# %%(?:{'|'.join(_DEFINING_CELL_MAGICS)})\b.*\n)((?:#.*\n?)*)"
)
_STATEMENT = re.compile(r"^(?![\s#)\]}]|(?:else|elif|except|finally)\b)", re.MULTILINE)
_DEFINITION = re.compile(r"(?:async +)?def |class |import |from \S+ import ")
_HEADER = re.compile(r"^(?!@|[\s#)\]}])|\Z", re.MULTILINE)
_INDENTED_DEFINITION = re.compile(r"[ \t]+(?:def|class) ")


class Piece(NamedTuple):
    """Consecutive lines of a cell, with their statements or their syntax error."""

    cell: Cell
    offset: int  # lines of the cell above this piece
    text: str
    body: list[ast.stmt]
    error: Exception | None = None


def parse(cell: Cell) -> Iterator[Piece]:
    """The whole cell if it is valid Python, or else one piece for each top-level statement."""
    source = cell.source
    if cell.label:
        magic = _CELL_MAGIC.match(source)
        if magic and magic[1] not in _DEFINING_CELL_MAGICS:
            return
        # IPython accepts a cell that is indented as a whole.
        if (first := _FIRST_INDENT.match(source)) and first[1]:
            unindented = _STATEMENT.search(source)
            end = unindented.start() if unindented else len(source)
            source = re.sub(f"(?m)^{first[1]}", "", source[:end]) + source[end:]
    source = as_typed(_as_run_in_colab(source))
    whole = _piece(cell, 0, source)
    if whole.error and (older := backported(source)) != source:
        whole = _piece(cell, 0, older)
    if whole.error is None:
        yield whole
    else:
        yield from _recover(cell, whole.text)


def _as_run_in_colab(source: str) -> str:
    """Colab's export comments out each line under `%time`, and each cell under `%%time`."""
    if _COLAB_NOTE not in source:
        return source
    source = _COLAB_CELL.sub(lambda cell: cell[1] + re.sub(r"(?m)^# ?", "", cell[2]), source)
    return re.sub(r"(?m)^# ([ \t]*+)%time +", r"\1", source)


def _piece(cell: Cell, offset: int, text: str) -> Piece:
    try:
        return Piece(cell, offset, text, ast.parse(text).body)
    except SYNTAX_ERRORS as error:
        return Piece(cell, offset, text, [], error.with_traceback(None))


def _recover(cell: Cell, source: str) -> Iterator[Piece]:
    start = offset = 0
    # An unclosed bracket or string is followed in vain. Rationing that keeps the work linear.
    ration = 8 * len(source)
    while start < len(source):
        header = _HEADER.search(source, start) if source[start] == "@" else None
        body = header.start() if header else start
        following = _STATEMENT.search(source, body + 1)
        nearest = following.start() if following else len(source)
        end, text = _scan(source, start, body, len(source) if ration > 0 else nearest)
        piece = _piece(cell, offset, text)
        if piece.error and end > nearest:
            ration -= end - start
            end, piece = nearest, piece._replace(text=source[start:nearest])
        start, pieces = end, _split_at_stray_indent(piece)
        offset += piece.text.count("\n")
        yield from pieces


def _split_at_stray_indent(piece: Piece) -> list[Piece]:
    """A `def` indented by mistake must not take the function above it down too."""
    if isinstance(piece.error, IndentationError):
        lines, above = piece.text.split("\n"), (piece.error.lineno or 1) - 1
        if 0 < above < len(lines) and _INDENTED_DEFINITION.match(lines[above]):
            return [
                _piece(piece.cell, piece.offset, "\n".join(lines[:above])),
                _piece(piece.cell, piece.offset + above, "\n".join(lines[above:])),
            ]
    return [piece]


def _scan(source: str, start: int, body: int, stop: int) -> tuple[int, str]:
    """Find where the statement at `start` ends, and return its text with magics made Python."""
    parts = []
    copied = position = start
    depth, new_line = 0, True
    while True:
        if new_line and not depth and (magic := _MAGIC.match(source, position, stop)):
            parts += [source[copied:position], _as_python(magic)]
            copied = position = magic.end()
        token = _TOKEN.search(source, position, stop)
        position = token.end() if token else stop
        if not token:
            break
        new_line = token[0] == "\n"
        depth = max(0, depth + (token[0] in "([{") - (token[0] in ")]}"))
        boundary = _DEFINITION if depth else _STATEMENT
        if new_line and position > body and boundary.match(source, position):
            break
    return position, "".join(parts) + source[copied:position]


def _as_python(magic: re.Match[str]) -> str:
    if magic["timed"] is not None:
        return magic["indent"] + (magic["target"] or "")
    return magic["indent"] + "pass" + "\n" * magic[0].count("\n")
