"""A right answer to any student's puzzle, for the audit's gradings with variants on."""

from fractions import Fraction
from typing import Any

from mcrl.envs.puzzles import puzzle
from mcrl.mdp import Episode, Policy
from mcrl.variants import Variant
from mcrl_grader.suites.investigations import judges, suspects
from mcrl_reference import rational


def prediction_witness(variant: Variant) -> list[Episode]:
    return suspects.smallest_witness("prediction_witness", variant.puzzle)


def ordinary_witness(variant: Variant) -> list[Episode]:
    return suspects.smallest_witness("ordinary_witness", variant.puzzle)


def weighted_witness(variant: Variant) -> list[Episode]:
    return suspects.smallest_witness("weighted_witness", variant.puzzle)


def good_behavior(variant: Variant) -> Policy:
    mine = puzzle(variant.puzzle)
    return rational.best_behavior(mine.casino, mine.casino_target)


def _inverse_ratios(variant: Variant) -> list[float]:
    mine = puzzle(variant.puzzle)
    return [b / pi for pi, b in zip(mine.target_row, mine.behavior_row, strict=True)]


def ordinary_wins(variant: Variant) -> dict[str, Any]:
    """ρG is the same in every episode."""
    value = puzzle(variant.puzzle).value
    return {"A": [[(1.0, None, value * inverse)] for inverse in _inverse_ratios(variant)]}


def per_decision_loses(variant: Variant) -> dict[str, Any]:
    """ρG is the same in every episode, and as much of G as can be is paid at the first step."""
    value, inverses = puzzle(variant.puzzle).value, _inverse_ratios(variant)
    world: dict[str, Any] = {"A": []}
    for state, first in zip("BC", inverses, strict=True):
        gains = [value * first * second for second in inverses]
        world["A"].append([(1.0, state, min(gains))])
        world[state] = [[(1.0, None, gain - min(gains))] for gain in gains]
    return world


def episodes_for_casino(variant: Variant) -> int:
    return judges.fewest_for_casino(puzzle(variant.puzzle))


def episodes_for_loop(variant: Variant) -> int:
    return judges.fewest_for_loop(puzzle(variant.puzzle))


def _pieces(variant: Variant) -> tuple[Episode, Episode, list[Episode]]:
    """A's step to B, its step to the end, and B's steps in their true shares, the rarer first."""
    rows = puzzle(variant.puzzle).chain.transitions
    onward, ending = rows["A"][0]
    from_b: list[Episode] = []
    for chance, _, reward in sorted(rows["B"][0]):
        from_b += [[("B", 0, reward)]] * Fraction(str(chance)).numerator
    return [("A", 0, onward.reward)], [("A", 0, ending.reward)], from_b


def td_closer(variant: Variant) -> list[Episode]:
    onward, ending, (rare, *others) = _pieces(variant)
    return [onward + rare, ending, *others]


def monte_carlo_closer(variant: Variant) -> list[Episode]:
    onward, ending, from_b = _pieces(variant)
    return [*(onward + rest for rest in from_b), *[ending] * len(from_b), *[from_b[0]] * 5]
