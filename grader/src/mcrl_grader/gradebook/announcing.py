"""Telling the instructor which course a command used, and which final grades it changed."""

from collections.abc import Iterator, Sequence

from mcrl_grader.course.layout import Course
from mcrl_grader.gradebook.book import Change
from mcrl_grader.sheets import number_text
from mcrl_grader.text import print_lines

_MOST_NEWLY_FINAL = 20  # to list; every change to a grade that was final is listed


def print_changes(course: Course, changes: Sequence[Change]) -> None:
    print_lines([course.description, *change_lines(changes)])


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    moved = [change for change in changes if change.before]
    new = [change for change in changes if not change.before]
    if moved:
        yield f"Final grades that changed: {len(moved):,}"
        yield from (f"{_who(c)} {_points(c.before)} -> {_points(c.after) or c.hold}" for c in moved)
    if new:
        yield f"Grades that became final: {len(new):,}"
        shown = new if len(new) <= _MOST_NEWLY_FINAL else []
        yield from (f"{_who(change)} {_points(change.after)}" for change in shown)


def _who(change: Change) -> str:
    return f"  {change.student}, {change.assignment}:"


def _points(points: tuple[float, float] | None) -> str:
    return " of ".join(map(number_text, points or ()))
