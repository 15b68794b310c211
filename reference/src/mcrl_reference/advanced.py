"""The estimators and bounds of `advanced`, under the names and signatures of the exercises."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np

from mcrl.mdp import Episode, Policy, State
from mcrl_reference.control import GreedyLearner
from mcrl_reference.estimators import Values, per_decision_is
from mcrl_reference.tables import Floats, divide

Table = Mapping[State, Sequence[float]]
Rows = dict[State, list[float]]


def first_visit_tails(episodes: Sequence[Episode]) -> dict[State, list[Episode]]:
    """For each state, the steps from its first visit on, in each episode that has one."""
    visits = [([step[0] for step in episode], episode) for episode in episodes]
    return {
        state: [episode[seen.index(state) :] for seen, episode in visits if state in seen]
        for state in dict.fromkeys(step[0] for episode in episodes for step in episode)
    }


def _padded(tails: Sequence[Episode], target: Policy, behavior: Policy) -> tuple[Floats, Floats]:
    """ρ_{0:k} and R_{k+1}, by step and tail. A finished tail goes on with ratio 1 and reward 0."""
    steps = [[(target[s][a] / behavior[s][a], r) for s, a, r in tail] for tail in tails]
    table = np.array(list(zip_longest(*steps, fillvalue=(1.0, 0.0))))
    return table[:, :, 0].cumprod(axis=0), table[:, :, 1]


def _discounts(gamma: float, steps: int) -> Floats:
    return np.power(gamma, np.arange(steps), dtype=float)


def weighted_per_decision_is(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> Values:
    """Σ_k γ^k (Σ_i ρ_{0:k} R_{k+1} / Σ_i ρ_{0:k}), in which finished tails keep their weight."""
    values = {}
    for state, tails in first_visit_tails(episodes).items():
        weights, rewards = _padded(tails, target, behavior)
        means = divide((weights * rewards).sum(axis=1), weights.sum(axis=1))
        values[state] = float(_discounts(gamma, len(means)) @ means)
    return values


def flat_sums(
    tails: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> tuple[float, float]:
    """The numerator and denominator of weighted discounting-aware IS, summed over the tails."""
    weights, rewards = _padded(tails, target, behavior)
    # The shares of a finished tail's padding add up to the share of its last step.
    shares = _discounts(gamma, len(weights))
    shares[:-1] *= 1 - gamma
    flat = (weights * rewards.cumsum(axis=0)).sum(axis=1)
    return float(shares @ flat), float(shares @ weights.sum(axis=1))


def discounting_aware_is(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> Values:
    """The mean of each state's weighted flat partial returns (Sutton & Barto, section 5.8)."""
    return {
        state: flat_sums(tails, target, behavior, gamma)[0] / len(tails)
        for state, tails in first_visit_tails(episodes).items()
    }


def weighted_discounting_aware_is(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float
) -> Values:
    """The same sums over their total weight, or 0 while that is 0."""
    values = {}
    for state, tails in first_visit_tails(episodes).items():
        numerator, denominator = flat_sums(tails, target, behavior, gamma)
        values[state] = numerator / denominator if denominator else 0.0
    return values


def model_values(target: Policy, model: Table) -> Values:
    """V̂(s) = Σ_a π(a | s) Q̂(s, a)."""
    return {state: float(np.dot(row, model[state])) for state, row in target.items()}


def doubly_robust(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float, model: Table
) -> Values:
    """V̂(s) plus per-decision IS of the model's errors R + γ V̂(S′) − Q̂(S, A)."""
    guess = model_values(target, model)
    errors = []
    for episode in episodes:
        ahead = [*(guess[step[0]] for step in episode[1:]), 0.0]
        steps = zip(episode, ahead, strict=True)
        errors.append([(s, a, r + gamma * v - model[s][a]) for (s, a, r), v in steps])
    corrections = per_decision_is(errors, target, behavior, gamma)
    return {state: guess[state] + correction for state, correction in corrections.items()}


def error_split(estimates: Sequence[float], truth: float) -> tuple[float, float, float]:
    """Bias, variance and mean squared error."""
    bias, variance = float(np.mean(estimates)) - truth, float(np.var(estimates))
    return bias, variance, bias**2 + variance


def bernstein_width(variance: float, n: int, cap: float, delta: float) -> float:
    """How far the empirical Bernstein bound lies below the mean of `n` samples in [0, cap]."""
    log = np.log(2 / delta)
    return float(np.sqrt(2 * variance * log / n) + 7 * cap * log / (3 * (n - 1)))


def lower_bound(samples: Sequence[float], cap: float, delta: float) -> float:
    """The empirical Bernstein bound on the mean of non-negative samples, after capping them."""
    capped = np.minimum(samples, cap)
    width = bernstein_width(float(capped.var(ddof=1)), len(capped), cap, delta)
    return float(capped.mean()) - width


def shifted_returns(
    episodes: Sequence[Episode], target: Policy, behavior: Policy, gamma: float, floor: float
) -> list[float]:
    """ρ_{0:T−1} (G_0 − floor) for each episode."""
    weights, rewards = _padded(episodes, target, behavior)
    returns = _discounts(gamma, len(rewards)) @ rewards
    samples: list[float] = (weights[-1] * (returns - floor)).tolist()
    return samples


def value_bound(
    episodes: Sequence[Episode],
    target: Policy,
    behavior: Policy,
    gamma: float,
    floor: float,
    cap: float,
    delta: float,
) -> float:
    """A bound that is above the target's expected return with probability at most `delta`."""
    samples = shifted_returns(episodes, target, behavior, gamma, floor)
    return floor + lower_bound(samples, cap, delta)


def safe_improvement(
    episodes: Sequence[Episode],
    candidates: Sequence[Policy],
    behavior: Policy,
    gamma: float,
    floor: float,
    cap: float,
    delta: float,
    baseline: float,
) -> int | None:
    """The candidate with the highest bound at its share of `delta`, if that beats `baseline`."""
    setting = (behavior, gamma, floor, cap, delta / len(candidates))
    best = int(np.argmax([baseline, *(value_bound(episodes, pi, *setting) for pi in candidates)]))
    return best - 1 if best else None


class _ResumedLearner(GreedyLearner):
    def __init__(self, behavior: Policy, gamma: float, q: Table, c: Table) -> None:
        super().__init__(behavior, gamma, 0.0)
        self._q = q
        for state, totals in c.items():
            self._sums[state] = {a: (q[state][a] * w, w) for a, w in enumerate(totals) if w}

    def row(self, state: State) -> list[float]:
        means = enumerate(super().row(state))
        return [mean if a in self._sums[state] else self._q[state][a] for a, mean in means]

    def totals(self, state: State) -> list[float]:
        return [self._sums[state].get(a, (0.0, 0.0))[1] for a in range(len(self._q[state]))]


def control_round(
    episodes: Sequence[Episode], behavior: Policy, gamma: float, q: Table, c: Table
) -> tuple[Rows, Rows]:
    """Off-policy control that goes on from the values `q` and their total weights `c`."""
    learner = _ResumedLearner(behavior, gamma, q, c)
    learner.learn(episodes)
    return {s: learner.row(s) for s in q}, {s: learner.totals(s) for s in q}
