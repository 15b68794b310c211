"""Holding simulated hands of blackjack against the game's exact tables."""

from collections.abc import Callable
from typing import cast

from mcrl.envs import HIT, STICK, blackjack
from mcrl.mdp import Policy
from mcrl_grader.api import RNG, AnyEpisode, Student, Wrong, show

Situation = tuple[int, int, int]
Hand = list[tuple[Situation, int, float]]

# The law of (next state, reward) for each state and action.
LAWS = {
    (cast(Situation, state), action): {(after, reward): p for p, after, reward in outcomes}
    for state, actions in blackjack().transitions.items()
    for action, outcomes in enumerate(actions)
}
STATES = [state for state, action in LAWS if action == STICK]


def policy(hit_chance: Callable[[Situation], float]) -> Policy:
    return {state: (1 - (chance := hit_chance(state)), chance) for state in STATES}


def play(student: Student, hands: int, followed: Policy) -> list[Hand]:
    """That many hands, made only of the game's states and actions."""
    played: list[Hand] = student.sample(hands, policy=followed, rng=RNG, returns=AnyEpisode)
    for hand in played:
        for state, action, _ in hand:
            if (state, action) not in LAWS:
                raise Wrong(
                    f"State {show(state)} with action {show(action)} is not part of the game. A "
                    "state is (12 to 21, 1 to 10, usable ace), and an action is 0 or 1.",
                    example={"got": hand},
                )
    return played


def play_by_the_rules(student: Student, hands: int, followed: Policy) -> list[Hand]:
    played = play(student, hands, followed)
    expect_obeyed(played, followed)
    expect_legal(played)
    return played


def expect_obeyed(hands: list[Hand], followed: Policy) -> None:
    for hand in hands:
        for state, action, _ in hand:
            if not followed[state][int(action)]:
                raise Wrong(
                    f"Action {show(action)} was taken in {show(state)}, where the policy is "
                    f"{show(followed[state])}.",
                    example={"got": hand},
                )


def expect_legal(hands: list[Hand]) -> None:
    for hand in hands:
        after: Situation | None = None
        for state, action, reward in reversed(hand):
            if (after, reward) not in LAWS[state, action]:
                move = "Hitting" if action == HIT else "Sticking"
                result = "end the hand" if after is None else f"lead to {show(after)}"
                raise Wrong(
                    f"{move} in {show(state)} cannot {result} with reward {show(reward)}.",
                    example={"got": hand},
                )
            after = state
