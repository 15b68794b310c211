"""Holding a simulated dealer against the rules, and against the exact law of the final total."""

from collections.abc import Hashable, Sequence
from functools import cache, partial
from typing import Any

from mcrl.following import questions
from mcrl.following.deals import DECK, named
from mcrl_grader.api import (
    RNG,
    Decision,
    Event,
    Number,
    Run,
    Stack,
    Stacks,
    Student,
    Wrong,
    outcomes,
    show,
)
from mcrl_reference.blackjack import BUST, dealer_law

from .deals import Cards, dealer_hands, value

_WALKS = (1500, 30_000)  # paths: enough to show a plain fault, then the whole tree from a 2


def tests(showings: int) -> int:
    """The most that `expect_dealer` makes for that many cards."""
    return 2 + (len(_WALKS) + 1) * showings


def expect_dealer(student: Student, showings: Sequence[int]) -> None:
    """Only a card from which some stacked hand goes against the rules needs its whole law."""
    totals = _totals(student, showings[-1], student.samples(20))
    student.expect_law(_what(showings[-1]), totals, _law(showings[-1]))
    hands, stacks = _stacked(tuple(showings))
    slips: dict[int, str] = {}
    results = student.deal(DECK, stacks)
    for (cards, total), dealt in zip(hands, results, strict=True):
        if not dealt:
            slips.setdefault(cards[0], "")
        elif _result(dealt.value) != total and not slips.get(cards[0]):
            slips[cards[0]] = _slip(cards, dealt.cards, dealt.value)
    if questions.SHOWING in slips and not all(dealt and dealt.cards for dealt in results):
        student.expect_replacement(questions.dealer(), deck=DECK)
    for showing in sorted(slips, reverse=True):  # the higher the card, the fewer the paths
        case = {"showing": showing, "rng": RNG}
        read = partial(_decisions, _what(showing), _law(showing))
        try:
            if not any(
                student.follow(case, read, returns=Number, deck=DECK, most=n) for n in _WALKS
            ):
                student.expect_events(partial(_events, student, showing))
        except Wrong as wrong:
            if not slips[showing]:
                raise
            raise Wrong(f"{wrong} {slips[showing]}") from wrong


@cache
def _stacked(
    showings: tuple[int, ...],
) -> tuple[list[tuple[Cards, Hashable]], Stacks]:
    cases = {showing: {"showing": showing, "rng": RNG} for showing in showings}
    hands = [cards for cards in dealer_hands() if cards[0] in showings]
    stacks = [(cases[cards[0]], Stack(cards[1:])) for cards in hands]
    return [(cards, _result(value(cards)[0])) for cards in hands], Stacks(stacks)


def _slip(cards: Cards, taken: list[int], got: Any) -> str:
    held = cards[: len(taken) + 1]
    total, soft = value(held)
    hand = f"a {'soft' if soft else 'hard'} {total}"
    if len(taken) >= len(cards):
        did = f"drew again on {hand}"
    else:
        did = f"returned {show(got)} for {hand}"
    drawing = f", then drawing {named(held[1:])}" if held[1:] else ""
    return f"Showing {_card(cards[0])}{drawing}: you {did}."


def _decisions(what: str, law: dict[Hashable, float], run: Run) -> list[Decision]:
    return [Decision(what, _result(run.value), law)]


def _events(student: Student, showing: int, hands: int) -> list[Event]:
    return outcomes(_what(showing), _totals(student, showing, hands), _law(showing))


def _totals(student: Student, showing: int, hands: int) -> list[Hashable]:
    return [*map(_result, student.sample(hands, showing=showing, rng=RNG, returns=Number))]


@cache
def _law(showing: int) -> dict[Hashable, float]:
    return {_result(total): chance for total, chance in dealer_law(showing).items()}


def _result(total: Any) -> Any:
    return "bust" if type(total) in (int, float) and total >= BUST else total


def _what(showing: int) -> str:
    return f"The dealer's total from {_card(showing)}"


def _card(card: int) -> str:
    return {1: "an ace", 8: "an 8"}.get(card, f"a {card}")
