"""What an environment recorded in the student's process, held against the true dynamics."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from mcrl.mdp import Episode
from mcrl_grader.api.shapes import AnyState
from mcrl_grader.errors import Wrong
from mcrl_grader.sandbox.protocol import Env

_Recorded = list[tuple[AnyState, bool, list[tuple[int, float, AnyState | None, bool]]]]


IMPOSSIBLE = "The {what}'s record shows steps that cannot happen. Use it only through {methods}."


class Transition(NamedTuple):
    """One step, with all that `env.step` returned but its `info`."""

    state: Any
    action: Any
    reward: float
    next_state: Any  # the observation, which has no value to bootstrap from if `terminated`
    terminated: bool
    truncated: bool


class Traced(NamedTuple):
    """What followed one `reset`."""

    steps: Episode
    start_was_chosen: bool  # by passing `options` to `reset`
    terminated: bool
    truncated: bool = False
    last_state: Any = None  # the observation after the last step

    @property
    def finished(self) -> bool:
        return self.terminated or self.truncated

    @property
    def transitions(self) -> list[Transition]:
        early = [Transition(*step, after[0], False, False) for step, after in pairwise(self.steps)]
        last = Transition(*self.steps[-1], self.last_state, self.terminated, self.truncated)
        return [*early, last]


class Called(NamedTuple):
    """One call that returned, of a method of a `Given`."""

    method: str
    arguments: dict[str, Any]  # by the names in its signature, with defaults filled in
    result: Any


class Run(NamedTuple):
    """One call: its result, its episodes of one step or more, and its calls on a `Given`."""

    value: Any
    episodes: list[Traced]
    calls: Sequence[Called] = ()


def verified(recorded: Any, env: Env) -> list[Traced]:
    try:
        return [
            _verified(start, chosen, moves, env)
            for start, chosen, moves in msgspec.convert(recorded, _Recorded)
            if moves
        ]
    except (msgspec.ValidationError, LookupError) as error:
        raise Wrong(IMPOSSIBLE.format(what="environment", methods="`reset` and `step`")) from error


def _verified(state: Any, chosen: bool, moves: list[Any], env: Env) -> Traced:
    if not chosen and not env.mdp.start[state]:
        raise LookupError
    lotteries, steps = env.mdp.step_lotteries, []
    for action, reward, next_state, _ in moves:
        _, possible = lotteries[state][action]
        if (next_state, reward) not in possible:
            raise LookupError
        steps.append((state, action, reward))
        state = next_state
    if env.max_steps and len(steps) > env.max_steps:
        raise LookupError
    if state is None:
        return Traced(steps, chosen, True, False, steps[-1][0])
    return Traced(steps, chosen, False, len(steps) == env.max_steps, state)
