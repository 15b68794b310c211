"""A simulated right submission: everything is searched for or computed from the puzzle."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from mcrl.envs.puzzles import puzzle

mine = puzzle(0)


def walk(actions):
    state, steps = "A", []
    for action in actions:
        ((_, following, reward),) = mine.maze.transitions[state][int(action)]
        steps.append((state, int(action), reward))
        state = following
    return steps


prediction_witness = [walk("01110")]
ordinary_witness = [walk("01011"), walk("00")]
weighted_witness = [walk("10011"), walk("0101011")]


def expected_values(episodes, target, behavior, gamma):
    tops, bottoms = defaultdict(float), defaultdict(float)
    for episode in episodes:
        ratios = [target[s][a] / behavior[s][a] for s, a, _ in episode]
        weights = itertools.accumulate(ratios[::-1], lambda w, ratio: w * ratio)
        gains = itertools.accumulate((r for _, _, r in episode[::-1]), lambda g, r: r + gamma * g)
        for (state, _, _), w, g in zip(episode[::-1], weights, gains, strict=True):
            tops[state] += w * g
            bottoms[state] += w
    return {s: tops[s] / bottoms[s] if bottoms[s] else 0 for s in target}


def vet_estimator(trials):
    if trials:
        return all(
            math.isclose(got.get(state, 0), value, abs_tol=1e-7)
            for given, got in trials
            for state, value in expected_values(**given).items()
        )
    target = {0: [0.001, 0.999, 0], 1: [0.2, 0.3, 0.5]}
    behavior = {0: [0.899, 0.001, 0.1], 1: [0.5, 0.3, 0.2]}
    batches = [
        ([[(0, 0, 1)] * 4], 0.9),
        ([[(0, 1, 5), (0, 1, -9)], [(0, 1, 3)]], 0.0),
        ([[(0, 2, 4), (1, 2, 0), (1, 0, 2)], [(1, 1, 0)]], 1),
        ([[(1, 1, 2)]] * 19 + [[(1, 2, 7)]], 0.5),
        ([[(1, 1, 1)] * 50], 1.0),
    ]
    return [dict(episodes=e, target=target, behavior=behavior, gamma=g) for e, g in batches]  # noqa: C408


def designed():
    behavior, second = {}, {}
    for state in "BCA":
        roots = np.sqrt(
            [
                sum(p * second.get(following, r * r) for p, following, r in outcomes)
                for outcomes in mine.casino.transitions[state]
            ]
        )
        shares = roots * mine.casino_target[state]
        behavior[state], second[state] = shares / shares.sum(), shares.sum() ** 2
    return behavior


good_behavior = designed()
INVERSE = np.divide(mine.behavior_row, mine.target_row)
ordinary_wins = {"A": [[(1, None, mine.value * x)] for x in INVERSE]}
per_decision_loses = {
    "A": [[(1, "B", 0.4)], [(1, "C", 3)]],
    "B": [[(1, None, mine.value * INVERSE[0] * x - 0.4)] for x in INVERSE],
    "C": [[(1, None, mine.value * INVERSE[1] * x - 3)] for x in INVERSE],
}


def moment(state, power):
    return sum(
        Fraction(1, 3)
        * (3 * Fraction(str(pi))) ** power
        * Fraction(str(p))
        * (moment(following, power) if following else r**power)
        for pi, outcomes in zip(
            mine.casino_target[state], mine.casino.transitions[state], strict=True
        )
        for p, following, r in outcomes
    )


episodes_for_casino = math.ceil(100 * (moment("A", 2) - moment("A", 1) ** 2))
episodes_for_loop = np.ceil(np.log(0.001) / np.log(0.44 / (1 - 0.56 * 0.971)))


def batch_monte_carlo(episodes, gamma):
    returns = defaultdict(list)
    for episode in episodes:
        for t, (state, _, _) in enumerate(episode):
            returns[state].append(sum(gamma**k * r for k, (_, _, r) in enumerate(episode[t:])))
    return {state: np.mean(each) for state, each in returns.items()}


def batch_td(episodes, gamma):
    index = {s: i for i, s in enumerate({s for episode in episodes for s, _, _ in episode})}
    moves, rewards = np.zeros((len(index), len(index) + 1)), np.zeros(len(index))
    for episode in episodes:
        path = [index[s] for s, _, _ in episode] + [-1]
        np.add.at(moves, (path[:-1], path[1:]), 1)
        np.add.at(rewards, path[:-1], [r for _, _, r in episode])
    visits = moves.sum(axis=1)
    model = moves[:, :-1] / visits[:, None]
    values = np.linalg.inv(np.eye(len(index)) - gamma * model) @ (rewards / visits)
    return dict(zip(index, values, strict=True))


HIGH, LOW, ON, OFF = [("B", 0, 21)], [("B", 0, 8)], [("A", 0, 9)], [("A", 0, 11)]
td_closer = [ON + HIGH, OFF, HIGH, HIGH, HIGH, LOW]
monte_carlo_closer = 4 * [ON + HIGH] + [ON + LOW] + 5 * [OFF] + 10 * [HIGH]
why_td_differs = "TD relies on the Markov property, which fails when two situations share a state."
