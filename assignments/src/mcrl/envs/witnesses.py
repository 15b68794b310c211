"""Reading the episodes, policies and worlds that students build, from plain values.

The kit and the grader use the same readers. Each looks at a size before it looks at the contents.
"""

from collections.abc import Sequence
from typing import Any, TypedDict

from mcrl.mdp import MDP, Episode, Outcome, Policy, State, Step, distribution_fault
from mcrl.precision import TOLERANCE
from mcrl.values import show

MOST_STEPS = 40  # in a witness's episodes together
LARGEST_REWARD = 1_000
MOST_EPISODES = 10**9  # as an answer to "how many?"
WORLD_STATES, WORLD_OUTCOMES = ("A", "B", "C"), 2
MOST_INPUTS, MOST_INPUT_STEPS = 20, 600
MOST_STATES, MOST_ACTIONS = 100, 10
LARGEST_WEIGHT = 1e100
_LONGEST_NAME = 40


class Unusable(ValueError):
    """The answer does not have the form that its task asks for. The message says why."""


class Input(TypedDict):
    """The arguments of one call of an off-policy estimator."""

    episodes: list[Episode]
    target: Policy
    behavior: Policy
    gamma: float


def read_episodes(answer: Any, most_steps: int = MOST_STEPS) -> list[Episode]:
    episodes = _items(answer, "Give a list of episodes, with at least one in it.")
    steps = [_items(each, "Each episode must be a non-empty list of steps.") for each in episodes]
    if isinstance(steps[0][0], str | int):
        raise Unusable("This is one episode, and not a list of them. Put [ ] around it.")
    if sum(map(len, steps)) > most_steps:
        raise Unusable(f"The episodes may have at most {most_steps} steps in all.")
    return [[_step(step) for step in episode] for episode in steps]


def as_played_in(world: MDP, episodes: list[Episode]) -> list[Episode]:
    """The episodes with the world's own rewards, provided that each can happen there."""
    played = []
    for number, episode in enumerate(episodes, 1):
        if episode[0][0] not in world.start:
            starts = " or ".join(map(str, world.start))
            raise Unusable(f"Episode {number} must begin in {starts}.")
        later = [state for state, _, _ in episode[1:]]
        played.append(
            [
                _possible_step(world, step, after, f"Episode {number}, step {place}")
                for place, (step, after) in enumerate(zip(episode, [*later, None], strict=True), 1)
            ]
        )
    return played


def read_policy(answer: Any, name: str = "policy") -> Policy:
    if not isinstance(answer, dict) or not 1 <= len(answer) <= MOST_STATES:
        raise Unusable(
            f"The {name} must be a dict with a row for each of 1 to {MOST_STATES} states."
        )
    policy = {}
    for state, row in answer.items():
        where = f"The {name}'s row for {show(state, 40)}"
        if len(_items(row, f"{where} must be a tuple of probabilities.")) > MOST_ACTIONS:
            raise Unusable(f"{where} has more than {MOST_ACTIONS} actions.")
        policy[_state(state)] = _distribution(row, where)
    return policy


def read_casino_behavior(answer: Any) -> Policy:
    behavior = read_policy(answer, "behavior")
    if set(behavior) != set(WORLD_STATES) or any(len(row) != 3 for row in behavior.values()):
        raise Unusable("The behavior needs three probabilities for each of 'A', 'B' and 'C'.")
    if not all(map(all, behavior.values())):
        raise Unusable("The target takes every action, so no probability may be 0.")
    return behavior


def read_world(answer: Any) -> MDP:
    """A world of two actions, which begins in A and only ever moves on through the alphabet."""
    if not isinstance(answer, dict) or "A" not in answer or not set(answer) <= set(WORLD_STATES):
        raise Unusable("Give a dict whose keys are the states: 'A', and 'B' and 'C' if you like.")
    transitions: dict[State, tuple[tuple[Outcome, ...], ...]] = {}
    for state, actions in answer.items():
        if not isinstance(actions, list | tuple) or len(actions) != 2:
            raise Unusable(f"State {state} needs two lists of outcomes, one for each action.")
        later = [other for other in answer if other > state]
        transitions[state] = tuple(
            _outcomes(outcomes, later, f"State {state}, action {action}")
            for action, outcomes in enumerate(actions)
        )
    return MDP(transitions, {"A": 1.0})


def read_count(answer: Any) -> int:
    if isinstance(answer, str) and answer.strip().isdecimal() and len(answer) < _LONGEST_NAME:
        answer = int(answer)
    if type(answer) not in (int, float) or not 1 <= answer <= MOST_EPISODES:
        raise Unusable(f"Give a number of episodes, from 1 to {MOST_EPISODES:,}.")
    if answer % 1:
        raise Unusable("A number of episodes must be whole.")
    return int(answer)


def read_inputs(answer: Any) -> list[Input]:
    """What a test of an off-policy estimator asks to have run."""
    listed = _items(answer, "Called with no trials, the function must return a list of inputs.")
    if len(listed) > MOST_INPUTS:
        raise Unusable(f"At most {MOST_INPUTS} inputs may be run.")
    inputs, steps = [], 0
    for number, each in enumerate(listed, 1):
        try:
            inputs.append(_input(each))
        except Unusable as fault:
            raise Unusable(f"Input {number} cannot be run. {fault}") from None
        steps += sum(map(len, inputs[-1]["episodes"]))
        if steps > MOST_INPUT_STEPS:
            raise Unusable(f"The inputs may have at most {MOST_INPUT_STEPS} steps in all.")
    return inputs


def _input(given: Any) -> Input:
    if not isinstance(given, dict) or given.keys() != Input.__required_keys__:
        raise Unusable("It must be a dict of just 'episodes', 'target', 'behavior' and 'gamma'.")
    if type(gamma := given["gamma"]) not in (int, float) or not 0 <= gamma <= 1:
        raise Unusable("Its gamma must be a number from 0 to 1.")
    target, behavior = (read_policy(given[name], name) for name in ("target", "behavior"))
    lengths = {len(row) for policy in (target, behavior) for row in policy.values()}
    if target.keys() != behavior.keys() or len(lengths) > 1:
        raise Unusable("The policies must list the same states, all with the same actions.")
    episodes = read_episodes(given["episodes"], MOST_INPUT_STEPS)
    for episode in episodes:
        weight, is_zero = 1.0, False
        for state, action, _ in reversed(episode):
            row = behavior.get(state, ())
            if action >= len(row) or not row[action]:
                raise Unusable(f"The behavior never takes action {action} in {show(state)}.")
            weight *= target[state][action] / row[action]
            is_zero = is_zero or not target[state][action]
            if not (weight == 0 if is_zero else 1 / LARGEST_WEIGHT <= weight <= LARGEST_WEIGHT):
                raise Unusable("Each weight must be 0, or from 1e-100 to 1e100.")
    return Input(episodes=episodes, target=target, behavior=behavior, gamma=float(gamma))


def _items(value: Any, otherwise: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple) or not value:
        raise Unusable(otherwise)
    return value


def _state(state: Any) -> State:
    if isinstance(state, int) or (isinstance(state, str) and len(state) <= _LONGEST_NAME):
        return state
    is_short_row = isinstance(state, list | tuple) and len(state) <= _LONGEST_NAME
    if is_short_row and all(isinstance(part, int) for part in state):
        return tuple(state)
    raise Unusable(f"{show(state, 40)} is not a state: use an int, a short str or a tuple of ints.")


def _reward(reward: Any) -> float:
    if type(reward) not in (int, float) or not abs(reward) <= LARGEST_REWARD:
        raise Unusable(f"Each reward must be a number from -{LARGEST_REWARD} to {LARGEST_REWARD}.")
    return float(reward)


def _step(step: Any) -> Step:
    match step:
        case [state, int(action) | float(action), reward] if action in range(MOST_ACTIONS):
            return _state(state), int(action), _reward(reward)
    raise Unusable(f"Each step must be (state, action, reward), which {show(step, 40)} is not.")


def _distribution(chances: Sequence[Any], where: str) -> tuple[float, ...]:
    if not all(type(chance) in (int, float) and abs(chance) < 1e9 for chance in chances):
        raise Unusable(f"{where}: each probability must be a number from 0 to 1.")
    if fault := distribution_fault(chances):
        raise Unusable(f"{where}: the {fault}.")
    return tuple(map(float, chances))


def _outcomes(given: Any, later: list[State], where: str) -> tuple[Outcome, ...]:
    form = f"{where}: give a list of one or two outcomes (probability, next_state, reward)."
    if len(_items(given, form)) > WORLD_OUTCOMES or any(len(_items(o, form)) != 3 for o in given):
        raise Unusable(form)
    for _, after, _ in given:
        if after is not None and after not in later:
            raise Unusable(
                f"{where}: the next state must be None, or one of your states that comes later "
                f"in the alphabet. {show(after, 40)} is neither."
            )
    chances = _distribution([chance for chance, _, _ in given], where)
    return tuple(
        Outcome(chance, after, _reward(reward))
        for chance, (_, after, reward) in zip(chances, given, strict=True)
    )


def _possible_step(world: MDP, step: Step, after: State | None, where: str) -> Step:
    state, action, reward = step
    if action >= world.n_actions:
        raise Unusable(f"{where}: this world has no action {action}.")
    outcomes = world.transitions[state][action]
    for outcome in outcomes:
        if outcome.next_state == after and abs(outcome.reward - reward) <= TOLERANCE:
            return state, action, outcome.reward
    possible = ", or ".join(_move(outcome.next_state, outcome.reward) for outcome in outcomes)
    raise Unusable(
        f"{where}: action {action} in {state} {possible}. In yours it {_move(after, reward)}."
    )


def _move(after: State | None, reward: float) -> str:
    return f"pays {reward:g} and " + ("ends the episode" if after is None else f"leads to {after}")
