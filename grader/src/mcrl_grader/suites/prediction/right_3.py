# A simulated submission, written from the stub's text alone. `draw_card` and `hand_value` came out
# the same as the solution's, and were then rewritten to differ.

from collections import defaultdict

import numpy as np


def discounted_returns(rewards, gamma):
    returns = [0.0] * len(rewards)
    g = 0.0
    for t in reversed(range(len(rewards))):
        g = rewards[t] + gamma * g
        returns[t] = g
    return returns


def generate_episode(env, policy, rng):
    episode = []
    state, _ = env.reset()
    done = False
    while not done:
        probs = policy[state]
        action = int(rng.choice(len(probs), p=probs))
        next_state, reward, terminated, truncated, _ = env.step(action)
        episode.append((state, action, reward))
        state = next_state
        done = terminated or truncated
    return episode


def visits(episode, gamma):
    returns = discounted_returns([reward for _, _, reward in episode], gamma)
    return [(step[0], g) for step, g in zip(episode, returns, strict=True)]


def first_visits(episode, gamma):
    first = {}
    for state, g in visits(episode, gamma):
        if state not in first:
            first[state] = g
    return first


def first_visit_prediction(episodes, gamma):
    returns = defaultdict(list)
    for episode in episodes:
        for state, g in first_visits(episode, gamma).items():
            returns[state].append(g)
    return {state: np.mean(gs) for state, gs in returns.items()}


def every_visit_prediction(episodes, gamma):
    returns = defaultdict(list)
    for episode in episodes:
        for state, g in visits(episode, gamma):
            returns[state].append(g)
    return {state: np.mean(gs) for state, gs in returns.items()}


def constant_alpha_prediction(episodes, gamma, alpha):
    values = defaultdict(float)
    for episode in episodes:
        for state, g in first_visits(episode, gamma).items():
            values[state] += alpha * (g - values[state])
    return dict(values)


def draw_card(rng):
    return 10 if rng.random() < 4 / 13 else int(rng.integers(1, 10))


def hand_value(cards):
    total = sum(cards)
    usable = 1 in cards and total < 12
    return (total + 10 if usable else total), usable


def play_dealer(showing, rng):
    cards = [showing]
    while hand_value(cards)[0] < 17:
        cards.append(draw_card(rng))
    return hand_value(cards)[0]


def play_blackjack(policy, rng):
    showing = draw_card(rng)
    cards = [draw_card(rng), draw_card(rng)]
    while hand_value(cards)[0] < 12:
        cards.append(draw_card(rng))

    episode = []
    while True:
        total, usable = hand_value(cards)
        state = (total, showing, usable)
        action = 1 if rng.random() < policy[state][1] else 0
        if action == 0:
            dealer = play_dealer(showing, rng)
            if dealer > 21 or dealer < total:
                reward = 1
            elif dealer == total:
                reward = 0
            else:
                reward = -1
            episode.append((state, 0, reward))
            return episode
        cards.append(draw_card(rng))
        if hand_value(cards)[0] > 21:
            episode.append((state, 1, -1))
            return episode
        episode.append((state, 1, 0))


def value_snapshots(episodes, gamma, checkpoints):
    totals = defaultdict(float)
    counts = defaultdict(int)
    snapshots = []
    for n, episode in enumerate(episodes, start=1):
        for state, g in first_visits(episode, gamma).items():
            totals[state] += g
            counts[state] += 1
        if n in checkpoints:
            snapshots.append(({s: totals[s] / counts[s] for s in counts}, dict(counts)))
    return snapshots


# Hitting a hard 19 nearly always busts, and sticking against a 7 usually wins.
poor_state = (19, 7, False)

what_v_evaluates = """V is the expected final reward from a state if we follow this one policy from
then on. It is negative from 12 to 19 because the policy keeps hitting until 20 and usually busts.
Prediction evaluates the policy and never improves it. More episodes only make the estimates of
those negative values more precise."""

# V = 1, while one episode with K loops estimates K / 2, which averages 1/2.
every_visit_witness = {
    "transitions": {"A": [(0.5, "A", 1), (0.5, None, 0)]},
    "gamma": 1.0,
    "state": "A",
    "bias": "low",
}

every_visit_bias = "r * n * p / ((n + 1) * (1 - p)) - r * p / (1 - p)"

gradient_step = [
    "V - alpha * diff((p * (G1 - V)^2 + (1 - p) * (G2 - V)^2) / 2, V)",
    "V - alpha * (-p * (G1 - V) - (1 - p) * (G2 - V))",
    "V + alpha * (p * G1 + (1 - p) * G2 - V)",
]
