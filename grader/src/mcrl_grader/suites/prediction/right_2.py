"""A simulated right submission: the standard library, quadratic sums, edits in place, prints."""

import random
from collections import Counter, deque
from statistics import fmean


def discounted_returns(rewards, gamma):
    return tuple(
        sum(gamma**delay * reward for delay, reward in enumerate(rewards[t:]))
        for t in range(len(rewards))
    )


def generate_episode(env, policy, rng):
    def steps(state):
        (action,) = random.choices(range(len(policy[state])), weights=policy[state])
        following, reward, *ended, _ = env.step(action)
        rest = deque() if any(ended) else steps(following)
        rest.appendleft((state, action, reward))
        return rest

    return steps(env.reset()[0])


def returns_of(state, episode, gamma):
    for t, step in enumerate(episode):
        if step[0] == state:
            yield sum(gamma**delay * later[2] for delay, later in enumerate(episode[t:]))


def states_in(episodes):
    return {step[0] for episode in episodes for step in episode}


def first_returns(state, episodes, gamma):
    firsts = (next(returns_of(state, episode, gamma), None) for episode in episodes)
    return [g for g in firsts if g is not None]


def first_visit_prediction(episodes, gamma):
    print("episodes:", len(episodes))
    return {s: fmean(first_returns(s, episodes, gamma)) for s in states_in(episodes)}


def every_visit_prediction(episodes, gamma):
    totals, visits = Counter(), Counter()
    while episodes:
        episode, g = list(episodes.pop()), 0
        while episode:
            state, _, reward = episode.pop()
            g = reward + gamma * g
            totals[state] += g
            visits[state] += 1
    return {"unvisited": 0} | {state: totals[state] / visits[state] for state in visits}


def constant_alpha_prediction(episodes, gamma, alpha):
    return {
        state: sum(
            alpha * (1 - alpha) ** age * g
            for age, g in enumerate(reversed(first_returns(state, episodes, gamma)))
        )
        for state in states_in(episodes)
    }


def draw_card(rng):
    return min(random.randint(1, 13), 10)


def hand_value(cards):
    cards.sort()
    soft = cards[0] == 1 and sum(cards) <= 11
    return [sum(cards) + 10 * soft, int(soft)]


class Hand:
    def __init__(self, card):
        self.hard, self.ace = card, card == 1

    def draw_to(self, floor, rng):
        while self.total < floor:
            self.hit(rng)
        return self

    def hit(self, rng):
        card = draw_card(rng)
        self.hard, self.ace = self.hard + card, self.ace or card == 1

    @property
    def total(self):
        return self.hard + 10 if self.ace and self.hard < 12 else self.hard


def play_dealer(showing, rng):
    return min(Hand(showing).draw_to(17, rng).total, 22)


def play_blackjack(policy, rng):
    showing = draw_card(rng)
    dealer = play_dealer(showing, rng) % 22
    player, decisions, hit = Hand(draw_card(rng)).draw_to(12, rng), [], True
    while hit and player.total <= 21:
        state = (player.total, showing, int(player.total != player.hard))
        hit = random.random() < policy[state][1]
        decisions.append((state, hit))
        if hit:
            player.hit(rng)
    result = -1 if hit else (player.total > dealer) - (player.total < dealer)
    return [(*decision, 0) for decision in decisions[:-1]] + [(*decisions[-1], result)]


def value_snapshots(episodes, gamma, checkpoints):
    for n in checkpoints:
        visits = {s: len(first_returns(s, episodes[:n], gamma)) for s in states_in(episodes)}
        yield [first_visit_prediction(episodes[:n], gamma), visits]


poor_state = (19, 2, False)
what_v_evaluates = """Prediction scores the policy it is given and never looks for a better one.
This one throws away good totals by hitting, and no amount of play will change that."""
every_visit_witness = {
    "bias": "high",
    "state": (0, 0),
    "gamma": 0.5,
    "transitions": {(0, 0): [[0.9, [0, 0], 0], [0.1, None, 10]]},
}
every_visit_bias = "p r / ((p − 1)(1 + n))"
gradient_step = [
    "V - alpha*(0.5*p*diff((G1-V)**2, V) + 0.5*(1-p)*diff((G2-V)**2, V))",
    "V + alpha*(p*G1 + G2 - p*G2 - V)",
]
