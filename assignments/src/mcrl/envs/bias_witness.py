"""Reading the world that a student builds to show the bias of every-visit prediction."""

from typing import Any

from mcrl.mdp import MDP, Outcome, State
from mcrl.precision import TOLERANCE
from mcrl.values import show

MAX_STATES = MAX_OUTCOMES = 8
MAX_REWARD = 100


def read_witness(answer: Any) -> tuple[MDP, State, str]:
    """The world, state and direction in a plain `every_visit_witness`. Raises ValueError."""
    match answer:
        case {"transitions": dict(rows), "gamma": int(gamma) | float(gamma), "bias": str(bias)}:
            state, direction = answer.get("state"), bias.strip().lower()
        case _:
            raise ValueError(
                'give a dict with "transitions" (a dict), "gamma" (a number), "state" and "bias"'
            )
    if direction not in ("low", "high"):
        raise ValueError('"bias" must be "low" or "high"')
    if not 1 <= len(rows) <= MAX_STATES:
        raise ValueError(f"the world needs from 1 to {MAX_STATES} states")
    if None in rows:
        raise ValueError("None ends an episode, and cannot be a state")
    state = _named(state, rows)
    mdp = MDP({s: (_outcomes(s, rows),) for s in rows}, {state: 1.0}, gamma)
    for start in rows:
        if None not in reachable(mdp, start):
            raise ValueError(f"an episode from {show(start, 40)} never ends")
    return mdp, state, direction


def _named(state: Any, rows: dict[State, Any]) -> State:
    for known in rows:
        if known == (tuple(state) if isinstance(state, list) else state):
            return known
    raise ValueError(f'{show(state, 40)} is not one of the states in "transitions"')


def _outcomes(state: State, rows: dict[State, Any]) -> tuple[Outcome, ...]:
    where, outcomes = f"in state {show(state, 40)}", []
    if not isinstance(rows[state], list | tuple) or not 1 <= len(rows[state]) <= MAX_OUTCOMES:
        raise ValueError(f"{where}, give a list of 1 to {MAX_OUTCOMES} outcomes")
    for outcome in rows[state]:
        match outcome:
            case [int(p) | float(p), after, int(reward) | float(reward)]:
                if not 0 <= p <= 1:
                    raise ValueError(f"{where}, a probability is not from 0 to 1")
                if not abs(reward) <= MAX_REWARD:
                    raise ValueError(f"{where}, a reward is not from -{MAX_REWARD} to {MAX_REWARD}")
                outcomes.append(Outcome(p, None if after is None else _named(after, rows), reward))
            case _:
                raise ValueError(f"{where}, each outcome must be (probability, next_state, reward)")
    total = sum(p for p, _, _ in outcomes)
    # Thirds typed to six places leak no probability. Any other total is refused later.
    whole = total if abs(total - 1) <= TOLERANCE else 1
    return tuple(Outcome(p / whole, after, reward) for p, after, reward in outcomes)


def reachable(mdp: MDP, start: State) -> set[State | None]:
    found: set[State | None] = set()
    waiting = [start]
    while waiting:
        for p, after, _ in mdp.transitions[waiting.pop()][0]:
            if p and after not in found:
                found.add(after)
                if after is not None:
                    waiting.append(after)
    return found
