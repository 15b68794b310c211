"""`mcrl-grader release`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mcrl_grader.commands import CourseOption


def release(
    out: Annotated[Path, Option(help="The folder to give to students.")],
    course: CourseOption = None,
    assignment: Annotated[
        list[str] | None, Option(help="Release only this one. May be repeated.")
    ] = None,
) -> None:
    """Write what students receive: stubs, notebooks, the kit and a README."""
    from mcrl_grader import release as releases
    from mcrl_grader.course.layout import Course
    from mcrl_grader.release.contents import describe
    from mcrl_grader.release.folder import other_files
    from mcrl_grader.release.vetting import answers_to_others, unnamed_bugs
    from mcrl_grader.text import listed

    opened = Course.open(course)
    print(opened.description)
    names = releases.release(opened, out, assignment or ())
    print(f"Released {', '.join(names)} to {out.resolve()}")
    for name in names:
        released = opened.assignment(name)
        unnamed = unnamed_bugs(released, releases.public_data(released))
        for line in (*describe(released), *unnamed, *answers_to_others(opened, released)):
            print(line)
    print("Solutions get all the autograded marks and stubs get none.")
    if others := other_files(out):
        print(f"No release wrote {listed(others)}. Look at that before students get the folder.")
    else:
        print("Give students that folder.")
