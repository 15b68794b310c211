# A simulated submission, written from the stub's text alone.
from collections import defaultdict

import numpy as np


def per_decision_is(episodes, target, behavior, gamma):
    returns = defaultdict(list)
    for episode in episodes:
        first_visit = {}
        g = 0.0
        for state, action, reward in reversed(episode):
            rho = target[state][action] / behavior[state][action]
            g = rho * (reward + gamma * g)
            first_visit[state] = g  # earlier visits overwrite later ones
        for state, value in first_visit.items():
            returns[state].append(value)
    return {state: np.mean(values) for state, values in returns.items()}


cut_short_working = [
    "pi0*pi1*x + pi0*(1-pi1)*x + (1-pi0)*pi1*y + (1-pi0)*(1-pi1)*y",
    "pi0*x*(pi1 + 1 - pi1) + (1-pi0)*y*(pi1 + 1 - pi1)",
    "pi0*x + (1-pi0)*y",
]

why_cut_short = """
Condition on everything up to S_{k+1}, which fixes R_{k+1} and the ratios up to step k.
Given its state, each later action is drawn from b independently of the past, so its ratio has
the mean sum_a b(a|s) pi(a|s) / b(a|s) = 1, by coverage. Taking the later ratios off one at a
time, last first, leaves only rho_{t:k} R_{k+1}.
"""


def mse_by_state(estimates, truth):
    errors = {}
    for state, value in truth.items():
        table = np.array([[v.get(state, 0.0) for v in run] for run in estimates])
        errors[state] = list(((table - value) ** 2).mean(axis=0))
    return errors


why_worst_states = """
A state at distance d gets the weight 4^d with probability 4^-d, and otherwise 0.
On the corner grid the return is -d, so both estimators get worse with distance: the ordinary one
through its variance, the weighted one because it stays at 0 for longer. On the wall grid the
return shrinks with distance and the near states are visited less, so the rule fails.
"""


def variance_by_state(estimates, states):
    return {s: np.var([v.get(s, 0.0) for v in estimates], ddof=1) for s in states}


def off_policy_control(episodes, behavior, gamma, q0):
    q = {s: [q0] * len(probs) for s, probs in behavior.items()}
    c = {s: [0.0] * len(probs) for s, probs in behavior.items()}
    for episode in episodes:
        g, w = 0.0, 1.0
        for s, a, r in reversed(episode):
            g = r + gamma * g
            c[s][a] += w
            q[s][a] += w / c[s][a] * (g - q[s][a])
            if a != np.argmax(q[s]):
                break
            w /= behavior[s][a]
    return q


# A step is greedy with probability 1 - 0.1 + 0.1/4, and update k needs k - 1 of them in a row.
expected_updates = "(1 - 0.925^T) / (1 - 0.925)"
