"""What each exercise asked, in the words that students were given, and its solution."""

import re
from textwrap import dedent

from mcrl_grader.course import source
from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.text import warn

_TASK = re.compile(r"^\*\*Task\b[.:]?\*\*[.:]?", re.MULTILINE)


def questions(course: Course, assignment: str) -> dict[str, str]:
    """Markdown, by exercise: the task above it, or else all the text of that cell."""
    found, text = {}, ""
    for cell in _source(course, assignment).cells:
        if not cell.is_code:
            text = _TASK.split(cell.stub)[-1].strip()
        elif cell.exercise and text:
            found[cell.exercise], text = text, ""
    return found


def solution(course: Course, assignment: str, exercise: str) -> str:
    """For markers alone."""
    return dedent(_source(course, assignment).solutions.get(exercise, ""))


def _source(course: Course, assignment: str) -> source.Source:
    try:
        if known := course.assignments.get(assignment):
            return source.read(known)
    except UserError as error:  # a source that is being edited must not hold up the grades
        warn(f"The pages of {assignment} lack their questions. {error}")
    return source.parse("")
