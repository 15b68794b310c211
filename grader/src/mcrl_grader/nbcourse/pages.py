"""Results in formgrader and in feedback.

The autograded notebook holds no results. They are added as a page is made, so feedback follows the
current feedback level, and a page made without our configuration cannot show a rubric.
"""

from html import escape
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from nbformat import NotebookNode, v4
from nbgrader.api import Grade, Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor

from mcrl_grader.course.layout import Course
from mcrl_grader.nbcourse.late import penalise
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX, exercise_of, our_assignments
from mcrl_grader.nbcourse.students import stored_record
from mcrl_grader.records import ExerciseResult, Record
from mcrl_grader.review.feedback import feedback_text, visible
from mcrl_grader.sheets import number_text

# Line breaks and the signs of maths, which nbconvert acts on even inside HTML.
_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in "\n\r$\\`"}
_STYLE = "white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;margin:0"


class ShowResults(NbGraderPreprocessor):
    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        for_marker = "submission_id" in resources
        if not nb.metadata.pop("mcrl", None) or not (for_marker or "nbgrader" in resources):
            return nb, resources
        if for_marker:
            coursedir = CourseDirectory(parent=self)
            name, student = resources["assignment_id"], resources["student"]
            for key in ("student", "first_name", "last_name", "notebook_path"):
                resources[key] = resources[key] and escape(resources[key])
        else:
            coursedir = self.parent.parent.coursedir
            name, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        with Gradebook(coursedir.db_url, coursedir.course_id) as gradebook:
            if name not in our_assignments(gradebook):
                return nb, resources
            settings = Course.open(Path(coursedir.root)).settings
            entry = gradebook.find_submission(name, student)
            penalise(entry, settings.late, self)
            gradebook.db.commit()
            record = stored_record(coursedir, student, name) or Record.ungraded(
                student, name, 0, "grader_error", "Grading did not finish."
            )
            record = record if for_marker else visible(record, settings.feedback)
            grades = {grade.name: grade for grade in entry.notebooks[0].grades}
            for cell in nb.cells:
                if grade := grades.get(exercise_of(cell)):
                    result = record.exercises.get(grade.name.removesuffix(MARKS_SUFFIX))
                    cell.source = _as_text(_explain(result, grade, for_marker))
            if notice := _notice(record, entry.needs_manual_grade):
                banner = f'<div class="alert alert-warning">{_as_text(notice, "span")}</div>'
                nb.cells.insert(0, v4.new_markdown_cell(banner, id="notice"))
        return nb, resources


def _notice(record: Record, unfinished: bool) -> str:
    if record.status != "graded":
        meaning = " The score on this page is not a grade." if unfinished else ""
        return f"This submission could not be autograded.{meaning}\n{record.message}"
    return "Some answers await a marker, so the score is not final." if unfinished else ""


def _explain(result: ExerciseResult | None, grade: Grade, for_marker: bool) -> str:
    if result is None:
        return "Not autograded." if grade.max_score else "Not set in this course."
    is_marked = grade.manual_score is not None
    if result.pending and not grade.needs_manual_grade:
        checks = [check for check in result.checks if check.status != "needs_review"]
        text = feedback_text(replace(result, checks=checks, message="")).partition("\n")[2]
        parts = ["Marked by a person.", text]
    elif is_marked:
        parts = ["A marker set this score. The autograder's result was:", feedback_text(result)]
    else:
        parts = [feedback_text(result)]
    if is_marked and grade.needs_manual_grade:
        parts.insert(0, "The answer or its points changed after it was marked.")
    if for_marker and result.pending:
        parts += [
            f"\nThe answer:\n{result.answer}",
            result.rubric and f"\nRubric:\n{result.rubric}",
        ]
        if result.score:
            parts.append(f"\nEnter the total, with the {number_text(result.score)} already earned.")
    return "\n".join(filter(None, parts))


def _as_text(text: str, tag: str = "pre") -> str:
    """Markdown that shows exactly `text`. MathJax would take dollar signs for a formula."""
    literal = escape(text).translate(_ENTITIES)
    return f'<{tag} class="tex2jax_ignore" style="{_STYLE}">{literal}</{tag}>'
