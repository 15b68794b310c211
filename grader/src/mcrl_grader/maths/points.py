"""The fixed points at which two formulas are compared."""

import random
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from mcrl.maths import parse
from mcrl_grader.maths.numeric import value_at
from mcrl_grader.maths.question import Domains, Point, Real, exact

POINTS = 40


@lru_cache(maxsize=256)
def sample_points(domains: Domains) -> list[Point]:
    """Points in the symbols' domains, the easiest to check by hand first."""
    rng = random.Random(0)
    return [_point(domains, rng, turn) for turn in range(POINTS if domains else 1)]


def _point(domains: Domains, rng: random.Random, turn: int) -> Point:
    point: dict[str, Fraction] = {name: domain.sample(rng, turn) for name, domain in domains}
    for name, domain in domains:
        if isinstance(domain, Real) and domain.above:
            floor = value_at(parse(domain.above, point), point)
            low = floor if floor > domain.low else exact(domain.low)
            point[name] = replace(domain, low=low).sample(rng, turn)
    return point
