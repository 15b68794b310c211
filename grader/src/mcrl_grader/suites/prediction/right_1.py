"""A simulated right submission: numpy arrays, defaultdicts, lists of returns, backward loops."""

from collections import defaultdict

import numpy as np

DECK = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10])


def discounted_returns(rewards, gamma):
    returns = np.zeros(len(rewards) + 1)
    for t in range(len(rewards) - 1, -1, -1):
        returns[t] = rewards[t] + gamma * returns[t + 1]
    return returns[:-1]


def generate_episode(env, policy, rng):
    env.reset()
    observation, _ = env.reset(seed=int(rng.integers(2**31)))
    steps, done = [], False
    while not done:
        action = rng.choice(np.arange(env.action_space.n), p=np.array(policy[observation]))
        following, reward, terminated, truncated, _ = env.step(action)
        steps.append([observation, action, np.float64(reward)])
        observation, done = following, terminated or truncated
    return steps


def first_returns(episode, gamma):
    earliest, g = {}, 0
    for state, _, reward in reversed(episode):
        g = gamma * g + reward
        earliest[state] = g
    return earliest


def first_visit_prediction(episodes, gamma):
    returns = defaultdict(list)
    for episode in episodes:
        for state, g in first_returns(episode, gamma).items():
            returns[state].append(g)
    return defaultdict(float, {state: np.mean(found) for state, found in returns.items()})


def every_visit_prediction(episodes, gamma):
    returns = defaultdict(list)
    for episode in episodes:
        states, _, rewards = zip(*episode, strict=True)
        for state, g in zip(states, discounted_returns(rewards, gamma), strict=True):
            returns[state].append(g)
    return {state: np.mean(found) for state, found in returns.items()}


def constant_alpha_prediction(episodes, gamma, alpha):
    values = defaultdict(float)
    for episode in episodes:
        for state, g in first_returns(episode, gamma).items():
            values[state] = (1 - alpha) * values[state] + alpha * g
    return values


def draw_card(rng):
    return rng.choice(DECK)


def hand_value(cards):
    aces = sum(card == 1 for card in cards)
    total = sum(cards) + 10 * aces
    while total > 21 and aces:
        total, aces = total - 10, aces - 1
    return total, aces > 0


def play_dealer(showing, rng):
    hand = [showing, draw_card(rng)]
    while hand_value(hand)[0] < 17:
        hand.append(draw_card(rng))
    return hand_value(hand)[0]


def play_blackjack(policy, rng):
    hand = [draw_card(rng), draw_card(rng)]
    while hand_value(hand)[0] < 12:
        hand.append(draw_card(rng))
    showing, steps = draw_card(rng), []
    while True:
        total, soft = hand_value(hand)
        if total > 21:
            steps[-1][2] = -1
            return steps
        action = rng.choice(2, p=policy[total, showing, soft])
        steps.append([(total, showing, soft), action, 0])
        if action == 0:
            dealer = play_dealer(showing, rng)
            steps[-1][2] = 1 if dealer > 21 else np.sign(total - dealer)
            return steps
        hand.append(draw_card(rng))


def value_snapshots(episodes, gamma, checkpoints):
    values, visits, snapshots = defaultdict(float), defaultdict(int), []
    for count, episode in enumerate(episodes, 1):
        for state, g in first_returns(episode, gamma).items():
            visits[state] += 1
            values[state] += (g - values[state]) / visits[state]
        if count in checkpoints:
            snapshots.append((values.copy(), visits.copy()))
    return snapshots


poor_state = [18, 7, 0]
what_v_evaluates = (
    "It is the average return of this policy, mistakes included. Hitting on 18 or 19 mostly busts. "
    "More data would measure the same bad policy more precisely."
)
every_visit_witness = {
    "transitions": {0: [(1, 1, -2)], 1: [(2 / 3, 0, -1), (1 / 3, None, 5)]},
    "gamma": 0.9,
    "state": 0,
    "bias": "High",
}
every_visit_bias = "r*p/(1-p) * n/(n+1) - r*p/(1-p)"
gradient_step = [
    "V − α(p(V − G1) + (1 − p)(V − G2))",
    "(1 − α)V + α(p G1 + (1 − p) G2)",
]
