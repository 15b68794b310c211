"""Holding simulated hands of blackjack against the game's exact tables."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache
from itertools import pairwise
from typing import Any, cast

from mcrl.envs import HIT, STICK, blackjack
from mcrl.mdp import Policy
from mcrl_grader.api import RNG, AnyEpisode, Number, Student, Wrong, show
from mcrl_reference.blackjack import BUST, CARD_LAW, dealer_law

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


def expect_dealer(student: Student, showing: int, hands: int) -> None:
    totals = student.sample(student.samples(hands), showing=showing, rng=RNG, returns=Number)
    law = {_result(total): p for total, p in dealer_law(showing).items()}
    card = {1: "an ace", 8: "an 8"}.get(showing, f"a {showing}")
    student.expect_law(f"The dealer's total from {card}", map(_result, totals), law)


def expect_deals(student: Student, hands: list[Hand]) -> None:
    starts = [hand[0][0] for hand in hands]
    student.expect_law("The dealer's card", (showing for _, showing, _ in starts), CARD_LAW)
    student.expect_law(
        "The first (total, usable ace)", ((total, ace) for total, _, ace in starts), _first_hands()
    )


def expect_hits(student: Student, hands: list[Hand]) -> None:
    """A ten is the likeliest card, so the likeliest outcome of a hit shows the deck."""
    seen, chances = [], []
    for hand in hands:
        for (state, action, _), (after, _, _) in pairwise([*hand, (None, 0, 0.0)]):
            if action == HIT:
                usual, chance = _after_a_ten(state)
                seen.append(after == usual)
                chances.append(chance)
    student.expect_mean("Hits that end as they would with a ten", seen, chances)


def _result(total: float) -> Hashable:
    return "bust" if total >= BUST else total


@cache
def _first_hands() -> dict[tuple[int, int], float]:
    law: Any = Counter()
    for state in STATES:
        law[state[0], state[2]] += blackjack().start.get(state, 0.0)
    return dict(law)


@cache
def _after_a_ten(state: Situation) -> tuple[object, float]:
    (after, _), chance = max(LAWS[state, HIT].items(), key=lambda outcome: outcome[1])
    return after, chance
