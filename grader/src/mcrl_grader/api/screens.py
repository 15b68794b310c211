"""Tests of a sample whose size was fixed beforehand. Only their second look can fail the work."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from mcrl.values import plain, show
from mcrl_grader.api import statistics
from mcrl_grader.api.checks import LookAgain
from mcrl_grader.api.shapes import Number, shaped
from mcrl_grader.api.statistics import Look, Threshold
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import Wrong


def expect_counts(trial: Trial, what: str, seen: Iterable[Any], law: Mapping[Any, float]) -> None:
    counts = Counter(seen)
    for outcome in counts:
        if not law.get(outcome):
            raise Wrong(f"{what}: {show(outcome)} came up, which is impossible.")
    if not (total := counts.total()):
        _reject_empty(trial, what)
    law = {outcome: chance for outcome, chance in law.items() if chance}
    level = _next_level(trial, partial(Look, what, total, chances=tuple(law.values())))
    for stray in statistics.stray_outcomes(counts, law, level):
        _reject(
            trial,
            f"{what}: {show(stray)} came up in {counts[stray] / total:.2%} of {total:,} "
            f"draws, but its probability is {law[stray]:.2%}.",
        )


def expect_distribution(
    trial: Trial, what: str, seen: Iterable[Any], cdf: Callable[[Any], ArrayLike]
) -> None:
    values = np.array(shaped(list(map(plain, seen)), Number))
    if not (total := len(values)):
        _reject_empty(trial, what)

    def look(screen: float, level: float) -> Threshold:
        return Threshold(what, total, level, statistics.smallest_gap(total, screen, level))

    point, share, chance = statistics.widest_gap(values, cdf)
    if abs(share - chance) > statistics.band(total, _next_level(trial, look)):
        _reject(
            trial,
            f"{what}: {share:.1%} of {total:,} draws were at most {point:.4g}, "
            f"but the probability of that is {chance:.1%}.",
        )


def expect_mean(
    trial: Trial,
    what: str,
    values: ArrayLike,
    mean: ArrayLike,
    at_most: ArrayLike | None,
    within: tuple[float, float],
) -> None:
    low, width = within[0], within[1] - within[0]
    x = (np.asarray(values, dtype=float) - low) / width
    if not np.all((x >= -1e-9) & (x <= 1 + 1e-9)):
        raise Wrong(f"{what}: a value lies outside {show(within)}, which is impossible.")
    if not x.size:
        _reject_empty(trial, what)
    lowest, highest = (
        (np.broadcast_to(bound, x.shape) - low) / width
        for bound in (mean, mean if at_most is None else at_most)
    )
    means = lowest.mean(), highest.mean()
    level = _next_level(trial, partial(Look, what, x.size, chances=means, width=width))
    if statistics.mean_strays(x.clip(0, 1), lowest, highest, level):
        ends = sorted({low + width * each for each in means})
        _reject(
            trial,
            f"{what}: the average of {x.size:,} was {low + width * x.mean():.3g}, "
            f"too far from {' to '.join(f'{end:.3g}' for end in ends)} to be chance.",
        )


def _next_level(trial: Trial, look: Callable[[float, float], Look | Threshold]) -> float:
    """`look(screen_level, level)` describes the test for the audit."""
    test, level = trial.next_test(), trial.shared.level
    if trial.second_look:
        return level
    screen = max(level, statistics.SCREEN_LEVEL / trial.check.random_tests)
    trial.shared.looks[test] = look(screen, level)
    return screen


def _reject_empty(trial: Trial, what: str) -> NoReturn:
    _reject(trial, f"{what}: your code gave nothing to measure.")


def _reject(trial: Trial, message: str) -> NoReturn:
    raise Wrong(message) if trial.second_look else LookAgain()
