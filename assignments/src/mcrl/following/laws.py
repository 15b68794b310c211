"""Holding a walk's paths against the law that they should have.

The probability found for an outcome is a lower bound, and that plus the paths not taken is an
upper bound. So even a walk that stopped early can prove a law wrong.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

TOLERANCE = 9e-7  # allows probabilities that were rounded to six places, or to float32
_ROUNDING = 1e-11


class Decision(NamedTuple):
    """Something random that happened on a path, and the law that it should have.

    `what` names it with everything that its law depends on, such as the actions before it: paths
    are compared wherever they have the same `what`. With `at_most`, `law` is only a floor.
    """

    what: str
    outcome: Hashable
    law: Mapping[Any, float]
    at_most: Mapping[Any, float] | None = None


class Fault(NamedTuple):
    what: str
    outcome: Hashable
    found: float  # the outcome's probability, or if the walk stopped early a bound on it
    limit: float  # the one that it passes
    is_exact: bool
    is_range: bool
    witnesses: list[int]  # the paths that together have too much probability
    share: float  # of that probability, which would have to go elsewhere

    def __str__(self) -> str:
        is_too_likely = self.found > self.limit
        found_is = "" if self.is_exact else "at least " if is_too_likely else "at most "
        limit_is = "" if not self.is_range else "at most " if is_too_likely else "at least "
        digits = next(n for n in range(4, 18) if f"{self.found:.{n}f}" != f"{self.limit:.{n}f}")
        return (
            f"{self.what} is {self.outcome} with probability {found_is}"
            f"{self.found:.{digits}f}, which should be {limit_is}{self.limit:.{digits}f}."
        )


def is_complete(chances: Sequence[float]) -> bool:
    return abs(1 - sum(chances)) < TOLERANCE / 10


def first_fault(chances: Sequence[float], decisions: Sequence[Sequence[Decision]]) -> Fault | None:
    """The plainest fault in the earliest decision that has one. There is an entry for each path."""
    left = max(0.0, 1 - sum(chances))
    asked: dict[str, Decision] = {}
    paths: dict[str, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, made in enumerate(decisions):
        for decision in made:
            asked.setdefault(decision.what, decision)
            paths[decision.what][decision.outcome].append(number)
    for what, decision in asked.items():
        if faults := list(_faults(decision, paths[what], chances, left)):
            return max(faults, key=lambda fault: fault.share)
    return None


def _faults(
    decision: Decision, paths: Mapping[Hashable, list[int]], chances: Sequence[float], left: float
) -> Iterator[Fault]:
    masses = {outcome: sum(chances[n] for n in numbers) for outcome, numbers in paths.items()}
    reached = sum(masses.values()) + left
    what, _, floors, ceilings = decision
    margin = TOLERANCE + _ROUNDING / reached
    for outcome in dict.fromkeys([*floors, *masses]):
        floor, ceiling = floors.get(outcome, 0), (ceilings or floors).get(outcome, 0)
        least, most = masses.get(outcome, 0) / reached, (masses.get(outcome, 0) + left) / reached
        kind = most - least < margin, floor != ceiling
        if least > ceiling + margin:
            yield Fault(what, outcome, least, ceiling, *kind, paths[outcome], 1 - ceiling / least)
        elif most < floor - margin:
            others = [n for other, numbers in paths.items() if other != outcome for n in numbers]
            yield Fault(what, outcome, most, floor, *kind, others, (floor - most) / (1 - most))
