"""Showing that `play_blackjack` deals without replacement, by the chance of one rare hand.

A card that is not put back makes every other rank likelier. So a hand of seven different ranks is
too likely from any shoe: by 5% from eight decks.
"""

from functools import cache
from itertools import permutations

from mcrl.envs import HIT
from mcrl.following.deals import WEIGHED
from mcrl.following.draws import ANY_CARD
from mcrl_grader.api import RNG, Stack, Student, Wrong, difference

from . import blackjack as table

_SHOWING, _HITS = 7, (3, 4, 5, 6)
_TOTALS = ((13, True), (16, True), (20, True), (15, False), (21, False))
_EPISODE = [[[total, _SHOWING, soft], HIT, -(total == 21)] for total, soft in _TOTALS]
_CHANCE = 2 / 13**7  # only an ace and a 2, in either order, start a hand at a soft 13
_MOST_UNSEEN = 2  # cards of the deal that the episode does not show, such as the dealer's second
_ALWAYS_HIT = table.policy(lambda _: 1.0)


def expect_replacement(student: Student) -> None:
    found = student.too_likely(
        {"policy": _ALWAYS_HIT, "rng": RNG},
        lambda episode: not difference(_EPISODE, episode),
        _CHANCE,
        deck=WEIGHED,
        layouts=_layouts(),
    )
    if found:
        raise Wrong(
            "A player who always hits is dealt an ace and a 2 against a 7, and then draws 3, 4, 5 "
            f"and 6. In your game that hand is about {found / _CHANCE - 1:.1%} likelier than from "
            "an infinite deck. Either dealt cards are not put back, or the ranks are not equally "
            "likely. Draw each card afresh with `draw_card`."
        )


@cache
def _layouts() -> list[list[Stack]]:
    """For each order of dealing, the stack with the ace before the 2 and the one with it after."""
    deals = {
        deal: tuple({1: 2, 2: 1}.get(card, card) for card in deal)
        for unseen in range(_MOST_UNSEEN + 1)
        for deal in permutations((_SHOWING, 1, 2, *[ANY_CARD] * unseen))
        if deal.index(1) < deal.index(2)
    }
    dealer = {("play_dealer", _SHOWING): 20}
    return [[Stack((*deal, *_HITS), dealer) for deal in pair] for pair in deals.items()]
