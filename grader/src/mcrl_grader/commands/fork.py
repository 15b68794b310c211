"""`mcrl-grader fork`."""

from typing import Annotated

from typer import Argument, Option

from mcrl_grader.commands import CourseOption


def fork(
    built_in: Annotated[str, Argument(help="Such as control.")],
    new: Annotated[str, Argument(help="The copy's name, in lower case, such as week3.")],
    drop: Annotated[
        list[str] | None, Option(metavar="EXERCISE", help="Leave this out. May be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="EXERCISE", help="Keep only this. May be repeated.")
    ] = None,
    course: CourseOption = None,
) -> None:
    """Copy a built-in assignment into the course folder, to drop, reword or add exercises."""
    from mcrl_grader.course import forking
    from mcrl_grader.course.scaffold import folder_to_author_in
    from mcrl_grader.release.contents import describe

    def names(options: list[str] | None) -> list[str]:
        return [name for option in options or () for name in option.replace(",", " ").split()]

    folder = folder_to_author_in(course)
    copy = forking.fork(folder, built_in, new, drop=names(drop), keep=names(keep))
    print(f"Forked {built_in} to {copy.folder}. The lesson is source.py.")
    for line in describe(copy):
        print(line)
    print(f"After editing it, run `mcrl-grader audit --assignment {new} --short`.")
