"""Per-student numbers and puzzles, from a student's id and the public course key."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, make_dataclass, replace
from fractions import Fraction
from functools import cache
from keyword import iskeyword
from types import MappingProxyType
from typing import Any, TypeVar

T = TypeVar("T")
OwnNumbers = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Variant:
    """The numbers in one student's questions. The defaults are the lessons'."""

    eps: Fraction = Fraction(1, 10)
    n_actions: int = 4
    loop_probability: Fraction = Fraction(9, 10)
    behavior_left: Fraction = Fraction(1, 2)
    puzzle: int = 0  # the argument of `mcrl.envs.puzzles.puzzle`


def checked_numbers(declared: Mapping[str, Iterable[Any]]) -> dict[str, list[int | Fraction]]:
    """An author's own numbers, each with its choices. 0.1 becomes exactly a tenth."""
    numbers = {}
    for name, choices in declared.items():
        if not name.isidentifier() or iskeyword(name):
            raise ValueError(f"NUMBERS has {name!r}, which cannot be the name of a variable")
        try:
            exact = [Fraction(f"{c:.12g}" if isinstance(c, float) else c) for c in choices]
        except (TypeError, ValueError):
            exact = []
        if len(set(exact)) < 2:
            raise ValueError(f"NUMBERS must list two or more different numbers for {name}")
        are_whole = all(each.denominator == 1 for each in exact)
        numbers[name] = [int(each) if are_whole else each for each in dict.fromkeys(exact)]
    return numbers


@cache
def _with_fields(names: tuple[str, ...]) -> Any:
    own = [(name, Any, None) for name in names]
    return make_dataclass("Variant", own, bases=(Variant,), frozen=True)


def variant(student_id: str, key: str, own: OwnNumbers = MappingProxyType({})) -> Variant:
    """A student's numbers. Letter case and surrounding space do not matter; no key, no variants.

    `own` adds an assignment's own numbers. The first choice of each is its lesson's.
    """
    kind: type[Variant] = _with_fields(tuple(own)) if own else Variant
    key, student_id = (
        unicodedata.normalize("NFKC", text).strip().casefold() for text in (key, student_id)
    )
    if not key:
        return kind(**{name: choices[0] for name, choices in own.items()})

    def pick(name: str, choices: Sequence[T]) -> T:
        digest = hashlib.sha256(f"{name}\0{key}\0{student_id}".encode()).digest()
        return choices[int.from_bytes(digest, "big") % len(choices)]

    numbers = kind(
        eps=Fraction(pick("eps", range(10, 500)), 1000),
        n_actions=pick("n_actions", range(3, 13)),
        # The loop's variance is infinite, as every loop_probability exceeds every behavior_left.
        loop_probability=Fraction(pick("loop_probability", range(600, 990)), 1000),
        behavior_left=Fraction(pick("behavior_left", range(10, 60)), 100),
        puzzle=pick("puzzle", range(1, 1_000_000)),
    )
    return replace(numbers, **{name: pick(name, choices) for name, choices in own.items()})
