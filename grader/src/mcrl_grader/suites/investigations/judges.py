"""Judging each witness against one puzzle. A judge returns if the answer earns full marks."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

from mcrl.envs import uniform_policy, witnesses
from mcrl.envs.puzzles import Puzzle, puzzle
from mcrl.mdp import MDP
from mcrl_grader.api import Wrong, tolerance
from mcrl_reference import bootstrapping, rational
from mcrl_reference.rational import Path, as_written

from . import suspects

HALF = 0.5
NEAR_BEST, FAIRLY_NEAR_BEST = 1.02, 1.10
FACTOR, VALUE_MARGIN = 10, 0.01
ROOT_MEAN_SQUARE, RISK = Fraction(1, 10), Fraction(1, 1000)
NEARLY_FEWEST = Fraction(101, 100)
CLOSE, FAR = Fraction(1, 20), Fraction(1, 2)


def _within(number: Fraction, limit: Fraction | float) -> bool:
    """At most the limit, or over it by no more than rounding the witness can cause."""
    return number <= limit * (1 + Fraction(tolerance()))


def _figure(number: Fraction) -> str:
    """A behavior with a tiny probability can give a variance that no float holds."""
    return f"{float(number):.6g}" if abs(number) < 1e300 else "over 1e300"


def bug_witness(exercise: str, answer: Any, mine: Puzzle) -> None:
    episodes = witnesses.as_played_in(mine.maze, witnesses.read_episodes(answer))
    values = suspects.estimates(exercise, mine, episodes)
    if all(right == faulty for right, faulty in values.values()):
        listed = ", ".join(
            f"V({state}) = {_figure(values[state][0])}" for state in sorted(values, key=str)
        )
        raise Wrong(f"On these episodes the suspect agrees with the definition: {listed}.")
    size = sum(map(len, episodes))
    fewest = sum(map(len, suspects.smallest_witness(exercise, mine.number)))
    if size > fewest:
        message = f"These episodes do expose the bug, but with {size} steps. {fewest} are enough."
        raise Wrong(message, credit=HALF)


@lru_cache(maxsize=16)
def least_variance(number: int) -> Fraction:
    mine = puzzle(number)
    best = rational.best_behavior(mine.casino, mine.casino_target)
    return rational.ordinary_variance(rational.paths(mine.casino, mine.casino_target, best, "A"))


def good_behavior(answer: Any, mine: Puzzle) -> None:
    behavior = witnesses.read_casino_behavior(answer)
    episodes = rational.paths(mine.casino, mine.casino_target, behavior, "A")
    variance = rational.ordinary_variance(episodes)
    ratio = variance / least_variance(mine.number)
    if not _within(ratio, NEAR_BEST):
        raise Wrong(
            f"Under this behavior the variance is {_figure(variance)}, which is {_figure(ratio)} "
            f"times the least possible. At most {NEAR_BEST} times is asked for.",
            credit=HALF if _within(ratio, FAIRLY_NEAR_BEST) else 0,
        )


def _episodes_of(world: MDP, mine: Puzzle) -> list[Path]:
    """Provided that the world has the puzzle's value."""
    rows = mine.target_row, mine.behavior_row
    target, behavior = (dict.fromkeys(world.states, row) for row in rows)
    episodes = rational.paths(world, target, behavior, "A")
    value = rational.value(episodes)
    if abs(value - as_written(mine.value)) > VALUE_MARGIN + tolerance(mine.value):
        raise Wrong(
            f"In this world the target's value of A is {_figure(value)}. It must be within "
            f"{VALUE_MARGIN} of {mine.value}. Multiplying every reward by one number scales the "
            "value, and keeps the ratio of the two estimators' errors."
        )
    return episodes


def _require_gap(small: Fraction, large: Fraction, figures: str) -> None:
    # Where the two are equal but for rounding, neither is the smaller.
    if _within(large, small):
        raise Wrong(f"{figures} The first must be the smaller.")
    if not _within(FACTOR * small, large):
        ratio = _figure(large / small)
        raise Wrong(f"{figures} That is a factor of {ratio}, not of {FACTOR}.", credit=HALF)


def ordinary_wins(answer: Any, mine: Puzzle) -> None:
    episodes, n = _episodes_of(witnesses.read_world(answer), mine), mine.n_episodes
    ordinary = rational.ordinary_variance(episodes) / n
    weighted = rational.weighted_squared_error(episodes, n)
    figures = (
        f"After {n} episodes the mean squared error is {_figure(ordinary)} for ordinary IS and "
        f"{_figure(weighted)} for weighted IS."
    )
    _require_gap(ordinary, weighted, figures)


def per_decision_loses(answer: Any, mine: Puzzle) -> None:
    world = witnesses.read_world(answer)
    episodes = _episodes_of(world, mine)
    ordinary = rational.ordinary_variance(episodes)
    per_decision = rational.per_decision_variance(episodes)
    figures = (
        f"The variance is {_figure(ordinary)} for ordinary IS and {_figure(per_decision)} for "
        "per-decision IS."
    )
    _require_gap(ordinary, per_decision, figures)
    outcomes = (o for actions in world.transitions.values() for each in actions for o in each)
    if (lowest := min(outcome.reward for outcome in outcomes)) < -tolerance():
        message = f"{figures} That is gap enough, but the world has a reward of {lowest:g}."
        raise Wrong(message, credit=0.75)


def uniform_variance(mine: Puzzle) -> Fraction:
    behavior = uniform_policy(mine.casino)
    return rational.ordinary_variance(
        rational.paths(mine.casino, mine.casino_target, behavior, "A")
    )


def fewest_for_casino(mine: Puzzle) -> int:
    return math.ceil(uniform_variance(mine) / ROOT_MEAN_SQUARE**2)


def _chance_of_no_weight(mine: Puzzle) -> Fraction:
    """That an episode of the loop ends by going right."""
    loop, left = as_written(mine.loop_probability), as_written(mine.behavior_left)
    return (1 - left) / (1 - left * loop)


def fewest_for_loop(mine: Puzzle) -> int:
    miss = _chance_of_no_weight(mine)
    n = math.floor(math.log(RISK) / math.log(miss))
    while miss**n > RISK:
        n += 1
    return n


def _require_fewest(n: int, fewest: int, figure: str) -> None:
    if n < fewest:
        raise Wrong(f"With n = {n:,} {figure}, which is too large.")
    if n > fewest:
        credit = HALF if n <= math.ceil(NEARLY_FEWEST * fewest) else 0
        raise Wrong(f"With n = {n:,} {figure}, but fewer episodes are enough.", credit=credit)


def episodes_for_casino(answer: Any, mine: Puzzle) -> None:
    n = witnesses.read_count(answer)
    error = math.sqrt(uniform_variance(mine) / n)
    _require_fewest(n, fewest_for_casino(mine), f"the root mean squared error is {error:.9g}")


def episodes_for_loop(answer: Any, mine: Puzzle) -> None:
    n = witnesses.read_count(answer)
    risk = float(_chance_of_no_weight(mine)) ** n
    _require_fewest(n, fewest_for_loop(mine), f"the chance of so large an error is {risk:.6g}")


def chain_value(chain: MDP) -> Fraction:
    policy = uniform_policy(chain)
    return rational.value(rational.paths(chain, policy, policy, "A"))


def closer(winner: str, answer: Any, mine: Puzzle) -> None:
    """`winner` is "TD" or "Monte Carlo"."""
    episodes = witnesses.as_played_in(mine.chain, witnesses.read_episodes(answer))
    td, truth = bootstrapping.batch_td(episodes, 1), chain_value(mine.chain)
    if "A" not in td:
        raise Wrong("No episode visits A, so neither method has an estimate of it.")
    estimates = {"TD": td["A"], "Monte Carlo": bootstrapping.batch_monte_carlo(episodes, 1)["A"]}
    listed = " and ".join(f"{name} gives {_figure(each)}" for name, each in estimates.items())
    figures = f"The true V(A) is {_figure(truth)}. On these episodes {listed}."
    near = abs(estimates.pop(winner) - truth)
    loser, estimate = estimates.popitem()
    if near >= abs(estimate - truth):
        raise Wrong(f"{figures} So {winner} is not the closer.")
    if near > CLOSE:
        raise Wrong(f"{figures} {winner} is closer, but not within {float(CLOSE)}.", credit=HALF)
    if abs(estimate - truth) < FAR:
        raise Wrong(f"{figures} {loser} is off by less than {float(FAR)}.", credit=HALF)
