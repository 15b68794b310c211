"""A finite Markov decision process given by its tables, and the course's data types."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from math import isfinite
from typing import NamedTuple, TypeVar

from mcrl.precision import TOLERANCE

State = int | str | tuple[int, ...]
Step = tuple[State, int, float]
Episode = list[Step]
Policy = dict[State, tuple[float, ...]]

T = TypeVar("T")
# Cut points of [0, 1) and the item between each pair: items[bisect(cuts, uniform)] is a draw.
Lottery = tuple[list[float], list[T]]
Move = tuple[State | None, float]


class Outcome(NamedTuple):
    """One thing that may follow an action. A `next_state` of None ends the episode."""

    probability: float
    next_state: State | None
    reward: float


@dataclass(frozen=True)
class MDP:
    """`transitions[state][action]` lists the outcomes; `start` is the law of the first state.

    Every state offers the same actions. Terminal states are not listed. Treat the tables as
    read-only: environments and solvers keep what they derive from them.
    """

    transitions: dict[State, tuple[tuple[Outcome, ...], ...]]
    start: dict[State, float]
    gamma: float = 1.0

    def __post_init__(self) -> None:
        if not self.transitions:
            raise ValueError("an MDP needs at least one state")
        if not self.n_actions:
            raise ValueError("an MDP needs at least one action")
        if not 0 <= self.gamma <= 1:
            raise ValueError(f"gamma must be between 0 and 1, not {self.gamma!r}")
        for state in self.transitions:
            self._check_state(state)
        for state in self.start:
            if state not in self.transitions:
                raise ValueError(f"the start state {state!r} is not a state of the MDP")
        if fault := distribution_fault(self.start.values()):
            raise ValueError(f"the start states' {fault}")

    def _check_state(self, state: State) -> None:
        if state is None:
            raise ValueError("None marks the end of an episode and cannot be a state")
        actions = self.transitions[state]
        if len(actions) != self.n_actions:
            raise ValueError(
                f"state {state!r} has {len(actions)} actions, but the first has {self.n_actions}"
            )
        for action, outcomes in enumerate(actions):
            try:
                fault = self._outcomes_fault(outcomes)
            except (TypeError, ValueError):
                fault = "each outcome must be (probability, next_state, reward)"
            if fault:
                raise ValueError(f"state {state!r}, action {action}: {fault}")

    def _outcomes_fault(self, outcomes: tuple[Outcome, ...]) -> str | None:
        for _, next_state, reward in outcomes:
            if next_state is not None and next_state not in self.transitions:
                return f"{next_state!r} is not a state of the MDP (None ends the episode)"
            if not isfinite(reward):
                return f"the reward {reward!r} is not finite"
        return distribution_fault([outcome[0] for outcome in outcomes])

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def states(self) -> list[State]:
        return list(self.transitions)

    @cached_property
    def n_actions(self) -> int:
        return len(next(iter(self.transitions.values())))

    @cached_property
    def start_lottery(self) -> Lottery[State]:
        return _lottery([(p, state) for state, p in self.start.items() if p])

    @cached_property
    def step_lotteries(self) -> dict[State, dict[int, Lottery[Move]]]:
        return {
            state: {
                action: _lottery([(p, (after, float(r))) for p, after, r in outcomes if p])
                for action, outcomes in enumerate(actions)
            }
            for state, actions in self.transitions.items()
        }


def distribution_fault(probabilities: Iterable[float]) -> str | None:
    """Why these numbers are not a probability distribution, or None if they are one."""
    total = 0.0
    for probability in probabilities:
        if not probability >= 0:
            return f"probabilities include {probability!r}"
        total += probability
    return None if abs(total - 1) <= TOLERANCE else f"probabilities sum to {total:.12g}, not 1"


def _lottery(chances: list[tuple[float, T]]) -> Lottery[T]:
    # Leaving out the last cut lets the last item absorb rounding.
    return list(accumulate([p for p, _ in chances[:-1]])), [item for _, item in chances]
