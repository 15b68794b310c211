"""A simulated right submission: forward passes, running means, and inputs changed in place."""

import heapq
import math
from collections import Counter, defaultdict, deque


class Mean:
    def __init__(self):
        self.value = self.mass = 0

    def add(self, x, weight=1):
        if weight:
            self.mass += weight
            self.value += weight / self.mass * (x - self.value)


def support(policy):
    return {(s, a) for s in policy for a, p in enumerate(policy[s]) if p}


def covers(target, behavior):
    return support(target) <= support(behavior)


def importance_ratios(episode, target, behavior):
    ratios = deque([1])
    while episode:
        s, a, _ = episode.pop()
        ratios.appendleft(ratios[0] * target[s][a] / behavior[s][a])
    ratios.pop()
    return ratios


def look_ahead(steps, target, behavior, gamma):
    weight = math.prod(target[s][a] / behavior[s][a] for s, a, _ in steps)
    return weight, sum(gamma**k * r for k, (_, _, r) in enumerate(steps))


def first_visits(episodes, *problem):
    for episode in episodes:
        seen = Counter()
        for t, (s, _, _) in enumerate(episode):
            seen[s] += 1
            if seen[s] == 1:
                yield s, *look_ahead(episode[t:], *problem)


def ordinary_is(episodes, target, behavior, gamma):
    means = {s: Mean() for s in target}
    for s, w, g in first_visits(episodes, target, behavior, gamma):
        means[s].add(w * g)
    return {s: mean.value for s, mean in means.items()}


def weighted_is(episodes, target, behavior, gamma):
    means = {s: Mean() for s in target}
    for s, w, g in first_visits(episodes, target, behavior, gamma):
        means[s].add(g, w)
    print("estimated", len(means), "states")
    return defaultdict(float, {s: mean.value for s, mean in means.items()})


def incremental_weighted_is(episodes, target, behavior, gamma):
    means, q = defaultdict(Mean), defaultdict(dict)
    for episode in episodes:
        while episode:
            s, a, r = episode.pop(0)
            w, g = look_ahead(episode, target, behavior, gamma)
            means[s, a].add(r + gamma * g, w)
            q[s][a] = means[s, a].value
    return q


def effective_sample_size(weights):
    length = math.hypot(*weights)
    return length and (math.fsum(weights) / length) ** 2


def weight_summary(weights, threshold, top):
    weights.sort()
    n = len(weights)
    below = len([w for w in weights if w < threshold])
    share = sum(heapq.nlargest(top, weights)) / (sum(weights) or 1)
    return [(weights[n // 2] + weights[~(n // 2)]) / 2, weights[-1], below / n, share]


def running_estimates(episodes, target, behavior, gamma):
    ordinary, weighted = Mean(), Mean()
    for episode in episodes:
        w, g = look_ahead(episode, target, behavior, gamma)
        ordinary.add(w * g)
        weighted.add(g, w)
        yield ordinary.value, weighted.value


def deviation(xs):
    return max(0, sum(x * x for x in xs) / len(xs) - (sum(xs) / len(xs)) ** 2) ** 0.5


def spread_table(runs, sizes):
    return [[deviation([run[n - 1][j] for run in runs]) for j in (0, 1)] for n in sizes]


ratio_working = ["pi_1*p_1*pi_2*p_2/(b_1*p_1*b_2*p_2)", r"\frac{pi_1 pi_2}{b_1 b_2}"]
coverage_bias = "b1*(pi1/b1)*G1 + b2*(pi2/b2)*G2 - (pi1*G1 + pi2*G2 + pi3*G3)"
coverage_witness = {
    "behavior": {"B": [0, 1], "A": [0.3, 0.7]},
    "target": {"B": [0.1, 0.9], "A": [0.5, 0.5]},
}
why_soft_behavior = """The denominator b(a|s) would be 0 for actions of the target. We never see
them, so there is no crash, only a bias. A 0 in the numerator just discards an episode."""
one_episode_mean = "b*G1 + G2 - b*G2"
weighted_limit = "(b*(pi/b)*G1 + (1-b)*((1-pi)/(1-b))*G2) / (b*(pi/b) + (1-b)*((1-pi)/(1-b)))"
step_mean = "(1 - eps + eps/n) + (n - 1)*eps/n"
step_second_moment = "n*((1 - epsilon + epsilon/n)**2 + (n - 1)*(epsilon/n)**2)"
step_moment_value = "1 + 3*0.9^2"
horizon_second_moment = "exp(T*log(3.43))"
largest_weight = "(0.925/0.25)**6"
why_not_exponential = """T depends on the actions. Sixty ratios of 3.7 cannot occur, because the
goal is reached after six."""
loop_term = "(0.5*0.9)**k * 0.5*0.1 * (2**(k + 1))**2"
loop_growth = "p*b^-1"
weighted_loop_estimate = "(1/b)^(k+1) / (1/b)^(k+1)"
