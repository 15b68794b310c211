"""Cases of (episodes, target, behavior, gamma), shared by the off-policy suites.

Coverage always holds, and the behavior can take every action in an episode. The product of the
ratios over any stretch of an episode is 0 or lies between LIGHTEST and HEAVIEST.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from mcrl.envs import random_mdp, random_policy
from mcrl.mdp import MDP, Episode, Policy, State
from mcrl_grader.api import Case, Draw, Expected
from mcrl_grader.suites.shared import episodes as plain
from mcrl_reference import exact
from mcrl_reference.enumeration import enumerate_batches, enumerate_episodes

LIGHTEST, HEAVIEST = 1e-30, 1e6
START = 0
Estimator = Callable[[list[Episode], Policy, Policy, float], Any]


def policies(draw: Draw, *, zeros: bool = False) -> tuple[Policy, Policy]:
    """A target and a behavior that covers it. With `zeros`, either may rule actions out."""
    among, n_actions = plain.states(draw), draw.integer(2, 4)
    target = plain.policy(draw, among, n_actions, zeros=zeros)
    behavior = plain.policy(draw, among, n_actions)
    for state, row in target.items():
        if 0 in row and not draw.integer(0, 2):
            unused, favorite = row.index(0), row.index(max(row))
            chances = list(behavior[state])
            chances[unused], chances[favorite] = 0.0, round(chances[favorite] + chances[unused], 2)
            behavior[state] = tuple(chances)
    return target, behavior


def episode(
    draw: Draw,
    target: Policy,
    behavior: Policy,
    *,
    zeros: bool = False,
    within: tuple[float, float] = (LIGHTEST, HEAVIEST),
) -> Episode:
    """Steps that keep every stretch's weight `within` bounds. With `zeros`, a ratio may be 0."""
    moves = [
        (state, action, target[state][action] / chance)
        for state, row in behavior.items()
        for action, chance in enumerate(row)
        if chance and (zeros or target[state][action])
    ]
    steps: Episode = []
    lowest = highest = 1.0  # over the stretches that end at the latest step

    def fits(ratio: float) -> bool:
        return not ratio or (within[0] < lowest * ratio and highest * ratio < within[1])

    for _ in range(plain.length(draw)):
        state, action, ratio = draw.choice(moves)
        if not fits(ratio):
            if not (fitting := [move for move in moves if fits(move[2])]):
                break
            state, action, ratio = draw.choice(fitting)
        lowest, highest = min(1.0, lowest * ratio) or 1.0, max(1.0, highest * ratio)
        steps.append((state, action, plain.reward(draw)))
    return steps


def soft(draw: Draw) -> Case:
    """A few episodes under two policies that rule nothing out."""
    target, behavior = policies(draw)
    found = [episode(draw, target, behavior) for _ in range(_few(draw))]
    return _case(draw, found, target, behavior)


def with_zeros(draw: Draw) -> Case:
    """A few episodes with zero ratios in some, and zero behavior probabilities."""
    target, behavior = policies(draw, zeros=True)
    found = [
        episode(draw, target, behavior, zeros=draw.integer(0, 2) > 0) for _ in range(_few(draw))
    ]
    return _case(draw, found, target, behavior)


def many(draw: Draw) -> Case:
    """Up to `size` short episodes, with zero ratios and repeats among them."""
    target, behavior = policies(draw, zeros=True)
    return _case(draw, plain.many_episodes(draw, behavior), target, behavior)


def single(draw: Draw) -> Case:
    """One episode whose weights are all positive."""
    target, behavior = policies(draw)
    return _case(draw, [episode(draw, target, behavior)], target, behavior)


def on_policy(draw: Draw) -> Case:
    """The target is the behavior."""
    behavior, _ = policies(draw, zeros=True)
    return _case(draw, plain.episodes(draw, behavior), dict(behavior), behavior)


def light(draw: Draw) -> Case:
    """Every first-visit weight is below 1e-24, and the smallest weight is LIGHTEST."""
    return _extreme(draw, LIGHTEST * 1.000001)


def heavy(draw: Draw) -> Case:
    """The largest weight is HEAVIEST."""
    return _extreme(draw, HEAVIEST * 0.999999)


def _extreme(draw: Draw, goal: float) -> Case:
    """Episodes of moderate weight, each with a tail in one further state that leads to `goal`."""
    target, behavior = policies(draw)
    bodies = [episode(draw, target, behavior, within=(1e-3, 1e3)) for _ in range(_few(draw))]
    weights = [1.0]
    for body in bodies:
        weight = 1.0
        weights += [weight := weight * target[s][a] / behavior[s][a] for s, a, _ in body[::-1]]
    tail = 3 + draw.size // 10
    ratio = (goal / (min(weights) if goal < 1 else max(weights))) ** (1 / tail)
    sample, row = next(iter(target.items()))
    last = _another_state(sample)
    for policy, chance in ((target, min(1, ratio) / 2), (behavior, min(1, 1 / ratio) / 2)):
        policy[last] = (chance, *[(1 - chance) / (len(row) - 1)] * (len(row) - 1))
    found = [body + [(last, 0, plain.reward(draw)) for _ in range(tail)] for body in bodies]
    return _case(draw, found, target, behavior)


def _another_state(like: State) -> State:
    if isinstance(like, tuple):
        return (21, *like[1:])
    return "Z" if isinstance(like, str) else 21


def _few(draw: Draw) -> int:
    return draw.integer(1 if draw.size < 3 else 2, min(4, draw.size + 1))


def _case(draw: Draw, found: list[Episode], target: Policy, behavior: Policy) -> Case:
    return {"episodes": found, "target": target, "behavior": behavior, "gamma": plain.gamma(draw)}


def to_rounding(estimator: Estimator) -> Callable[..., Expected]:
    """`estimator`, which returns V or Q, as a reference for `student.replay`.

    Its scale is the largest estimate when every reward is as large as the largest. Nothing cancels
    there, so it bounds the terms that may cancel here, and it is tiny where the weights make it so.
    """

    def reference(
        episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
    ) -> Expected:
        top = max(1.0, *(abs(reward) for steps in episodes for _, _, reward in steps))
        level = [[(state, action, top) for state, action, _ in steps] for steps in episodes]
        sizes = estimator(level, target, behavior, gamma).values()
        scale = max(max(size) if isinstance(size, tuple | list) else size for size in sizes)
        return Expected(estimator(episodes, target, behavior, gamma), scale=max(scale, LIGHTEST))

    return reference


@dataclass(frozen=True)
class Tiny:
    """An MDP whose episodes all begin in START and are few enough to list."""

    mdp: MDP
    target: Policy
    behavior: Policy

    def value(self, policy: Policy) -> float:
        """The exact value of START."""
        return exact.state_values(self.mdp, policy)[START]

    def outcomes(self, n: int = 1) -> list[tuple[float, Case]]:
        """Every batch of `n` episodes, up to order, for `student.expectation`."""
        rest = {"target": self.target, "behavior": self.behavior, "gamma": self.mdp.gamma}
        batches = enumerate_batches(enumerate_episodes(self.mdp, self.behavior), n)
        return [(chance, {"episodes": batch, **rest}) for chance, batch in batches]


def tiny(draw: Draw, n_states: int = 3) -> Tiny:
    """Two states give 6 episodes (21 pairs, 56 triples); three give 18 (171 pairs)."""
    mdp = random_mdp(draw.seed(), n_states, gamma=draw.integer(50, 95) / 100, loops=False)
    mdp = replace(mdp, start={START: 1.0})
    return Tiny(mdp, random_policy(mdp, draw.seed()), random_policy(mdp, draw.seed()))
