"""`mcrl-grader similar`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mcrl_grader.commands import AssignmentOption, CourseOption, ResultsArgument


def similar(
    out: ResultsArgument,
    assignment: AssignmentOption,
    past: Annotated[
        list[Path] | None,
        Option(exists=True, help="An earlier term's results or download. May be repeated."),
    ] = None,
    course: CourseOption = None,
) -> None:
    """List submissions that share unusually much with each other, earlier terms or the key."""
    from mcrl_grader.gradebook.announcing import print_changes
    from mcrl_grader.gradebook.opening import open_gradebook
    from mcrl_grader.review.publishing import publish_if_changed
    from mcrl_grader.similarity.report import find_similar
    from mcrl_grader.text import print_lines

    with open_gradebook(out, course) as book:
        print_changes(book.course, publish_if_changed(book))
        print_lines(find_similar(book, assignment, past or []))
