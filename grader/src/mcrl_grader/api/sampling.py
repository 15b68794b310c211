"""Sampling code that cannot be followed, for as long as it takes to clear it or to fail it.

Each event's odds are bet against with a mixture of likelihood ratios. That is a supermartingale if
the event's chances are right, so the level holds whenever sampling stops, and for whatever reason.
Running out of time therefore only ends the sampling, and never fails anyone.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcrl.values import show
from mcrl_grader.api.statistics import SAMPLING_TIME, Threshold
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import CodeRaised, Wrong
from mcrl_grader.sandbox.protocol import TOO_LARGE
from mcrl_grader.sandbox.session import Stopped

EFFECT = 0.01
_EFFECT_ONCE_FAILED = 0.05
_FIRST = 200
_LARGEST_BATCH = 20_000
_RUNS = tuple(_FIRST * 4**n for n in range(6))
_ALLOWANCE = 0.5  # of an exercise's CPU limit, for each test
_CLEAR, _ODD = 3.5, 3.2  # standard deviations
_LOG_ODDS = 0.01 * 2.0 ** np.arange(10)[:, None]


class Event(NamedTuple):
    """Whether something happened in each trial, and its chance there, given the trials before.

    With `at_most`, `chance` is only a floor. Both may be one number for all the trials.
    """

    what: str
    happened: ArrayLike
    chance: ArrayLike
    at_most: ArrayLike | None = None


def outcomes(what: str, seen: Iterable[Hashable], law: Mapping[Any, float]) -> list[Event]:
    """An event for each outcome of `law`. Any other outcome is wrong at once."""
    places = {outcome: place for place, outcome in enumerate(law) if law[outcome]}
    try:
        drawn = np.array([places[outcome] for outcome in seen], dtype=int)
    except KeyError as error:
        raise Wrong(f"{what}: {show(error.args[0])} came up, which is impossible.") from None
    return [Event(f"{what} is {show(o)}", drawn == n, law[o]) for o, n in places.items()]


@dataclass
class _Tally:
    trials: int = 0
    count: int = 0
    least: float = 0  # the count to expect
    most: float = 0
    variance: float = 0
    log_wealth: NDArray[np.float64] = field(default_factory=lambda: np.zeros((2, len(_LOG_ODDS))))

    def add(self, event: Event) -> None:
        happened = np.asarray(event.happened, dtype=bool)
        count = int(happened.sum())
        ceiling = event.chance if event.at_most is None else event.at_most
        (lows, low_trials), (highs, high_trials) = (
            np.unique(bound, return_counts=True)
            if np.ndim(bound)
            else (np.array([bound]), np.array([happened.size]))
            for bound in (event.chance, ceiling)
        )
        for side, (odds, chances, trials) in enumerate(
            [(_LOG_ODDS, highs, high_trials), (-_LOG_ODDS, lows, low_trials)]
        ):
            self.log_wealth[side] += (
                count * odds[:, 0] - np.log1p(np.expm1(odds) * chances) @ trials
            )
        self.trials += happened.size
        self.count += count
        self.least += float(lows @ low_trials)
        self.most += float(highs @ high_trials)
        self.variance += float(max((lows - lows**2) @ low_trials, (highs - highs**2) @ high_trials))

    def evidence(self) -> float:
        return float(np.logaddexp.reduce(self.log_wealth.ravel()) - np.log(self.log_wealth.size))

    def is_clear(self, shift: float) -> bool:
        """Whether the count looks usual, and a `shift` in the one to expect would have shown."""
        gap, spread = max(self.count - self.most, self.least - self.count), self.variance**0.5
        return bool(gap <= _ODD * spread + 1 and gap + _CLEAR * spread <= shift)

    def describe(self, what: str) -> str:
        ends = dict.fromkeys(f"{end / self.trials:.2%}" for end in (self.least, self.most))
        return (
            f"{what} in {self.count / self.trials:.2%} of {self.trials:,} trials, "
            f"too far from {' to '.join(ends)} to be chance."
        )


def expect_events(
    trial: Trial, sample: Callable[[int], list[Event]], effect: float, one_run: bool
) -> None:
    test, session = trial.next_test(), trial.session
    if trial.has_failed:
        effect = max(effect, _EFFECT_ONCE_FAILED)
    level = trial.shared.level / (len(_RUNS) if one_run else 1)
    allowance = _ALLOWANCE * session.cpu_seconds
    tallies: dict[str, _Tally] = {}
    size, drawn = _FIRST, 0
    while size > 0:
        start = time.thread_time()
        try:
            with session.own_clock(SAMPLING_TIME) as used:
                events = sample(size)
                seconds = used() + time.thread_time() - start
        except (Stopped, CodeRaised) as error:
            # Right work may outgrow a limit in a run this much longer than any task asks for.
            if one_run and drawn and (isinstance(error, Stopped) or str(error) == TOO_LARGE):
                return
            raise
        if tallies and list(tallies) != [event.what for event in events]:
            raise RuntimeError(f"{trial.check.name} must list the same events for every sample")
        if one_run or not tallies:
            tallies = {event.what: _Tally() for event in events}
        for event in events:
            tallies[event.what].add(event)
        what, worst = max(tallies.items(), key=lambda entry: entry[1].evidence())
        if worst.evidence() >= np.log(len(tallies) / level):
            raise Wrong(worst.describe(what))
        trials = max(tally.trials for tally in tallies.values())
        if not trials:
            raise Wrong(f"{events[-1].what}: your code gave nothing to measure.")
        trial.shared.looks[test] = Threshold(events[-1].what, trials, trial.shared.level, effect)
        if all(tally.is_clear(effect * trials) for tally in tallies.values()):
            return
        drawn, allowance = drawn + size, allowance - seconds
        if one_run:  # four times the episodes may take right work sixteen times as long
            has_time = size < _RUNS[-1] and trials < 20 / effect**2 and 2 * seconds < allowance
            size = 4 * size if has_time else 0
        else:
            affordable = int(size * allowance / max(seconds, 0.01))
            size = min(2 * size, _LARGEST_BATCH, affordable, int(40 / effect**2) - drawn)
