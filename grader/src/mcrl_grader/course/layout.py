"""A course: its settings, and where the files of each assignment are."""

import os
import stat
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import mcrl
import mcrl_reference
from mcrl_grader.course.settings import SETTINGS_FILE, Settings, read_settings
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.text import squashed

AUTHORED_FOLDER = "authored"
FORK_FILE = "fork.toml"
BUILT_FILE = ".built.json"
RELEASE_MANIFEST = ".mcrl-release.json"
NO_COURSE = Path("none")  # as --course, it asks for the default settings
_FOR_DEFAULTS = f"For the default settings, give --course {NO_COURSE}."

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


def product_files() -> set[Path]:
    """The three packages' files. A wheel's copies are left out, so that a checkout has the same."""
    copies = (SOLUTIONS, KIT_PROJECT.parent)
    paths = (path for folder in (KIT, REFERENCE, PACKAGE) for path in files_in(folder))
    return {path for path in paths if path.parent not in copies}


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

    @property
    def drawing_libraries(self) -> tuple[str, ...]:
        """What its figures need. The text tells, so a server can start before the suite loads."""
        code = (path.read_bytes() for path in self.folder.rglob("*.py"))
        return ("matplotlib",) if any(b"review_figure" in each for each in code) else ()


@dataclass(frozen=True)
class Course:
    """Without a folder, a course is the built-in assignments under the default settings."""

    folder: Path | None = None
    settings: Settings = field(default_factory=Settings)

    @staticmethod
    def is_in(folder: Path) -> bool:
        # Unlike a Path's methods, these take a folder that we may not enter for an empty one.
        has_settings = os.path.isfile(folder / SETTINGS_FILE)  # noqa: PTH113
        return has_settings or os.path.isdir(folder / AUTHORED_FOLDER)  # noqa: PTH112

    @classmethod
    def open(cls, folder: Path | None = None) -> "Course":
        """The course in `folder`, or else the one that the working directory lies in."""
        if folder is None and not (folder := enclosing_course(Path.cwd())):
            refuse_course_below(Path.cwd())
        if folder is None or (folder == NO_COURSE and not cls.is_in(folder)):
            return cls()
        root = folder.resolve()
        if not cls.is_in(root):
            raise UserError(f"{folder} has no {SETTINGS_FILE}. `mcrl-grader init` makes one.")
        _refuse_unread_lessons(root)
        if not (root / SETTINGS_FILE).is_file():
            return cls(root)
        course = cls(root, read_settings(root / SETTINGS_FILE))
        for name in course.settings.assignments:
            course.assignment(name)
        return course

    @property
    def description(self) -> str:
        return f"Course: {self.folder or 'none, so the default settings apply'}"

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
        authored = self.folder / AUTHORED_FOLDER
        paths = [*files_in(authored), *authored.glob(f"*/{BUILT_FILE}")]
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}

    def assignment(self, name: str) -> Assignment:
        known = self.assignments
        if name not in known:
            raise UserError(f"There is no assignment {name!r}. {did_you_mean(name, known)}")
        return known[name]


def _refuse_unread_lessons(root: Path) -> None:
    """A built-in lesson cannot be changed by putting a version of it into the course."""
    authored = root / AUTHORED_FOLDER
    built_in = {squashed(name): name for name in BUILT_IN}
    for path in sorted(authored.iterdir()) if authored.is_dir() else ():
        if name := built_in.get(squashed(path.stem)):
            raise UserError(
                f"{path} has the name of a built-in assignment, which it cannot change. Rename it "
                f"or move it away. For a version of your own, run `mcrl-grader fork {name} NEW` "
                f"and edit {AUTHORED_FOLDER}/NEW/source.py."
            )


class UnclearCourse(UserError):
    """No course was named, and it would be a guess to use one or the defaults."""


def enclosing_course(start: Path, downloads: Sequence[Path] = ()) -> Path | None:
    """The course's folder at or above `start`. One within `downloads` is a student's.

    A course's suites are trusted code, so one that a student may have sent is never taken.
    """
    found = [
        folder
        for folder in (start, *start.parents)
        if Course.is_in(folder) and not any(each in folder.parents for each in downloads)
    ]
    if len(found) > 1:
        raise UnclearCourse(
            f"There is a course in {found[0]} and another in {found[1]}. Give --course."
        )
    if found and (found[0] in downloads or _may_be_a_students(found[0])):
        raise UnclearCourse(
            f"The course in {found[0]} was not read, because it may have come from a student. If "
            f"it is yours, give it as --course. {_FOR_DEFAULTS}"
        )
    return found[0] if found else None


def refuse_course_below(start: Path, downloads: Sequence[Path] = ()) -> None:
    """Ask, rather than use the defaults just above the course that was probably meant."""
    if any(start.is_relative_to(each) for each in downloads):
        return
    with suppress(PermissionError):
        for folder in sorted(start.iterdir()):
            if folder not in downloads and Course.is_in(folder) and not _may_be_a_students(folder):
                raise UnclearCourse(
                    f"There is a course in {folder}, but this is being run outside it. Give it as "
                    f"--course. {_FOR_DEFAULTS}"
                )


def _may_be_a_students(folder: Path) -> bool:
    """Whether it holds work as students hand it in, or anyone could have put the course there."""
    names = [*BUILT_IN, *(path.name for path in folder.glob(f"{AUTHORED_FOLDER}/*"))]
    stems = set(map(squashed, names))
    if any(
        path.suffix.lower() in (".py", ".ipynb") and squashed(path.stem.partition(" (")[0]) in stems
        for path in folder.iterdir()
    ):
        return True
    if not folder.stat().st_mode & stat.S_IWOTH or not hasattr(os, "getuid"):
        return False
    parts = (folder / SETTINGS_FILE, folder / AUTHORED_FOLDER)
    return any(part.exists() and part.lstat().st_uid != os.getuid() for part in parts)
