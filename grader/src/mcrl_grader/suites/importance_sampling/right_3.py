# A simulated submission, written from the stub's text alone.

import math
import statistics
from collections import defaultdict


def covers(target, behavior):
    for state in target:
        for action, probability in enumerate(target[state]):
            if probability > 0 and behavior[state][action] == 0:
                return False
    return True


def importance_ratios(episode, target, behavior):
    steps = [target[s][a] / behavior[s][a] for s, a, _ in episode]
    return [math.prod(steps[t:]) for t in range(len(steps))]


ratio_working = [
    "(pi1*p1*pi2*p2) / (b1*p1*b2*p2)",
    "(pi1/b1) * (p1/p1) * (pi2/b2) * (p2/p2)",
    "pi1*pi2 / (b1*b2)",
]

coverage_bias = "b1*(pi1/b1)*G1 + b2*(pi2/b2)*G2 - (pi1*G1 + pi2*G2 + pi3*G3)"

coverage_witness = {
    "target": {"A": (0, 1), "B": (1, 0)},
    "behavior": {"A": (0.5, 0.5), "B": (0, 1)},
}

why_soft_behavior = """
The ratio divides by b(a|s). A soft behavior keeps that positive, and a deterministic target only
makes some weights 0. The other way round, b(a|s) is 0 for actions that the target takes. They are
never sampled, so nothing raises: the estimate just settles on the wrong value.
"""


def get_returns(episode, gamma):
    returns = []
    G = 0
    for _, _, reward in reversed(episode):
        G = reward + gamma * G
        returns.insert(0, G)
    return returns


def first_visits(episodes, target, behavior, gamma):
    samples = defaultdict(list)
    for episode in episodes:
        states = [step[0] for step in episode]
        rhos = importance_ratios(episode, target, behavior)
        returns = get_returns(episode, gamma)
        for state in set(states):
            t = states.index(state)
            samples[state].append((rhos[t], returns[t]))
    return samples


def ordinary_is(episodes, target, behavior, gamma):
    samples = first_visits(episodes, target, behavior, gamma)
    return {s: statistics.mean(rho * G for rho, G in pairs) for s, pairs in samples.items()}


def weighted_is(episodes, target, behavior, gamma):
    V = dict.fromkeys(target, 0)
    for state, pairs in first_visits(episodes, target, behavior, gamma).items():
        total = sum(rho for rho, _ in pairs)
        if total > 0:
            V[state] = sum(rho * G for rho, G in pairs) / total
    return V


one_episode_mean = "b*G1 + (1-b)*G2"

weighted_limit = "(b*(pi/b)*G1 + (1-b)*((1-pi)/(1-b))*G2) / (b*pi/b + (1-b)*(1-pi)/(1-b))"


def incremental_weighted_is(episodes, target, behavior, gamma):
    Q = {s: [0.0] * len(target[s]) for s in target}
    C = {s: [0.0] * len(target[s]) for s in target}
    for episode in episodes:
        weights = [*importance_ratios(episode, target, behavior)[1:], 1.0]
        for (s, a, _), W, G in zip(episode, weights, get_returns(episode, gamma), strict=True):
            if W > 0:
                C[s][a] += W
                Q[s][a] += W / C[s][a] * (G - Q[s][a])
    return Q


def effective_sample_size(weights):
    if all(w == 0 for w in weights):
        return 0
    return sum(weights) ** 2 / sum(w**2 for w in weights)


def weight_summary(weights, threshold, top):
    total = sum(weights)
    below = len([w for w in weights if w < threshold]) / len(weights)
    share = sum(sorted(weights, reverse=True)[:top]) / total if total else 0
    return statistics.median(weights), max(weights), below, share


def running_estimates(episodes, target, behavior, gamma):
    estimates = []
    numerator = denominator = 0
    for n, episode in enumerate(episodes, start=1):
        rho = importance_ratios(episode, target, behavior)[0]
        numerator += rho * sum(gamma**t * step[2] for t, step in enumerate(episode))
        denominator += rho
        estimates.append((numerator / n, numerator / denominator if denominator else 0))
    return estimates


def spread_table(runs, sizes):
    table = []
    for n in sizes:
        ordinary, weighted = zip(*(run[n - 1] for run in runs), strict=True)
        table.append((statistics.pstdev(ordinary), statistics.pstdev(weighted)))
    return table


step_mean = "1"

step_second_moment = "(1/n)*(n*(1 - eps) + eps)^2 + ((n-1)/n)*eps^2"

step_moment_value = "0.25*3.7^2 + 0.75*0.1^2"

horizon_second_moment = "3.43^T"

largest_weight = "(0.925/0.25)^6"

why_not_exponential = """
The formula fixes T whatever the actions. On the grid the preferred moves end the episode after six
steps, so a long episode must hold many ratios of 0.1, and its weight is tiny.
"""

loop_term = "(0.5*0.9)^k * 0.5*0.1 * (2^(k+1))^2"

loop_growth = "p/b"

weighted_loop_estimate = "1"
