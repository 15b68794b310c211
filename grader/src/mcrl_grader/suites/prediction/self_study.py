"""Tests of the witnesses, which only a self-study course hands out. Each returns the fault, if any.

They run in the student's kit, so they can import nothing of the grader's.
"""

import math
from typing import Any

import numpy as np

from mcrl.envs import blackjack
from mcrl.envs.bias_witness import read_witness
from mcrl.mdp import MDP, State
from mcrl.plots.support import exact
from mcrl.precision import TOLERANCE

_LONGEST = 10_000  # steps, on average


def poor_state(answer: Any) -> str:
    game, state = blackjack(), tuple(answer)
    best: dict[State | None, float] = dict.fromkeys([None, *game.states], 0.0)
    for _ in range(20):  # no hand has more decisions than this
        for each, actions in game.transitions.items():
            best[each] = max(sum(p * (r + best[after]) for p, after, r in row) for row in actions)
    gap = abs(best[state] - exact("prediction")["stick_on_20"][state])
    return f"In this state the best play gains only {gap:.3f}." if gap < 1 else ""


def every_visit_witness(answer: Any) -> str:
    world, state, claimed = read_witness(answer)
    index = {each: place for place, each in enumerate(world.states)}
    moves, paid = _tables(world, index)
    identity, s = np.eye(len(index)), index[state]
    if np.linalg.solve(identity - moves[:, :-1], np.ones(len(index))).max() > _LONGEST * (
        1 + TOLERANCE
    ):
        return f"Episodes must end within {_LONGEST:,} steps on average."
    bias = _bias(moves, paid, s, world.gamma)
    if abs(bias) < 0.1 - TOLERANCE:
        return f"In this world the size of the bias is only {abs(bias):.5f}."
    if (bias > 0) != (claimed == "high"):
        return f"The bias is large enough, but the estimate is not too {claimed}."
    return ""


def _tables(world: MDP, index: dict[State, int]) -> tuple[Any, Any]:
    """Each move's probability, and that times its reward. The last column is the end."""
    moves, paid = np.zeros((2, len(index), len(index) + 1))
    for state, (outcomes,) in world.transitions.items():
        for chance, after, reward in outcomes:
            move = index[state], -1 if after is None else index[after]
            moves[move] += chance
            paid[move] += chance * reward
    return moves, paid


def _bias(moves: Any, paid: Any, s: int, gamma: float) -> float:
    """The visits to `s` cut an episode into a geometric number of loops, and an exit."""
    identity, away = np.eye(len(moves)), moves[:, :-1].copy()
    away[:, s] = 0
    comes_back = np.linalg.solve(identity - away, moves[:, s])
    before_next = np.linalg.inv(identity - gamma * away)[s]  # discounted visits to each state
    q, discounted_q = comes_back[s], gamma * before_next @ moves[:, s]
    comes_back[s] = 1
    total, loop = before_next @ paid.sum(axis=1), before_next @ paid[:, :-1] @ comes_back
    x = (q - discounted_q) / (1 - q)
    k = 1 / 2 - x / 3 + x**2 / 4 if x < 1e-4 else (x - math.log1p(x)) / x**2
    mean = ((1 - x * k) * (total - loop) + k * loop) / (1 - q)
    return float(mean - total / (1 - discounted_q))
