"""A simulated right submission: the standard library, backward sums, and rows as dicts."""

import math
import random
from fractions import Fraction
from statistics import fmean, pvariance


def first_visit_tails(episodes):
    result = {}
    for episode in episodes:
        states = [step[0] for step in episode]
        for state in set(states):
            result[state] = [*result.get(state, []), list(episode[states.index(state) :])]
    return result


def weighted_per_decision_is(episodes, target, behavior, gamma):
    values = dict.fromkeys(target, 0)
    for state, tails in first_visit_tails(episodes).items():
        running, finished, discount = [(1, tail) for tail in tails], 0, 1
        for k in range(max(map(len, tails))):
            finished += sum(w for w, tail in running if len(tail) == k)
            steps = [(w, tail, *tail[k]) for w, tail in running if len(tail) > k]
            running = [(w * target[s][a] / behavior[s][a], tail) for w, tail, s, a, _ in steps]
            total = finished + sum(w for w, _ in running)
            if total == 0:
                break
            values[state] += discount * sum(w / total * tail[k][2] for w, tail in running)
            discount *= gamma
    return values


def suffix_sums(episode, target, behavior, gamma):
    n, d = 0, 1
    for s, a, r in episode[::-1]:
        rho = target[s][a] / behavior[s][a]
        d = rho * (1 - gamma + gamma * d)
        n = r * d + rho * gamma * n
        yield s, [n, d]


def flat_sums(tail, target, behavior, gamma):
    return list(suffix_sums(tail, target, behavior, gamma))[-1][1]


def by_state(episodes, walk, *arguments):
    found = {}
    for episode in episodes:
        for state, item in dict(walk(episode, *arguments)).items():
            found.setdefault(state, []).append(item)
    return found.items()


def discounting_aware_is(episodes, target, behavior, gamma):
    sums = by_state(episodes, suffix_sums, target, behavior, gamma)
    return {state: fmean(n for n, _ in pairs) for state, pairs in sums}


def weighted_discounting_aware_is(episodes, target, behavior, gamma):
    values = {}
    for state, pairs in by_state(episodes, suffix_sums, target, behavior, gamma):
        top, bottom = map(math.fsum, zip(*pairs, strict=True))
        values[state] = bottom and top / bottom
    return values


def doubly_robust(episodes, target, behavior, gamma, model):
    def corrected(episode):
        x = 0
        for s, a, r in episode[::-1]:
            row = list(model[s])
            row[a] += (r + gamma * x - row[a]) / behavior[s][a]
            x = math.fsum(p * row[action] for action, p in enumerate(target[s]))
            yield s, x

    return {state: fmean(xs) for state, xs in by_state(episodes, corrected)}


def error_split(estimates, truth):
    bias, variance = fmean(estimates) - truth, pvariance(estimates)
    return [bias, variance, bias * bias + variance]


def lower_bound(samples, cap, delta):
    z = [1 if x > cap else x / cap for x in samples]
    n, log = len(z), -math.log(delta / 2)
    spread = n * sum(v * v for v in z) - sum(z) ** 2
    return cap / n * (sum(z) - 7 * n * log / (3 * n - 3) - math.sqrt(2 * log * spread / (n - 1)))


def value_bound(episodes, target, behavior, gamma, floor, cap, delta):
    samples = [
        math.prod(target[s][a] / behavior[s][a] for s, a, _ in episode)
        * (sum(step[2] * gamma**t for t, step in enumerate(episode)) - floor)
        for episode in episodes
    ]
    return floor + lower_bound(samples, cap, delta)


def safe_improvement(episodes, candidates, behavior, gamma, floor, cap, delta, baseline):
    chosen = None
    for index, policy in enumerate(candidates):
        bound = value_bound(episodes, policy, behavior, gamma, floor, cap, delta / len(candidates))
        if bound >= baseline:
            chosen, baseline = index, bound
    return chosen


def mc_decaying_epsilon(env, epsilons, gamma, rng):
    actions = range(env.action_space.n)
    q = {state: dict.fromkeys(actions, 0) for state in env.states}
    returns = {}
    state, _ = env.reset()
    for i in range(len(epsilons)):
        steps, done = [], False
        while not done:
            action = max(reversed(actions), key=q[state].get)
            if random.random() < epsilons[i]:
                action = random.choice(actions)
            after, reward, *ends, _ = env.step(action)
            steps.append(((state, action), reward))
            state, done = after, any(ends)
        g = 0
        while steps:
            pair, reward = steps.pop()
            g = gamma * g + reward
            if all(earlier != pair for earlier, _ in steps):
                returns.setdefault(pair, []).append(g)
                q[pair[0]][pair[1]] = fmean(returns[pair])
        state, _ = env.reset()
    return q


def move_car(track, car, acceleration):
    cells = {(r, c): mark for r, line in enumerate(track) for c, mark in enumerate(line)}
    up, right = (sorted([0, car[2 + i] + acceleration[i], 4])[1] for i in (0, 1))
    if up + right == 0:
        up = 1
    m, half = max(up, right), Fraction(1, 2)
    path = [
        (car[0] - int(Fraction(k * up, m) + half), car[1] + int(Fraction(k * right, m) + half))
        for k in range(1, m + 1)
    ]
    marks = "".join(cells.get(cell, "#") for cell in path).lstrip(".S")
    if not marks:
        return [*path[-1], up, right]
    return "finish" if marks[0] == "F" else "crash"


def control_round(episodes, behavior, gamma, q, c):
    q, c = ({s: dict(enumerate(row)) for s, row in table.items()} for table in (q, c))
    for episode in episodes:
        g, chance = 0, 1
        for s, a, r in episode[::-1]:
            g = r + gamma * g
            c[s][a] += 1 / chance
            q[s][a] -= (q[s][a] - g) / (chance * c[s][a])
            if q[s][a] < max(q[s].values()):
                break
            chance *= behavior[s][a]
    return q, c
