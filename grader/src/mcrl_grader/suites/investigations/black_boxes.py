"""The estimators that a student's tests are tried on: every-visit weighted importance sampling.

They run in the trusted process, and only their results go to the student's. A wrong one is written
in the style of a right one and lists all that it lists, so that only its numbers give it away.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from mcrl.envs.witnesses import LARGEST_WEIGHT, Input
from mcrl.mdp import Episode, State

ACCURACY = 1e-8  # of every right estimator, as the lesson promises
Samples = Sequence[tuple[float, float]]  # one state's weights and returns


class Fault(Enum):
    FIRST_VISITS_ONLY = auto()
    DIVIDED_BY_THE_COUNT = auto()
    OWN_RATIO_LEFT_OUT = auto()
    WHOLE_EPISODES_WEIGHT = auto()
    NO_WEIGHTS = auto()
    NO_DISCOUNT = auto()
    REWARD_DISCOUNTED_TOO = auto()
    ZERO_GAMMA_TAKEN_AS_MISSING = auto()
    PLAIN_MEAN_WITHOUT_WEIGHT = auto()
    EPISODE_DROPPED_AT_A_ZERO = auto()
    GUARD_IN_THE_DENOMINATOR = auto()
    WEIGHTS_CAPPED = auto()
    REPEATED_EPISODES_DROPPED = auto()
    LATER_EPISODES_DROPPED = auto()
    LONG_EPISODES_CUT = auto()
    NEGATIVE_RETURNS_RAISED = auto()
    TWO_ACTIONS_ASSUMED = auto()
    ZERO_RETURNS_SKIPPED = auto()


_GUARD, _CAP, _EPISODES_KEPT, _STEPS_KEPT = 1e-9, 1e4, 12, 40


def _in_one_go(samples: Samples) -> float:
    return math.fsum(w * gain for w, gain in samples) / math.fsum(w for w, _ in samples)


def _incrementally(samples: Samples) -> float:
    mean = mass = 0.0
    for weight, gain in samples:
        if weight:
            mass += weight
            mean += weight / mass * (gain - mean)
    return mean


def _with_normalised_weights(samples: Samples) -> float:
    mass = sum(weight for weight, _ in samples)
    return math.fsum(weight / mass * gain for weight, gain in samples)


class Style(NamedTuple):
    mean: Callable[[Samples], float]
    lists: Literal["visited", "weighted", "all"]
    error: float = 0.0


STYLES = (
    Style(_in_one_go, "visited"),
    Style(_incrementally, "weighted"),
    Style(_with_normalised_weights, "all"),
    Style(_incrementally, "all", ACCURACY / 10),
    Style(_in_one_go, "weighted", -ACCURACY / 10),
)


class BlackBox(NamedTuple):
    style: Style
    fault: Fault | None = None


RIGHT = [BlackBox(style) for style in STYLES]
WRONG = [BlackBox(STYLES[place % len(STYLES)], fault) for place, fault in enumerate(Fault)]


def results(boxes: Sequence[BlackBox], given: Input) -> list[dict[State, float]]:
    """Each estimator's V."""
    right = _samples(given, None)
    weighted = {state for state, samples in right.items() if any(w for w, _ in samples)}
    tables = []
    for style, fault in boxes:
        samples = _samples(given, fault) if fault else right
        states = given["target"] if style.lists == "all" else right
        table = {state: _estimate(samples.get(state, ()), style, fault) for state in states}
        if style.lists == "weighted":
            table = {s: value for s, value in reversed(table.items()) if value or s in weighted}
        tables.append(table)
    return tables


def _estimate(samples: Samples, style: Style, fault: Fault | None) -> float:
    mass = sum(weight for weight, _ in samples)
    if not mass:
        if fault is Fault.PLAIN_MEAN_WITHOUT_WEIGHT and samples:
            return sum(gain for _, gain in samples) / len(samples)
        return 0.0
    mean = style.mean(samples)
    if fault is Fault.DIVIDED_BY_THE_COUNT:
        mean *= mass / len(samples)
    if fault is Fault.GUARD_IN_THE_DENOMINATOR:
        mean *= mass / (mass + _GUARD)
    return mean + style.error


def _samples(given: Input, fault: Fault | None) -> dict[State, list[tuple[float, float]]]:
    by_state = defaultdict(list)
    for episode in _episodes(given["episodes"], fault):
        for state, weight, gain in _visits(episode, given, fault):
            by_state[state].append((weight, gain))
    return by_state


def _episodes(episodes: list[Episode], fault: Fault | None) -> list[Episode]:
    match fault:
        case Fault.REPEATED_EPISODES_DROPPED:
            return [list(steps) for steps in dict.fromkeys(map(tuple, episodes))]
        case Fault.LATER_EPISODES_DROPPED:
            return episodes[:_EPISODES_KEPT]
        case Fault.LONG_EPISODES_CUT:
            return [episode[:_STEPS_KEPT] for episode in episodes]
        case Fault.TWO_ACTIONS_ASSUMED:
            return [[(s, min(a, 1), r) for s, a, r in episode] for episode in episodes]
    return episodes


def _visits(
    episode: Episode, given: Input, fault: Fault | None
) -> list[tuple[State, float, float]]:
    """Each step's state, weight and return, from the last step to the first."""
    target, behavior, gamma = given["target"], given["behavior"], given["gamma"]
    if fault is Fault.NO_DISCOUNT or (fault is Fault.ZERO_GAMMA_TAKEN_AS_MISSING and not gamma):
        gamma = 1.0
    visits, weight, gain = [], 1.0, 0.0
    for state, action, reward in reversed(episode):
        gain = reward + gamma * gain
        # A mistaken action may be one that the behavior never takes, or give a weight of any size.
        if weight and (taken := behavior[state][action]):
            weight = min(weight * (target[state][action] / taken), LARGEST_WEIGHT)
        visits.append((state, weight, gain))
    match fault:
        case Fault.FIRST_VISITS_ONLY:
            return list({visit[0]: visit for visit in visits}.values())
        case Fault.OWN_RATIO_LEFT_OUT:
            later = [1.0, *(w for _, w, _ in visits)]
            return [(s, w, g) for (s, _, g), w in zip(visits, later, strict=False)]
        case Fault.WHOLE_EPISODES_WEIGHT:
            return [(s, weight, g) for s, _, g in visits]
        case Fault.NO_WEIGHTS:
            return [(s, 1.0, g) for s, _, g in visits]
        case Fault.REWARD_DISCOUNTED_TOO:
            return [(s, w, gamma * g) for s, w, g in visits]
        case Fault.EPISODE_DROPPED_AT_A_ZERO:
            return visits if weight else []
        case Fault.WEIGHTS_CAPPED:
            return [(s, min(w, _CAP), g) for s, w, g in visits]
        case Fault.NEGATIVE_RETURNS_RAISED:
            return [(s, w, max(g, 0.0)) for s, w, g in visits]
        case Fault.ZERO_RETURNS_SKIPPED:
            return [visit for visit in visits if visit[2]]
    return visits
