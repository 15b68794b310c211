"""In a self-study course, the kit says whether a formula or a witness is right.

A release then holds digests of each formula's values, and code that tests each witness. In any
other course it holds neither.
"""

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from mcrl.checking.packs import Pack
from mcrl.public import Exercise, Maths
from mcrl.values import plain

FOLDER = "self_study"
# The relative widths of the bands that values are sorted into, before they are hashed.
_EXACT, _NEAR = 1e-10, 1e-3


class Verdict(NamedTuple):
    fault: str  # empty if the answer is right
    hidden: str = "nothing more"


def judge(pack: Pack, exercise: Exercise, load: Callable[[], object]) -> Verdict | None:
    """None if the course does not tell, or if this answer takes the grader to decide."""
    path = Path(pack.kit, FOLDER, f"{pack.name}.json")
    stored = json.loads(path.read_bytes()) if path.is_file() else {}
    if isinstance(exercise, Maths) and (known := stored.get("formulas", {}).get(exercise.name)):
        return _judge_formula(exercise, load(), set(known))
    if exercise.name in stored.get("witnesses", ()):
        judges: dict[str, Any] = {}
        exec(stored["judges"], judges)
        return Verdict(judges[exercise.name](plain(load())) or "")
    return None


def digests(exercise: Maths, answer: object) -> list[str]:
    """What a release stores of the right answer. Empty if the kit cannot evaluate it."""
    return sorted(
        digest
        for place, value in enumerate(_values(exercise, answer))
        for width in (_EXACT, _NEAR)
        for digest in _digests(exercise.name, place, value, width, (0,))
    )


def _judge_formula(exercise: Maths, answer: object, known: set[str]) -> Verdict | None:
    def agrees(width: float) -> bool:
        # A value at the edge of a band may fall on either side of it.
        return all(
            known.intersection(_digests(exercise.name, place, value, width, (-1, 0, 1)))
            for place, value in enumerate(values)
        )

    if not (values := _values(exercise, answer)):
        return None
    if agrees(_EXACT):
        return Verdict("", "a closer look at each step") if exercise.working else Verdict("")
    if agrees(_NEAR):
        return None  # rounded, perhaps by little enough
    subject = "The last line" if exercise.working else "It"
    return Verdict(f"{subject} is not right. See that it was read as you meant it.")


def _values(exercise: Maths, answer: object) -> list[float]:
    """The last line's values at three points, or none if they depend on where symbols range."""
    from mcrl.maths.fingerprint import value_at
    from mcrl.maths.form import with_given
    from mcrl.maths.tree import BINDERS, operations

    tree = exercise.read(answer)[-1].tree
    if tree is None or operations(tree) & {"abs", "min", "max", *BINDERS}:
        return []
    tree = with_given(tree, exercise.given, exercise.symbols)
    values = []
    for turn in range(3):
        point = {
            name: Decimal(1 / math.sqrt(math.pi + 5 * place + 2 * turn))
            for place, name in enumerate(exercise.symbols)
        }
        if (value := value_at(tree, point)) is None:
            return []
        values.append(float(value))
    return values


def _digests(
    name: str, place: int, value: float, width: float, shifts: tuple[int, ...]
) -> Iterator[str]:
    # This is a signed logarithm, except that it is level across 0.
    band = round(math.asinh(value * 1e9) / width)
    for shift in shifts:
        yield hashlib.sha256(f"{name} {place} {width} {band + shift}".encode()).hexdigest()[:16]
