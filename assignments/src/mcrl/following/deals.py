"""Stacking the deck for a chosen hand of blackjack. The cards may be dealt in any usual order."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from typing import NamedTuple

from mcrl.following.draws import Deck

DECK = Deck((*range(1, 11), 10, 10, 10), "draw_card", spare=(5, 9, 2, 10, 7, 4, 8, 3, 10, 6) * 3)
HELPER_ONLY = DECK._replace(guesses=False)

# What is dealt before the player's hits. Whatever the dealer has not had by then comes after them.
#   S  the card shown     H  the dealer's second card     D  all the dealer's other cards
#   p  a player's card    P  the player's cards up to 12  x  a card that is never used
_OPENINGS = ("Sp", "SP", "Spp", "SHpp", "SHP", "SDP", "SDpp", "Sxpp", "SxP")


class Deal(NamedTuple):
    """The cards that the rules call for in one hand."""

    dealt: tuple[int, ...]  # to the player, up to a total of 12 or more
    hits: tuple[int, ...]
    dealer: tuple[int, ...]  # from the card shown until the dealer stands

    def stacked(self, order: str) -> tuple[int, ...]:
        player, (showing, *dealer) = list(self.dealt), self.dealer
        hole = [dealer.pop(0)] if "H" in order else []
        cards: list[int] = []
        for part in order:
            source = {"S": [showing], "H": hole, "x": [2], "D": dealer}.get(part, player)
            count = len(source) if part in "DP" else 1
            cards += source[:count]
            del source[:count]
        return (*cards, *player, *self.hits, *dealer)

    @property
    def has_one_order(self) -> bool:
        """Whether neither side takes two cards after the deal, which it could swap."""
        return len(self.hits) < 2 and len(self.dealer) < 3

    def __str__(self) -> str:
        hits = f" and hits for {named(self.hits)}" if self.hits else ""
        return (
            f"The player is dealt {named(self.dealt)}{hits}. The dealer shows "
            f"{named(self.dealer[:1])} and has {named(self.dealer[1:])} to come"
        )


def _tie(*dealer: int) -> Deal:
    total = sum(dealer) + 10 * (sum(dealer) < 17)
    return Deal((10, total - 10) if total < 21 else (4, 7, 10), (), dealer)


# Code may list the ranks in any order, or use its cards out of turn. It reads a stack as meant if
# it gets these right: ties on which it sticks at once, and hands whose one hit shows its card.
PLAIN_TIES = [
    _tie(9, 1),
    *(_tie(10, card) for card in range(7, 11)),
    *(_tie(10, 6, card) for card in range(1, 6)),
    *(_tie(10, 2, card) for card in range(5, 10)),
    *(_tie(10, card, 5) for card in (3, 4, 5)),
]
PLAIN_HITS = [Deal((10, 2), (card,), (10, 10)) for card in range(1, 10)]


@cache
def orders_to_try() -> list[list[str]]:
    """Every order that lays cards out in a way of its own, in groups with the commonest first."""
    sample = Deal((2, 3, 8), (4,), (6, 1, 9, 7))
    orders: dict[tuple[int, ...], str] = {}
    for opening in _OPENINGS:
        for order in map("".join, permutations(opening)):
            orders.setdefault(sample.stacked(order), order)
    listed = list(orders.values())
    return [listed[:1], listed[1:4], listed[4:]]


def named(cards: Sequence[int]) -> str:
    return ", ".join("ace" if card == 1 else str(card) for card in cards)
