"""A simulated right submission: numpy, logs of ratios, and batch sums."""

from collections import defaultdict

import numpy as np


def covers(target, behavior):
    return np.all([np.array(behavior[s])[np.array(target[s]) > 0].all() for s in behavior])


def importance_ratios(episode, target, behavior):
    with np.errstate(divide="ignore"):
        logs = np.log([target[s][a] for s, a, _ in episode])
    logs -= np.log([behavior[s][a] for s, a, _ in episode])
    return np.exp(np.cumsum(logs[::-1])[::-1])


def returns_of(episode, gamma):
    rewards = np.array([r for _, _, r in episode])
    powers = gamma ** np.arange(len(rewards))
    return np.array([rewards[t:] @ powers[: len(rewards) - t] for t in range(len(rewards))])


def first_visits(episodes, target, behavior, gamma):
    samples = defaultdict(list)
    for episode in episodes:
        rho, gains = importance_ratios(episode, target, behavior), returns_of(episode, gamma)
        states = [s for s, _, _ in episode]
        for s in set(states):
            t = states.index(s)
            samples[s].append((rho[t], gains[t]))
    return {s: np.array(pairs).T for s, pairs in samples.items()}


def ordinary_is(episodes, target, behavior, gamma):
    samples = first_visits(episodes, target, behavior, gamma)
    return {s: np.mean(w * g) for s, (w, g) in samples.items()}


def weighted_is(episodes, target, behavior, gamma):
    samples = first_visits(episodes, target, behavior, gamma)
    return {s: np.average(g, weights=w) for s, (w, g) in samples.items() if w.any()}


def incremental_weighted_is(episodes, target, behavior, gamma):
    sums = defaultdict(lambda: np.zeros((2, len(next(iter(target.values()))))))
    for episode in episodes:
        later = np.append(importance_ratios(episode, target, behavior)[1:], 1)
        for (s, a, _), w, g in zip(episode, later, returns_of(episode, gamma), strict=True):
            sums[s][:, a] += w * g, w
    return {s: top / np.where(bottom > 0, bottom, 1) for s, (top, bottom) in sums.items()}


def effective_sample_size(weights):
    w = np.asarray(weights)
    return 1 / np.sum((w / w.sum()) ** 2) if w.any() else 0


def weight_summary(weights, threshold, top):
    w = np.sort(weights)
    share = w[-top:].sum() / w.sum() if w.any() else 0
    return np.array([np.median(w), w.max(), np.mean(w < threshold), share])


def running_estimates(episodes, target, behavior, gamma):
    w = np.array([importance_ratios(e, target, behavior)[0] for e in episodes])
    top = np.cumsum(w * [returns_of(e, gamma)[0] for e in episodes])
    weighted = np.divide(top, w.cumsum(), out=np.zeros(len(w)), where=w.cumsum() > 0)
    return np.column_stack([top / np.arange(1, len(w) + 1), weighted])


def spread_table(runs, sizes):
    return [np.array(runs)[:, n - 1].std(axis=0) for n in sizes]


ratio_working = ["π₁ p₁ π₂ p₂ / (b₁ p₁ b₂ p₂)", "(π₁/b₁)(p₁/p₁)(π₂/b₂)(p₂/p₂)", "(π₁/b₁)(π₂/b₂)"]
coverage_bias = "(pi1 + pi2 − 1) × G3"
coverage_witness = {
    "target": {"A": np.array([0.0, 1.0]), "B": np.array([1.0, 0.0])},
    "behavior": {"A": np.array([1.0, 0.0]), "B": np.array([0.5, 0.5])},
}
why_soft_behavior = """A zero in π only zeroes a weight. A zero in b leaves π/b undefined, but that
action is never drawn, so the code runs and its returns are silently missing."""
one_episode_mean = "G2 + b(G1 − G2)"
weighted_limit = "G2 + π(G1 − G2)"
step_mean = 1
step_second_moment = "(1/n)(n − nε + ε)² + ((n − 1)/n) ε²"
step_moment_value = 0.25 * 3.7**2 + 0.75 * 0.1**2
horizon_second_moment = "(343/100)**T"
largest_weight = "2565.726409"
why_not_exponential = """The length is not fixed. Preferred moves end the episode, so a long episode
must hold many ratios of 0.1."""
loop_term = "(1/5)(9/5)^k"
loop_growth = "b p (1/b)²"
weighted_loop_estimate = 1.0
