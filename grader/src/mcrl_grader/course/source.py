"""An authored source, and the stub and the notebook that are made from it.

A source is in jupytext's percent format. Solutions lie between nbgrader's markers: the body of a
top-level function, or the whole assignment of a top-level variable.
"""

import ast
import re
import symtable
import textwrap
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from mcrl_grader.course.layout import Assignment
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_text

if TYPE_CHECKING:
    from nbformat import NotebookNode

MARKER = re.compile(r"\s*#[# ]*(BEGIN|END)[ _-]+SOLUTION\b", re.IGNORECASE)
_CELL = re.compile(r"# ?%%(\s|$)")
_HEADER = re.compile(r"\A\s*# ---\n.*?\n# ---$", re.DOTALL | re.MULTILINE)
_HOW_TO = "Replace each NotImplementedError and None. To check as you go: mcrl watch {name}.py"
_SWITCH = (
    "# Set this to True to run the experiments and plots along with this file.\nRUN_DEMOS = False"
)


@dataclass(frozen=True)
class Definition:
    """An exercise. Lines count from 1 and include both ends."""

    name: str
    is_function: bool
    first_line: int
    last_line: int

    @property
    def span(self) -> slice:
        """Its place in `text.split("\\n")`."""
        return slice(self.first_line - 1, self.last_line)


@dataclass(frozen=True)
class Cell:
    is_code: bool
    text: str  # as authored, with markdown uncommented
    stub: str  # the same without solutions
    exercise: str = ""


@dataclass(frozen=True)
class Source:
    text: str
    cells: list[Cell]
    exercises: dict[str, Definition]  # in order
    solutions: dict[str, str]  # by exercise, the text between the markers in its cell


def read(assignment: Assignment) -> Source:
    text = read_text(assignment.source)
    try:
        return parse(text)
    except UserError as error:
        raise UserError(f"{assignment.source}, {error}") from error


@lru_cache(maxsize=16)
def parse(text: str) -> Source:
    try:
        statements = ast.parse(text).body
    except SyntaxError as error:
        raise UserError(f"line {error.lineno}: {error.msg}") from error
    lines = text.split("\n")
    starts = [index for index, line in enumerate(lines) if _CELL.match(line)]
    cells, solutions = [], {}
    exercises: dict[str, Definition] = {}
    for start, stop in pairwise([-1, *starts, len(lines)]):
        body, regions = lines[start + 1 : stop], _regions(lines, start + 1, stop)
        if start >= 0 and re.search(r"\[(markdown|md|raw)\]", lines[start]):
            if regions:
                raise UserError(f"line {regions[0][0]}: a solution must be in a code cell.")
            prose = "\n".join(re.sub(r"^# ?", "", line) for line in body).strip()
            prose = re.sub(r'\Ar?"""(.*)"""\Z', r"\1", prose, flags=re.DOTALL).strip()
            cells.append(Cell(False, prose, prose))
            continue
        stub, name = list(body), ""
        for begin, end in reversed(regions):
            found = _definition(statements, begin, end)
            if found and name not in ("", found.name):
                raise UserError(f"line {begin}: {found.name} and {name} need a cell each.")
            if found and not name:
                if found.name in exercises:
                    raise UserError(f"line {begin}: {found.name} is an exercise twice.")
                name = found.name
                exercises[name] = found
            stub[begin - start - 2 : end - start - 1] = _blank(found, lines[begin - 1])
        if name:
            solutions[name] = "\n".join("\n".join(lines[begin : end - 1]) for begin, end in regions)
        code, blanked = (_HEADER.sub("", "\n".join(part)).strip("\n") for part in (body, stub))
        if code.strip():
            cells.append(Cell(True, code, blanked, name))
    return Source(text, cells, exercises, solutions)


def _regions(lines: list[str], start: int, stop: int) -> list[tuple[int, int]]:
    """The line numbers of each pair of markers in a cell."""
    markers: list[int] = []
    for number, line in enumerate(lines[start:stop], start + 1):
        if match := MARKER.match(line):
            wanted = "END" if len(markers) % 2 else "BEGIN"
            if match[1].upper() != wanted:
                raise UserError(f"line {number}: {wanted} SOLUTION is missing before this marker.")
            markers.append(number)
        elif re.search(r"(BEGIN|END) SOLUTION", line):
            raise UserError(f"line {number}: a solution marker is a comment on a line of its own.")
    if len(markers) % 2:
        raise UserError(f"line {markers[-1]}: this BEGIN SOLUTION has no END SOLUTION in its cell.")
    return list(zip(markers[::2], markers[1::2], strict=True))


def _definition(statements: list[ast.stmt], begin: int, end: int) -> Definition | None:
    """The exercise that a pair of markers solves, or None if they only hide a helper."""
    for node in reversed(statements):
        last = node.end_lineno or node.lineno
        if node.lineno > end or last < begin:
            continue
        match node:
            case ast.FunctionDef(name=name) if node.lineno < begin:
                first = min([node.lineno, *(part.lineno for part in node.decorator_list)])
                return Definition(name, True, first, max(last, end))
            case _ if node.lineno < begin or last > end:
                raise UserError(
                    f"line {begin}: markers go round the body of a top-level function, "
                    "or round a whole assignment."
                )
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                return Definition(name, False, node.lineno, last)
    return None


def _blank(exercise: Definition | None, marker: str) -> list[str]:
    if exercise is None:
        return []
    if exercise.is_function:
        return [(marker[: marker.index("#")] or "    ") + "raise NotImplementedError"]
    return [f"{exercise.name} = None"]


def _globals(code: str) -> tuple[set[str], set[str]]:
    """The global names that code binds, and those that it reads."""
    top = symtable.symtable(code, "<cell>", "exec")
    bound = {name.get_name() for name in top.get_symbols() if name.is_local()}
    used, tables = set(), [top]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return bound, used


def _demonstrations(source: Source) -> set[Cell]:
    """The code cells that run something which no exercise needs."""
    needed: set[str] = set()
    found = set()
    for cell in reversed([cell for cell in source.cells if cell.is_code]):
        bound, used = _globals(cell.text)
        runs = any(
            isinstance(part, ast.Call | ast.For | ast.While)
            for node in ast.parse(cell.text).body
            if not isinstance(node, ast.FunctionDef | ast.ClassDef)
            for part in ast.walk(node)
        )
        if cell.exercise or bound & needed or cell.text != cell.stub:
            needed = (needed | used) - bound
        elif runs:
            found.add(cell)
    # A cell that only rearranges what a demonstration made cannot run without it.
    made: set[str] = set()
    for cell in (cell for cell in source.cells if cell.is_code and not cell.exercise):
        bound, used = _globals(cell.text)
        if cell in found or (used - bound) & made:
            found.add(cell)
            made |= bound
    return found


def _asked(source: Source, skip: Collection[str]) -> Iterator[Cell]:
    """The cells, less the skipped exercises and the demonstrations that cannot run without them."""
    for name in skip:
        if name not in source.exercises:
            advice = did_you_mean(name, source.exercises)
            raise UserError(f"There is no exercise {name!r} to skip. {advice}")
    missing, demonstrations = set(skip), _demonstrations(source)
    for cell in source.cells:
        if cell.exercise in skip:
            note = f"**`{cell.exercise}` is not set in this course.** Go on to the next part."
            yield replace(cell, is_code=False, text=note, stub=note, exercise="")
        elif cell in demonstrations:
            bound, used = _globals(cell.text)
            if (used - bound) & missing:
                missing |= bound
            else:
                yield cell
        else:
            yield cell


def stub_text(assignment: Assignment, skip: Collection[str] = ()) -> str:
    """The `.py` file that a student fills in."""
    source = read(assignment)
    demonstrations = _demonstrations(source)
    parts = [f"# {_HOW_TO.format(name=assignment.name)}"]
    switch = [f"# %%\n{_SWITCH}"]
    for cell in _asked(source, skip):
        if not cell.is_code:
            comment = "\n".join(f"# {line}".rstrip() for line in cell.stub.split("\n"))
            parts.append(f"# %% [markdown]\n{comment}")
        elif cell in demonstrations:
            parts += [*switch, f"# %%\nif RUN_DEMOS:\n{textwrap.indent(cell.stub, '    ')}"]
            switch = []
        elif cell.stub.strip():
            parts.append(f"# %%\n{cell.stub}")
    return "\n\n".join(parts) + "\n"


def notebook(
    assignment: Assignment, skip: Collection[str] = (), *, solutions: bool = False
) -> "NotebookNode":
    """The notebook that a student fills in or, with `solutions`, the one with the markers kept.

    The cell of exercise `x` has the id `x`. Its check cell follows, with `metadata.mcrl.checks`.
    """
    from nbformat import v4

    cells = []
    for index, cell in enumerate(_asked(read(assignment), skip)):
        text, name = cell.text if solutions else cell.stub, cell.exercise
        if not name:
            new: Callable[..., NotebookNode] = (
                v4.new_code_cell if cell.is_code else v4.new_markdown_cell
            )
            cells.append(new(text, id=f"cell-{index}"))
            continue
        flags = {"grade": False, "locked": False, "solution": True, "task": False}
        metadata = {"nbgrader": {"schema_version": 3, "grade_id": name, **flags}}
        cells.append(v4.new_code_cell(text, id=name[:64], metadata=metadata))
        check = f'import mcrl\n\nmcrl.check("{assignment.name}", "{name}")'
        cells.append(
            v4.new_code_cell(check, id=f"check-{name}"[:64], metadata={"mcrl": {"checks": name}})
        )
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    about = {"kernelspec": kernel, "language_info": {"name": "python"}}
    book: NotebookNode = v4.new_notebook(cells=cells, metadata=about)
    return book
