"""`mcrl-grader correct`."""

from typing import Annotated

from typer import Option

from mcrl_grader.commands import AssignmentOption, CourseOption, ResultsArgument
from mcrl_grader.errors import UserError


def correct(
    out: ResultsArgument,
    assignment: AssignmentOption,
    give: Annotated[str | None, Option(help="An exercise whose points everyone gets.")] = None,
    drop: Annotated[str | None, Option(help="An exercise to leave out of every grade.")] = None,
    student: Annotated[str | None, Option(help="Whose total --add changes.")] = None,
    add: Annotated[float | None, Option(help="Points to add. Negative takes them.")] = None,
    reason: Annotated[str, Option(help="Kept in the history.")] = "",
    undo: Annotated[bool, Option("--undo", help="Take this correction back.")] = False,
    course: CourseOption = None,
) -> None:
    """Give everyone an exercise's points, drop an exercise, or change one student's total."""
    from mcrl_grader import office
    from mcrl_grader.gradebook.decisions import Kind

    is_one_thing = sum(map(bool, (give, drop, student))) == 1
    if not is_one_thing or (add is not None) != bool(student and not undo):
        raise UserError(
            "Give one of --give EXERCISE, --drop EXERCISE, or --student ID with --add POINTS. To "
            "take back all of a student's added points, give --student ID --undo."
        )
    with office.deciding(out, course) as book:
        if student:
            office.adjust(book, assignment, student, add, reason)
        else:
            kind = Kind.FULL_MARKS if give else Kind.DROP
            office.correct_exercise(book, assignment, kind, give or drop or "", reason, undo=undo)
