"""`mcrl-grader report`."""

from typing import Annotated

import typer
from typer import Option

from mcrl_grader.commands import CourseOption, ResultsArgument
from mcrl_grader.errors import UserError


def report(
    out: ResultsArgument,
    course: CourseOption = None,
    restore: Annotated[
        bool, Option("--restore", help="Write back the values that marks.csv has lost.")
    ] = False,
    withdraw: Annotated[
        bool, Option("--withdraw", help="Withdraw the values that marks.csv has lost.")
    ] = False,
) -> None:
    """Rebuild grades.csv, the students' pages and the class report, applying marks.csv."""
    from mcrl_grader.gradebook.grades import Hold
    from mcrl_grader.gradebook.opening import open_gradebook
    from mcrl_grader.gradebook.typed import restore_marks, take_in_marks
    from mcrl_grader.review.publishing import publish
    from mcrl_grader.review.summary import print_summary

    if restore and withdraw:
        raise UserError("Give either --restore or --withdraw.")
    with open_gradebook(out, course) as book:
        if restore:
            restore_marks(book)
        elif withdraw:
            take_in_marks(book, is_deliberate=True)
        summary = publish(book)
    print_summary(summary)
    is_unfinished = any(Hold.UNFINISHED in each.holds for each in summary.assignments.values())
    if summary.mistakes or is_unfinished:
        raise typer.Exit(1)
