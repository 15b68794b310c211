"""A simulated right submission: forward sums, dict rows, and ties to the last action."""

import math
import statistics
from collections import defaultdict


def per_decision_is(episodes, target, behavior, gamma):
    means, counts = defaultdict(float), defaultdict(int)
    for episode in episodes:
        visited = [step[0] for step in episode]
        for state in set(visited):
            total, log_weight = 0.0, 0.0
            for k, (s, a, r) in enumerate(episode[visited.index(state) :]):
                if target[s][a] == 0:
                    break
                log_weight += math.log(target[s][a]) - math.log(behavior[s][a])
                total += gamma**k * math.exp(log_weight) * r
            counts[state] += 1
            means[state] += (total - means[state]) / counts[state]
    return means


cut_short_working = """
π₀ π₁ x + π₀ (1 − π₁) x + (1 − π₀) y
y + π₀ (x − y)
"""

why_cut_short = "An action depends on the past only through its state, so its ratio averages 1."


def mse_by_state(estimates, truth):
    return {
        state: tuple(
            statistics.fmean((table.get(state, 0) - value) ** 2 for table in tables)
            for tables in zip(*estimates, strict=True)
        )
        for state, value in truth.items()
    }


why_worst_states = "Errors grow with 4^d and with V squared. These agree only on the corner grid."


def variance_by_state(estimates, states):
    return {s: statistics.variance([float(v.get(s, 0)) for v in estimates]) for s in states}


def off_policy_control(episodes, behavior, gamma, q0):
    q, history = defaultdict(dict), defaultdict(list)
    for episode in episodes:
        later = []
        while episode:
            s, a, _ = step = episode.pop()
            weight = math.prod(1 / behavior[x][u] for x, u, _ in later)
            later.insert(0, step)
            history[s, a].append((weight, sum(gamma**k * r for k, (_, _, r) in enumerate(later))))
            q[s][a] = sum(w * g for w, g in history[s, a]) / sum(w for w, _ in history[s, a])
            if a != max((q[s].get(u, q0), u) for u in range(len(behavior[s])))[1]:
                break
    return q


expected_updates = "40/3 − (40/3)(37/40)^T"
