"""A simulated right submission: numpy throughout, with near ties broken at random."""

from collections import defaultdict

import numpy as np


def per_decision_is(episodes, target, behavior, gamma):
    samples = defaultdict(list)
    for episode in episodes:
        ratios = np.array([target[s][a] / behavior[s][a] for s, a, _ in episode])
        rewards = np.array([r for _, _, r in episode], dtype=float)
        first = {}
        for t, (s, _, _) in enumerate(episode):
            first.setdefault(s, t)
        for s, t in first.items():
            discounts = float(gamma) ** np.arange(len(episode) - t)
            samples[s].append(np.cumprod(ratios[t:]) * discounts @ rewards[t:])
    return {s: np.mean(samples[s]) if s in samples else 0 for s in target}


cut_short_working = ("pi_0*pi_1*x + pi_0*(1 - pi_1)*x + (1 - pi_0)*y", "pi_0*x + y - pi_0*y")

why_cut_short = """Given the history so far, the next ratio has mean 1 in every state,
so the tower rule removes the ratios that follow a reward."""


def mse_by_state(estimates, truth):
    values = np.array([[[v.get(s, 0) for v in run] for run in estimates] for s in truth])
    return {s: values[i].var(0) + (values[i].mean(0) - truth[s]) ** 2 for i, s in enumerate(truth)}


why_worst_states = """Far states rarely get a weight. On the wall grid their values are small,
which works the other way."""


def variance_by_state(estimates, states):
    variances = {}
    for s in states:
        x = np.array([v.get(s, 0) for v in estimates], dtype=float)
        variances[s] = (x @ x - x.sum() ** 2 / len(x)) / (len(x) - 1)
    return variances


def off_policy_control(episodes, behavior, gamma, q0):
    n_actions = len(next(iter(behavior.values())))
    q = defaultdict(lambda: np.full(n_actions, q0, dtype=float))
    c = defaultdict(float)
    rng = np.random.default_rng()
    for episode in episodes:
        g, w = 0, 1
        for s, a, r in episode[::-1]:
            g = gamma * g + r
            # The pair's own 1/b is the same at each of its visits, so it cancels.
            w /= behavior[s][a]
            c[s, a] += w
            q[s][a] += (g - q[s][a]) * w / c[s, a]
            best = np.flatnonzero(q[s] >= q[s].max() - 1e-6)
            if a != best[rng.integers(len(best))]:
                break
    return q


expected_updates = "(0.925**T - 1)/(0.925 - 1)"
