"""`source/NAME/`: a copy of an assignment, made from its one source and kept in step with it."""

import json
from pathlib import Path
from string import Template

import nbformat

from mcrl.checking.packs import RELEASED_KIT
from mcrl_grader.course.attachments import attachments
from mcrl_grader.course.copies import content_of, stamp, where_to_edit
from mcrl_grader.course.layout import BUILT_IN, Course, files_in
from mcrl_grader.errors import UserError
from mcrl_grader.files import HARMLESS, read_text
from mcrl_grader.nbcourse.notebooks import source_notebook
from mcrl_grader.release import public_data
from mcrl_grader.release.contents import assignment_files, guide, kit_files, points_of
from mcrl_grader.release.folder import write_release
from mcrl_grader.release.one_source import require_one_source
from mcrl_grader.release.placing import withdrawn
from mcrl_grader.release.vetting import vet
from mcrl_grader.text import listed, warn

_README = Path(__file__).with_name("templates") / "README.md"


def write_source(course: Course, name: str, place: Path) -> str:
    assignment, shown = course.assignment(name), f"{place.parent.name}/{place.name}"
    if any(place.glob("*.ipynb")) and not (place / RELEASED_KIT).is_dir():
        raise UserError(f"{shown} is another assignment of yours, so {name} was not added.")
    if name in BUILT_IN:
        require_one_source(course, assignment)
    else:
        vet(course, assignment, public_data(assignment))
    files = {f"{place.name}/{path}": data for path, data in _files(course, name).items()}
    unwanted = [f"{place.name}/{path}" for path in withdrawn(place, [assignment])]
    try:
        # From the folder above, so that the list of what we wrote is not released with it.
        write_release(place.parent, files, unwanted)
    except UserError as error:
        raise UserError(
            f"{shown} was left as it is, since a file of ours has been saved over there. To renew "
            f"it, move the folder away and run `mcrl-grader init`. {where_to_edit(assignment)}"
        ) from error
    return f"{shown} is ready."


def bring_up_to_date(course: Course, name: str, place: Path) -> None:
    """Before students' copy is made of it. Raises UserError if it has been edited."""
    assignment = course.assignment(name)
    require_one_source(course, assignment)
    files = _files(course, name)
    if withdrawn(place, [assignment]) or not all(_holds(place / p, files[p]) for p in files):
        write_source(course, name, place)
    present = [path.relative_to(place).as_posix() for path in files_in(place)]
    if added := [p for p in present if p not in {*files, *HARMLESS} and not p.startswith("kit/")]:
        warn(
            f"Only nbgrader's students get {listed(added)} in {place}, and graded code cannot read "
            f"a file from there. Data belongs beside the lesson. {where_to_edit(assignment)}"
        )


def _files(course: Course, name: str) -> dict[str, bytes]:
    assignment = course.assignment(name)
    notebook = source_notebook(course, name, points_of(course, name))
    stamp(notebook)
    released = kit_files(course) | assignment_files(course, assignment, public_data(assignment))
    attached = attachments(assignment)
    return {
        **{p: data for p, data in released.items() if p.startswith("kit/") or p in attached},
        **guide(),
        "README.md": Template(read_text(_README)).substitute(name=name).encode(),
        f"{name}.ipynb": nbformat.writes(notebook).encode() + b"\n",
    }


def _holds(path: Path, data: bytes) -> bool:
    if path.is_file() and path.suffix == ".ipynb":
        saved, wanted = json.loads(path.read_bytes()), json.loads(data)
        return content_of(saved) == content_of(wanted)
    return path.is_file() and path.read_bytes() == data
