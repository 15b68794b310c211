"""Text that Python never runs, and the answers that students leave in it."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mcrl.submission import syntax
from mcrl.submission.cells import Cell
from mcrl.submission.literals import COMMENT_OR_STRING
from mcrl.submission.parsing import Piece, parse

_TEXT_MAGIC = re.compile(r"\s*%%(?:markdown|latex|html|writefile|file|script|timeit)\b")
_MARK = re.compile(r"#+ ?")
_EXAMPLE = re.compile(r"(?is)\bexamples?\b(?:(?!\n\s*\n).)*(?::\s*(?:```\w*\s*)?|\n)\Z")
_LONGEST_INTRODUCTION = 600
_MOST_RECOVERED = 100


class Passage(NamedTuple):
    """A text cell, a run of comments without their `#`, or a string that stands alone."""

    offset: int  # lines of the cell above it
    text: str


def passages(cell: Cell) -> Iterator[Passage]:
    if cell.is_text or _TEXT_MAGIC.match(cell.source):
        yield Passage(0, cell.source)
        return
    source, line, counted = cell.source, 0, 0
    comments: list[str] = []
    first = 0
    for token in COMMENT_OR_STRING.finditer(source):
        line += source.count("\n", counted, token.start())
        counted = token.start()
        if comments and (line != first + len(comments) or token[0][0] != "#"):
            yield Passage(first, "\n".join(comments))
            comments = []
        if mark := _MARK.match(token[0]):
            first = first if comments else line
            comments.append(token[0][mark.end() :])
        elif source[max(0, counted - 2) : counted].rstrip("r")[-1:] in ("", "\n"):
            yield Passage(line, token[0].strip(token[0][0]))
    if comments:
        yield Passage(first, "\n".join(comments))


def recovered(
    cells: Iterable[Cell], missing: Collection[str], taken: Collection[str]
) -> Iterator[Piece]:
    """Definitions of the `missing` exercises from passages, with the helpers that are beside them.

    The names that are `taken` keep their definitions.
    """
    names = "|".join(map(re.escape, missing))
    header = rf"(?:(?:def|class) +(?:{names}) *[(:]|(?:{names}) *(?::[^=\n]*+)?=(?!=| *None\b))"
    anywhere, starting = (
        re.compile(rf"(?m)^[#` \t]*+{header}"),
        re.compile(rf"(?m)^([ \t]*+){header}"),
    )
    room = _MOST_RECOVERED
    for cell in cells:
        if not anywhere.search(cell.source.replace('"""', "\n")):
            continue
        for passage in passages(cell):
            text = re.sub(r"(?m)^`([^`\n]++)`[ \t]*+$", r"\1", passage.text)
            found = (each for each in starting.finditer(text) if not _is_example(each))
            if room and (answer := next(found, None)):
                room -= 1
                yield from _definitions(cell.label, passage.offset, answer, missing, taken)


def _is_example(answer: re.Match[str]) -> bool:
    """Tasks show the form of an answer, just after saying that it is an example."""
    start = answer.start()
    return bool(_EXAMPLE.search(answer.string, max(0, start - _LONGEST_INTRODUCTION), start))


def _definitions(
    label: str, offset: int, answer: re.Match[str], missing: Collection[str], taken: Collection[str]
) -> Iterator[Piece]:
    text, start = answer.string, answer.start()
    # An example comes before the answer, so with one, the code begins at the answer's own fence.
    begin = max(0, text.rfind("```", 0, start))
    code = re.sub(rf"(?m)^{answer[1]}|^```.*", "", text[begin:])
    above = "\n" * (offset + text.count("\n", 0, begin))
    for piece in parse(Cell(label, above + code)):
        body = [node for node in piece.body if _is_wanted(node, missing, taken)]
        if body:
            yield piece._replace(body=body)


def _is_wanted(node: ast.stmt, missing: Collection[str], taken: Collection[str]) -> bool:
    names = syntax.bound_names(node)
    return (
        isinstance(node, (*syntax.DEFINITIONS, *syntax.IMPORTS, *syntax.ASSIGNMENTS))
        and not syntax.is_stub(node)
        and bool(names)
        and all(name in missing or name not in taken for name in names)
    )
