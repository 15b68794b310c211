"""Where a course keeps each student's files, under any of nbgrader's directory settings."""

import glob
from pathlib import Path
from typing import Literal, get_args

from nbgrader.coursedir import CourseDirectory

Step = Literal["source", "release", "submitted", "autograded", "feedback"]


def folder_of(coursedir: CourseDirectory, step: Step, student: str, assignment: str) -> Path:
    return Path(coursedir.format_path(getattr(coursedir, f"{step}_directory"), student, assignment))


def is_nbgraders(coursedir: CourseDirectory, path: Path) -> bool:
    """Whether it is within a folder that nbgrader fills, clears or hands out."""
    names = (getattr(coursedir, f"{step}_directory") for step in get_args(Step))
    return any(path.resolve().is_relative_to(Path(coursedir.root, n).resolve()) for n in names)


def students_in(coursedir: CourseDirectory, assignment: str) -> list[str]:
    """Those with a folder for the assignment in `submitted/`, whatever it holds."""
    before, after = str(folder_of(coursedir, "submitted", "\0", assignment)).split("\0")
    paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")  # noqa: PTH207
    return [path.removeprefix(before).removesuffix(after) for path in paths]
