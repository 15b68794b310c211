"""A simulated right submission: forward sums, starts drawn in advance, ties to the least tried."""

import numpy as np


def epsilon_greedy(q_values, epsilon):
    top = max(q_values)
    best = np.random.choice([a for a, value in enumerate(q_values) if value == top])
    return {a: epsilon / len(q_values) + (1 - epsilon) * (a == best) for a in range(len(q_values))}


def improve_policy(q, epsilon):
    policy = {}
    for state in q:
        row = np.full(len(q[state]), epsilon / len(q[state]))
        row[np.argsort(q[state])[-1]] += 1 - epsilon
        policy[state] = row
    return policy


convex_weight = "p/(1 - eps) - eps/(n - n*eps)"
other_action_weight = "(2/12 - 1/40) / (9/10)"
improvement_gain = "(1 - eps - w + eps*w) * (q1 - q2)"


def first_visit_returns(episode, gamma):
    totals, discounts = {}, {}
    for state, action, reward in episode:
        discounts.setdefault((state, action), 1.0)
        for pair, discount in discounts.items():
            totals[pair] = totals.get(pair, 0.0) + discount * reward
            discounts[pair] = discount * gamma
    return totals


class Table:
    def __init__(self, states, n_actions):
        self.q = {state: [0] * n_actions for state in states}
        self.visits = {state: [0] * n_actions for state in states}

    def greedy(self, state):
        values, visits = self.q[state], self.visits[state]
        return min(range(len(values)), key=lambda a: (-values[a], visits[a]))

    def learn(self, episode, gamma):
        for (state, action), g in first_visit_returns(episode, gamma).items():
            n = self.visits[state][action]
            self.q[state][action] = (n * self.q[state][action] + g) / (n + 1)
            self.visits[state][action] = n + 1


def steps(env, state, action, act):
    while True:
        after, reward, terminated, truncated, _ = env.step(action)
        yield state, action, reward
        if terminated or truncated:
            return
        state, action = after, act(after)


def mc_exploring_starts(env, n_episodes, gamma, rng):
    states, n = list(env.states), env.action_space.n
    table = Table(states, n)
    for pair in rng.integers(len(states) * n, size=n_episodes):
        state, _ = env.reset(options={"state": states[pair // n]})
        table.learn(steps(env, state, pair % n, table.greedy), gamma)
    return table.q


def mc_epsilon_soft(env, n_episodes, gamma, epsilon, rng):
    table = Table(env.states, env.action_space.n)

    def act(state):
        return env.action_space.sample() if rng.uniform() < epsilon else table.greedy(state)

    for _ in range(n_episodes):
        state, _ = env.reset()
        table.learn(steps(env, state, act(state), act), gamma)
    return table.q


def q_history(episodes, checkpoints, gamma, n_actions):
    table = Table({step[0] for episode in episodes for step in episode}, n_actions)
    history = []
    for start, end in zip([0, *checkpoints], checkpoints, strict=False):
        for episode in episodes[start:end]:
            table.learn(episode, gamma)
        history.append({state: tuple(row) for state, row in table.q.items()})
    return tuple(history)


def stick_threshold(q, showing, usable_ace):
    threshold = 22
    while threshold > 12 and np.argmax(q[threshold - 1, showing, usable_ace]) == 0:
        threshold -= 1
    return threshold


why_boundary_moves = """It does not stop. States beside the boundary have gaps smaller than the
error of their means, so they go on flipping, and each flip costs no more than its gap."""
