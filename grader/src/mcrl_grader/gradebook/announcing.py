"""Telling the instructor which course a command used, and which final grades it changed."""

from collections.abc import Iterator, Sequence

from mcrl_grader.course.layout import Course
from mcrl_grader.gradebook.book import Change
from mcrl_grader.sheets import points_text
from mcrl_grader.text import print_lines

_MOST_NEWLY_FINAL = 20  # to list; every change to a grade that was final is listed


def print_changes(course: Course, changes: Sequence[Change]) -> None:
    print_lines([course.description, *change_lines(changes)])


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    moved = [change for change in changes if change.before]
    new = [change for change in changes if not change.before]
    if moved:
        yield f"Final grades that changed: {len(moved):,}"
        yield from map(_line, moved)
    if new:
        yield f"Grades that became final: {len(new):,}"
        if len(new) <= _MOST_NEWLY_FINAL:
            yield from map(_line, new)


def _line(change: Change) -> str:
    before = f"{points_text(*change.before)} -> " if change.before else ""
    after = points_text(*change.after) if change.after else change.hold
    return f"  {change.student}, {change.assignment}: {before}{after}"
