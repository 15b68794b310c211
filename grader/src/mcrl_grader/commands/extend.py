"""`mcrl-grader extend`."""

from typing import Annotated

from typer import Option

from mcrl_grader.commands import AssignmentOption, CourseOption, ResultsArgument, StudentOption
from mcrl_grader.errors import UserError


def extend(
    out: ResultsArgument,
    assignment: AssignmentOption,
    student: StudentOption,
    days: Annotated[float | None, Option(help="How many days after the due date.")] = None,
    until: Annotated[str | None, Option(help="Such as 2030-01-31 or '2030-01-31 17:00'.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take the extension back.")] = False,
    course: CourseOption = None,
) -> None:
    """Give a student a later deadline, before or after their work comes."""
    from mcrl_grader import office

    if (days is not None) + (until is not None) + undo != 1:
        raise UserError("Give one of --days, --until or --undo.")
    with office.deciding(out, course, may_be_new=True) as book:
        office.extend(book, assignment, student, days, until)
