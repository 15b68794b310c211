"""`mcrl-grader export`."""

from pathlib import Path
from typing import Annotated

import typer

from mcrl_grader.commands import CourseOption


def export(
    graded: Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of `grade`.")],
    assignment: Annotated[str, typer.Option(help="The assignment to post.")],
    into: Annotated[Path, typer.Option(help="The Canvas gradebook or Moodle worksheet.")],
    out: Annotated[Path, typer.Option(help="Where to write the filled-in copy.")],
    column: Annotated[str, typer.Option(help="The heading of the column to fill in.")] = "",
    scale: Annotated[bool, typer.Option("--scale", help="Convert to the LMS's maximum.")] = False,
    course: CourseOption = None,
) -> None:
    """Fill in a downloaded Canvas gradebook or Moodle worksheet with the final grades."""
    from mcrl_grader.lms.exporting import export_grades

    export_grades(graded, assignment, into, out, column=column, scale=scale, course_folder=course)
