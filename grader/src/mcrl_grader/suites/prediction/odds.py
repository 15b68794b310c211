"""What to count in simulated cards and hands when their draws cannot be followed."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcrl.envs import HIT, STICK
from mcrl.following.deals import named
from mcrl.following.questions import SCARCE, scarce_draws
from mcrl.mdp import Policy
from mcrl_grader.api import Event, outcomes
from mcrl_reference.blackjack import CARD_LAW, start_law

from .blackjack import LAWS, STATES, Hand, Situation

_KINDS_OF_FIRST_HAND: dict[str, Callable[[Any, Any], Any]] = {
    "has a usable ace": lambda total, ace: ace == 1,
    "is worth 14 or less": lambda total, ace: total <= 14,
    "is worth 19 or more": lambda total, ace: total >= 19,
}


def card_events(cards: list[float]) -> list[Event]:
    events = outcomes("The card", cards, CARD_LAW)
    drawn = np.array(cards, dtype=int)
    chances = np.array([0, *CARD_LAW.values()])[drawn]
    return [
        *events,
        Event("A card repeats the one before", drawn[1:] == drawn[:-1], chances[:-1]),
        Event(SCARCE, *scarce_draws(drawn.tolist())),
    ]


def action_events(hands: list[Hand], followed: Policy) -> list[Event]:
    steps = [(t, followed[s][HIT], a) for hand in hands for t, (s, a, _) in enumerate(hand)]
    t, chances, actions = np.array(steps, dtype=float).T
    kinds = {
        f"P(hit) = {p:.4g}": chances == p for p in sorted({row[HIT] for row in followed.values()})
    }
    kinds["it has just hit"] = t > 0
    return [
        Event(f"The player hits where {k}", actions[at], chances[at]) for k, at in kinds.items()
    ]


def hit_events(hands: list[Hand]) -> list[Event]:
    hits = [hit for hand in hands for hit in _hits(hand)]
    shape = len(hits), len(CARD_LAW)
    fits = [_after(card)[state] == after for _, state, after in hits for card in CARD_LAW]
    ends = np.array(fits, dtype=bool).reshape(shape)
    chances = np.array([_hit_chances()[state] for _, state, _ in hits]).reshape(shape)
    events = [
        Event(f"A hit ends as it would with a {card}", ends[:, n], chances[:, n])
        for n, card in enumerate(CARD_LAW)
    ]
    # A card that is used twice leaves every card's own chance alone.
    total, showing, last_card = np.array([(*s[:2], c) for c, s, _ in hits], int).reshape(-1, 3).T
    for what, card in (("the card shown", showing), ("the last hit's card", last_card)):
        at = np.flatnonzero(card), card[card > 0] - 1
        events.append(Event(f"A hit ends as it would with {what}", ends[at], chances[at]))
    for each in range(12, 21):
        at = np.flatnonzero(total == each), np.array(-1)
        events.append(Event(f"A hit on {each} ends as it would with a 10", ends[at], chances[at]))
    return events


def _hits(hand: Hand) -> Iterator[tuple[int, Situation, Situation | None]]:
    """The card of the hit before, or 0; the state; and the next one, or None for a bust."""
    last_card = 0
    for (state, action, _), (after, _, _) in pairwise([*hand, (None, 0, 0.0)]):
        if state and action == HIT:
            yield last_card, state, after
            last_card = (after[0] - state[0] - 1) % 10 + 1 if after else 0


def deal_events(hands: list[Hand]) -> list[Event]:
    starts = [hand[0][0] for hand in hands]
    events = [
        *outcomes("The dealer's card", (showing for _, showing, _ in starts), CARD_LAW),
        *outcomes("The first (total, usable ace)", (s[::2] for s in starts), _first_hands()),
    ]
    # The player's cards must not depend on the dealer's.
    total, showing, ace = np.array(starts, dtype=int).T
    for what, holds in _KINDS_OF_FIRST_HAND.items():
        chance = sum(p for first, p in _first_hands().items() if holds(*first))
        events += [
            Event(
                f"When the dealer shows {named([c])}, the player's first hand {what}",
                holds(total, ace)[showing == c],
                chance,
            )
            for c in CARD_LAW
        ]
    return events


def showdown_events(hands: list[Hand]) -> list[Event]:
    ends = np.array([(*hand[-1][0], *hand[-1][1:], len(hand)) for hand in hands], dtype=np.int64)
    total, showing, ace, _, reward, steps = ends[ends[:, 3] == STICK].T
    kinds = {
        "": total > 0,
        " after a hit": steps > 1,
        " after two hits": steps > 2,
        " on a dealt soft 21": (total == 21) & (ace == 1) & (steps == 1),
        " below 17": total < 17,
        " on 17 against an ace": (total == 17) & (showing == 1),
        **{f" on {each}": total == each for each in range(17, 22)},
        **{f" against a {card}": showing == card for card in CARD_LAW},
    }
    return [
        Event(f"A stick{kind} {result}", reward[at] == paid, _chances_of(paid)[total, showing][at])
        for kind, at in kinds.items()
        for result, paid in (("wins", 1.0), ("ties", 0.0))
    ]


@cache
def _chances_of(reward: float) -> NDArray[np.float64]:
    """By total and card shown, when the player sticks."""
    chances = np.zeros((22, 11))
    for state in STATES:
        chances[state[:2]] = LAWS[state, STICK].get((None, reward), 0.0)
    return chances


@cache
def _first_hands() -> dict[tuple[int, int], float]:
    law: Any = Counter()
    for state in STATES:
        law[state[::2]] += start_law().get(state, 0.0)
    return dict(law)


@cache
def _after(card: int) -> dict[Any, Any]:
    """The state that the card leads to from each one, or None for a bust."""
    after = {}
    for total, showing, ace in STATES:
        hard = total - 10 * ace + card
        soft = bool(ace) and hard < 12
        after[total, showing, ace] = (hard + 10 * soft, showing, soft) if hard < 22 else None
    return after


@cache
def _hit_chances() -> dict[Any, list[float]]:
    """For each card, the chance that a hit ends as it would with that one."""
    ends = [_after(card) for card in CARD_LAW]
    return {s: [LAWS[s, HIT][end[s], 0.0 if end[s] else -1.0] for end in ends] for s in STATES}
