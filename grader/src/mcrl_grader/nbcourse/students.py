"""Where a course keeps each student's files, under any of nbgrader's directory settings."""

import glob
from pathlib import Path
from typing import Literal

from nbgrader.coursedir import CourseDirectory

from mcrl_grader.intake import submission_from
from mcrl_grader.nbcourse.folder import RECORDS_FOLDER
from mcrl_grader.records import Record, read_record, record_path

Step = Literal["source", "submitted", "autograded", "feedback"]


def folder_of(coursedir: CourseDirectory, step: Step, student: str, assignment: str) -> Path:
    return Path(coursedir.format_path(getattr(coursedir, f"{step}_directory"), student, assignment))


def students_in(coursedir: CourseDirectory, assignment: str) -> list[str]:
    """Those with a folder for the assignment in `submitted/`, whatever it holds."""
    before, after = str(folder_of(coursedir, "submitted", "\0", assignment)).split("\0")
    paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")  # noqa: PTH207
    return [path.removeprefix(before).removesuffix(after) for path in paths]


def stored_record(coursedir: CourseDirectory, student: str, assignment: str) -> Record | None:
    """The record behind a student's scores in the gradebook."""
    found = submission_from(
        folder_of(coursedir, "submitted", student, assignment), student, assignment
    )
    path = record_path(Path(coursedir.root, RECORDS_FOLDER), found.student, assignment)
    return read_record(path) if path.exists() else None
