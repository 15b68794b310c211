"""`mcrl-grader gradescope`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from mcrl_grader.commands import AssignmentOption, CourseOption


def gradescope(
    assignment: AssignmentOption,
    out: Annotated[Path, Option(help="The zip to write. Keep it from students.")],
    visibility: Annotated[
        Literal["visible", "after_due_date", "after_published", "hidden"],
        Option(help="When students see their marks and feedback."),
    ] = "after_due_date",
    seed: Annotated[int | None, Option(help="Default: a fresh secret one.")] = None,
    course: CourseOption = None,
) -> None:
    """Build the autograder zip for one Gradescope assignment."""
    import secrets

    from mcrl_grader.course.layout import Course
    from mcrl_grader.engine.job import Job
    from mcrl_grader.errors import UserError
    from mcrl_grader.gradescope.bundle import write_bundle

    if out.suffix.lower() != ".zip":
        raise UserError(f"--out names the zip to write, such as {assignment}.zip.")
    job = Job(Course.open(course), assignment, secrets.randbits(128) if seed is None else seed)
    print(job.course.description)
    write_bundle(job, visibility, out)
    print(f"Wrote {out}. Upload it under Configure Autograder.")
