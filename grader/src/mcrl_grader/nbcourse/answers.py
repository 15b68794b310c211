"""The notebook in `autograded/`: the lesson, with a student's code in place of the stubs.

Only the text of code cells is taken from a submission: no markdown, output or metadata. It is for
people to read, and no score depends on it.
"""

import re
from collections.abc import Iterator, Sequence

import msgspec
from nbformat import v4
from nbgrader.utils import is_solution

from mcrl.submission import Cell
from mcrl.values import printable
from mcrl_grader.course.layout import Course
from mcrl_grader.nbcourse.notebooks import NOT_RUN, VALIDATION, exercise_of, lesson, marks_cell

MAX_SHOWN = 50_000  # characters in one cell
_MARKED_CELL = re.compile(r"^# ?%%.*\n", re.MULTILINE)
_FUNCTION = re.compile(r"^(?=def )", re.MULTILINE)
_DEFINED = re.compile(r"^(?:def +(\w+)|(\w+) *(?::[^=\n]{1,200})?=(?!=))", re.MULTILINE)


class Lesson:
    def __init__(self, course: Course, name: str, points: dict[str, float]) -> None:
        self._notebook = notebook = lesson(course, name)
        self._given = {VALIDATION.format(name=name), *(c.source.strip() for c in notebook.cells)}
        marks = {exercise: marks_cell(exercise, worth) for exercise, worth in points.items()}
        stubs, notebook.cells = notebook.cells, []
        for cell in stubs:
            if NOT_RUN not in cell.metadata.get("tags", ()) and cell.id != "hand-in":
                notebook.cells.append(cell)
            if exercise_of(cell) in marks:
                notebook.cells.append(marks.pop(exercise_of(cell)))
        notebook.cells += marks.values()  # of exercises that were skipped after the release
        notebook.metadata.mcrl = {"results": True}

    def answered(self, submitted: Sequence[Cell]) -> bytes:
        """The notebook. Each exercise has the last cell of the student's own that defines it."""
        own = [piece for piece in _pieces(submitted) if piece not in self._given]
        code = {
            function or variable: piece
            for piece in own
            for function, variable in _DEFINED.findall(piece)
        }
        cells = []
        shown: dict[str, str] = {}  # from a piece of code to the exercise that it stands under
        for cell in self._notebook.cells:
            if not is_solution(cell):
                text = cell.source
            elif (name := exercise_of(cell)) not in code:
                text = f"# No cell of the submission answers {name}."
            elif (first := shown.setdefault(code[name], name)) != name:
                text = f"# {name} is in the same cell as {first}, above."
            else:
                text = _shown(code[name])
            cells.append({**cell, "source": text})
        if rest := [piece for piece in dict.fromkeys(own) if piece not in shown]:
            cells += [
                v4.new_markdown_cell("## The rest of the submission's code", id="rest-title"),
                v4.new_code_cell(_shown("\n\n\n".join(rest)), id="rest"),
            ]
        return msgspec.json.encode({**self._notebook, "cells": cells})


def _pieces(cells: Sequence[Cell]) -> Iterator[str]:
    """A notebook's cells, or a script cut at its cell markers or else at its functions."""
    for label, text, _ in cells:
        pattern = _MARKED_CELL if _MARKED_CELL.search(text) else _FUNCTION
        for piece in [text] if label else pattern.split(text):
            if any(line.strip()[:1] not in "#" for line in piece.split("\n")):
                yield piece.strip()


def _shown(code: str) -> str:
    cut = f"\n# Cut after {MAX_SHOWN:,} characters." if len(code) > MAX_SHOWN else ""
    return printable(code[:MAX_SHOWN]) + cut
