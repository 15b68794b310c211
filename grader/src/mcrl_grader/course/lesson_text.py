"""A handout's own words, by which the grader and the kit tell a student's from ours."""

from collections.abc import Sequence

from mcrl.submission.stray_answers import LessonText
from mcrl_grader.course.frame import CLOSING
from mcrl_grader.course.lesson import Cell
from mcrl_grader.course.source import Source


def lesson_text(source: Source, cells: Sequence[Cell], script: str) -> LessonText:
    """`cells` are the lesson's, and `script` is the whole handout."""
    following = [cell.exercise for cell in cells[1:]] + [""]
    parts = [
        (cell.stub, cell.exercise if cell.is_code else next_exercise)
        for cell, next_exercise in zip(cells, following, strict=True)
    ]
    is_function = {name: exercise.is_function for name, exercise in source.exercises.items()}
    return LessonText(f"{script}\n{CLOSING}", parts, is_function)
