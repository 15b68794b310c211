"""Making a fork: a built-in assignment, copied under a new name for the instructor to edit."""

import json
import re
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

from mcrl_grader.course import built, lesson, source
from mcrl_grader.course.layout import BUILT_IN, FORK_FILE, SUITES, Assignment, files_in
from mcrl_grader.course.public_data import public_data
from mcrl_grader.course.scaffold import start_assignment
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_text

_SHARED = "shared"
_IMPORT = re.compile(r"^( *)from mcrl_grader\.suites\.(\w+)\.?", re.MULTILINE)
_ORIGIN = """\
# An exercise that is listed here and is no longer in source.py is dropped. Its checks, hints, bugs
# and survivors are then passed over, and count again if you put it back.
of = "{name}"
inherited = {exercises}
"""


def fork(
    course_folder: Path,
    built_in: str,
    name: str,
    *,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
) -> Assignment:
    """Without the exercises in `drop` or, if `keep` names any, with only those."""
    if built_in not in BUILT_IN:
        advice = did_you_mean(built_in, BUILT_IN)
        raise UserError(f"There is no built-in assignment {built_in!r}. {advice}")
    # The fork's folder is imported as a package, and an installed one would be found instead.
    if name.isidentifier() and (installed := find_spec(name)) and installed.origin:
        raise UserError(f"Python has a module called {name} here. Choose another name.")
    original = Assignment.built_in(built_in)
    exercises = list(source.read(original).exercises)
    dropped = _to_drop(built_in, exercises, drop, keep)
    origin = _ORIGIN.format(name=built_in, exercises=json.dumps(exercises, indent=2))
    files = _hidden_files(original) | {
        "source.py": _source_without(original, dropped).encode(),
        "public.py": original.public.read_bytes(),
        FORK_FILE: origin.encode(),
    }
    copy = Assignment.authored(start_assignment(course_folder, name, files))
    built.keep(copy, {n: data for n, data in public_data(original).items() if n not in dropped})
    return copy


def _to_drop(
    built_in: str, exercises: list[str], drop: Collection[str], keep: Collection[str]
) -> set[str]:
    if drop and keep:
        raise UserError("Give either --drop or --keep, as one implies the other.")
    for name in (*drop, *keep):
        if name not in exercises:
            raise UserError(f"{built_in} has no exercise {name!r}. {did_you_mean(name, exercises)}")
    dropped = set(exercises).difference(keep) if keep else set(drop)
    if len(dropped) == len(exercises):
        raise UserError("That drops every exercise. `mcrl-grader new` starts from nothing.")
    return dropped


def _source_without(original: Assignment, dropped: Collection[str]) -> str:
    authored = source.read(original)
    if not dropped:
        return authored.text
    given = source.given_cells(original, dropped)
    cells = lesson.without(lesson.mark_experiments(authored.cells), dropped, given)
    return source.as_script([(cell.is_code, cell.text) for cell in cells])


def _hidden_files(original: Assignment) -> dict[str, bytes]:
    """The suite's folder with what the built-in suites share, importing only from one another."""
    places = {path: path.relative_to(original.folder) for path in files_in(original.folder)}
    places |= {path: path.relative_to(SUITES) for path in files_in(SUITES / _SHARED)}
    files = {}
    for path, place in places.items():
        if path.suffix in (".py", ".toml"):
            text = read_text(path).replace(f"solutions/{original.name}.py", "source.py")
            files[place.as_posix()] = _with_relative_imports(text, len(place.parts)).encode()
        else:
            files[place.as_posix()] = path.read_bytes()
    return files | {"__init__.py": b""}


def _with_relative_imports(text: str, depth: int) -> str:
    def relative(match: re.Match[str]) -> str:
        rest = match[0][match.start(2) - match.start() :] if match[2] == _SHARED else ""
        return f"{match[1]}from {'.' * depth}{rest}"

    return _IMPORT.sub(relative, text)
