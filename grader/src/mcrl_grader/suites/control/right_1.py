"""A simulated right submission: numpy rows, shared ties, lists of returns and a stored policy."""

import copy
from collections import defaultdict

import numpy as np


def epsilon_greedy(q_values, epsilon):
    values = np.asarray(q_values, dtype=float)
    best = np.isclose(values, values.max())
    return epsilon / len(values) + (1 - epsilon) * best / best.sum()


def improve_policy(q, epsilon):
    for state in q:
        q[state] = epsilon_greedy(q[state], epsilon)
    return q


convex_weight = "(n*p − ε) / (n(1 − ε))"
other_action_weight = "17/108"
improvement_gain = "(1 - eps) * (q1 - (w*q1 + (1 - w)*q2))"


def first_visit_returns(episode, gamma):
    rewards = np.array([reward for _, _, reward in episode])
    found = {}
    for t, (state, action, _) in enumerate(episode):
        if (state, action) not in found:
            found[state, action] = rewards[t:] @ gamma ** np.arange(len(episode) - t)
    return found


class Agent:
    def __init__(self, n_actions, gamma):
        self.gamma = gamma
        self.q = defaultdict(lambda: np.zeros(n_actions))
        self.returns = defaultdict(list)

    def learn(self, episode):
        for (state, action), g in first_visit_returns(episode, self.gamma).items():
            seen = self.returns[state, action]
            seen.append(g)
            self.q[state][action] = sum(seen) / len(seen)


def mc_exploring_starts(env, n_episodes, gamma, rng):
    n = env.action_space.n
    agent = Agent(n, gamma)
    policy = {state: rng.integers(n) for state in env.states}
    for _ in range(n_episodes):
        env.reset()
        state, _ = env.reset(options={"state": rng.choice(env.states)})
        action, episode = env.action_space.sample(), []
        while True:
            after, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            if terminated or truncated:
                break
            state, action = after, policy[after]
        agent.learn(episode)
        for state, _, _ in episode:
            policy[state] = np.argmax(agent.q[state])
    return agent.q


def mc_epsilon_soft(env, n_episodes, gamma, epsilon, rng):
    n = env.action_space.n
    agent = Agent(n, gamma)
    policy = defaultdict(lambda: np.full(n, 1 / n))
    for _ in range(n_episodes):
        state, _ = env.reset()
        episode, done = [], False
        while not done:
            action = rng.choice(n, p=policy[state])
            after, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            state, done = after, terminated or truncated
        agent.learn(episode)
        policy.update(improve_policy({s: agent.q[s] for s, _, _ in episode}, epsilon))
    return agent.q


def q_history(episodes, checkpoints, gamma, n_actions):
    agent, history = Agent(n_actions, gamma), []
    for count, episode in enumerate(episodes, 1):
        agent.learn(episode)
        if count in checkpoints:
            history.append(copy.deepcopy(agent.q))
    return history


def stick_threshold(q, showing, usable_ace):
    hits = np.array([np.argmax(q[total, showing, usable_ace]) for total in range(12, 22)])
    return 13 + np.flatnonzero(hits)[-1] if hits.any() else 12


why_boundary_moves = """It keeps moving. Near the boundary the two actions differ by less than the
noise in their means, and choosing wrongly there loses almost nothing."""
