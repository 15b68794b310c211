"""Finding an assignment's public checks, and the assignment that a file belongs to."""

import json
import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mcrl.lesson_modules import provide
from mcrl.submission import Cell, Unreadable, read_cells

if TYPE_CHECKING:
    from mcrl.public import Exercise
    from mcrl.variants import OwnNumbers

RELEASED_KIT = Path("kit", "src", "mcrl")
COURSE_FACTS = "course.json"
# In a kit, this holds a folder of images, data and modules for each assignment.
ATTACHMENTS = "attachments"

_INSTALLED = Path(__file__).parents[1]
_SAYS_IT_IS = re.compile(r'mcrl\.(?:check|ready)\("(\w+)"|`mcrl ready (\w+)\.py`')


class Problem(Exception):
    """Something the student can put right. The message says what and how."""


class Pack(NamedTuple):
    """One assignment's public checks in a kit. Only `module` is slow to load."""

    name: str
    module: Path
    data: dict[str, Any]
    asked: list[str]

    @property
    def kit(self) -> Path:
        return self.module.parents[1]

    def exercises(self) -> "dict[str, Exercise]":
        from mcrl.public import load_pack

        self._provide_modules()
        return load_pack(self.module)

    def numbers(self) -> "OwnNumbers":
        from mcrl.public import load_numbers

        self._provide_modules()
        return load_numbers(self.module)

    def _provide_modules(self) -> None:
        provide((self.kit / ATTACHMENTS / self.name).glob("*.py"))

    def select(self, exercise: str | None) -> list[str]:
        if exercise is None:
            return self.asked
        if exercise in self.data and exercise not in self.asked:
            raise Problem(f"{exercise} is not set in this course.")
        if exercise not in self.asked:
            choices = ", ".join(self.asked)
            raise Problem(f"{exercise!r} is no exercise in {self.name}. Choose from: {choices}.")
        return [exercise]


def kit_for(folder: Path, assignment: str | None = None) -> Path:
    """The nearest kit that has the assignment. A release's may be newer than the installed one."""
    kits = _kits_near(folder)
    return next((kit for kit in kits if assignment in _assignments(kit)), kits[0])


def _kits_near(folder: Path) -> list[Path]:
    """Those of the release that `folder` is, of any that it lies in, and the installed one."""
    folder = folder.resolve()
    kits = [each / RELEASED_KIT for each in (folder, *folder.parents)]
    released = [kit for kit in kits if os.path.isfile(kit / COURSE_FACTS)]  # noqa: PTH113
    # A kit holds code, and anyone could have put one into a folder as far up as /tmp.
    return [*(kit for kit in released if kit == kits[0] or _is_own(kit)), _INSTALLED]


def _is_own(path: Path) -> bool:
    return not hasattr(os, "getuid") or path.stat().st_uid == os.getuid()


def course_facts(kit: Path) -> dict[str, Any]:
    """What is public of the course's settings. `skip` is by assignment."""
    path = kit / COURSE_FACTS
    defaults = {"variants_key": "", "skip": {}, "extra_imports": [], "cpu_seconds": 10}
    return defaults | (json.loads(path.read_bytes()) if path.is_file() else {})


def open_pack(kit: Path, name: str) -> Pack:
    if name not in (known := _assignments(kit)):
        raise Problem(
            f"The checks of {name!r} are not here. They come in the folder `kit` of its handout, "
            f"so work in that handout's folder. This kit has: {', '.join(known)}."
        )
    stored = kit / "public" / f"{name}.json"
    data, skip = json.loads(stored.read_bytes()), course_facts(kit)["skip"].get(name, ())
    return Pack(name, stored.with_suffix(".py"), data, [key for key in data if key not in skip])


def packs_in(kit: Path) -> list[Pack]:
    return [open_pack(kit, name) for name in _assignments(kit)]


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
    code = "\n".join(cell.source for cell in cells)
    defined = set(re.findall(r"^(?:(?:def|class)\s+)?(\w+)\s*[(=:]", code, re.MULTILINE))
    nearest = {name: kit for kit in _kits_near(file.parent)[::-1] for name in _assignments(kit)}
    # A fork may have just its original's exercises, so the handout's own words come first.
    said = {"".join(match) for match in _SAYS_IT_IS.findall(code)}
    if len(said) == 1 and (file.stem in said or file.stem not in nearest):
        (name,) = said
        return open_pack(nearest.get(name, _INSTALLED), name)
    packs = [open_pack(kit, name) for name, kit in sorted(nearest.items())]

    def fit(pack: Pack) -> tuple[bool, bool, int, int]:
        count = len(defined & pack.data.keys())
        named = len(pack.name) if _letters(pack.name) in _letters(file.stem) else 0
        if pack.name == file.stem and count:
            return True, True, len(defined), named
        # A file called off_policy_control.py is named after two: what it defines decides.
        return bool(named and count), count == len(pack.data), count, named

    ranked = sorted(packs, key=fit, reverse=True)
    if not ranked or not any(fit(ranked[0])) or fit(ranked[0]) in map(fit, ranked[1:]):
        names = ", ".join(pack.name + file.suffix for pack in packs)
        raise Problem(f"It is not clear which assignment {file.name} is. Rename it to: {names}.")
    return ranked[0]


def _assignments(kit: Path) -> list[str]:
    return sorted(path.stem for path in (kit / "public").glob("*.json"))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
