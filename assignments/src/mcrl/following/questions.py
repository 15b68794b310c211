"""For each part of blackjack, an event that is too likely when cards are not put back.

A card that is not put back makes every other rank likelier, and these events mostly need different
ranks. From eight decks they gain between 0.1% and 1%.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcrl.envs.cards import BUST, CARD_LAW, dealer_law, stick_on
from mcrl.following.excess import Question
from mcrl.following.shoes import RANKS

SHOWING = 9  # from a lower card the dealer has more ways to go, and from a 10 the excess is smaller
SCARCE = "A draw gives a card that has lately come up less than its share, as from a finite shoe,"
_LATELY = 100  # draws
_THREE_CARDS = "Three draws give a 10, then an ace to 3, then a 4 to 6"
_DEALERS = {20: "Showing a 9, the dealer ends on 20", BUST: "Showing a 9, the dealer goes bust"}
_DEALT = "A hand begins with an ace and a 2 against a 10"
_SHOWDOWNS = {1: f"{_DEALT} and, with a stick, wins", -1: f"{_DEALT} and, with a stick, loses"}
_SOFT_13 = 2 / 13**2 * 4 / 13  # against a 10. Only an ace and a 2 start a hand there.


def _three_cards(cards: list[Any]) -> str | None:
    return (
        _THREE_CARDS if cards[0] == 10 and cards[1] in (1, 2, 3) and cards[2] in (4, 5, 6) else None
    )


def _dealer(totals: list[Any]) -> str | None:
    return _DEALERS.get(min(totals[0], BUST)) if type(totals[0]) in (int, float) else None


def _deal(episodes: list[Any]) -> str | None:
    match episodes:
        case [[[[13, 10, 1], *_], *_]]:
            return _DEALT
    return None


def _showdown(episodes: list[Any]) -> str | None:
    match episodes:
        case [[[[13, 10, 1], 0, int() | float() as reward]]]:
            return _SHOWDOWNS.get(reward)  # type: ignore[arg-type]
    return None


def cards() -> Question:
    return Question((), 3, _three_cards, {_THREE_CARDS: 4 * 3 * 3 / 13**3})


def dealer() -> Question:
    law = {event: dealer_law(SHOWING)[total] for total, event in _DEALERS.items()}
    return Question((SHOWING,), 1, _dealer, law)


def deal() -> Question:
    return Question((stick_on(BUST),), 1, _deal, {_DEALT: _SOFT_13})


def showdown() -> Question:
    bust = dealer_law(10)[BUST]
    law = {_SHOWDOWNS[1]: _SOFT_13 * bust, _SHOWDOWNS[-1]: _SOFT_13 * (1 - bust)}
    return Question((stick_on(12),), 1, _showdown, law)


def scarce_draws(cards: Sequence[int]) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Whether each card is one that has lately had less than its share, and the chance of that.

    A shoe that is kept between draws makes up for what is short, however it was shuffled.
    """
    chances, draws = np.array([*CARD_LAW.values()]), np.arange(len(cards))
    is_drawn = np.array(cards)[:, None] == np.array([*CARD_LAW])
    # In whole numbers, or rounding would let a draw decide whether it was itself scarce.
    before = np.cumsum(is_drawn, axis=0) - is_drawn
    since = np.maximum(draws - _LATELY, 0)
    is_scarce = RANKS * (before - before[since]) < np.outer(draws - since, np.rint(RANKS * chances))
    return (is_drawn & is_scarce).any(axis=1), is_scarce @ chances
