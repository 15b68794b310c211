"""`mcrl-grader confirm`."""

from typing import Annotated

from typer import Option

from mcrl_grader.commands import AssignmentOption, CourseOption, ResultsArgument
from mcrl_grader.errors import UserError


def confirm(
    out: ResultsArgument,
    assignment: AssignmentOption,
    student: Annotated[str | None, Option(help="Default: everyone, for --exercise.")] = None,
    exercise: Annotated[str | None, Option(help="Default: all, for --student.")] = None,
    scale: Annotated[bool, Option("--scale", help="Keep each share of the points.")] = False,
    discard: Annotated[bool, Option("--discard", help="Withdraw them instead.")] = False,
    course: CourseOption = None,
) -> None:
    """Keep the marks, overrides and days late that were entered for other work or other points.

    For one student, it also accepts a draft, or a file that looks like another assignment.
    """
    from mcrl_grader import office

    if not student and not exercise:
        raise UserError("Give --student, --exercise or both.")
    if scale and discard:
        raise UserError("Give either --scale or --discard.")
    with office.deciding(out, course) as book:
        office.confirm(book, assignment, student, exercise, scale=scale, discard=discard)
