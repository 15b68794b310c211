"""Probes that find the exact law of random code, by following its draws.

Each gives `NO_FAULT` for code that cannot be followed, which the sampling probes still test.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import wraps
from itertools import product
from random import Random
from typing import Any

import numpy as np

from mcrl.envs.cards import BUST, CARD_LAW, blackjack, dealer_law, stick_on
from mcrl.following import questions
from mcrl.following.deals import (
    DECK,
    HELPER_ONLY,
    PLAIN_HITS,
    PLAIN_TIES,
    Deal,
    named,
    orders_to_try,
)
from mcrl.following.draws import Lost
from mcrl.following.excess import Question
from mcrl.following.laws import Decision, first_fault
from mcrl.following.replacement import find_excess
from mcrl.following.sources import every_generator
from mcrl.following.steering import Steering
from mcrl.following.walks import Walker
from mcrl.mdp import MDP, Outcome, State
from mcrl.values import plain, show

NO_FAULT = "no fault in the exact probabilities"
_REPEATS = 300
_LEVEL, _SHOE_DRAWS = 1e-7, 100_000
_SHOE_SECONDS = 2.5  # by the wall clock, and well within the time that a probe has

# The dealer's cards from the one shown, and the final total.
_DEALERS = [
    ((10, 1), 21),
    ((10, 2, 1, 1, 2, 4), 20),
    ((9, 7, 1), 17),
    ((7, 2, 1), 20),
    ((6, 1), 17),
    ((5, 1, 10, 8), BUST),
    ((4, 2, 1), 17),
    ((3, 2, 1, 1), 17),
    ((2, 2, 2, 2, 4, 2, 2, 5), 21),
    ((1, 6), 17),
    ((1, 1, 1, 9, 6), 18),
    ((1, 4, 10, 1, 10), BUST),
]
# The total that the player sticks on, the cards, and the last reward. The first few are plain.
_PLAIN_HANDS = 6
_HANDS = [
    (12, Deal((10, 2), (), (7, 3, 9)), -1),
    (12, Deal((3, 8, 9), (), (4, 6, 8)), 1),
    (17, Deal((9, 5), (6,), (2, 7, 10)), 1),
    (17, Deal((7, 6), (2, 3), (8, 4, 7)), -1),
    (12, Deal((4, 1), (), (6, 10, 9)), 1),
    (17, Deal((8, 8), (9,), (5, 5, 10)), -1),
    (12, Deal((10, 7), (), (1, 6)), 0),
    (12, Deal((10, 7), (), (4, 2, 1)), 0),
    (12, Deal((10, 10), (), (7, 2, 1)), 0),
    (12, Deal((10, 9), (), (2, 2, 2, 4, 3, 6)), 0),
    (12, Deal((10, 4), (), (6, 6, 10)), 1),
    (12, Deal((1, 10), (), (5, 6, 10)), 0),
    (12, Deal((10, 1), (), (10, 1)), 0),
    (12, Deal((5, 6, 10), (), (1, 10)), 0),
    (17, Deal((2, 3, 2, 5), (2, 4), (9, 10)), -1),
    (17, Deal((1, 1), (1, 10, 5), (8, 10)), 0),
    (17, Deal((10, 2), (2, 6), (10, 10)), 0),
]


def _quiet_when_lost(probe: Callable[..., str | None]) -> Callable[..., str]:
    @wraps(probe)
    def observe(*arguments: Any) -> str:
        with suppress(Lost):
            return probe(*arguments) or NO_FAULT
        return NO_FAULT

    return observe


def _fault(
    walker: Walker,
    run: Callable[[], Any],
    read: Callable[[Any], Iterator[Decision]],
    stacked: Sequence[int] | None = None,
    most: int = 500,
) -> str | None:
    with walker.following(()):
        paths = walker.walk(run, stacked, most=most, seconds=2)
    chances = [path.chance for path in paths]
    if not (fault := first_fault(chances, [list(read(path.result)) for path in paths])):
        return None
    again = Random(0).choices(paths, chances, k=_REPEATS)
    with walker.following(every_generator()):
        walker.repeat(run, [*again, *(paths[n] for n in fault.witnesses[:_REPEATS])], stacked)
    return str(fault)


def _returns_the_deck(probe: Callable[[Any], str | None]) -> Callable[[Any], str | None]:
    """In a notebook the namespace is the kernel's own, which the student goes on using."""

    def restoring(function: Any) -> str | None:
        namespace = getattr(function, "__globals__", {})
        theirs = {name: namespace[name] for name in [DECK.helper] if name in namespace}
        try:
            return probe(function)
        finally:
            namespace.update(theirs)

    return restoring


def _dealing(function: Any) -> Walker:
    """A walker whose deck replaces the student's `draw_card` until `_returns_the_deck` ends."""
    walker, namespace = Walker(DECK), getattr(function, "__globals__", {})
    if DECK.helper in namespace:
        walker.vouch_for(namespace[DECK.helper])
        namespace[DECK.helper] = walker.draw_card
    return walker


def _stopwatch() -> Callable[[], bool]:
    end = time.monotonic() + _SHOE_SECONDS
    return lambda: time.monotonic() < end


def _shoe(function: Any, *asked: Question) -> str | None:
    """For code that does not take its cards from a stack. Call it after `_dealing`."""
    namespace, has_time = getattr(function, "__globals__", {}), _stopwatch()
    for question in asked:
        steering = Steering(0, DECK)
        if DECK.helper in namespace:
            namespace[DECK.helper] = steering.draw_card
        if excess := find_excess(steering, lambda: function, question, _LEVEL, has_time):
            return excess.explain(question)
    return None


def _kept_shoe(draw_card: Any) -> str | None:
    rng, has_time = np.random.default_rng(0), _stopwatch()
    drawn = [plain(draw_card(rng)) for _ in range(_SHOE_DRAWS) if has_time()]
    if not all(isinstance(card, int | float) for card in drawn):
        return None
    happened, chances = questions.scarce_draws(drawn)
    # By the Azuma-Hoeffding inequality.
    if 2 * max(happened.sum() - chances.sum(), 0) ** 2 < -len(drawn) * math.log(_LEVEL):
        return None
    return (
        f"{questions.SCARCE} in {happened.mean():.1%} of {len(drawn):,} draws, which should be "
        f"{chances.mean():.1%}. The deck is infinite: draw every card afresh from all the ranks."
    )


def _one_step(states: str, prizes: Sequence[float], again: bool = False) -> MDP:
    moves: dict[State, tuple[tuple[Outcome, ...], ...]] = {
        state: tuple((Outcome(1.0, state if again else None, prize),) for prize in prizes)
        for state in states
    }
    return MDP(moves, {states[0]: 1.0})


def _moves(walker: Walker, mdp: MDP, steps: int | None, call: Callable[[Any], object]) -> Any:
    """A run that gives each (start state, action) of `call(env)`."""
    env = walker.env(mdp, steps)

    def run() -> list[tuple[State, int]]:
        env.restart()
        call(env)
        return [(start, move[0]) for start, _, moves in env.trace for move in moves]

    return run


@_quiet_when_lost
def cards(draw_card: Any) -> str | None:
    def read(card: Any) -> Iterator[Decision]:
        yield Decision("The card", card if isinstance(card, int | float) else show(card), CARD_LAW)

    walker = Walker()
    with suppress(Lost):
        return _fault(walker, lambda: plain(draw_card(walker.rng)), read)
    return _kept_shoe(draw_card)


@_quiet_when_lost
def actions(generate_episode: Any) -> str | None:
    def read(moves: list[tuple[State, int]]) -> Iterator[Decision]:
        for t, (_, action) in enumerate(moves):
            what = f"After action {moves[0][1]}, the next" if t else "The first action"
            yield Decision(what, action, dict(enumerate(row)))

    walker, row = Walker(), (1 / 3, 0.0004, 2 / 3 - 0.0004)
    mdp = _one_step("A", (0, 0, 0), again=True)
    one, two = (
        _moves(walker, mdp, steps, lambda env: generate_episode(env, {"A": row}, walker.rng))
        for steps in (1, 2)
    )
    return _fault(walker, one, read) or _fault(walker, two, read)


@_returns_the_deck
@_quiet_when_lost
def dealer(play_dealer: Any) -> str | None:
    walker = _dealing(play_dealer)
    with suppress(Lost):
        return _stacked_dealers(play_dealer, walker)
    return _shoe(play_dealer, questions.dealer())


def _stacked_dealers(play_dealer: Any, walker: Walker) -> str | None:
    for (showing, *drawn), total in _DEALERS:

        def run(showing: int = showing) -> Any:
            return min(plain(play_dealer(showing, walker.rng)), BUST)

        def read(result: Any, showing: int = showing) -> Iterator[Decision]:
            what = f"Showing {named([showing])}, the total (with any bust as {BUST})"
            yield Decision(what, result, dealer_law(showing))

        with walker.following(()):
            path = walker.take(run, (), drawn)
        if not path or path.chance < 1:  # it draws in a way of its own, so walk its smallest tree
            return _fault(walker, run, read, most=1000) or walker.draws.lose()
        if path.result != total:
            fault = _fault(walker, run, read, most=20_000)
            return fault and f"{fault} Try the cards {named([showing, *drawn])}."
    return None


@_returns_the_deck
@_quiet_when_lost
def hands(play_blackjack: Any) -> str | None:
    walker = _dealing(play_blackjack)
    with suppress(Lost):
        return _stacked_hands(play_blackjack, walker)
    return _shoe(play_blackjack, questions.deal(), questions.showdown())


def _stacked_hands(play_blackjack: Any, walker: Walker) -> str | None:
    policies = {total: stick_on(total) for total in (12, 13, 17)}

    def is_right(order: str, stick: int, deal: Deal, reward: int) -> bool:
        def run() -> Any:
            steps = plain(play_blackjack(dict(policies[stick]), walker.rng))
            return steps[0][0][1], len(steps), steps[-1][2]

        path = walker.prove(run, (), deal.stacked(order))
        if not path or path.chance < 1:
            raise Lost
        busts = reward < 0 and sum(deal.dealt + deal.hits) >= BUST and 1 not in deal.dealt
        if len(path.cards) > len(deal.stacked(order)):
            overdrawn.add(deal)
        return bool(path.result == (deal.dealer[0], len(deal.hits) + (not busts), reward))

    def proven(order: str, wrong: list[tuple[int, Deal, int]]) -> list[tuple[int, Deal, int]]:
        """Those that neither another order of the ranks nor cards used out of turn explain."""
        hits = [(13, deal, (deal.hits[0] > 8) - (deal.hits[0] < 8)) for deal in PLAIN_HITS]
        if all(is_right(order, *hand) for hand in [(13, tie, 0) for tie in PLAIN_TIES] + hits):
            return wrong
        walker.draws.deck = HELPER_ONLY
        wrong = [hand for hand in wrong if hand[1].has_one_order and not is_right(order, *hand)]
        walker.draws.deck = DECK
        return [hand for hand in wrong if hand[1] not in overdrawn]

    slips = []
    overdrawn: set[Deal] = set()
    with walker.following(()):
        for order in (order for group in orders_to_try() for order in group):
            if all(is_right(order, *hand) for hand in _HANDS[:_PLAIN_HANDS]):
                if not (wrong := [hand for hand in _HANDS if not is_right(order, *hand)]):
                    return None
                slips.append((order, wrong))
        if not slips or not (wrong := proven(*min(slips, key=lambda slip: len(slip[1])))):
            return None
    stick, deal, reward = wrong[0]
    return f"{deal}. Sticking on {stick} or more must end this hand with reward {reward}."


@_returns_the_deck
@_quiet_when_lost
def decisions(play_blackjack: Any) -> str | None:
    def read(taken: list[int]) -> Iterator[Decision]:
        for hits, action in enumerate(taken):
            yield Decision(f"After {hits} hits, the action", action, dict(enumerate(row)))

    def run() -> list[int]:
        return [int(step[1]) for step in play_blackjack(dict(policy), walker.rng)]

    walker, row = _dealing(play_blackjack), (0.3627, 0.6373)
    policy = dict.fromkeys(blackjack().states, row)
    return _fault(walker, run, read, (6, 6, 6, 6, 1, 1, 1, 1))


@_quiet_when_lost
def starts(learn: Any) -> str | None:
    def read(moves: list[tuple[State, int]]) -> Iterator[Decision]:
        for pair in moves[:1]:
            yield Decision("The first (state, action)", pair, law)

    walker, law = Walker(), dict.fromkeys(product("ABC", range(3)), 1 / 9)
    mdp = _one_step("ABC", (1, 2, 3))
    return _fault(walker, _moves(walker, mdp, None, lambda e: learn(e, 1, 1.0, walker.rng)), read)


@_quiet_when_lost
def exploring(learn: Any, epsilon: float) -> str | None:
    """Calls `learn` as `mc_epsilon_soft`. Both actions pay, so the first tried is the best."""

    def read(moves: list[tuple[State, int]]) -> Iterator[Decision]:
        if len(moves) == 2:
            first, law = moves[0][1], {"the same": 1 - epsilon / 2, "the other": epsilon / 2}
            outcome = "the same" if moves[1][1] == first else "the other"
            yield Decision(f"With ε = {epsilon:.4g}, the action after {first} paid", outcome, law)

    walker = Walker()
    mdp = _one_step("A", (1, 1))
    run = _moves(walker, mdp, None, lambda env: learn(env, 2, 1.0, epsilon, walker.rng))
    return _fault(walker, run, read)
