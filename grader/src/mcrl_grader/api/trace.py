"""What an environment recorded in the student's process, held against the true dynamics."""

from typing import Any, NamedTuple

import msgspec

from mcrl.mdp import Episode
from mcrl_grader.api.shapes import AnyState
from mcrl_grader.errors import Wrong
from mcrl_grader.sandbox.protocol import Env

_Recorded = list[tuple[AnyState, bool, list[tuple[int, float, AnyState | None, bool]]]]


class Traced(NamedTuple):
    """What followed one `reset`. It is `finished` if it terminated or was truncated."""

    steps: Episode
    start_was_chosen: bool
    finished: bool


class Run(NamedTuple):
    """One call: its result, and the episodes of one step or more that it played."""

    value: Any
    episodes: list[Traced]


def verified(recorded: Any, env: Env) -> list[Traced]:
    try:
        return [
            _verified(start, chosen, moves, env)
            for start, chosen, moves in msgspec.convert(recorded, _Recorded)
            if moves
        ]
    except (msgspec.ValidationError, LookupError) as error:
        raise Wrong(
            "The environment's record shows steps that cannot happen. "
            "Use it only through `reset` and `step`."
        ) from error


def _verified(state: Any, chosen: bool, moves: list[Any], env: Env) -> Traced:
    if not chosen and not env.mdp.start[state]:
        raise LookupError
    transitions, steps = env.mdp.transitions, []
    for action, reward, next_state, _ in moves:
        if action < 0:  # as an index, it would count from the end
            raise LookupError
        for chance, possible, paid in transitions[state][action]:
            if chance > 0 and possible == next_state and paid == reward:
                break
        else:
            raise LookupError
        steps.append((state, action, reward))
        state = next_state
    if env.max_steps and len(steps) > env.max_steps:
        raise LookupError
    return Traced(steps, chosen, state is None or len(steps) == env.max_steps)
