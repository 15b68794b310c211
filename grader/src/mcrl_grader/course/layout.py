"""A course: its settings, and where the files of each assignment are."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import mcrl
import mcrl_reference
from mcrl_grader.course.settings import SETTINGS_FILE, Settings, read_settings
from mcrl_grader.errors import UserError, did_you_mean

AUTHORED_FOLDER = "authored"

PACKAGE = Path(__file__).parents[1]
SUITES = PACKAGE / "suites"
KIT = Path(mcrl.__file__).parent
REFERENCE = Path(mcrl_reference.__file__).parent
# A wheel carries copies of what a checkout keeps at its top level.
_IN_CHECKOUT = not (PACKAGE / "solutions").is_dir()
SOLUTIONS = PACKAGE.parents[2] / "solutions" if _IN_CHECKOUT else PACKAGE / "solutions"
KIT_PROJECT = (KIT.parents[1] if _IN_CHECKOUT else PACKAGE / "kit") / "pyproject.toml"

_LISTED = tomllib.loads((SUITES / "assignments.toml").read_text(encoding="utf-8"))
CHAPTER: tuple[str, ...] = tuple(_LISTED["chapter"])
BUILT_IN: tuple[str, ...] = (*CHAPTER, *_LISTED["further"])


def files_in(folder: Path) -> list[Path]:
    """A folder's files, without the caches and dot-files that tools leave in it."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


@dataclass(frozen=True)
class Assignment:
    """The files of one assignment.

    A built-in one keeps its source in `solutions/` and its public checks in the kit. An authored
    one keeps both in `folder`. Nothing else tells them apart.
    """

    name: str
    folder: Path  # hidden checks and their modules, bugs.toml, survivors.toml and right_*.py
    source: Path  # lesson, tasks and solutions
    public: Path  # public checks and hints

    @classmethod
    def built_in(cls, name: str) -> "Assignment":
        return cls(name, SUITES / name, SOLUTIONS / f"{name}.py", KIT / "public" / f"{name}.py")

    @classmethod
    def authored(cls, folder: Path) -> "Assignment":
        return cls(folder.name, folder, folder / "source.py", folder / "public.py")

    @property
    def suite_files(self) -> list[Path]:
        """The files that pytest collects the hidden checks from."""
        return [*self.folder.glob("suite.py"), *sorted(self.folder.glob("test_*.py"))]


@dataclass(frozen=True)
class Course:
    """Without a folder, a course is the built-in assignments under the default settings."""

    folder: Path | None = None
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def open(cls, folder: Path | None = None) -> "Course":
        """The course in `folder`, or else in the working directory if that holds one."""
        root = (folder or Path.cwd()).resolve()
        if not (root / SETTINGS_FILE).is_file():
            if (root / AUTHORED_FOLDER).is_dir():
                return cls(root)
            if folder:
                raise UserError(f"{folder} has no {SETTINGS_FILE}. `mcrl-grader init` makes one.")
            return cls()
        course = cls(root, read_settings(root / SETTINGS_FILE))
        for name in course.settings.assignments:
            course.assignment(name)
        return course

    @property
    def assignments(self) -> dict[str, Assignment]:
        found = {name: Assignment.built_in(name) for name in BUILT_IN}
        if self.folder:
            for source in sorted(self.folder.glob(f"{AUTHORED_FOLDER}/*/source.py")):
                found[source.parent.name] = Assignment.authored(source.parent)
        return found

    def authored_files(self) -> dict[str, bytes]:
        """The course's own assignments, by path within it, to rebuild them on another machine."""
        if not self.folder:
            return {}
        paths = files_in(self.folder / AUTHORED_FOLDER)
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}

    def assignment(self, name: str) -> Assignment:
        known = self.assignments
        if name not in known:
            raise UserError(f"There is no assignment {name!r}. {did_you_mean(name, known)}")
        return known[name]
