"""One module for each `mcrl-grader` command, holding a function of the same name.

`--help` imports every module here, so each imports its machinery only when run.
"""

from pathlib import Path
from typing import Annotated

import typer

CourseOption = Annotated[
    Path | None,
    typer.Option(help="The course's folder, or `none`. Default: the course that this lies in."),
]
ResultsArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="The --out folder of `grade`.")
]
AssignmentOption = Annotated[str, typer.Option(help="Such as prediction.")]
StudentOption = Annotated[str, typer.Option(help="The student's id, as in grades.csv.")]
