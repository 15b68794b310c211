"""A simulated right submission: dict rows, totals and counts, and a generator of its own."""

import random
from collections import Counter
from itertools import product


def epsilon_greedy(q_values, epsilon):
    _, last_best = max((value, action) for action, value in enumerate(q_values))
    others = epsilon / len(q_values)
    rest = 1 - others * (len(q_values) - 1)
    return [rest if action == last_best else others for action in range(len(q_values))]


def improve_policy(q, epsilon):
    return {state: epsilon_greedy(q[state], epsilon) for state in sorted(q, reverse=True)}


convex_weight = "1/n + (p - 1/n)/(1 - eps)"
other_action_weight = "(0.5/3 - 0.025) * 10/9"
improvement_gain = "(q2 - q1)(w - 1)(1 - ε)"


def first_visit_returns(episode, gamma):
    def onward(t):
        return episode[t][2] + gamma * onward(t + 1) if t < len(episode) else 0

    pairs = [(state, action) for state, action, _ in episode]
    return {pair: onward(pairs.index(pair)) for pair in set(pairs)}


def add(totals, counts, episode, gamma):
    returns = first_visit_returns(episode, gamma)
    totals.update(returns)
    counts.update(returns.keys())


def means(totals, counts):
    q = {}
    for (state, action), count in counts.items():
        q.setdefault(state, {})[action] = totals[state, action] / count
    return q


def control(env, n_episodes, gamma, epsilon, exploring_starts, rng):
    dice, actions = random.Random(int(rng.integers(2**32))), range(env.action_space.n)
    totals, counts = Counter(), Counter()

    def act(state):
        if dice.random() < epsilon:
            return dice.choice(actions)
        values = [totals[state, a] / (counts[state, a] or 1) for a in actions]
        return dice.choice([a for a in actions if values[a] == max(values)])

    for _ in range(n_episodes):
        seed = dice.getrandbits(32)
        if exploring_starts:
            state, action = dice.choice(list(product(env.states, actions)))
            env.reset(seed=seed, options={"state": state})
        else:
            state, _ = env.reset(seed=seed)
            action = act(state)
        episode = []
        while action is not None:
            after, reward, *ends, _ = env.step(action)
            episode.append((state, action, reward))
            state, action = after, None if any(ends) else act(after)
        add(totals, counts, episode, gamma)
    return means(totals, counts)


def mc_exploring_starts(env, n_episodes, gamma, rng):
    return control(env, n_episodes, gamma, 0, True, rng)


def mc_epsilon_soft(env, n_episodes, gamma, epsilon, rng):
    return control(env, n_episodes, gamma, epsilon, False, rng)


def q_history(episodes, checkpoints, gamma, n_actions):
    for checkpoint in checkpoints:
        totals, counts = Counter(), Counter()
        for episode in episodes[:checkpoint]:
            add(totals, counts, episode, gamma)
        yield means(totals, counts)


def stick_threshold(q, showing, usable_ace):
    column = {s[0]: row for s, row in q.items() if s[1:] == (showing, usable_ace)}
    return max((total for total, row in column.items() if row[1] >= row[0]), default=11) + 1


why_boundary_moves = (
    "Never, in any run that I could wait for. Some gaps are far below the standard error, which "
    "shrinks as the square root of the visits. Those same gaps are all that a mistake costs."
)
