"""Finding an assignment's public checks, and the assignment that a file belongs to."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from mcrl.submission import Cell, Unreadable, read_cells

RELEASED_KIT = Path("kit", "src", "mcrl")
COURSE_FACTS = "course.json"


class Problem(Exception):
    """Something the student can put right. The message says what and how."""


class Pack(NamedTuple):
    """One assignment's public checks in a kit. Only `module` is slow to load."""

    name: str
    module: Path
    data: dict[str, Any]
    asked: list[str]

    def select(self, exercise: str | None) -> list[str]:
        if exercise is None:
            return self.asked
        if exercise in self.data and exercise not in self.asked:
            raise Problem(f"{exercise} is not set in this course.")
        return [_choose(f"exercise in {self.name}", exercise, self.asked)]


def kit_for(folder: Path) -> Path:
    """The release's own kit if `folder` is a release: it may be newer than the installed one."""
    released = folder.absolute() / RELEASED_KIT
    return released if (released / COURSE_FACTS).is_file() else Path(__file__).parents[1]


def course_facts(kit: Path) -> dict[str, Any]:
    """What is public of the course's settings. `skip` is by assignment."""
    path = kit / COURSE_FACTS
    defaults = {"variants_key": "", "skip": {}, "extra_imports": [], "cpu_seconds": 10}
    return defaults | (json.loads(path.read_bytes()) if path.is_file() else {})


def open_pack(kit: Path, name: str) -> Pack:
    stored = kit / "public" / f"{_choose('assignment', name, _assignments(kit))}.json"
    data, skip = json.loads(stored.read_bytes()), course_facts(kit)["skip"].get(name, ())
    return Pack(name, stored.with_suffix(".py"), data, [key for key in data if key not in skip])


def read_work(file: Path) -> list[Cell]:
    if not file.is_file():
        nearby = [path.name for path in file.parent.glob("*") if path.suffix in (".py", ".ipynb")]
        nearest = get_close_matches(file.name, nearby, n=1)
        advice = f"Did you mean {nearest[0]}?" if nearest else "Name your .py or .ipynb file."
        raise Problem(f"There is no file {file}. {advice}")
    try:
        return list(read_cells(file.name, file.read_bytes(), with_text=True))
    except Unreadable as error:
        raise Problem(f"The grader could not read {file.name}: {error}") from error


def pack_for(file: Path, cells: list[Cell]) -> Pack:
    """The assignment that the file is named after, or else the one that it defines most of."""
    kit, code = kit_for(file.parent), "\n".join(cell.source for cell in cells)
    defined = set(re.findall(r"^(?:def\s+)?(\w+)\s*[(=:]", code, re.MULTILINE))
    packs = [open_pack(kit, name) for name in _assignments(kit)]

    def fit(pack: Pack) -> tuple[bool, int, int]:
        count = len(defined & pack.data.keys())
        named = len(pack.name) if _letters(pack.name) in _letters(file.stem) else 0
        # A file called off_policy_control.py is named after two: what it defines decides.
        return bool(named and count), count, named

    ranked = sorted(packs, key=fit, reverse=True)
    if not ranked or not any(fit(ranked[0])) or fit(ranked[0]) in map(fit, ranked[1:]):
        names = ", ".join(pack.name + file.suffix for pack in packs)
        raise Problem(f"It is not clear which assignment {file.name} is. Rename it to: {names}.")
    return ranked[0]


def _assignments(kit: Path) -> list[str]:
    return sorted(path.stem for path in (kit / "public").glob("*.json"))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _choose(kind: str, word: str, choices: Iterable[str]) -> str:
    if word not in (known := list(choices)):
        raise Problem(f"{word!r} is no {kind}. Choose from: {', '.join(known)}.")
    return word
