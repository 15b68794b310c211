"""Checks of `prediction`'s blackjack simulator."""

import numpy as np

from mcrl.mdp import Policy
from mcrl_grader.api import RNG, Draw, Number, Student, Wrong, check, difference, show
from mcrl_reference import blackjack

from . import blackjack as table
from . import cases, odds


@check("draw_card", points=0.5)
def test_card_values(student: Student) -> None:
    """The cards are the numbers from 1 to 10, and all of them come up.

    The ace is 1, and each face card is 10. Check whether your range includes its upper end.
    """
    # A right deck misses a value in this many draws with probability below 1e-20.
    seen = set(student.sample(620, rng=RNG, returns=Number))
    if seen != set(blackjack.CARD_LAW):
        raise Wrong(f"The values drawn were {show(sorted(seen))}.")


@check("draw_card", points=1.5, random_tests=2)
def test_card_law(student: Student) -> None:
    """A card counts 10 with probability 4/13, and each other value with probability 1/13.

    There are 13 equally likely ranks, and four of them count 10. The deck is infinite, so a
    draw does not depend on those before it.
    """
    cards = student.sample(student.samples(3000), rng=RNG, returns=Number)
    student.expect_law("The card", cards, blackjack.CARD_LAW)
    # A deck that is used up makes good a shortage of tens, and a surplus too.
    tens, chance = np.array(cards) == 10, blackjack.CARD_LAW[10]
    surplus = np.cumsum(tens - chance)
    short = (surplus < np.cumsum(surplus) / np.arange(1, len(cards) + 1))[:-1]
    student.expect_mean(
        "Draws that even out the number of tens so far",
        tens[1:] == short,
        np.where(short, chance, 1 - chance),
    )


def _expect_hand_values(student: Student, aces: range) -> None:
    def prepare(draw: Draw) -> list[tuple[list[int], tuple[int, bool]]]:
        hands = (hand for hand in cases.hands(draw) if hand.count(1) in aces)
        return [(hand, blackjack.hand_value(hand)) for hand in hands]

    hands = student.prepare(prepare)
    results = student.call_each([{"cards": hand} for hand, _ in hands])
    for (hand, expected), got in zip(hands, results, strict=True):
        if got != list(expected) and difference(expected, got):
            raise Wrong(f"The hand {hand} is worth {expected}, but the result was {show(got)}.")


@check("hand_value", points=0.5)
def test_hands_without_aces(student: Student) -> None:
    """A hand without an ace is worth its sum, and has no usable ace.

    Return a pair, with the true total even when the hand is bust.
    """
    _expect_hand_values(student, range(1))


@check("hand_value", points=1.5)
def test_hands_with_one_ace(student: Student) -> None:
    """An ace counts 11, and is usable, exactly when that keeps the total at 21 or less.

    Decide after adding up all the cards, since their order does not matter.
    """
    _expect_hand_values(student, range(1, 2))


@check("hand_value", points=1)
def test_hands_with_several_aces(student: Student) -> None:
    """Of several aces, at most one counts 11.

    Try two aces alone, and then with a 9 and with a 10.
    """
    _expect_hand_values(student, range(2, 22))


@check("play_dealer", points=1.5, random_tests=8)
def test_dealer_from_low_cards(student: Student) -> None:
    """From each card from 2 to 9, the dealer's totals have the right probabilities.

    Start from the card shown, draw below 17, and stand on 17 or more.
    """
    for showing in range(2, 10):
        table.expect_dealer(student, showing, 50)


@check("play_dealer", points=1, random_tests=1)
def test_dealer_from_a_ten(student: Student) -> None:
    """From a 10, the dealer's totals have the right probabilities.

    An ace that the dealer draws can count 11 too.
    """
    table.expect_dealer(student, 10, 1200)


@check("play_dealer", points=1.5, random_tests=1)
def test_dealer_from_an_ace(student: Student) -> None:
    """From an ace, the dealer's totals have the right probabilities.

    The dealer stands on a soft 17, and an ace drops to 1 when 11 would bust the hand.
    """
    table.expect_dealer(student, 1, 550)


_MOSTLY_HIT = table.policy(lambda state: 0.7 if state[0] < 20 else 1.0)
_STICK_ON_14 = table.policy(lambda state: float(state[0] < 14))


def _opposite_policies(draw: Draw) -> list[Policy]:
    first = table.policy(lambda _: float(draw.integer(0, 1)))
    return [first, {state: row[::-1] for state, row in first.items()}]


@check("play_blackjack", points=1)
def test_deterministic_policy(student: Student) -> None:
    """A deterministic policy is obeyed in every state.

    Look up the current state at each decision. Action 0 sticks, and action 1 hits.
    """
    for policy in student.prepare(_opposite_policies):
        table.expect_obeyed(table.play(student, 50, policy), policy)


@check("play_blackjack", points=1, supporting=True)
def test_rules(student: Student) -> None:
    """Every step of a hand is one that the rules allow.

    Only the last step pays. A soft hand cannot bust, and a bust total is never a state.
    """
    table.expect_legal(table.play(student, 80, _MOSTLY_HIT))


@check("play_blackjack", points=1, random_tests=1)
def test_stochastic_policy(student: Student) -> None:
    """Under a stochastic policy, each action is drawn with its own state's probabilities.

    Sample the action, instead of taking the likelier one.
    """
    policy = student.prepare(lambda draw: table.policy(lambda _: draw.choice((0.25, 0.75))))
    hands = table.play(student, student.samples(120), policy)
    took_it = [policy[state][int(action)] > 0.5 for hand in hands for state, action, _ in hand]
    student.expect_mean("Decisions that take the policy's likelier action", took_it, 0.75)


@check("play_blackjack", points=1.5, random_tests=2)
def test_hits(student: Student) -> None:
    """Each hit takes a card from the right deck, and each decision is a fresh draw, even at 21.

    Once the total is 12 or more, leave every decision to the policy, with a new random number.
    """
    hands = table.play_by_the_rules(student, student.samples(250), _MOSTLY_HIT)
    table.expect_hits(student, hands)
    later = [action for hand in hands for state, action, _ in hand[1:] if state[0] < 20]
    student.expect_mean("Hits that follow a hit, below 20, when P(hit) = 0.7", later, 0.7)


@check("play_blackjack", points=2.5, random_tests=8)
def test_deals_and_showdowns(student: Student) -> None:
    """Hands are dealt, won, tied and lost as often as they should be. A natural is a plain 21.

    Keep a hand below 12 and add cards to it. The dealer plays on from the card shown. A bust
    dealer loses, and equal totals pay 0.
    """
    hands = table.play_by_the_rules(student, student.samples(600), _STICK_ON_14)
    table.expect_deals(student, hands)
    odds.expect_fair(student, hands, _STICK_ON_14)
