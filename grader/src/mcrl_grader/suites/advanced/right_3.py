# A simulated submission, written from the stub's text alone.
import math
from collections import defaultdict

import numpy as np


def first_visit_tails(episodes):
    tails = defaultdict(list)
    for episode in episodes:
        seen = set()
        for t, (state, _, _) in enumerate(episode):
            if state not in seen:
                seen.add(state)
                tails[state].append(episode[t:])
    return dict(tails)


def ratio(state, action, target, behavior):
    return target[state][action] / behavior[state][action]


def weighted_per_decision_is(episodes, target, behavior, gamma):
    values = {}
    for state, tails in first_visit_tails(episodes).items():
        weights = [1.0] * len(tails)
        value = 0.0
        for k in range(max(len(tail) for tail in tails)):
            top = 0.0
            for i, tail in enumerate(tails):
                if k < len(tail):
                    s, a, r = tail[k]
                    weights[i] *= ratio(s, a, target, behavior)
                    top += weights[i] * r
            if sum(weights) > 0:
                value += gamma**k * top / sum(weights)
        values[state] = value
    return values


def flat_sums(tail, target, behavior, gamma):
    numerator = denominator = flat = 0.0
    weight = 1.0
    for h, (s, a, r) in enumerate(tail, start=1):
        weight *= ratio(s, a, target, behavior)
        flat += r
        share = gamma ** (h - 1)
        if h < len(tail):
            share *= 1 - gamma
        numerator += share * weight * flat
        denominator += share * weight
    return numerator, denominator


def discounting_aware_is(episodes, target, behavior, gamma):
    return {
        state: np.mean([flat_sums(tail, target, behavior, gamma)[0] for tail in tails])
        for state, tails in first_visit_tails(episodes).items()
    }


def weighted_discounting_aware_is(episodes, target, behavior, gamma):
    values = {}
    for state, tails in first_visit_tails(episodes).items():
        pairs = [flat_sums(tail, target, behavior, gamma) for tail in tails]
        total = sum(d for _, d in pairs)
        values[state] = sum(n for n, _ in pairs) / total if total != 0 else 0
    return values


def doubly_robust(episodes, target, behavior, gamma, model):
    v_hat = {state: np.dot(target[state], model[state]) for state in target}
    values = {}
    for state, tails in first_visit_tails(episodes).items():
        total = 0.0
        for tail in tails:
            x = 0.0
            for s, a, r in reversed(tail):
                x = v_hat[s] + ratio(s, a, target, behavior) * (r + gamma * x - model[s][a])
            total += x
        values[state] = total / len(tails)
    return values


def error_split(estimates, truth):
    estimates = np.array(estimates)
    return estimates.mean() - truth, estimates.var(), np.mean((estimates - truth) ** 2)


def lower_bound(samples, cap, delta):
    capped = np.minimum(samples, cap)
    n = len(capped)
    log = math.log(2 / delta)
    spread = math.sqrt(2 * capped.var(ddof=1) * log / n)
    return capped.mean() - spread - 7 * cap * log / (3 * (n - 1))


def value_bound(episodes, target, behavior, gamma, floor, cap, delta):
    samples = []
    for episode in episodes:
        weight = math.prod(ratio(s, a, target, behavior) for s, a, _ in episode)
        total = sum(gamma**k * r for k, (_, _, r) in enumerate(episode))
        samples.append(weight * (total - floor))
    return floor + lower_bound(samples, cap, delta)


def safe_improvement(episodes, candidates, behavior, gamma, floor, cap, delta, baseline):
    bounds = [
        value_bound(episodes, candidate, behavior, gamma, floor, cap, delta / len(candidates))
        for candidate in candidates
    ]
    best = int(np.argmax(bounds))
    return best if bounds[best] > baseline else None


def mc_decaying_epsilon(env, epsilons, gamma, rng):
    n_actions = env.action_space.n
    q = defaultdict(lambda: [0.0] * n_actions)
    counts = defaultdict(int)
    for epsilon in epsilons:
        state, _ = env.reset()
        pairs, rewards = [], []
        done = False
        while not done:
            if rng.random() < epsilon:
                action = int(rng.integers(n_actions))
            else:
                action = int(np.argmax(q[state]))
            pairs.append((state, action))
            state, reward, terminated, truncated, _ = env.step(action)
            rewards.append(reward)
            done = terminated or truncated
        g = 0.0
        for t in reversed(range(len(pairs))):
            g = rewards[t] + gamma * g
            if pairs[t] not in pairs[:t]:
                s, a = pairs[t]
                counts[s, a] += 1
                q[s][a] += (g - q[s][a]) / counts[s, a]
    return dict(q)


def move_car(track, car, acceleration):
    row, column, up, right = car
    up = min(max(up + acceleration[0], 0), 4)
    right = min(max(right + acceleration[1], 0), 4)
    if up == 0 and right == 0:
        up = 1
    m = max(up, right)
    for k in range(1, m + 1):
        r = row - math.floor(k * up / m + 0.5)
        c = column + math.floor(k * right / m + 0.5)
        if r < 0 or c >= len(track[0]) or track[r][c] == "#":
            return "crash"
        if track[r][c] == "F":
            return "finish"
    return (r, c, up, right)


def control_round(episodes, behavior, gamma, q, c):
    q = {state: list(row) for state, row in q.items()}
    c = {state: list(row) for state, row in c.items()}
    for episode in episodes:
        g, w = 0.0, 1.0
        for s, a, r in reversed(episode):
            g = r + gamma * g
            c[s][a] += w
            q[s][a] += w / c[s][a] * (g - q[s][a])
            if a != np.argmax(q[s]):
                break
            w /= behavior[s][a]
    return q, c
