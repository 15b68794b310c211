"""The lesson's three faulty estimators beside the right ones, and the smallest witnesses.

A maze has whole rewards and ratios in quarters, so whole numbers hold everything exactly.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, product
from operator import add
from typing import NamedTuple

from mcrl.envs.puzzles import Puzzle, puzzle
from mcrl.envs.witnesses import MOST_STEPS
from mcrl.mdp import Episode, State

_ONE = 4**MOST_STEPS  # a weight of 1


class Visits(NamedTuple):
    """What one episode says of one state."""

    weight: int  # from the first visit on
    gain: int  # from the first visit on
    last_gain: int
    whole_weight: int


class Term(NamedTuple):
    """What an episode adds to the top and the bottom of a state's estimate, right and faulty."""

    top: int
    bottom: int
    faulty_top: int
    faulty_bottom: int


SUSPECTS: dict[str, Callable[[Visits], Term]] = {
    "prediction_witness": lambda v: Term(v.gain, 1, v.last_gain, 1),
    "ordinary_witness": lambda v: Term(
        v.weight * v.gain, _ONE, v.weight * v.gain, _ONE if v.weight else 0
    ),
    "weighted_witness": lambda v: Term(
        v.weight * v.gain, v.weight, v.whole_weight * v.gain, v.whole_weight
    ),
}
Terms = dict[State, Term]


def estimates(
    exercise: str, mine: Puzzle, episodes: Sequence[Episode]
) -> dict[State, tuple[Fraction, Fraction]]:
    """Each visited state's right estimate, and the suspect's."""
    totals = _totals([_terms(exercise, mine, episode) for episode in episodes])
    return {
        state: (Fraction(t.top, t.bottom or 1), Fraction(t.faulty_top, t.faulty_bottom or 1))
        for state, t in totals.items()
    }


@lru_cache(maxsize=16)
def smallest_witness(exercise: str, number: int) -> list[Episode]:
    """One with the fewest steps. Every maze has one, by the way that it is built.

    Each suspect errs only by a fact about one episode or two: a state's first and last returns
    differ; one weight is 0 and another is not; two differ in both their returns and the ratios
    before the visit. So every witness holds one of at most two episodes.
    """
    mine = puzzle(number)
    by_length: list[list[tuple[Episode, Terms]]] = [[]]
    for size, episodes in enumerate(_episodes_by_length(mine), 1):
        by_length.append([(episode, _terms(exercise, mine, episode)) for episode in episodes])
        singles = product(by_length[size])
        pairs = (product(by_length[k], by_length[size - k]) for k in range(1, size // 2 + 1))
        for batch in chain(singles, *pairs):
            if any(map(_is_wrong, _totals([terms for _, terms in batch]).values())):
                return [episode for episode, _ in batch]
    raise RuntimeError(f"puzzle {number} has no {exercise}")


def _is_wrong(total: Term) -> bool:
    return total.top * (total.faulty_bottom or 1) != total.faulty_top * (total.bottom or 1)


def _totals(episodes: Sequence[Terms]) -> Terms:
    totals = dict(episodes[0])
    for terms in episodes[1:]:
        for state, term in terms.items():
            totals[state] = Term(*map(add, totals[state], term)) if state in totals else term
    return totals


def _episodes_by_length(mine: Puzzle) -> Iterator[list[Episode]]:
    unfinished: list[tuple[Episode, State]] = [([], "A")]
    for _ in range(MOST_STEPS):
        longer = [
            ([*steps, (state, action, outcome.reward)], outcome.next_state)
            for steps, state in unfinished
            for action, (outcome,) in enumerate(mine.maze.transitions[state])
        ]
        yield [steps for steps, after in longer if after is None]
        unfinished = [(steps, after) for steps, after in longer if after is not None]


def _terms(exercise: str, mine: Puzzle, episode: Episode) -> Terms:
    weight, gain = _ONE, 0
    firsts: dict[State, tuple[int, int]] = {}
    last_gains: dict[State, int] = {}
    for state, action, reward in reversed(episode):
        quarters = int(4 * mine.maze_target[state][action] / mine.maze_behavior[state][action])
        weight, gain = weight // 4 * quarters, gain + int(reward)
        firsts[state] = weight, gain
        last_gains.setdefault(state, gain)
    term = SUSPECTS[exercise]
    return {s: term(Visits(*first, last_gains[s], weight)) for s, first in firsts.items()}
