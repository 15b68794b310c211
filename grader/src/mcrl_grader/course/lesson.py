"""The cells that a course hands out: its experiments wrapped, and its skipped exercises gone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mcrl_grader.course import experiments
from mcrl_grader.course.experiments import names_in
from mcrl_grader.course.frame import points_text

MARKER = re.compile(r"\s*#[# ]*(BEGIN|END)[ _-]+SOLUTION\b", re.IGNORECASE)
_TASK = re.compile(r"^\*\*Task\b[.:]?\*\*[.:]?", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    is_code: bool
    text: str  # as authored, with markdown uncommented
    stub: str  # the same without solutions
    exercise: str = ""
    is_experiment: bool = False

    @classmethod
    def prose(cls, text: str) -> "Cell":
        return cls(False, text, text)

    @classmethod
    def code(cls, text: str) -> "Cell":
        return cls(True, text, text)


def mark_experiments(cells: Sequence[Cell]) -> list[Cell]:
    """An experiment is a cell that no exercise needs, and that does more than set names up."""
    needed: set[str] = set()
    spare = set()
    for place, cell in reversed(list(enumerate(cells))):
        if not cell.is_code:
            continue
        bound, used = names_in(cell.text)
        if cell.exercise or cell.text != cell.stub or bound & needed:
            needed = (needed - bound) | used
        else:
            spare.add(place)
    exercises, marked = {cell.exercise for cell in cells}, list(cells)
    made: set[str] = set()  # by experiments, so that only other experiments can use them
    for place in sorted(spare):
        code = cells[place].text
        bound, used = names_in(code)
        if experiments.is_wrapped(code) or used & made or experiments.runs(code, exercises):
            marked[place] = replace(cells[place], is_experiment=True)
            made |= bound
        elif used & exercises:
            exercises |= bound  # calling this helper runs an exercise
    return marked


def given_cells(cells: Sequence[Cell], skip: Collection[str], also_called: set[str]) -> set[Cell]:
    """The skipped functions that set exercises may call, and the hidden helpers that they use."""
    called = also_called | {
        name
        for cell in cells
        if cell.is_code and not cell.is_experiment and cell.exercise not in skip
        for name in names_in(cell.text).needed
    }
    given: set[Cell] = set()
    helpers: set[str] = set()
    for cell in reversed([cell for cell in cells if cell.is_code and cell.text != cell.stub]):
        bound, used = names_in(cell.text)
        is_called = cell.exercise in skip and cell.exercise in called | helpers
        if is_called or (not cell.exercise and bound & helpers):
            given.add(cell)
            helpers |= used
    return given


def asked(
    cells: Sequence[Cell],
    skip: Collection[str],
    given: Collection[Cell],
    points: Mapping[str, float],
    absent: Collection[str],
) -> list[Cell]:
    """`absent` are the exercises whose cells a fork has deleted."""
    kept = list(_without_skipped(cells, skip, given, absent))
    plain = [cell.text for cell in kept if cell.is_code and not cell.is_experiment]
    others = {name for code in plain for name in names_in(code).bound}
    wrapped = iter(experiments.wrap_all([cell.text for cell in kept if cell.is_experiment], others))
    shown: list[Cell] = []
    for cell in kept:
        if cell.is_experiment:
            code = next(wrapped)
            cell = replace(cell, text=code, stub=code)
        elif cell.exercise in points:
            _add_points(shown, f"`{cell.exercise}`, {points_text(points[cell.exercise])}")
        shown.append(cell)
    return shown


def _add_points(cells: list[Cell], worth: str) -> None:
    if cells and not cells[-1].is_code and (tasks := list(_TASK.finditer(cells[-1].text))):
        lesson, task = cells[-1].text[: tasks[-1].start()], cells[-1].text[tasks[-1].end() :]
        cells[-1] = Cell.prose(f"{lesson}**Task** ({worth}).\n{task.lstrip()}")
    else:
        cells.append(Cell.prose(f"**Task** ({worth})."))


def without(cells: Sequence[Cell], names: Collection[str], given: Collection[Cell]) -> list[Cell]:
    """With no trace of these exercises, but for the solved code of those that are `given`."""
    return [cell for cell in _unset(cells, names, given, "here") if cell.exercise not in names]


def tasks_without_exercises(cells: Sequence[Cell]) -> Iterator[str]:
    """The first line of each task that no exercise follows before the next task."""
    waiting = ""
    for cell in cells:
        if cell.exercise:
            waiting = ""
        for task in () if cell.is_code else _TASK.finditer(cell.text):
            if waiting:
                yield waiting
            waiting = cell.text[task.start() :].partition("\n")[0]
    if waiting:
        yield waiting


def _unset(
    cells: Sequence[Cell], names: Collection[str], given: Collection[Cell], where: str
) -> Iterator[Cell]:
    """Take out the tasks' text, and solve the cells that are given."""
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        if not cell.is_code and following and following.exercise in names:
            if text := _without_task(cell.text, has_docstring="def " in following.stub):
                yield Cell.prose(text)
        elif cell in given:
            if cell.exercise:
                yield Cell.prose(
                    f"**`{cell.exercise}` is not set {where}.** It is written for you, as "
                    "later exercises may call it."
                )
            code = "\n".join(line for line in cell.text.split("\n") if not MARKER.match(line))
            yield Cell.code(code)
        else:
            yield cell


def _without_skipped(
    cells: Sequence[Cell], skip: Collection[str], given: Collection[Cell], absent: Collection[str]
) -> Iterator[Cell]:
    missing = {*skip, *absent} - {cell.exercise for cell in given}
    for cell in _unset(cells, skip, given, "in this course"):
        if cell.exercise in skip:
            yield Cell.prose(f"**`{cell.exercise}` is not set in this course.**")
        elif cell.is_experiment and names_in(cell.text).needed & missing:
            missing |= names_in(cell.text).bound
            yield Cell.prose("*An experiment that needs a skipped exercise is left out here.*")
        else:
            yield cell


def _without_task(text: str, *, has_docstring: bool) -> str:
    """The lesson in the text above an exercise."""
    if tasks := list(_TASK.finditer(text)):
        return text[: tasks[-1].start()].strip()
    if not re.search(r"^#+ ", text, re.MULTILINE):
        return ""
    # Under a heading is a lesson. A variable has no docstring, so its task must be here too.
    lesson = text.rpartition("\n\n")[0] or text.partition("\n")[0]
    return text if has_docstring else lesson
