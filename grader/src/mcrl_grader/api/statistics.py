"""Statistical tests with exact guarantees, and the budget that they share.

A check with random tests runs in up to two looks. The first is a screen on a small sample: it
can only pass the work or ask for the second. The second draws a fresh, larger sample and alone
can fail the work, at a level that is the test's share of `BUDGET`. By the union bound, right work
loses a mark with probability at most `BUDGET`, whatever the tests have in common.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

BUDGET = 1e-9
POWER = 0.999
SCREEN_LEVEL = 0.1
SECOND_LOOK = 5  # how many times larger the second sample is
SAMPLING_TIME = 5  # how many times an exercise's CPU limit each further sample may take

_MISS_PER_LOOK = (1 - POWER) / 2
_STAKES = 0.9 * 0.5 ** np.arange(8)[:, None]

Floats = NDArray[np.float64]


@lru_cache(maxsize=256)
def _tails(n: int, chance: float) -> Floats:
    """For each count, the smaller of P(X <= count) and P(X >= count) for a binomial X.

    Importing scipy for this would take as long as grading several submissions.
    """
    counts = np.arange(n + 1)
    if not 0 < chance < 1:
        return np.asarray(counts == round(n * chance), dtype=float)
    log_ways = np.append(0, np.cumsum(np.log(counts[:0:-1] / counts[1:])))
    masses = np.exp(log_ways + counts * np.log(chance) + counts[::-1] * np.log1p(-chance))
    tails: Floats = np.minimum(np.cumsum(masses), np.cumsum(masses[::-1])[::-1])
    return tails


def stray_outcomes(
    counts: Mapping[Hashable, int], law: Mapping[Hashable, float], level: float
) -> list[Hashable]:
    """The outcomes whose counts reject independent draws from `law`, the least likely first.

    Each count gets an exact binomial test on both sides, with a Bonferroni correction.
    """
    n, threshold = sum(counts.values()), level / (2 * len(law))
    tails = {outcome: _tails(n, chance)[counts.get(outcome, 0)] for outcome, chance in law.items()}
    return sorted((each for each in law if tails[each] <= threshold), key=tails.__getitem__)


def mean_strays(values: ArrayLike, lowest: ArrayLike, highest: ArrayLike, level: float) -> bool:
    """Whether to reject that each value in [0, 1] had a mean in [lowest, highest], given the past.

    A gambler splits one unit among fixed-fraction bets on "too high" and on "too low". If the
    means are as claimed her wealth is a supermartingale, so by Ville's inequality it ever reaches
    1 / level with probability at most `level`. The values need not be independent, and their
    number may depend on them.
    """
    x = np.asarray(values, dtype=float)
    return _log_wealth(x, np.asarray(lowest), np.asarray(highest), 1.0) >= -float(np.log(level))


def _log_wealth(x: Floats, lowest: Floats, highest: Floats, repeats: ArrayLike) -> float:
    # Raising a claimed mean only weakens a bet, so the floor keeps the test valid.
    payoffs = (x / np.maximum(highest, 1e-12), (1 - x) / np.maximum(1 - lowest, 1e-12))
    logs = np.concatenate([(np.log1p(_STAKES * (pay - 1)) * repeats).sum(1) for pay in payoffs])
    return float(np.logaddexp.reduce(logs) - np.log(len(logs)))


def band(samples: int, level: float) -> float:
    """How far an empirical distribution function strays anywhere, with probability `level` at most.

    This is the Dvoretzky–Kiefer–Wolfowitz inequality with Massart's constant. It holds for every
    number of independent draws, from any law.
    """
    return float(np.sqrt(np.log(2 / level) / (2 * samples)))


def widest_gap(values: Floats, cdf: Callable[[Floats], ArrayLike]) -> tuple[float, float, float]:
    """Where the values' distribution function is furthest from `cdf`: the point, theirs and its."""
    # A law may have atoms, so look from below too, by a step that `cdf` will not round away.
    points = np.unique([values, values - 1e-12 * np.maximum(np.abs(values), 1)])
    seen = np.searchsorted(np.sort(values), points, side="right") / len(values)
    chances = np.asarray(cdf(points), dtype=float)
    if chances.shape != points.shape or not np.all(np.diff([0, *chances, 1]) >= -1e-9):
        raise ValueError(
            "the law must map an array to probabilities that never fall, as a cdf does"
        )
    worst = np.abs(seen - chances).argmax()
    return float(points[worst]), float(seen[worst]), float(chances[worst])


def smallest_gap(samples: int, screen_level: float, level: float) -> float:
    """The gap between two distribution functions that both looks detect with `POWER`.

    By Hoeffding's inequality at the point of the gap, where only one side can hide it.
    """
    looks = ((samples, screen_level), (samples * SECOND_LOOK, level))
    return max(band(n, each) + band(n, 2 * _MISS_PER_LOOK) for n, each in looks)


@dataclass(frozen=True)
class Threshold:
    """One test that is known to tell a given effect."""

    what: str
    samples: int  # paths or trials
    level: float
    effect: float

    def smallest_effect(self) -> float:
        return self.effect


@dataclass(frozen=True)
class Look:
    """One test as it ran on the first look, from which its power follows."""

    what: str
    samples: int
    screen_level: float
    level: float
    chances: tuple[float, ...]  # of each outcome, or the average of a scaled mean
    width: float | None = None  # of a bounded mean's range; None for a law

    def smallest_effect(self) -> float:
        """The shift in one chance, or in the mean, that both looks detect with `POWER`.

        For a mean it is worked out for independent values at the two ends of the range.
        """
        looks = ((self.samples, self.screen_level), (self.samples * SECOND_LOOK, self.level))
        shifts = (
            _detectable_shift(partial(self._rejects, n, chance, level), n, chance)
            for n, level in looks
            for chance in set(self.chances)
        )
        return max(shifts) * (self.width or 1)

    def _rejects(self, n: int, chance: float, level: float, count: int) -> bool:
        if self.width is None:
            return bool(_tails(n, chance)[count] <= level / (2 * len(self.chances)))
        ends, mean = np.array([0.0, 1.0]), np.array(chance)
        return bool(_log_wealth(ends, mean, mean, [n - count, count]) >= -np.log(level))


def _detectable_shift(rejects: Callable[[int], bool], n: int, chance: float) -> float:
    from bisect import bisect_left

    from scipy.special import bdtri

    middle = round(n * chance)
    too_many = middle + bisect_left(range(middle, n + 1), True, key=rejects)
    too_few = middle - bisect_left(range(middle, -1, -1), True, key=rejects)
    # Where no count is rejected on one side, every shift that way may go unseen.
    up = bdtri(too_many - 1, n, _MISS_PER_LOOK) if too_many <= n else 1.0
    down = bdtri(too_few, n, 1 - _MISS_PER_LOOK) if too_few >= 0 else 0.0
    return float(max(up - chance, chance - down))
