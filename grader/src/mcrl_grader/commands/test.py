"""`mcrl-grader test`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mcrl_grader.commands import AssignmentOption


def test(
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="A .py or .ipynb file.")],
    assignment: AssignmentOption,
    exercise: Annotated[list[str] | None, Option(help="Repeatable. Default: all.")] = None,
    seed: Annotated[int | None, Option(help="Default: a fresh one.")] = None,
    student: Annotated[str, Option(help="Whose variant. Default: the folder's name.")] = "",
    course: Annotated[
        Path | None,
        Option(help="The course folder. Default: this folder, unless FILE is in it too."),
    ] = None,
    trust_submissions: Annotated[
        bool, Option("--trust-submissions", help="Run even where code cannot be confined.")
    ] = False,
) -> None:
    """Run the hidden suite on one file under pytest, reading no configuration beside it."""
    from mcrl_grader.pytest_run import course_apart_from, run_suite

    options = [f"--submission={file}", f"--submission-student={student}"]
    options += [] if seed is None else [f"--submission-seed={seed}"]
    options += ["--trust-submissions"] if trust_submissions else []
    opened = course_apart_from(file, course)
    raise typer.Exit(run_suite(opened, assignment, exercise or [], options))
