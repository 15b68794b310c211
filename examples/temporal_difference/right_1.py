"""Draws in another order and from other sources, and breaks ties at random."""

import random
from collections import defaultdict


def td_zero(env, policy, n_episodes, alpha, gamma, rng):
    values = defaultdict(float)
    for _ in range(n_episodes):
        s, over = env.reset()[0], False
        while not over:
            (a,) = random.choices(range(len(policy[s])), policy[s])
            s2, r, terminal, cut, _ = env.step(a)
            values[s] = (1 - alpha) * values[s] + alpha * (r + gamma * values[s2] * (not terminal))
            s, over = s2, terminal or cut
    return values


def act(env, row, epsilon, rng):
    best = rng.choice([a for a, value in enumerate(row) if value == max(row)])
    anything = env.action_space.sample()
    return best if rng.random() >= epsilon else anything


def sarsa(env, n_episodes, alpha, gamma, epsilon, rng):
    table = defaultdict(lambda: [0.0] * env.action_space.n)
    for _ in range(n_episodes):
        s, over = env.reset()[0], False
        a = act(env, table[s], epsilon, rng)
        while not over:
            s2, target, terminal, cut, _ = env.step(a)
            a2 = None
            if not terminal:
                a2 = act(env, table[s2], epsilon, rng)
                target += gamma * table[s2][a2]
            table[s][a] += alpha * (target - table[s][a])
            s, a, over = s2, a2, terminal or cut
    return table


def q_learning(env, n_episodes, alpha, gamma, epsilon, rng):
    table = defaultdict(lambda: [0.0] * env.action_space.n)
    for _ in range(n_episodes):
        s, over = env.reset()[0], False
        while not over:
            a = act(env, table[s], epsilon, rng)
            s2, r, terminal, cut, _ = env.step(a)
            target = r if terminal else r + gamma * max(table[s2])
            table[s][a] += alpha * (target - table[s][a])
            s, over = s2, terminal or cut
    return table
