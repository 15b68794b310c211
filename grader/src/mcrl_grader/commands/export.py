"""`mcrl-grader export`."""

from pathlib import Path
from typing import Annotated

import typer

from mcrl_grader.commands import CourseOption, ResultsArgument


def export(
    graded: ResultsArgument,
    assignment: Annotated[str, typer.Option(help="The assignment to post.")],
    into: Annotated[Path, typer.Option(help="The Canvas gradebook or Moodle worksheet.")],
    out: Annotated[Path, typer.Option(help="Where to write the file to upload.")],
    column: Annotated[str, typer.Option(help="The heading of the column to fill in.")] = "",
    scale: Annotated[bool, typer.Option("--scale", help="Convert to the LMS's maximum.")] = False,
    feedback: Annotated[
        Path | None,
        typer.Option(metavar="ZIP", help="Also write the feedback, for the LMS's bulk upload."),
    ] = None,
    course: CourseOption = None,
    individually: Annotated[
        bool,
        typer.Option("--individually", help="Canvas is set to grade a group's members one by one."),
    ] = False,
) -> None:
    """Fill in a downloaded Canvas gradebook or Moodle worksheet with the final grades."""
    from mcrl_grader.exporting import export_grades

    export_grades(
        graded,
        assignment,
        into,
        out,
        column=column,
        scale=scale,
        feedback=feedback,
        course=course,
        individually=individually,
    )
