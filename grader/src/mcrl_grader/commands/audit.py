"""`mcrl-grader audit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from mcrl_grader.audit.plan import GRADINGS, Part, Plan
from mcrl_grader.commands import CourseOption


def audit(
    assignment: Annotated[list[str] | None, Option(help="Repeatable. Default: all.")] = None,
    exercise: Annotated[list[str] | None, Option(help="Repeatable. Default: all.")] = None,
    part: Annotated[list[Part] | None, Option(help="Repeatable. Default: all.")] = None,
    course: CourseOption = None,
    short: Annotated[bool, Option("--short", help="One seed, and a sample of mutants.")] = False,
    gradings: Annotated[
        int | None, Option(min=1, help=f"Of right work, for each assignment. Default: {GRADINGS}.")
    ] = None,
    seed: Annotated[int, Option(help="The first of the seeds.")] = Plan.seed,
    jobs: Annotated[int | None, Option(min=1, help="Default: one for each core.")] = None,
    json: Annotated[Path | None, Option(dir_okay=False, help="Write the findings here.")] = None,
    markdown: Annotated[Path | None, Option(dir_okay=False, help="Write the tables here.")] = None,
) -> None:
    """Measure how well the suites catch wrong work and accept right work."""
    import msgspec

    from mcrl_grader.audit.report import as_markdown, as_text, is_json_report, is_markdown_report
    from mcrl_grader.audit.run import assignments_to_audit, run_audit
    from mcrl_grader.course.layout import Course
    from mcrl_grader.engine.pool import cores
    from mcrl_grader.errors import UserError
    from mcrl_grader.files import require_replaceable, write_atomically

    if json and markdown and json.resolve() == markdown.resolve():
        raise UserError("--json and --markdown name the same file. Give each its own.")
    for path, is_report in ((json, is_json_report), (markdown, is_markdown_report)):
        if path:
            require_replaceable(path, "an earlier audit's report", is_report)
    opened = Course.open(course)
    print(opened.description, flush=True)
    plan = Plan(short, tuple(part or ()), tuple(exercise or ()), gradings, seed, jobs or cores())
    found = []
    for name in assignments_to_audit(opened, assignment or [], plan):
        found.append(run_audit(opened, name, plan))
        print(as_text(found[-1]), flush=True)
        if json:
            write_atomically(json, msgspec.json.format(msgspec.json.encode(found), indent=1))
        if markdown:
            write_atomically(markdown, "\n".join(map(as_markdown, found)).encode())
    if any(findings.shortfalls for findings in found):
        raise typer.Exit(1)
