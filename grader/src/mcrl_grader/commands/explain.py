"""`mcrl-grader explain`."""

from typing import Annotated

from typer import Option

from mcrl_grader.commands import AssignmentOption, CourseOption, ResultsArgument, StudentOption


def explain(
    out: ResultsArgument,
    assignment: AssignmentOption,
    student: StudentOption,
    exercise: Annotated[str | None, Option(help="Default: each that lost points.")] = None,
    course: CourseOption = None,
) -> None:
    """Answer a regrade request: the student's code, the failing case, and how the grade arose."""
    from mcrl_grader import office
    from mcrl_grader.gradebook.announcing import print_changes
    from mcrl_grader.gradebook.opening import open_gradebook
    from mcrl_grader.review.publishing import publish_if_changed
    from mcrl_grader.text import print_lines

    with open_gradebook(out, course) as book:
        print_changes(book.course, publish_if_changed(book))
        print_lines(office.explain(book, assignment, student, exercise))
