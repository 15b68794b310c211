"""What a suite says about a question: its symbols' domains and where the right answer is."""

import math
import random
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from mcrl.maths import Line


@dataclass(frozen=True)
class Real:
    """Any number strictly between `low` and `high`.

    `above` is a formula in the other symbols that it also exceeds: q1 > q2 is `Real(above="q2")`.
    """

    low: float | Fraction = -math.inf
    high: float | Fraction = math.inf
    above: str = ""

    def sample(self, rng: random.Random, turn: int) -> Fraction:
        reach = 3 + turn * turn
        low = exact(self.low if self.low > -math.inf else min(float(self.high), 0) - reach)
        high = exact(self.high) if self.high < math.inf else max(low, Fraction(0)) + reach
        steps = 10 if turn < 3 else 1000
        return low + (high - low) * Fraction(rng.randrange(1, steps), steps)


@dataclass(frozen=True)
class Whole:
    """Any integer from `low` to `high`, both included."""

    low: int = 0
    high: float = math.inf

    def sample(self, rng: random.Random, turn: int) -> Fraction:
        offset = rng.randrange(2, 5) if turn < 2 else rng.randrange(1 + (turn - 2) ** 2 // 8)
        return Fraction(min(self.low + offset, self.high))


Domain: TypeAlias = Real | Whole
Domains: TypeAlias = tuple[tuple[str, Domain], ...]
Point: TypeAlias = Mapping[str, Fraction]


def exact(bound: float | Fraction) -> Fraction:
    """A bound as it was written: 0.1 is one tenth."""
    return Fraction(str(bound))


@dataclass(frozen=True, init=False)
class Derived:
    """A function of `mcrl_reference.derivations` and its arguments, called only when comparing.

    An argument is a number, or a string of maths in the question's symbols.
    """

    name: str
    arguments: tuple[tuple[str, str], ...]

    def __init__(self, name: str, /, **arguments: float | Fraction | str) -> None:
        written = tuple((key, str(value)) for key, value in sorted(arguments.items()))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "arguments", written)


class Question(NamedTuple):
    """`result` and `start` are text, Derived or sympy. Without a start, it asks for one answer."""

    domains: Domains
    result: Hashable
    given: tuple[tuple[str, str], ...] = ()
    closed_form: bool = True
    start: Hashable = None
    without: tuple[str, ...] | None = None
    start_is_given: bool = False


class Mark(NamedTuple):
    """`about` holds the lines that the message is about, to be shown as they were read."""

    outcome: Literal["right", "wrong", "review"]
    message: str = ""
    credit: float = 0
    about: tuple[Line, ...] = ()
