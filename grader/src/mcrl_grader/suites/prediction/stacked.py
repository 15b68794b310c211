"""Holding `play_blackjack` against the rules on hands whose cards the grader chose.

A whole hand has too many paths to walk. But once the order of dealing is known, the cards fix the
episode. Work is cleared if one order explains every hand. It is failed only for an episode that no
way of sharing out the cards that it drew can give, and only if it took those cards for what they
are. So an unusual order, of dealing or of ranks, costs nothing.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, Literal

import msgspec

from mcrl.envs import HIT, STICK, stick_on
from mcrl.following.deals import DECK, HELPER_ONLY, PLAIN_HITS, PLAIN_TIES, orders_to_try
from mcrl_grader.api import RNG, AnyEpisode, Case, Stack, Stacks, Student, Wrong, difference, show
from mcrl_reference.blackjack import BUST

from . import deals
from .deals import Cards, WorkedHand, reward, value

_LaidOut = tuple[Sequence[WorkedHand], list[tuple[Case, Stack]], list[Any]]  # with plain episodes

_MOST_ORDERS = 5  # that fit the openings, and differ only in when the dealer's other cards come
_MOST_SUSPECTS = 40
_MOST_CARDS = 16  # more can be shared out to give almost any episode, and take long to try


def expect_rules(student: Student, ending: int) -> Literal["cleared", "suspect", "not followed"]:
    """Deal every worked hand whose last action is `ending`."""
    verdict: Literal["suspect", "not followed"] = "not followed"
    for order in islice(_fitting_orders(student), _MOST_ORDERS):
        hands, stacks, episodes = _stacked(ending, order)
        dealt = student.deal(DECK, _packed(ending, order))
        odd = [
            (hand, stack, got)
            for hand, stack, episode, got in zip(hands, stacks, episodes, dealt, strict=True)
            if not got or (got.value != episode and difference(episode, got.value))
        ]
        if not odd:
            return "cleared"
        followed = [(hand, stack, got) for hand, stack, got in odd if got]
        if followed or 2 * len(odd) < len(hands):
            verdict = "suspect"
        deck = DECK if followed and _reads_cards_as_meant(student, order) else HELPER_ONLY
        if deck is HELPER_ONLY:
            followed = [
                (hand, stack, got)
                for hand, stack, got in followed
                if hand.deal.has_one_order and len(got.cards) <= len(stack[1].cards or ())
            ]
        for hand, stack, got in followed[:_MOST_SUSPECTS]:
            if _is_possible(got.value, tuple(got.cards), value(hand.deal.dealer)[0]):
                continue
            if student.deal(deck, Stacks([stack] * 40), as_proof=True) != [got] * 40:
                return verdict
            yours = _as_episode(got.value) or got.value
            raise Wrong(
                f"{hand.deal}. That hand is {show(hand.episode)}, but yours was {show(yours)}.",
                example={"cards drawn": got.cards, "expected": hand.episode, "got": yours},
            )
    return verdict


def _reads_cards_as_meant(student: Student, order: str) -> bool:
    _, stacks, episodes = _laid_out(_plain_hands(), order)
    dealt = zip(episodes, student.deal(DECK, Stacks(stacks)), strict=True)
    return all(got and not difference(episode, got.value) for episode, got in dealt)


@cache
def _plain_hands() -> list[WorkedHand]:
    policy = stick_on(13)
    return [
        deals.worked_hand(policy, iter(d.dealt + d.hits), d.dealer) for d in PLAIN_TIES + PLAIN_HITS
    ]


def _fitting_orders(student: Student) -> Iterator[str]:
    count = len(deals.openings())
    for orders in orders_to_try():
        dealt = student.deal(DECK, _packed(None, *orders))
        if not any(dealt):
            return
        for number, order in enumerate(orders):
            own = zip(_stacked(None, order)[2], dealt[number * count :], strict=False)
            if all(got and _first_state(got.value) == episode[0][0] for episode, got in own):
                yield order


def _first_state(episode: Any) -> object:
    match episode:
        case [[state, _, _], *_]:
            return state
    return None


@cache
def _stacked(ending: int | None, order: str) -> _LaidOut:
    """The worked hands with that ending, or else the openings."""
    hands = deals.openings()
    if ending is not None:
        hands = [hand for hand in deals.worked_hands() if hand.episode[-1][1] == ending]
    return _laid_out(hands, order)


@cache
def _packed(ending: int | None, *orders: str) -> Stacks:
    return Stacks([stack for order in orders for stack in _stacked(ending, order)[1]])


def _laid_out(hands: Sequence[WorkedHand], order: str) -> _LaidOut:
    cases = {id(hand.policy): {"policy": hand.policy, "rng": RNG} for hand in hands}
    stacks = [
        (
            cases[id(policy)],
            Stack(deal.stacked(order), {("play_dealer", deal.dealer[0]): value(deal.dealer)[0]}),
        )
        for policy, deal, _ in hands
    ]
    episodes = [[[list(state), *rest] for state, *rest in hand.episode] for hand in hands]  # type: ignore[arg-type]
    return hands, stacks, episodes


def _is_possible(result: Any, cards: Cards, right_dealer: int) -> bool:
    """Whether the player and the dealer can each take some of `cards`, in order, and so end.

    Any card may be the one shown. `right_dealer` is the total that a right helper would give.
    """
    if len(cards) > _MOST_CARDS:
        return True
    if not (episode := _as_episode(result)):
        return False
    for place, showing in enumerate(cards):
        if not isinstance(first := episode[0][0], tuple) or first[1:2] != (showing,):
            continue
        hands: set[tuple[Cards, Cards]] = {((), (showing,))}
        for card in cards[:place] + cards[place + 1 :]:
            for held, dealer in list(hands):
                if _begins(episode, (*held, card), showing):
                    hands.add(((*held, card), dealer))
                if value(dealer)[0] < 17:
                    hands.add((held, (showing, *sorted((*dealer[1:], card)))))
        for held, dealer in hands:
            totals = [total for total in (value(dealer)[0], right_dealer) if total >= 17]
            if any(_episode(held, showing, total) == episode for total in totals):
                return True
    return False


def _as_episode(result: Any) -> list[Any]:
    """With tuples, as the student made it. Empty if it is no episode."""
    try:
        msgspec.convert(result, AnyEpisode)
    except msgspec.ValidationError:
        return []
    return [(tuple(s) if isinstance(s, list) else s, *rest) for s, *rest in result]


def _states(held: Cards, showing: int) -> list[tuple[int, int, bool]]:
    """Each total of 12 or more that the player has had."""
    values = (value(held[: count + 1]) for count in range(len(held)))
    return [(total, showing, soft) for total, soft in values if total >= 12]


def _begins(episode: list[Any], held: Cards, showing: int) -> bool:
    """Whether the player's first cards can have been these."""
    states, seen = _states(held, showing), [state for state, _, _ in episode]
    if states and states[-1][0] >= BUST:
        return states[:-1] == seen
    return states == seen[: len(states)]


def _episode(held: Cards, showing: int, dealer: int) -> list[Any]:
    if not (states := _states(held, showing)):
        return []
    if states[-1][0] >= BUST:
        states, last = states[:-1], (HIT, -1)
    else:
        last = (STICK, reward(states[-1][0], dealer))
    return [*((state, HIT, 0) for state in states[:-1]), (states[-1], *last)]
