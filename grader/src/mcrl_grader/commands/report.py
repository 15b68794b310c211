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
    from mcrl_grader.gradebook.folder import course_of, finished
    from mcrl_grader.review.publishing import publish
    from mcrl_grader.review.summary import print_summary

    with finished(out):
        summary = publish(out, course_of(out, course))
    print_summary(summary)
    if summary.mistakes:
        raise typer.Exit(1)
