"""Cases for the confidence bounds and the decisions of `advanced`."""

import math
from typing import Any, NamedTuple

from mcrl.mdp import Policy
from mcrl_grader.api import Case, Draw, Expected
from mcrl_grader.suites.shared import caps, extremes
from mcrl_grader.suites.shared import episodes as plain
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import advanced

from .cases import Generate, Outcomes

MARGIN = 1e-3  # between any two numbers that a decision compares, relative to their size

# A variance of 0 that is worked out from sums of squares can round to either side of 0. Quarters,
# and caps that are powers of two, keep such sums exact wherever all the capped samples are equal.


def _delta(draw: Draw) -> float:
    return draw.choice((0.1, 0.05, 0.5, 1e-6, 0.9, draw.integer(1, 99) / 100))


def equal_samples(draw: Draw) -> Case:
    cap = 2.0 ** draw.integer(1, 5)
    sample = draw.integer(1, int(4 * cap) - 1) / 4
    return {"samples": [sample] * (1 + draw.size), "cap": cap, "delta": _delta(draw)}


def spread_samples(draw: Draw) -> Case:
    """Unequal samples, one of them 0, that all lie below the cap."""
    samples = [0.0, *(draw.integer(1, 40) / 4 for _ in range(draw.size))]
    cap = max(samples) + draw.choice((1.0, 0.3, 50.0))
    return {"samples": draw.shuffled(samples), "cap": cap, "delta": _delta(draw)}


def heavy_samples(draw: Draw) -> Case:
    case = spread_samples(draw)
    for _ in range(draw.integer(1, 3)):
        sample = case["cap"] * draw.choice((2.0, 1.25, 1e6))
        case["samples"].insert(draw.integer(0, draw.size), sample)
    return case


def many_samples(draw: Draw) -> Case:
    return {"samples": caps.rising(draw), "cap": 16.0, "delta": 0.1}


def lower_bound(samples: list[float], cap: float, delta: float) -> Expected:
    return Expected(advanced.lower_bound(samples, cap, delta), scale=cap)


class Coin(NamedTuple):
    """Every batch of samples that are either 0 or one prize, up to order."""

    outcomes: Outcomes
    mean: float
    delta: float
    least: float  # that the bound can average, since E[√s²] is at most the standard deviation


def coins(draw: Draw) -> list[Coin]:
    """The prize is below the cap in one and above it in the other."""
    found = []
    for n, cap, prize, delta in ((12, 2.0, 1.75, 0.25), (20, 64.0, 80.0, 0.1)):
        p = draw.integer(45, 75) / 100
        outcomes = [
            (
                math.comb(n, wins) * p**wins * (1 - p) ** (n - wins),
                {"samples": [prize] * wins + [0.0] * (n - wins), "cap": cap, "delta": delta},
            )
            for wins in range(n + 1)
        ]
        kept = min(prize, cap)
        width = advanced.bernstein_width(kept**2 * p * (1 - p), n, cap, delta)
        found.append(Coin(outcomes, p * prize, delta, p * kept - width))
    return found


def _with_floor(draw: Draw, case: Case) -> Case:
    """Add an episode that differs from the first only in its return, and a floor that is not 0."""
    (state, action, reward), *rest = case["episodes"][0]
    case["episodes"].append([(state, action, reward + draw.integer(2, 9)), *rest])
    policy = case["behavior"]
    returns = advanced.shifted_returns(case["episodes"], policy, policy, case["gamma"], 0.0)
    return case | {"floor": float(math.floor(min(returns)) - draw.integer(1, 3)) or -1.0}


def bounded(generate: Generate, *, capped: bool) -> Generate:
    """With `capped`, the cap cuts the largest sample and not the smallest."""

    def bound_case(draw: Draw) -> Case:
        case = _with_floor(draw, generate(draw))
        samples = advanced.shifted_returns(**case)
        cap = (min(samples) + max(samples)) / 2 if capped else 2 * max(samples)
        return case | {"cap": float(f"{cap:.6g}") or 1.0, "delta": _delta(draw)}

    return bound_case


def in_thousandths(generate: Generate) -> Generate:
    """The same problem with its rewards, and all that is measured like them, 1000 times smaller."""

    def small_case(draw: Draw) -> Case:
        case = generate(draw)
        episodes = [[(s, a, r / 1000) for s, a, r in steps] for steps in case["episodes"]]
        amounts = {name: case[name] / 1000 for name in ("floor", "cap", "baseline") if name in case}
        return case | amounts | {"episodes": episodes}

    return small_case


def long_log(draw: Draw) -> Case:
    episodes = [[step] for step in caps.rising_episode(draw)]
    setting = {"gamma": 1.0, "floor": -1.0, "cap": 16.0, "delta": 0.1}
    return {"episodes": episodes, **extremes.CLOSE_POLICIES, **setting}


def long_episode(draw: Draw) -> Case:
    """Beside a short one, since a variance takes two samples."""
    case: Case = caps.steady_episode(draw) | {"floor": -1.0}
    case["episodes"].append([("B", 1, 2.0)])
    return case | {"cap": float(round(2 * max(advanced.shifted_returns(**case)))), "delta": 0.1}


def close_call(generate: Generate, side: int) -> Generate:
    """A case of `value_bound` as a decision, with the baseline just to this side of the bound."""

    def decision_case(draw: Draw) -> Case:
        case = generate(draw)
        baseline = advanced.value_bound(*case.values()) + side * MARGIN * case["cap"]
        first = {"episodes": case.pop("episodes"), "candidates": [case.pop("target")]}
        return first | case | {"baseline": baseline}

    return decision_case


def value_bound(*arguments: Any) -> Expected:
    *_, floor, cap, _ = arguments
    return Expected(advanced.value_bound(*arguments), scale=abs(floor) + cap)


def decision(count: int, margins: float) -> Generate:
    """Up to `count` candidates, and a baseline that is `margins` above the highest bound.

    The best candidate's place in the list moves on with the size of the case.
    """

    def decision_case(draw: Draw) -> Case:
        case = _with_floor(draw, cases.many(draw))
        episodes, _, behavior, gamma, floor = case.values()
        candidates = [case["target"], behavior, *(_tilted(draw, behavior) for _ in range(2))]
        candidates = draw.shuffled(candidates)[:count]
        logs = (advanced.shifted_returns(episodes, pi, behavior, gamma, floor) for pi in candidates)
        # Well above each candidate's smallest sample, so that capping leaves some variance.
        cap = max(draw.choice((4.0, 8.0, 16.0, 32.0)), math.ceil(2 * max(map(min, logs))))
        delta = _delta(draw)
        while True:
            setting = (behavior, gamma, floor, cap, delta / len(candidates))
            bounds = [advanced.value_bound(episodes, pi, *setting) for pi in candidates]
            best = max(bounds)
            margin = MARGIN * (cap + abs(best))
            winner = candidates.pop(bounds.index(best))
            if sum(bound > best - margin for bound in bounds) == 1:
                break
        candidates.insert(draw.size % len(bounds), winner)
        rest = {"behavior": behavior, "gamma": gamma, "floor": floor, "cap": cap, "delta": delta}
        baseline = round(best + margins * margin, 4)
        return {"episodes": episodes, "candidates": candidates, **rest, "baseline": baseline}

    return decision_case


def _tilted(draw: Draw, behavior: Policy) -> Policy:
    """A policy that takes just the actions that `behavior` does."""
    tilted = {}
    for state, row in behavior.items():
        chances = iter(plain.distribution(draw, sum(p > 0 for p in row)))
        tilted[state] = tuple(next(chances) if p else 0.0 for p in row)
    return tilted
