"""The autograder's zip: this grader, the course's settings, a seed and the versions to run on."""

import io
import platform
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from mcrl_grader.course import source
from mcrl_grader.course.layout import KIT, PACKAGE, REFERENCE, SOLUTIONS, files_in
from mcrl_grader.course.public_data import public_data
from mcrl_grader.engine.job import Job
from mcrl_grader.errors import UserError
from mcrl_grader.files import require_replaceable, write_atomically
from mcrl_grader.gradescope.autograder import ORDER_FILE, Order
from mcrl_grader.gradescope.results import Visibility
from mcrl_grader.release.vetting import vet

_SCRIPTS = ("setup.sh", "run_autograder")
_NOT_FOR_GRADING = ("matplotlib", "nbformat", "nbgrader", "pillow", "traitlets")
_LINUX = {"extra": "", "os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"}


def write_bundle(job: Job, visibility: Visibility, out: Path) -> None:
    require_replaceable(out, "an earlier autograder zip", _is_bundle)
    course = job.course
    if course.settings.late.slip_days and course.settings.late.percent_per_day:
        raise UserError(
            "Gradescope's autograder sees one assignment, so it would charge for late days that "
            "slip days should cover. Set slip_days = 0, and give extensions in Gradescope instead."
        )
    assignment = course.assignment(job.assignment)
    vet(course, assignment, public_data(assignment))
    order = Order(job.assignment, hex(job.seed), course.settings, visibility, _written_points(job))

    files = {name: Path(__file__).with_name(name).read_bytes() for name in _SCRIPTS}
    files[ORDER_FILE] = msgspec.json.encode(order)
    libraries = (*course.settings.extra_imports, *assignment.drawing_libraries)
    files["requirements.txt"] = "\n".join(_pinned(libraries)).encode()
    files["python-version"] = platform.python_version().encode()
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


def _written_points(job: Job) -> dict[str, float]:
    """The points that await a person even in the solution."""
    solution = source.read(job.course.assignment(job.assignment)).text.encode()
    with replace(job, trusted=True).grader() as grader:
        record = grader.grade("solution", f"{job.assignment}.py", solution)
    if record.score is None:
        raise UserError(f"The solution could not be graded: {record.message}")
    return {name: result.pending for name, result in record.exercises.items() if result.pending}


def _pinned(extra_imports: Sequence[str]) -> list[str]:
    """What grading needs on Linux, and what that needs in turn, at the versions installed here."""
    owners = metadata.packages_distributions() if extra_imports else {}
    waiting = [each for each in _needs("mcrl-grader") if each.name not in _NOT_FOR_GRADING]
    waiting += [Requirement(owners.get(module, [module])[0]) for module in extra_imports]
    pins: dict[str, str] = {}
    while waiting:
        needed = waiting.pop()
        if (name := canonicalize_name(needed.name)) in pins:
            continue
        try:
            pins[name] = f"{name}=={Version(metadata.version(name)).public}"
            waiting += _needs(name)
        except metadata.PackageNotFoundError:  # Linux's alone, and this is not Linux
            pins[name] = f"{name}{needed.specifier}"
    return sorted(pins.values())


def _needs(distribution: str) -> list[Requirement]:
    requirements = map(Requirement, metadata.requires(distribution) or ())
    return [each for each in requirements if not each.marker or each.marker.evaluate(_LINUX)]


def _is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {ORDER_FILE, *_SCRIPTS} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False
