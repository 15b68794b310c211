"""The laws of off-policy estimates in rational arithmetic, for small worlds without cycles."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from mcrl.mdp import MDP, Policy, State
from mcrl_reference.enumeration import multisets


class Path(NamedTuple):
    """One whole episode: its probability under the behavior, and what estimators make of it."""

    chance: Fraction
    weight: Fraction
    gain: Fraction
    per_decision: Fraction


@lru_cache(maxsize=1024)
def as_written(number: float) -> Fraction:
    """The shortest decimal that gives this float, so that 0.1 is a tenth."""
    return Fraction(str(number))


def paths(mdp: MDP, target: Policy, behavior: Policy, start: State) -> list[Path]:
    """Every episode from `start`. Probabilities are scaled to sum to exactly 1."""
    found = []
    gamma = as_written(mdp.gamma)
    rows = zip(mdp.transitions[start], _law(target[start]), _law(behavior[start]), strict=True)
    for outcomes, wanted, taken in rows:
        if not taken:
            continue
        ratio = wanted / taken
        for chance, (_, after, paid) in zip(_law(o[0] for o in outcomes), outcomes, strict=True):
            reward = as_written(paid)
            if not chance:
                continue
            if after is None:
                found.append(Path(taken * chance, ratio, reward, ratio * reward))
            else:
                found += [
                    Path(
                        taken * chance * rest.chance,
                        ratio * rest.weight,
                        reward + gamma * rest.gain,
                        ratio * (reward + gamma * rest.per_decision),
                    )
                    for rest in paths(mdp, target, behavior, after)
                ]
    return found


def value(episodes: Sequence[Path]) -> Fraction:
    """The target's value, if the behavior covers it."""
    return _total(path.chance * path.weight * path.gain for path in episodes)


def ordinary_variance(episodes: Sequence[Path]) -> Fraction:
    """Of ρG in one episode."""
    return _moments([(path.chance, path.weight * path.gain) for path in episodes])[1]


def per_decision_variance(episodes: Sequence[Path]) -> Fraction:
    return _moments([(path.chance, path.per_decision) for path in episodes])[1]


def weighted_squared_error(episodes: Sequence[Path], n: int) -> Fraction:
    """The mean squared error of weighted importance sampling after n episodes.

    Given their weights the returns are independent, so only the weights are enumerated.
    """
    truth = value(episodes)
    by_weight = defaultdict(list)
    for path in episodes:
        by_weight[path.weight].append((path.chance, path.gain))
    chances = {weight: _total(p for p, _ in law) for weight, law in by_weight.items()}
    gains = {weight: _moments(law) for weight, law in by_weight.items()}
    error = Fraction()
    for weights, orders in multisets(list(by_weight), n):
        mean = variance = Fraction()
        if mass := sum(weights):
            mean = _total(w * gains[w][0] for w in weights) / mass
            variance = _total(w**2 * gains[w][1] for w in weights) / mass**2
        error += orders * math.prod(chances[w] for w in weights) * (variance + (mean - truth) ** 2)
    return error


def best_behavior(mdp: MDP, target: Policy) -> Policy:
    """The behavior under which ρG varies least, where γ = 1 and only the last step pays.

    By Cauchy–Schwarz, b(a | s) ∝ π(a | s) √m(s, a), where m is the least second moment from there.
    """
    best: Policy = {}

    def second_moment(state: State) -> float:
        shares = [
            chance
            * math.sqrt(sum(p * (r**2 if s is None else second_moment(s)) for p, s, r in outcomes))
            for chance, outcomes in zip(target[state], mdp.transitions[state], strict=True)
        ]
        best[state] = tuple(share / sum(shares) for share in shares)
        return sum(shares) ** 2

    for start in mdp.start:
        second_moment(start)
    return best


def _total(terms: Iterable[Fraction]) -> Fraction:
    return sum(terms, Fraction())


def _law(chances: Iterable[float]) -> list[Fraction]:
    written = [as_written(chance) for chance in chances]
    return written if (total := sum(written)) == 1 else [chance / total for chance in written]


def _moments(law: Sequence[tuple[Fraction, Fraction]]) -> tuple[Fraction, Fraction]:
    """The mean and the variance of (mass, value) pairs."""
    mass = _total(p for p, _ in law)
    mean = _total(p * x for p, x in law) / mass
    return mean, _total(p * x * x for p, x in law) / mass - mean**2
