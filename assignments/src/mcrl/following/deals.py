"""Stacking the deck for a chosen hand of blackjack. The cards may be dealt in any usual order."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from typing import NamedTuple

from mcrl.following.draws import Deck

DECK = Deck((*range(1, 11), 10, 10, 10), "draw_card", spare=(5, 9, 2, 10, 7, 4, 8, 3, 10, 6) * 3)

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

    def __str__(self) -> str:
        hits = f" and hits for {named(self.hits)}" if self.hits else ""
        return (
            f"The player is dealt {named(self.dealt)}{hits}. The dealer shows "
            f"{named(self.dealer[:1])} and has {named(self.dealer[1:])} to come"
        )


@cache
def orders_to_try() -> list[list[str]]:
    """Every order that lays cards out in a way of its own, in groups with the commonest first."""
    sample, orders = Deal((2, 3, 8), (4,), (6, 1, 9, 7)), dict[tuple[int, ...], str]()
    for opening in _OPENINGS:
        for order in map("".join, permutations(opening)):
            orders.setdefault(sample.stacked(order), order)
    listed = list(orders.values())
    return [listed[:1], listed[1:4], listed[4:]]


def named(cards: Sequence[int]) -> str:
    return ", ".join("ace" if card == 1 else str(card) for card in cards)
