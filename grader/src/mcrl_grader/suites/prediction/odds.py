"""What to count in simulated cards and hands when their draws cannot be followed."""

from collections import Counter
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcrl.envs import HIT, STICK
from mcrl.following.questions import SCARCE, scarce_draws
from mcrl.mdp import Policy
from mcrl_grader.api import Event, outcomes
from mcrl_reference.blackjack import CARD_LAW, start_law

from .blackjack import LAWS, STATES, Hand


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
    hits = [
        (state, after)
        for hand in hands
        for (state, action, _), (after, _, _) in pairwise([*hand, (None, 0, 0.0)])
        if action == HIT
    ]
    ends = np.array([_after(card)[state] == after for state, after in hits for card in CARD_LAW])
    chances = np.array([_hit_chances()[state] for state, _ in hits]).reshape(-1, len(CARD_LAW))
    return [
        Event(f"A hit ends as it would with a {card}", ends[n :: len(CARD_LAW)], chances[:, n])
        for n, card in enumerate(CARD_LAW)
    ]


def deal_events(hands: list[Hand]) -> list[Event]:
    starts = [hand[0][0] for hand in hands]
    return [
        *outcomes("The dealer's card", (showing for _, showing, _ in starts), CARD_LAW),
        *outcomes("The first (total, usable ace)", (s[::2] for s in starts), _first_hands()),
    ]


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
