"""`mcrl-grader grade`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mcrl_grader.commands import AssignmentOption, CourseOption


def grade(
    submissions: Annotated[
        Path, Argument(help="A folder with one folder for each student, or an LMS download.")
    ],
    assignment: AssignmentOption,
    out: Annotated[Path, Option(help="Where records, grades.csv and the reports go.")],
    seed: Annotated[int | None, Option(help="Default: a secret one, kept in the folder.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Default: one for each core.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask cluster to use.")] = None,
    roster: Annotated[Path | None, Option(help="A class list, to find absentees and ids.")] = None,
    course: CourseOption = None,
    trust_submissions: Annotated[
        bool, Option("--trust-submissions", help="Grade even where code cannot be confined.")
    ] = False,
) -> None:
    """Grade a class. A rerun grades only what has changed.

    Given the submitted folder of an nbgrader course, it writes the gradebook too.
    """
    from mcrl_grader.classroom import grade_class
    from mcrl_grader.gradebook.belonging import course_of
    from mcrl_grader.review.summary import print_summary

    outcome = grade_class(
        course_of(out, course, submissions),
        assignment,
        submissions,
        out,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        roster=roster,
        trusted=trust_submissions,
    )
    print_summary(outcome.summary)
    if outcome.in_gradebook:
        print("Formgrader and `nbgrader export` have these grades too. Mark there or here.")
    if outcome.faults:
        raise typer.Exit(1)
