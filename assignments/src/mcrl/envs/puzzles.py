"""The worlds and numbers of the `investigations` assignment. One whole number decides them all."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from mcrl.mdp import MDP, Outcome, Policy, State

T = TypeVar("T")
Outcomes = tuple[Outcome, ...]


@dataclass(frozen=True)
class Puzzle:
    """One student's instance of every task. All its worlds have γ = 1."""

    number: int
    maze: MDP
    maze_target: Policy
    maze_behavior: Policy
    casino: MDP
    casino_target: Policy
    # For the worlds that the student builds. Each policy has the same row in every state.
    target_row: tuple[float, ...]
    behavior_row: tuple[float, ...]
    value: float
    n_episodes: int
    # For the loop with infinite variance.
    loop_probability: float
    behavior_left: float
    chain: MDP


class _Dice:
    """Uses only `random()`, whose stream Python promises to keep from version to version."""

    def __init__(self, seed: int) -> None:
        self._uniform = random.Random(seed).random

    def integer(self, low: int, high: int) -> int:
        return low + int(self._uniform() * (high - low + 1))

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._uniform())


@lru_cache(maxsize=64)
def puzzle(number: int) -> Puzzle:
    """Number 0 is everyone's, unless `mcrl variant ID` gives you another."""
    if not isinstance(number, int) or number < 0:
        raise ValueError(f"a puzzle's number is a whole number from 0, not {number!r}")
    dice = _Dice(number)
    maze, maze_target = _maze(dice)
    casino, casino_target = _casino(dice)
    target, behavior = 5 * dice.integer(12, 17), 5 * dice.integer(4, 9)
    return Puzzle(
        number,
        maze,
        maze_target,
        dict.fromkeys(maze.states, (0.5, 0.5)),
        casino,
        casino_target,
        target_row=(target / 100, (100 - target) / 100),
        behavior_row=(behavior / 100, (100 - behavior) / 100),
        value=dice.integer(200, 999) / 100,
        n_episodes=dice.integer(2, 4),
        loop_probability=dice.integer(900, 980) / 1000,
        behavior_left=dice.integer(20, 59) / 100,
        chain=_chain(dice),
    )


def _maze(dice: _Dice) -> tuple[MDP, Policy]:
    """One action of each state follows a route through them all. The other is a detour."""
    route: list[State] = ["A", *dice.shuffled("BCDEF")]
    detours: list[State | None] = [
        dice.choice(route[:place] + route[place + 2 : place + 3]) for place in range(5)
    ]
    detours.append(dice.choice(route[1:5]))
    short_cut = dice.integer(0, 1)
    detours[short_cut] = route[short_cut + 2]
    detours[dice.integer(2, 4)] = None
    transitions: dict[State, tuple[Outcomes, ...]] = {}
    target: Policy = {}
    for state, onward, detour in zip(route, [*route[1:], None], detours, strict=True):
        eighths = 8 if detour is None else dice.choice((1, 2, 3, 5, 6, 7))
        moves = dice.shuffled([(onward, eighths / 8), (detour, 1 - eighths / 8)])
        transitions[state] = tuple((Outcome(1.0, to, dice.integer(1, 9)),) for to, _ in moves)
        target[state] = tuple(chance for _, chance in moves)
    states: list[State] = list("ABCDEF")
    return MDP({s: transitions[s] for s in states}, {"A": 1.0}), {s: target[s] for s in states}


def _casino(dice: _Dice) -> tuple[MDP, Policy]:
    """A lobby, A, with doors to two tables. Only the step that ends an episode pays."""

    def sure() -> Outcomes:
        return (Outcome(1.0, None, dice.integer(1, 3)),)

    def even_bet() -> Outcomes:
        stake = dice.integer(4, 12)
        return Outcome(0.5, None, stake), Outcome(0.5, None, -stake)

    def long_shot() -> Outcomes:
        return Outcome(0.2, None, dice.integer(30, 90)), Outcome(0.8, None, 0)

    def row() -> tuple[float, ...]:
        rare, middling = dice.integer(1, 3), dice.integer(4, 7)
        return tuple(dice.shuffled(n / 20 for n in (rare, middling, 20 - rare - middling)))

    doors = [(Outcome(1.0, table, 0),) for table in "BC"]
    transitions: dict[State, tuple[Outcomes, ...]] = {"A": tuple(dice.shuffled([*doors, sure()]))}
    for table in "BC":
        transitions[table] = tuple(dice.shuffled([sure(), even_bet(), long_shot()]))
    return MDP(transitions, {"A": 1.0}), {state: row() for state in transitions}


def _chain(dice: _Dice) -> MDP:
    """There is one action. A ends the episode or leads to B, which pays much or little."""
    low, percent = dice.integer(0, 9), dice.choice((20, 25, 40, 60, 75, 80))
    from_a = Outcome(0.5, "B", dice.integer(1, 9)), Outcome(0.5, None, dice.integer(1, 20))
    from_b = (
        Outcome(percent / 100, None, low + dice.integer(8, 20)),
        Outcome((100 - percent) / 100, None, low),
    )
    return MDP({"A": (from_a,), "B": (from_b,)}, {"A": 0.5, "B": 0.5})


def random_walk() -> MDP:
    """Sutton & Barto's Example 6.2: five states in a row, where leaving on the right pays 1."""
    row = [None, *"ABCDE", None]
    transitions: dict[State, tuple[Outcomes, ...]] = {
        state: ((Outcome(0.5, left, 0), Outcome(0.5, right, float(right is None))),)
        for left, state, right in zip(row, "ABCDE", row[2:], strict=False)
    }
    return MDP(transitions, {"C": 1.0})
