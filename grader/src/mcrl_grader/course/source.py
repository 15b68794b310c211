"""An authored source, and the stub and the notebook that are made from it.

A source is in jupytext's percent format. Solutions lie between nbgrader's markers: the body of a
top-level function or of a class's methods, or the whole assignment of a top-level variable.
"""

import ast
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import msgspec

from mcrl.submission import Program, read_cells
from mcrl_grader.course import frame, lesson
from mcrl_grader.course.experiments import names_in
from mcrl_grader.course.layout import FORK_FILE, Assignment
from mcrl_grader.course.lesson import MARKER, Cell
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_text, read_toml

if TYPE_CHECKING:
    from nbformat import NotebookNode

_CELL = re.compile(r"# ?%%(\s|$)")
_HEADER = re.compile(r"\A\s*# ---\n.*?\n# ---$", re.DOTALL | re.MULTILINE)
NO_POINTS: Mapping[str, float] = MappingProxyType({})


@dataclass(frozen=True)
class Definition:
    """An exercise. Lines count from 1 and include both ends."""

    name: str
    is_function: bool  # or a class, which is called too
    first_line: int
    last_line: int
    is_class: bool = False

    @property
    def span(self) -> slice:
        """Its place in `text.split("\\n")`."""
        return slice(self.first_line - 1, self.last_line)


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


class _Fork(msgspec.Struct, forbid_unknown_fields=True):
    of: str = ""
    inherited: tuple[str, ...] = ()


def inherited(assignment: Assignment) -> tuple[str, ...]:
    """The exercises that a fork started from. Any other assignment has none."""
    return read_toml(assignment.folder / FORK_FILE, _Fork).inherited


def dropped(assignment: Assignment) -> list[str]:
    """The exercises that a fork no longer sets, and whose checks and bugs are passed over."""
    exercises = read(assignment).exercises
    return [name for name in inherited(assignment) if name not in exercises]


def absent(assignment: Assignment) -> set[str]:
    """The dropped exercises that the lesson does not hand out solved either."""
    if not (names := set(dropped(assignment))):
        return names
    code = [cell.text for cell in read(assignment).cells if cell.is_code]
    return names.difference(*(names_in(each).bound for each in code))


def require_clean_drops(assignment: Assignment) -> None:
    """Refuse a fork that still asks for, or calls, an exercise that it has dropped."""
    if not (names := dropped(assignment)):
        return
    authored, gone = read(assignment), absent(assignment)

    def refuse(passage: str, problem: str) -> UserError:
        line = authored.text.partition(passage)[0].count("\n") + 1
        return UserError(f"{assignment.source}, line {line}: {problem}")

    for task in lesson.tasks_without_exercises(authored.cells):
        raise refuse(
            task,
            f"this task has no exercise after it, so nothing would mark it. To drop it, delete its "
            f"text too. To keep it, put its cell and markers back. Dropped: {', '.join(names)}.",
        )
    for cell in lesson.mark_experiments(authored.cells):
        if not cell.is_code or cell.is_experiment:
            continue
        bound, needed = names_in(cell.text)
        if called := sorted(needed & gone):
            raise refuse(
                cell.text,
                f"this cell uses {called[0]}, which is dropped. Put {called[0]} back without its "
                "markers, to hand it out solved, or do without it here.",
            )
        unsolved = "NotImplementedError" in cell.stub or cell.stub.endswith("= None")
        if unsolved and (asked := sorted(bound.intersection(names))):
            raise refuse(
                cell.text,
                f"students would fill in {asked[0]}, but nothing would mark it. Put its solution "
                "back between markers, or delete the cell.",
            )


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
            cells.append(Cell.prose(prose))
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
            case ast.ClassDef(name=name) if node.lineno < begin and _is_in_method(node, begin, end):
                first = min([node.lineno, *(part.lineno for part in node.decorator_list)])
                return Definition(name, True, first, max(last, end), is_class=True)
            case _ if node.lineno < begin or last > end:
                raise UserError(
                    f"line {begin}: markers go round the body of a top-level function or of a "
                    "method, or round a whole assignment."
                )
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                return Definition(name, False, node.lineno, last)
    return None


def _is_in_method(definition: ast.ClassDef, begin: int, end: int) -> bool:
    touched = [part for part in definition.body if begin <= (part.end_lineno or 0)]
    touched = [part for part in touched if part.lineno <= end]
    return (
        len(touched) == 1 and isinstance(touched[0], ast.FunctionDef) and touched[0].lineno < begin
    )


def _blank(exercise: Definition | None, marker: str) -> list[str]:
    if exercise is None:
        return []
    if exercise.is_function:
        return [(marker[: marker.index("#")] or "    ") + "raise NotImplementedError"]
    return [f"{exercise.name} = None"]


def require_same_exercises(
    assignment: Assignment, listed: Collection[str], place: Path, entry: str
) -> None:
    """`place` has one `entry` for each exercise of the source, and for nothing else."""
    exercises, problems = read(assignment).exercises, []
    if lacking := ", ".join(name for name in exercises if name not in listed):
        problems.append(f"{place} has no {entry} for: {lacking}. Add one.")
    if extra := ", ".join(sorted(name for name in listed if name not in exercises)):
        problems.append(
            f"{place} names what {assignment.source.name} does not set between solution markers: "
            f"{extra}. Rename or delete each {entry}."
        )
    if problems:
        raise UserError("\n".join(problems))


def lesson_cells(
    assignment: Assignment, skip: Collection[str] = (), points: Mapping[str, float] = NO_POINTS
) -> list[Cell]:
    """The cells as a course sets them. Each exercise that is in `points` says what it is worth."""
    source = read(assignment)
    for name in skip:
        if name not in source.exercises:
            advice = did_you_mean(name, source.exercises)
            raise UserError(f"There is no exercise {name!r} to skip. {advice}")
    cells = lesson.mark_experiments(source.cells)
    return lesson.asked(cells, skip, given_cells(assignment, skip), points, absent(assignment))


def given_cells(assignment: Assignment, skip: Collection[str]) -> set[Cell]:
    """The cells that are handed out solved when these exercises are not set."""
    cells = lesson.mark_experiments(read(assignment).cells)
    return lesson.given_cells(cells, skip, _called_by_right_solutions(assignment, skip))


def _called_by_right_solutions(assignment: Assignment, skip: Collection[str]) -> set[str]:
    """The further right solutions show which exercises students are likely to build on."""
    names, called = list(read(assignment).exercises), set()
    for path in assignment.folder.glob("right_*.py") if skip else ():
        program = Program(read_cells(path.name, path.read_bytes()), names)
        called |= {used for name in names if name not in skip for used in program.uses(name)}
    return called


def _after_title(cells: list[Cell], opening: list[Cell]) -> list[Cell]:
    """The opening goes under the lesson's title, where it has one."""
    if not cells or cells[0].is_code or not cells[0].text.startswith("# "):
        return opening + cells
    title, _, rest = cells[0].text.partition("\n")
    introduction = [Cell.prose(rest.strip())] if rest.strip() else []
    return [Cell.prose(f"{title}\n\n{opening[0].text}"), *opening[1:], *introduction, *cells[1:]]


def stub_text(
    assignment: Assignment,
    skip: Collection[str] = (),
    points: Mapping[str, float] = NO_POINTS,
    extra_imports: Sequence[str] = (),
) -> str:
    """The `.py` file that a student fills in."""
    cells = lesson_cells(assignment, skip, points)
    opening = [Cell.prose(frame.how_to_work("script", assignment, points, extra_imports))]
    if any(cell.is_experiment for cell in cells):
        early = takewhile(lambda cell: not cell.is_experiment, cells)
        imported = any("import mcrl" in cell.stub.split("\n") for cell in early if cell.is_code)
        opening.append(Cell.code(frame.SWITCH if imported else f"import mcrl\n\n{frame.SWITCH}"))
    return as_script((cell.is_code, cell.stub) for cell in _after_title(cells, opening))


def as_script(cells: Iterable[tuple[bool, str]]) -> str:
    """In the percent format, from whether each cell is code, and its text."""
    parts = []
    for is_code, text in cells:
        if not is_code:
            comment = "\n".join(f"# {line}".rstrip() for line in text.split("\n"))
            parts.append(f"# %% [markdown]\n{comment}")
        elif text.strip():
            parts.append(f"# %%\n{text}")
    return "\n\n".join(parts) + "\n"


def notebook(
    assignment: Assignment,
    skip: Collection[str] = (),
    points: Mapping[str, float] = NO_POINTS,
    extra_imports: Sequence[str] = (),
    *,
    solutions: bool = False,
) -> "NotebookNode":
    """The notebook that a student fills in or, with `solutions`, the one with the markers kept.

    The cell of exercise `x` has the id `x`. Its check cell follows, with `metadata.mcrl.checks`.
    The cells that no exercise needs have `metadata.mcrl.runs`.
    """
    from nbformat import v4

    def ours(code: str, cell_id: str, **about: object) -> "NotebookNode":
        new: NotebookNode = v4.new_code_cell(code, id=cell_id[:64], metadata={"mcrl": about})
        return new

    opening = frame.how_to_work("notebook", assignment, points, extra_imports)
    set_up = Cell.code(frame.set_up())
    shown = _after_title(lesson_cells(assignment, skip, points), [Cell.prose(opening), set_up])
    cells = []
    for index, cell in enumerate(shown):
        text, name = cell.text if solutions else cell.stub, cell.exercise
        if not cell.is_code:
            cells.append(v4.new_markdown_cell(text, id=f"cell-{index}"))
        elif cell is set_up:
            cells.append(ours(text, "set-up", runs="set-up"))
        elif cell.is_experiment:
            cells.append(ours(text, f"cell-{index}", runs="experiment"))
        elif not name:
            cells.append(v4.new_code_cell(text, id=f"cell-{index}"))
        else:
            flags = {"grade": False, "locked": False, "solution": True, "task": False}
            metadata = {"nbgrader": {"schema_version": 3, "grade_id": name, **flags}}
            cells.append(v4.new_code_cell(text, id=name[:64], metadata=metadata))
            check = frame.call("check", assignment.name, name)
            cells.append(ours(check, f"check-{name}", runs="check", checks=name))
    cells.append(v4.new_markdown_cell(frame.CLOSING, id="hand-in"))
    cells.append(ours(frame.call("ready", assignment.name), "mcrl-ready", runs="ready"))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    about = {"kernelspec": kernel, "language_info": {"name": "python"}}
    book: NotebookNode = v4.new_notebook(cells=cells, metadata=about)
    return book
