"""Noticing an edit to a copy of a lesson, which would reach some students and not others."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from mcrl_grader.course import source
from mcrl_grader.course.layout import BUILT_IN, RELEASE_MANIFEST, Assignment, Course
from mcrl_grader.errors import UserError
from mcrl_grader.files import is_as_written, written_files
from mcrl_grader.text import warn


def where_to_edit(assignment: Assignment) -> str:
    if assignment.name in BUILT_IN:
        return (
            f"To change the lesson, run `mcrl-grader fork {assignment.name} NEW` and edit "
            "authored/NEW/source.py. Points and skipped exercises are set in course.toml."
        )
    return f"Make the change in {assignment.source}, or for points in course.toml."


def content_of(notebook: Mapping[str, Any]) -> str:
    """A digest of the text and the points, which opening, running and saving do not change."""
    cells = [
        (text, float(cell["metadata"].get("nbgrader", {}).get("points", 0)))
        for cell in notebook["cells"]
        if (text := "".join(cell["source"]).strip())
    ]
    return sha256(repr(cells).encode()).hexdigest()


def stamp(notebook: Any) -> None:
    notebook["metadata"]["mcrl"] = {"content": content_of(notebook)}


def matches_stamp(path: Path) -> bool | None:
    """None if the notebook has no stamp."""
    notebook = _read_notebook(path)
    stamped = notebook["metadata"].get("mcrl", {}).get("content")
    return None if stamped is None else bool(stamped == content_of(notebook))


def edited_copies(course: Course, assignment: Assignment) -> Iterator[str]:
    """Each edited copy in the course's folder, with what to do about it."""
    name = assignment.name
    for manifest in course.folder.glob(f"*/{RELEASE_MANIFEST}") if course.folder else ():
        written = written_files(manifest)
        if f"{name}/{name}.ipynb" not in written:
            continue  # it is not nbgrader's source folder
        for place, digests in written.items():
            path = manifest.parent / place
            if not place.startswith(f"{name}/") or not path.is_file():
                continue
            if not (is_as_written(path, digests) or _is_only_resaved(path)):
                yield (
                    f"{path} has been edited, but it is only a copy. {where_to_edit(assignment)} "
                    f"Then move {manifest.parent / name} away, and run `mcrl-grader init` again."
                )
    if assignment.source.parent == assignment.folder:
        yield from _unlike_the_source(assignment)


def warn_of_edited_copies(course: Course, name: str) -> None:
    """Students have had their handout by now, so a stray edit must not hold up their grades."""
    assignment = course.assignment(name)
    try:
        problem = next(edited_copies(course, assignment), "")
    except UserError as error:
        problem = str(error)
    if problem:
        warn(f"Grading goes by {assignment.source}. {problem}")


def _is_only_resaved(path: Path) -> bool:
    return path.suffix == ".ipynb" and bool(matches_stamp(path))


def _unlike_the_source(assignment: Assignment) -> Iterator[str]:
    """A lesson's twin in its own folder is fine while it says the same, as jupytext's pairs do."""
    lesson = "".join(cell.text for cell in source.read(assignment).cells)
    for stem in ("source", assignment.name):
        if (twin := assignment.folder / f"{stem}.ipynb").is_file():
            text = "".join("".join(cell["source"]) for cell in _read_notebook(twin)["cells"])
            if "".join(text.split()) != "".join(lesson.split()):
                yield (
                    f"{twin} differs from source.py, which alone is read. "
                    f"{where_to_edit(assignment)} Then move the notebook away."
                )


def _read_notebook(path: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(path.read_bytes())
        return {"cells": list(notebook["cells"]), "metadata": dict(notebook["metadata"])}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} is not a readable notebook. Move it away.") from error
