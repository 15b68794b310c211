"""The autograder's zip: this grader, the course's settings and a seed."""

import io
import zipfile
from importlib import metadata
from pathlib import Path

import msgspec

from mcrl_grader.course.layout import KIT, PACKAGE, REFERENCE, SOLUTIONS, Course, files_in
from mcrl_grader.course.public_data import public_data
from mcrl_grader.engine.job import Job
from mcrl_grader.files import require_replaceable, write_atomically
from mcrl_grader.gradescope.autograder import ORDER_FILE, Order, Visibility
from mcrl_grader.release.vetting import vet

_SCRIPTS = ("setup.sh", "run_autograder")
_NOT_FOR_GRADING = ("matplotlib", "nbformat", "nbgrader", "traitlets")


def write_bundle(job: Job, visibility: Visibility, out: Path) -> None:
    require_replaceable(out, "an earlier autograder zip", _is_bundle)
    course: Course = job.course
    assignment = course.assignment(job.assignment)
    vet(course, assignment, public_data(assignment))
    order = Order(job.assignment, hex(job.seed), course.settings, visibility)
    needs = metadata.requires("mcrl-grader") or []
    needs = [n for n in needs if "extra ==" not in n and not n.startswith(_NOT_FOR_GRADING)]
    owners = metadata.packages_distributions() if course.settings.extra_imports else {}
    needs += [owners.get(module, [module])[0] for module in course.settings.extra_imports]

    files = {name: Path(__file__).with_name(name).read_bytes() for name in _SCRIPTS}
    files |= {ORDER_FILE: msgspec.json.encode(order), "requirements.txt": "\n".join(needs).encode()}
    files |= course.authored_files()
    folders = {f"lib/{package.name}": package for package in (KIT, REFERENCE, PACKAGE)}
    for place, folder in (folders | {f"lib/{PACKAGE.name}/solutions": SOLUTIONS}).items():
        for path in files_in(folder):
            files[f"{place}/{path.relative_to(folder).as_posix()}"] = path.read_bytes()

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the modes would be ignored
            entry.external_attr = (0o100700 if name in _SCRIPTS else 0o100600) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    write_atomically(out, buffer.getvalue(), mode=0o600)


def _is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {ORDER_FILE, *_SCRIPTS} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False
