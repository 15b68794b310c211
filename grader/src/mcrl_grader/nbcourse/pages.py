"""Results in formgrader and in feedback.

The autograded notebook holds no results. They are added as a page is made, so feedback follows the
current feedback level, and a page made without our configuration cannot show a rubric.
"""

from contextlib import closing
from html import escape
from pathlib import Path
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, v4
from nbgrader.coursedir import CourseDirectory

from mcrl_grader.gradebook.decisions import WHOLE
from mcrl_grader.gradebook.folder import DATABASE
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.nbcourse.folder import RECORDS_FOLDER
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX, exercise_of
from mcrl_grader.records import ExerciseResult, Record
from mcrl_grader.review.feedback import feedback_text, png_address, visible
from mcrl_grader.sheets import number_text

# Line breaks and the signs of maths, which nbconvert acts on even inside HTML.
_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in "\n\r$\\`"}
_STYLE = "white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;margin:0"


class ShowResults(Preprocessor):
    """Not nbgrader's kind of preprocessor, which warns about a setting of the HTML exporter."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        for_marker = "submission_id" in resources
        if not nb.metadata.pop("mcrl", None) or not (for_marker or "nbgrader" in resources):
            return nb, resources
        if for_marker:
            coursedir = CourseDirectory(parent=self)
            name, student = resources["assignment_id"], resources["student"]
            for field in ("student", "first_name", "last_name", "notebook_path"):
                resources[field] = resources[field] and escape(resources[field])
        else:
            exporter: Any = self.parent
            coursedir = exporter.parent.coursedir
            name, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        from mcrl_grader.intake import folder_name

        home = Path(coursedir.root, RECORDS_FOLDER)
        if not (home / DATABASE).exists():
            return nb, resources
        with closing(Ledger(home)) as book:
            key, level = (folder_name(student, ()), name), book.settings.feedback_of(name)
            grade, record = book.grade(*key), book.record(*key)
        if grade and record:
            if not for_marker:
                record, grade.record = visible(record, level), visible(grade.record, level)
            for cell in nb.cells:
                if (cell_name := exercise_of(cell)).endswith(MARKS_SUFFIX):
                    exercise = cell_name.removesuffix(MARKS_SUFFIX)
                    cell.source = _as_text(_explain(exercise, grade, record, for_marker))
                    if (result := record.exercises.get(exercise)) and result.figure:
                        cell.source += f'<img src="{png_address(result.figure)}" alt="The figure">'
            if notice := _notice(grade, for_marker):
                banner = f'<div class="alert alert-warning">{_as_text(notice, "span")}</div>'
                nb.cells.insert(0, v4.new_markdown_cell(banner, id="notice"))
        return nb, resources


def _notice(grade: Grade, for_marker: bool) -> str:
    """What concerns the whole grade, and so has no cell."""
    record, lines = grade.record, []
    if record.status != "graded":
        meaning = " The score on this page is not a grade." if grade.hold else ""
        lines += [f"This submission could not be autograded.{meaning}", record.message]
    elif grade.hold:
        reason = f": {grade.hold}" if for_marker else ", since it awaits a marker"
        lines.append(f"The score is not final{reason}.")
    if WHOLE in grade.overridden:
        lines.append(f"A marker set the total to {number_text(record.score or 0)}.")
    if grade.adjustment:
        lines.append(f"The total includes {grade.adjustment:+g} from a marker.")
    if grade.slip_days:
        lines.append(f"Slip days used: {number_text(grade.slip_days)}.")
    return "\n".join(filter(None, (*lines, grade.comments.get(WHOLE))))


def _explain(name: str, grade: Grade, record: Record, for_marker: bool) -> str:
    """`record` is the autograder's, before any decision."""
    result, decided = record.exercises.get(name), grade.record.exercises.get(name)
    if not result or not decided:
        return "Not set in this course." if grade.record.exercises else "Not autograded."
    if name in grade.given:
        parts = ["Everyone has these points. The autograder's result was:", feedback_text(result)]
    elif result.pending and not decided.pending:
        parts = ["Marked by a person.", feedback_text(decided).partition("\n")[2]]
    elif name in grade.overridden:
        parts = ["A marker set this score. The autograder's result was:", feedback_text(result)]
    else:
        parts = [feedback_text(result)]
    if name in grade.changed:
        parts.insert(0, "The work or its points changed after it was marked.")
    if for_marker and result.pending:
        parts += _for_marking(result)
    return "\n".join(filter(None, parts))


def _for_marking(result: ExerciseResult) -> list[str]:
    parts = [f"\nThe answer:\n{result.answer}", result.rubric and f"\nRubric:\n{result.rubric}"]
    if result.score:
        parts.append(f"\nEnter the total, with the {number_text(result.score)} already earned.")
    return parts


def _as_text(text: str, tag: str = "pre") -> str:
    """Markdown that shows exactly `text`. MathJax would take dollar signs for a formula."""
    literal = escape(text).translate(_ENTITIES)
    return f'<{tag} class="tex2jax_ignore" style="{_STYLE}">{literal}</{tag}>'
