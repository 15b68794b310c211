"""The course's estimators, vectorised, under the names and signatures of the exercises.

`episodes` is a list of episodes or a simulated `Batch`. Tables hold the visited states only.
"""

from collections.abc import Sequence

import numpy as np

from mcrl.mdp import Episode, Policy, State
from mcrl_reference.batch import Batch
from mcrl_reference.tables import Floats, Indices, divide, sums

Episodes = Sequence[Episode] | Batch
Values = dict[State, float]


def discounted_returns(rewards: Sequence[float], gamma: float) -> list[float]:
    """G_t for every t."""
    episodes: list[Episode] = [[(0, 0, reward) for reward in rewards]] if len(rewards) else []
    returns: list[float] = Batch.from_episodes(episodes).returns(gamma).tolist()
    return returns


def first_visit_prediction(episodes: Episodes, gamma: float) -> Values:
    """The mean of each state's first-visit returns."""
    batch = _batch(episodes)
    return _means(batch, batch.returns(gamma))


def every_visit_prediction(episodes: Episodes, gamma: float) -> Values:
    """The mean of the returns from all visits of all episodes."""
    batch = _batch(episodes)
    return _means(batch, batch.returns(gamma), every_visit=True)


def constant_alpha_prediction(episodes: Episodes, gamma: float, alpha: float) -> Values:
    """V ← V + α(G − V) from 0 at first visits, which is Σ_i α(1 − α)^(n − i) G_i."""
    batch = _batch(episodes)
    first = batch.first_visits
    state = batch.state[first]
    order = np.lexsort((batch.episode[first], state))
    state, returns = state[order], batch.returns(gamma)[first][order]
    counts = np.bincount(state, minlength=len(batch.states))
    later_updates = counts.cumsum()[state] - np.arange(1, len(state) + 1)
    values = sums(state, alpha * (1.0 - alpha) ** later_updates * returns, len(counts))
    return _visited(batch, values, counts)


def covers(target: Policy, behavior: Policy) -> bool:
    """Whether b(a | s) > 0 wherever π(a | s) > 0."""
    return all(
        state in behavior and behavior[state][action] > 0
        for state, row in target.items()
        for action, probability in enumerate(row)
        if probability > 0
    )


def importance_ratios(episode: Episode, target: Policy, behavior: Policy) -> list[float]:
    """ρ_{t:T−1} for every t."""
    ratios: list[float] = Batch.from_episodes([episode]).ratios(target, behavior).tolist()
    return ratios


def ordinary_is(
    episodes: Episodes, target: Policy, behavior: Policy, gamma: float, *, every_visit: bool = False
) -> Values:
    """Σ ρG / n (Sutton & Barto, equation 5.5)."""
    batch = _batch(episodes)
    weighted = batch.ratios(target, behavior) * batch.returns(gamma)
    return _means(batch, weighted, every_visit=every_visit)


def weighted_is(
    episodes: Episodes, target: Policy, behavior: Policy, gamma: float, *, every_visit: bool = False
) -> Values:
    """Σ ρG / Σ ρ, or 0 while Σ ρ is 0 (Sutton & Barto, equation 5.6)."""
    batch = _batch(episodes)
    ratios = batch.ratios(target, behavior)
    return _means(batch, batch.returns(gamma), ratios, every_visit=every_visit)


def per_decision_is(
    episodes: Episodes, target: Policy, behavior: Policy, gamma: float, *, every_visit: bool = False
) -> Values:
    """The mean of Σ_k γ^k ρ_{t:t+k} R_{t+k+1}."""
    batch = _batch(episodes)
    returns = batch.per_decision_returns(target, behavior, gamma)
    return _means(batch, returns, every_visit=every_visit)


def weighted_is_q(
    episodes: Episodes, target: Policy, behavior: Policy, gamma: float
) -> dict[State, tuple[float, ...]]:
    """Every-visit Q = Σ ρ_{t+1:T−1} G_t / Σ ρ_{t+1:T−1}, or 0 where no weight has arrived.

    This is the batch form of what `incremental_weighted_is` must reach.
    """
    batch = _batch(episodes)
    if not batch.states:
        return {}
    weights = np.append(batch.ratios(target, behavior), 1.0)[batch.following]
    n_actions = len(behavior[batch.states[0]])
    pair, size = batch.state * n_actions + batch.action, len(batch.states) * n_actions
    q = divide(sums(pair, weights * batch.returns(gamma), size), sums(pair, weights, size))
    rows = q.reshape(-1, n_actions).tolist()
    return {batch.states[i]: tuple(rows[i]) for i in np.bincount(batch.state).nonzero()[0]}


def effective_sample_size(weights: Sequence[float] | Floats) -> float:
    """(Σ w)² / Σ w², or 0 if all weights are 0."""
    largest = np.max(weights, initial=0)
    if not largest:
        return 0.0
    scaled = np.divide(weights, largest)  # so that the squares cannot underflow or overflow
    return float(scaled.sum() ** 2 / (scaled @ scaled))


def _batch(episodes: Episodes) -> Batch:
    return episodes if isinstance(episodes, Batch) else Batch.from_episodes(episodes)


def _means(
    batch: Batch, values: Floats, weights: Floats | None = None, *, every_visit: bool = False
) -> Values:
    used = slice(None) if every_visit else batch.first_visits
    state, values, size = batch.state[used].astype(np.intp), values[used], len(batch.states)
    counts = np.bincount(state, minlength=size)
    if weights is None:
        return _visited(batch, divide(sums(state, values, size), counts), counts)
    weights = weights[used]
    means = divide(sums(state, weights * values, size), sums(state, weights, size))
    return _visited(batch, means, counts)


def _visited(batch: Batch, values: Floats, counts: Indices) -> Values:
    rows = zip(batch.states, values.tolist(), counts.tolist(), strict=True)
    return {state: value for state, value, count in rows if count}
