"""Hands of blackjack that between them meet every situation in the rules, the rare ones too.

Candidates come from decks that are rich in aces, low cards or one rank, and one is kept if it
shows anything that those before it did not. They are the same at every seed.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple, TypeVar

from mcrl.envs import HIT, STICK, blackjack, stick_on
from mcrl.following.deals import DECK, Deal
from mcrl.mdp import Episode, Policy
from mcrl_reference.blackjack import BUST

T = TypeVar("T")
Cards = tuple[int, ...]
_DECKS = [DECK.ranks, (1, 1, 1, 2, 2, 3), (1, 2, 2, 3, 4, 5, 6), (1, 10), (1, 1, 5, 6, 10)]
_CANDIDATES = 4000


class WorkedHand(NamedTuple):
    policy: Policy
    deal: Deal
    episode: Episode


def value(cards: Cards) -> tuple[int, bool]:
    total = sum(cards)
    return (total + 10, True) if total < 12 and 1 in cards else (total, False)


def reward(total: int, dealer: int) -> int:
    return 1 if dealer >= BUST else (total > dealer) - (total < dealer)


def worked_hand(policy: Policy, cards: Iterator[int], dealer: Cards) -> WorkedHand:
    """The hand in which the player, who follows a deterministic policy, gets these cards."""
    held = dealt = _drawn_to(12, cards)
    episode: Episode = []
    while (total := value(held)[0]) < BUST:
        state = (total, dealer[0], value(held)[1])
        if policy[state][STICK]:
            episode.append((state, STICK, reward(total, value(dealer)[0])))
            break
        held += (next(cards),)
        episode.append((state, HIT, -1 if value(held)[0] >= BUST else 0))
    return WorkedHand(policy, Deal(dealt, held[len(dealt) :], dealer), episode)


@cache
def dealer_hands() -> list[Cards]:
    random = Random(0)
    hands = (_dealer_hand(random) for _ in range(_CANDIDATES))
    return sorted(_covering(hands, _dealer_situations), key=len)


@cache
def worked_hands() -> list[WorkedHand]:
    random = Random(1)
    first: Policy = {state: random.choice(((0.0, 1.0), (1.0, 0.0))) for state in blackjack().states}
    policies: list[Policy] = [first, {state: row[::-1] for state, row in first.items()}]
    policies += [stick_on(total) for total in (12, 17, 20, 21, BUST)]
    hands = (
        worked_hand(random.choice(policies), _cards(random), _dealer_hand(random))
        for _ in range(_CANDIDATES)
    )
    # The player ties with each of these dealers, so any other play by the dealer shows.
    ties = [
        worked_hand(policies[2], iter((10, min(value(dealer)[0] - 11, 20) % 10 + 1)), dealer)
        if value(dealer)[0] != 21
        else worked_hand(policies[2], iter((4, 7, 10)), dealer)
        for dealer in _covering(reversed(dealer_hands()), _dealer_moves)
    ]
    sevens = worked_hand(policies[4], iter((7, 7, 7)), (10, 4, 7))
    kept = _covering([*ties, sevens, *hands], _situations)
    return sorted([*ties, *(e for e in kept if e not in ties)], key=lambda e: sum(map(len, e.deal)))


@cache
def openings() -> list[WorkedHand]:
    """Hands whose first states show in what order the cards are dealt, and that each is itself."""
    dealt = [(10, 2), (9, 3), (8, 6), (7, 9), (2, 4, 8), (3, 5, 7), (1, 4), (5, 10), (6, 1), (4, 9)]
    policy = stick_on(12)
    return [
        worked_hand(policy, iter(cards), _drawn_to(17, iter((showing, 3, 2, 10, 10))))
        for showing, cards in enumerate(dealt, 1)
    ]


def _covering(candidates: Iterable[T], situations: Callable[[T], Iterable[Hashable]]) -> list[T]:
    kept, met = [], set[Hashable]()
    for candidate in candidates:
        if new := set(situations(candidate)) - met:
            kept.append(candidate)
            met |= new
    return kept


def _cards(random: Random) -> Iterator[int]:
    deck = random.choice([*_DECKS, (random.randint(1, 10),)])
    while True:
        yield random.choice(deck if random.random() < 0.7 else DECK.ranks)


def _drawn_to(total: int, cards: Iterator[int], held: Cards = ()) -> Cards:
    while value(held)[0] < total:
        held += (next(cards),)
    return held


def _dealer_hand(random: Random) -> Cards:
    cards = _cards(random)
    return _drawn_to(17, cards, (next(cards) if random.random() < 0.5 else random.randint(1, 10),))


def _moves(cards: Cards) -> Iterator[Hashable]:
    """Each card onto each total, and how far into a hand aces arrive and change their value."""
    for count in range(1, len(cards)):
        before, after = value(cards[:count]), value(cards[: count + 1])
        yield "card", before, cards[count]
        yield "softness", min(count, 9), before[1], after[1], after[0] >= 17
        yield "aces", min(cards[: count + 1].count(1), 5), before[1], after[1]


def _dealer_moves(cards: Cards) -> Iterator[Hashable]:
    yield from _moves(cards)
    if value(cards) == (17, True):
        yield "soft 17", cards[0], len(cards) > 2


def _dealer_situations(cards: Cards) -> Iterator[Hashable]:
    yield from _dealer_moves(cards)
    total, soft = value(cards)
    yield "opening", cards[:2]
    yield "end", cards[0], min(total, BUST), soft
    yield "length", min(len(cards), 9), min(total, BUST), soft
    yield "length by card", min(len(cards), 7), cards[0]


def _situations(hand: WorkedHand) -> Iterator[Hashable]:
    dealt, hits, dealer = hand.deal
    (total, showing, soft), action, paid = hand.episode[-1]  # type: ignore[misc,str-unpack]
    held, theirs = dealt + hits, min(value(dealer)[0], BUST + 1)
    yield from _moves(held)
    yield "dealt", len(dealt), value(dealt)[1]
    yield "length", min(len(held), 9), action, paid, total == 21
    yield "showing", showing, action, paid
    if action == STICK:
        yield "showdown", total, theirs
        yield "soft", total, soft, paid
        yield "dealer's length", min(len(dealer), 7), paid
        if 21 in (total, theirs):
            kinds = total == 21 and len(held) == 2, theirs == 21 and len(dealer) == 2
            yield "naturals", total == 21, soft, kinds, paid, showing == 1, showing == 10
