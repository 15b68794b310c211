"""`mcrl-grader new`."""

from typing import Annotated

from typer import Argument

from mcrl_grader.commands import CourseOption


def new(
    name: Annotated[str, Argument(help="In lower case, such as rejection_sampling.")],
    course: CourseOption = None,
) -> None:
    """Start an assignment of your own in the course folder, with working examples in it."""
    from mcrl_grader.course.scaffold import folder_to_author_in, scaffold

    folder = scaffold(folder_to_author_in(course), name)
    print(f"Started {folder}: source.py, suite.py, public.py and bugs.toml.")
    print(f"Edit them, then prove them with `mcrl-grader audit --assignment {name}`.")
