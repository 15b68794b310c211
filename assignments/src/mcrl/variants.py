"""Per-student numbers and puzzles, from a student's id and the public course key."""

import hashlib
import unicodedata
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Variant:
    """The numbers in one student's questions. The defaults are the chapter's."""

    eps: Fraction = Fraction(1, 10)
    n_actions: int = 4
    loop_probability: Fraction = Fraction(9, 10)
    behavior_left: Fraction = Fraction(1, 2)
    puzzle: int = 0  # the argument of `mcrl.envs.puzzles.puzzle`


def variant(student_id: str, key: str) -> Variant:
    """A student's numbers. Letter case and surrounding space do not matter; no key, no variants."""
    key, student_id = (
        unicodedata.normalize("NFKC", text).strip().casefold() for text in (key, student_id)
    )
    if not key:
        return Variant()

    def pick(name: str, choices: range) -> int:
        digest = hashlib.sha256(f"{name}\0{key}\0{student_id}".encode()).digest()
        return choices[int.from_bytes(digest, "big") % len(choices)]

    return Variant(
        eps=Fraction(pick("eps", range(10, 500)), 1000),
        n_actions=pick("n_actions", range(3, 13)),
        # Exercise 5.7's series diverges because every loop_probability exceeds every behavior_left.
        loop_probability=Fraction(pick("loop_probability", range(600, 990)), 1000),
        behavior_left=Fraction(pick("behavior_left", range(10, 60)), 100),
        puzzle=pick("puzzle", range(1, 1_000_000)),
    )
