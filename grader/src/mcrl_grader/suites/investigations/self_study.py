"""Tests of the answers to puzzle 0, which only a self-study course hands out.

Each returns the fault, if any. They run in the student's kit, so they can import nothing of the
grader's, and what would give an answer away is held as a digest.
"""

import hashlib
import math
from collections.abc import Iterator
from itertools import product
from statistics import fmean
from typing import Any

from mcrl.envs import witnesses
from mcrl.envs.puzzles import puzzle
from mcrl.mdp import MDP, Policy, State

_MINE = puzzle(0)
_LEAST_VARIANCE = 26.4289716
_SLACK = 1 + 1e-5
_DIGESTS = (
    "10c51b0b8aed",
    "1f7194b7bbef",
    "38061c6afb56",
    "490af44d02e6",
    "850804b2ac8f",
    "8a885b2f2e60",
    "985e6e3b4acb",
    "bc572a7ad9fc",
    "c553a5514c2c",
    "d607372689b7",
    "e92580858f79",
)


def _digest(exercise: str, answer: object) -> str:
    return hashlib.sha256(f"{exercise} {answer}".encode()).hexdigest()[:12]


def _smallest(exercise: str, answer: Any) -> str:
    try:
        episodes = witnesses.as_played_in(_MINE.maze, witnesses.read_episodes(answer))
    except witnesses.Unusable as fault:
        return str(fault)
    if _digest(exercise, sorted([a for _, a, _ in steps] for steps in episodes)) in _DIGESTS:
        return ""
    return "These episodes can happen, but they do not expose the bug, or fewer steps would."


def prediction_witness(answer: Any) -> str:
    return _smallest("prediction_witness", answer)


def ordinary_witness(answer: Any) -> str:
    return _smallest("ordinary_witness", answer)


def weighted_witness(answer: Any) -> str:
    return _smallest("weighted_witness", answer)


def _endings(
    world: MDP, target: Policy, behavior: Policy, state: State | None = "A"
) -> Iterator[tuple[float, float, float, float]]:
    """Each episode's probability under the behavior, weight, return and per-decision return."""
    if state is None:
        yield 1.0, 1.0, 0.0, 0.0
        return
    for pi, b, outcomes in zip(
        target[state], behavior[state], world.transitions[state], strict=True
    ):
        for p, after, r in outcomes:
            for chance, weight, gain, stepwise in _endings(world, target, behavior, after):
                yield b * p * chance, pi / b * weight, r + gain, pi / b * (r + stepwise)


def _variance(law: list[tuple[float, float]]) -> float:
    mean = fmean([x for _, x in law], [p for p, _ in law])
    return fmean([(x - mean) * (x - mean) for _, x in law], [p for p, _ in law])


def good_behavior(answer: Any) -> str:
    endings = _endings(_MINE.casino, _MINE.casino_target, witnesses.read_casino_behavior(answer))
    ratio = _variance([(p, w * g) for p, w, g, _ in endings]) / _LEAST_VARIANCE
    return (
        "" if ratio <= 1.02 * _SLACK else f"The variance is {ratio:.4g} times the least possible."
    )


def _gap(answer: Any, rival: str, n: int) -> str:
    world = witnesses.read_world(answer)
    target, behavior = (
        dict.fromkeys(world.states, row) for row in (_MINE.target_row, _MINE.behavior_row)
    )
    endings = list(_endings(world, target, behavior))
    value = sum(p * w * g for p, w, g, _ in endings)
    if abs(value - _MINE.value) > 0.01 + _MINE.value * (_SLACK - 1):
        return f"The target's value of A is {value:.6g}, and not {_MINE.value}."
    ordinary = _variance([(p, w * g) for p, w, g, _ in endings]) / n
    other = _variance([(p, stepwise) for p, _, _, stepwise in endings])
    if rival == "weighted":
        other = _weighted_error([(p, w, g - value) for p, w, g, _ in endings], n)
    if other > 1e-20 and 10 * ordinary <= other * _SLACK:
        return ""
    return (
        f"The mean squared error is {ordinary:.4g} for ordinary IS and {other:.4g} for {rival} IS."
    )


def _weighted_error(endings: list[tuple[float, float, float]], n: int) -> float:
    """Episodes of one weight are taken together, by the first two moments of their errors."""
    sums: dict[float, list[float]] = {}
    for p, weight, error in endings:
        old = sums.get(weight, [0.0] * 3)
        sums[weight] = [total + p * error**power for power, total in enumerate(old)]
    kinds = [(w, p, first / p, second / p) for w, (p, first, second) in sums.items() if p]
    return sum(
        math.prod(p for _, p, _, _ in batch)
        * (
            sum(w * m for w, _, m, _ in batch) ** 2
            + sum(w * w * (s - m * m) for w, _, m, s in batch)
        )
        / sum(w for w, _, _, _ in batch) ** 2
        for batch in product(kinds, repeat=n)
    )


def ordinary_wins(answer: Any) -> str:
    return _gap(answer, "weighted", _MINE.n_episodes)


def per_decision_loses(answer: Any) -> str:
    return _gap(answer, "per-decision", 1)


def _fewest(exercise: str, answer: Any) -> str:
    is_right = _digest(exercise, witnesses.read_count(answer)) in _DIGESTS
    return "" if is_right else "That is not the least number of episodes that is enough."


def episodes_for_casino(answer: Any) -> str:
    return _fewest("episodes_for_casino", answer)


def episodes_for_loop(answer: Any) -> str:
    return _fewest("episodes_for_loop", answer)


def _closer(winner: str, answer: Any) -> str:
    try:
        episodes = witnesses.as_played_in(_MINE.chain, witnesses.read_episodes(answer))
    except witnesses.Unusable as fault:
        return str(fault)
    even: Policy = dict.fromkeys("AB", (1.0,))
    value = sum(p * g for p, _, g, _ in _endings(_MINE.chain, even, even))
    from_a = [steps for steps in episodes if steps[0][0] == "A"]
    after_b = fmean(steps[-1][2] for steps in episodes if steps[-1][0] == "B")
    errors = {
        "TD": abs(fmean(steps[0][2] + after_b * (len(steps) - 1) for steps in from_a) - value),
        "Monte Carlo": abs(fmean(sum(r for _, _, r in steps) for steps in from_a) - value),
    }
    if errors[winner] <= 0.05 + 1e-9 and max(errors.values()) >= 0.5 - 1e-9:
        return ""
    return f"TD is off by {errors['TD']:.3f}, and Monte Carlo by {errors['Monte Carlo']:.3f}."


def td_closer(answer: Any) -> str:
    return _closer("TD", answer)


def monte_carlo_closer(answer: Any) -> str:
    return _closer("Monte Carlo", answer)
