"""Dealing hands until their results tell right blackjack from its nearest wrong versions.

Right work is cleared in far fewer hands than a fixed sample of the same power would need.
`expect_mean` allows a sample whose size depends on what it shows.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcrl.envs import STICK
from mcrl.mdp import Policy
from mcrl_grader.api import Student
from mcrl_reference.blackjack import CARD_LAW, start_law

from .blackjack import LAWS, Hand, play_by_the_rules

# Were naturals to beat the dealer's other 21s, this share of those ties would be left: the ones
# where the first decision, at a soft 21, comes after three or more cards.
TIES_LEFT = 1 - 2 * CARD_LAW[1] * CARD_LAW[10] / (start_law()[21, 1, 1] / CARD_LAW[1])

_RARER = 3 / 4  # as for tens when a face card is missing, or wins when 22 is not bust
_FAR_OFF = (1 / 4, 1 / 2, 2, 4)  # faults so plain that more hands would be wasted on them
_LOG_ODDS_TO_CLEAR = log(1000)
_LOG_ODDS_TO_SUSPECT = 10  # enough for `expect_mean` to reject
_BATCH, _MOST_HANDS = 150, 8000


def _chances_of(reward: float) -> NDArray[np.float64]:
    """By total and card shown, when the player sticks."""
    chances = np.zeros((22, 11))
    for ((total, showing, _), action), law in LAWS.items():
        if action == STICK:
            chances[total, showing] = law.get((None, reward), 0.0)
    return chances


_WIN, _TIE = _chances_of(1.0), _chances_of(0.0)
_USUAL_WIN = _WIN[:, list(CARD_LAW)] @ list(CARD_LAW.values())


class _Event(NamedTuple):
    """Something that may happen in a hand. A rival game multiplies its odds by a factor."""

    what: str
    happened: NDArray[np.bool_]
    chances: NDArray[np.float64]
    rival: float | None = None

    def log_likelihood_ratio(self, factor: float) -> float:
        """Of a rival against the true chances."""
        ratios = np.where(self.happened, factor, 1) / (1 + (factor - 1) * self.chances)
        return float(np.log(ratios).sum())


def expect_fair(student: Student, hands: list[Hand], followed: Policy) -> None:
    clear, suspect = student.samples(1) * np.array([-_LOG_ODDS_TO_CLEAR, _LOG_ODDS_TO_SUSPECT])
    ends = _ends(hands)
    events = _events(ends)
    far_off = any(e.log_likelihood_ratio(f) > 2 * suspect for e in events for f in _FAR_OFF)
    while not far_off and len(ends) < student.samples(_MOST_HANDS):
        likeliest = max(e.log_likelihood_ratio(e.rival) for e in events if e.rival)
        if not clear < likeliest < suspect:
            break
        more = play_by_the_rules(student, student.samples(_BATCH), followed)
        ends = np.concatenate([ends, _ends(more)])
        events = _events(ends)
    for event in events:
        student.expect_mean(event.what, event.happened, event.chances)


def _ends(hands: list[Hand]) -> NDArray[np.int64]:
    return np.array([(*hand[-1][0], *hand[-1][1:], len(hand)) for hand in hands], dtype=np.int64)


def _events(ends: NDArray[np.int64]) -> list[_Event]:
    tens = ends[:, 1] == 10
    total, showing, ace, _, reward, steps = ends[ends[:, 3] == STICK].T
    won, tied, win, tie = reward == 1, reward == 0, _WIN[total, showing], _TIE[total, showing]
    weak, hit = win > _USUAL_WIN[total], steps > 1
    dealt_21 = (total == 21) & (ace == 1) & ~hit & (showing > 1) & (showing < 10)
    return [
        _Event("Dealers who show a 10", tens, np.full(len(tens), CARD_LAW[10]), _RARER),
        _Event("Sticks that tie", tied, tie),
        _Event("Sticks that win", won, win, _RARER),
        _Event("Sticks that win after a hit", won[hit], win[hit]),
        # A dealer who ignores the card shown wins as often overall, but errs both ways by card.
        _Event(
            "Wins against a weak dealer's card, and other results against a strong one",
            won == weak,
            np.where(weak, win, 1 - win),
        ),
        _Event(
            "Ties when a soft 21 is dealt against a 2 to 9",
            tied[dealt_21],
            tie[dealt_21],
            TIES_LEFT,
        ),
    ]
