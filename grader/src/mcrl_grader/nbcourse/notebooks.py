"""The notebook in `source/`, and the one that `nbgrader generate_assignment` makes of it.

Marks belong to task cells. nbgrader never scores those itself, whatever a student does to the
notebook, so without our configuration it has no marks to award. It does not get that far either:
it takes the kernel from the gradebook, where we leave a message in the kernel's place.
"""

import json
from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.api import Gradebook
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import compute_checksum, is_grade, is_task

from mcrl_grader.course import source
from mcrl_grader.course.copies import stamp
from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse.folder import CONFIG_FILE, CONFIG_LINE
from mcrl_grader.sheets import number_text

PUBLIC_CHECKS = "mcrl-public-checks"
MARKS_SUFFIX = "-marks"
NOT_RUN = "skip-execution"  # `nbgrader validate` passes over cells with this tag

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_UNCONFIGURED = f"NOT GRADED. Add this line to {CONFIG_FILE}: {CONFIG_LINE}"
VALIDATION = """\
# All the public checks, as `nbgrader validate` runs them. They carry no marks.
import mcrl

mcrl.validate("{name}")"""


def our_assignments(gradebook: Gradebook) -> list[str]:
    """By the gradebook, which no student can edit."""
    return [
        assignment.name
        for assignment in gradebook.assignments
        for notebook in assignment.notebooks
        if any(cell.name == PUBLIC_CHECKS for cell in notebook.grade_cells)
    ]


def lesson(course: Course, name: str, *, solutions: bool = False) -> NotebookNode:
    """The notebook, with a tag on the cells that no exercise needs. Task cells show the points."""
    notebook = source.notebook(
        course.assignment(name),
        course.settings.of(name).skip,
        extra_imports=course.settings.extra_imports,
        solutions=solutions,
    )
    for cell in notebook.cells:
        if "runs" in cell.metadata.get("mcrl", {}):
            cell.metadata.tags = [NOT_RUN]
    return notebook


def exercise_of(cell: NotebookNode) -> str:
    """The exercise that a cell of `lesson` asks for, if any."""
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def marks_cell(exercise: str, points: float) -> NotebookNode:
    text = f"*Points for `{exercise}`: {number_text(points)}*"
    metadata = _metadata(exercise + MARKS_SUFFIX, task=True, locked=True, points=points)
    cell: NotebookNode = v4.new_markdown_cell(text, id=f"marks-{exercise}"[:64], metadata=metadata)
    return cell


def source_notebook(course: Course, name: str, points: dict[str, float]) -> NotebookNode:
    notebook, solved = lesson(course, name), lesson(course, name, solutions=True)
    cells = []
    for cell, solution in zip(notebook.cells, solved.cells, strict=True):
        exercise = exercise_of(cell)
        if cell.source != solution.source:
            cell.metadata.update(_metadata(exercise or cell.id, solution=True))
            cell.metadata.mcrl, cell.source = {"stub": cell.source}, solution.source
        cells += [marks_cell(exercise, points[exercise]), cell] if exercise in points else [cell]
    checks = _metadata(PUBLIC_CHECKS, grade=True, locked=True, points=0)
    cells.append(v4.new_code_cell(VALIDATION.format(name=name), id=PUBLIC_CHECKS, metadata=checks))
    notebook.cells = cells
    # This reaches the gradebook if even `generate_assignment` runs without our configuration.
    notebook.metadata.kernelspec = {**_KERNEL, "name": _UNCONFIGURED}
    return notebook


def _metadata(grade_id: str, **flags: float) -> dict[str, Any]:
    unset = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    return {"nbgrader": {"schema_version": 3, "grade_id": grade_id, **unset, **flags}}


class ReleaseStubs(NbGraderPreprocessor):
    """The last step of `generate_assignment`: the stubs of `mcrl-grader release`, and the guard."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        graded = [exercise_of(cell) for cell in nb.cells if is_grade(cell) or is_task(cell)]
        if PUBLIC_CHECKS not in graded:
            return nb, resources
        if own := [name for name in graded if name != PUBLIC_CHECKS and MARKS_SUFFIX not in name]:
            raise UserError(f"Move your own graded cells to another assignment: {', '.join(own)}.")
        for cell in nb.cells:
            if "stub" in cell.metadata.get("mcrl", {}):
                cell.source = cell.metadata.pop("mcrl")["stub"]
                cell.metadata.nbgrader.checksum = compute_checksum(cell)
        nb.metadata.kernelspec = dict(_KERNEL)
        stamp(nb)
        if not self.parent.parent.no_database:
            where = resources["nbgrader"]
            with Gradebook(where["db_url"]) as gradebook:
                # Text is no kernelspec, so this fails even where Execute.kernel_name is set.
                notebook = gradebook.find_notebook(where["notebook"], where["assignment"])
                notebook.kernelspec = json.dumps(_UNCONFIGURED)
                gradebook.db.commit()
        return nb, resources
