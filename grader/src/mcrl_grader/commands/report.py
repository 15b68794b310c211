"""`mcrl-grader report`."""

from pathlib import Path
from typing import Annotated

import typer

from mcrl_grader.commands import CourseOption


def report(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of `grade`.")],
    course: CourseOption = None,
) -> None:
    """Rebuild grades.csv, the students' pages and the class report, applying marks.csv."""
    from mcrl_grader.gradebook.grades import Hold
    from mcrl_grader.gradebook.opening import open_gradebook
    from mcrl_grader.review.publishing import publish
    from mcrl_grader.review.summary import print_summary

    with open_gradebook(out, course) as book:
        summary = publish(book)
    print_summary(summary)
    is_unfinished = any(Hold.UNFINISHED in each.holds for each in summary.assignments.values())
    if summary.mistakes or is_unfinished:
        raise typer.Exit(1)
