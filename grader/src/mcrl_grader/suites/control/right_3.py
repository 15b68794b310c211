# A simulated submission, written from the stub's text alone.

from collections import defaultdict

import numpy as np


def epsilon_greedy(q_values, epsilon):
    n = len(q_values)
    probabilities = [epsilon / n] * n
    probabilities[int(np.argmax(q_values))] += 1 - epsilon
    return tuple(probabilities)


def improve_policy(q, epsilon):
    return {state: epsilon_greedy(values, epsilon) for state, values in q.items()}


convex_weight = "(p - eps/n) / (1 - eps)"
other_action_weight = "(1/6 - 0.1/4) / (1 - 0.1)"
improvement_gain = "(1 - eps) * (q1 - (w*q1 + (1 - w)*q2))"


def first_visit_returns(episode, gamma):
    pairs = [(state, action) for state, action, _ in episode]
    returns = {}
    g = 0.0
    for t in reversed(range(len(episode))):
        g = episode[t][2] + gamma * g
        if pairs[t] not in pairs[:t]:
            returns[pairs[t]] = g
    return returns


def update(q, counts, episode, gamma):
    for (state, action), g in first_visit_returns(episode, gamma).items():
        counts[state, action] += 1
        q[state][action] += (g - q[state][action]) / counts[state, action]


def mc_exploring_starts(env, n_episodes, gamma, rng):
    n = env.action_space.n
    q = defaultdict(lambda: [0.0] * n)
    counts = defaultdict(int)
    for _ in range(n_episodes):
        start = env.states[rng.integers(len(env.states))]
        action = int(rng.integers(n))
        state, _ = env.reset(options={"state": start})
        episode = []
        while True:
            next_state, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            if terminated or truncated:
                break
            state = next_state
            action = int(np.argmax(q[state]))
        update(q, counts, episode, gamma)
    return dict(q)


def mc_epsilon_soft(env, n_episodes, gamma, epsilon, rng):
    n = env.action_space.n
    q = defaultdict(lambda: [0.0] * n)
    counts = defaultdict(int)
    for _ in range(n_episodes):
        state, _ = env.reset()
        episode = []
        done = False
        while not done:
            action = int(rng.choice(n, p=epsilon_greedy(q[state], epsilon)))
            next_state, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            state = next_state
            done = terminated or truncated
        update(q, counts, episode, gamma)
    return dict(q)


def q_history(episodes, checkpoints, gamma, n_actions):
    q = defaultdict(lambda: [0.0] * n_actions)
    counts = defaultdict(int)
    history = []
    for k, episode in enumerate(episodes, start=1):
        update(q, counts, episode, gamma)
        if k in checkpoints:
            history.append({state: list(values) for state, values in q.items()})
    return history


def stick_threshold(q, showing, usable_ace):
    for total in range(21, 11, -1):
        stick, hit = q[total, showing, usable_ace]
        if hit > stick:
            return total + 1
    return 12


why_boundary_moves = """The boundary never quite stops, even after 500,000 episodes. The states
that stay unsettled are those next to it, such as 12 against a 4, where the two actions' values
differ by far less than the noise in their means. Choosing the worse action there costs only that
tiny gap, and only in the few games that reach the state, so the regret is small all the same."""
