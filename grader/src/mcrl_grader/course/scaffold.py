"""Starting an assignment of the instructor's own."""

import re
import sys
from pathlib import Path

from mcrl.libraries import ALLOWED_IMPORTS, DISPLAY_IMPORTS
from mcrl_grader.course.layout import AUTHORED_FOLDER, BUILT_IN, Course, enclosing_course, files_in
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.text import squashed

_TEMPLATE = Path(__file__).with_name("templates") / "assignment"


def folder_to_author_in(course: Path | None) -> Path:
    """The course that is named, the one that this is run in, or else a new one right here."""
    here = Path.cwd()
    return course or (here if Course.is_in(here) else enclosing_course(here)) or here


def scaffold(course_folder: Path, name: str) -> Path:
    files = {path.name: path.read_bytes() for path in files_in(_TEMPLATE)}
    return start_assignment(course_folder, name, files)


def start_assignment(course_folder: Path, name: str, files: dict[str, bytes]) -> Path:
    require_usable_name(name)
    if squashed(name) in map(squashed, BUILT_IN):
        raise UserError(f"{name} is a built-in assignment. Choose another name.")
    folder = course_folder.resolve() / AUTHORED_FOLDER / name
    if folder.exists():
        raise UserError(f"{folder} exists already, and was left as it is.")
    course_folder.mkdir(parents=True, exist_ok=True)
    folder.parent.mkdir(mode=0o700, exist_ok=True)  # it holds solutions
    # A folder counts as an assignment once it has its source.
    for place in sorted(files, key=lambda place: place == "source.py"):
        write_atomically(folder / place, files[place])
    return folder


def require_usable_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise UserError(
            "A name is a lower-case letter and then up to 39 more letters, digits or underscores."
        )
    if name in {*sys.stdlib_module_names, *ALLOWED_IMPORTS, *DISPLAY_IMPORTS, "pytest"}:
        raise UserError(f"A student's {name}.py would hide Python's {name}. Choose another name.")
    if name in ("start", "conftest") or name.startswith("test_"):
        raise UserError(f"A release needs {name}.py for itself. Choose another name.")
