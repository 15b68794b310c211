"""Checks of `prediction`'s blackjack simulator."""

from collections.abc import Iterator

from mcrl.envs import HIT, STICK
from mcrl.following import questions
from mcrl.following.deals import DECK
from mcrl.mdp import Policy
from mcrl_grader.api import (
    RNG,
    AnyEpisode,
    Decision,
    Draw,
    Event,
    Number,
    Run,
    Stack,
    Student,
    Wrong,
    check,
    difference,
    show,
)
from mcrl_reference import blackjack

from . import blackjack as table
from . import cases, dealer, odds, stacked


@check("draw_card", points=0.5)
def test_card_values(student: Student) -> None:
    """The cards are the numbers from 1 to 10, and all of them come up.

    The ace is 1, and each face card is 10. Check whether your range includes its upper end.
    """
    # A right deck misses a value in this many draws with probability below 1e-13.
    seen = set(student.sample(420, rng=RNG, returns=Number))
    if seen != set(blackjack.CARD_LAW):
        raise Wrong(f"The values drawn were {show(sorted(seen))}.")


@check("draw_card", points=1.5, random_tests=4)
def test_card_law(student: Student) -> None:
    """A card counts 10 with probability 4/13, and each other value with probability 1/13.

    There are 13 equally likely ranks, and four of them count 10. The deck is infinite, so a
    draw does not depend on those before it.
    """

    def cards(count: int) -> list[float]:
        return student.sample(count, rng=RNG, returns=Number)

    student.expect_law("The card", cards(student.samples(100)), blackjack.CARD_LAW)
    if not student.follow({"rng": RNG}, _card_decisions, returns=Number):
        student.expect_replacement(questions.cards())
        student.expect_events(lambda size: odds.card_events(cards(size)))


def _card_decisions(run: Run) -> list[Decision]:
    return [Decision("The card", run.value, blackjack.CARD_LAW)]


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


@check("play_dealer", points=1.5, random_tests=dealer.tests(8))
def test_dealer_from_low_cards(student: Student) -> None:
    """From each card from 2 to 9, the dealer's totals have the right probabilities.

    Start from the card shown, draw below 17, and stand on 17 or more.
    """
    dealer.expect_dealer(student, range(2, 10))


@check("play_dealer", points=1, random_tests=dealer.tests(1))
def test_dealer_from_a_ten(student: Student) -> None:
    """From a 10, the dealer's totals have the right probabilities.

    An ace that the dealer draws can count 11 too.
    """
    dealer.expect_dealer(student, [10])


@check("play_dealer", points=1.5, random_tests=dealer.tests(1))
def test_dealer_from_an_ace(student: Student) -> None:
    """From an ace, the dealer's totals have the right probabilities.

    The dealer stands on a soft 17, and an ace drops to 1 when 11 would bust the hand.
    """
    dealer.expect_dealer(student, [1])


_MOSTLY_HIT = table.policy(lambda state: 0.7 if state[0] < 20 else 1.0)
_STICK_ON_14 = table.policy(lambda state: float(state[0] < 14))
# No rounding leaves these alone, and they differ with each part of the state.
_ODD_CHANCES = (1 / 3, 0.8629, 0.0373, 0.5817, 0.99996, 0.4999, 0.00004)
_ODD = table.policy(lambda state: _ODD_CHANCES[(state[0] + 2 * state[1] + 3 * state[2]) % 7])
_FEW_CHANCES = table.policy(lambda state: (1 / 3, 0.8629, 0.004)[sum(state) % 3])
# However the first cards are shared out, the player can hit several times: hard, and then soft.
_LOW_STACKS = [
    Stack(cards, {("play_dealer", showing): 20 for showing in blackjack.CARD_LAW})
    for cards in ((6, 6, 6, 6, *[1] * 10), (1, 1, 1, 1, 2, 1, 3, 1, 1, 5))
]
_SLIGHT = 0.002  # the effect to look for in whole hands, once a stacked one has looked wrong


def _opposite_policies(draw: Draw) -> list[Policy]:
    first = table.policy(lambda _: float(draw.integer(0, 1)))
    return [first, {state: row[::-1] for state, row in first.items()}]


@check("play_blackjack", points=1)
def test_deterministic_policy(student: Student) -> None:
    """A deterministic policy is obeyed in every state.

    Look up the current state at each decision. Action 0 sticks, and action 1 hits.
    """
    for policy in student.prepare(_opposite_policies):
        table.expect_obeyed(table.play(student, 20, policy), policy)


@check("play_blackjack", points=1, supporting=True)
def test_rules(student: Student) -> None:
    """Every step of a hand is one that the rules allow.

    Only the last step pays. A soft hand cannot bust, and a bust total is never a state.
    """
    table.expect_legal(table.play(student, 40, _MOSTLY_HIT))


def _action_decisions(run: Run) -> Iterator[Decision]:
    for hits, (state, action, _) in enumerate(run.value):
        if state in _ODD:
            what = f"In {show(state)}, after {hits} hits, the action"
            taken = int(action) if action in (STICK, HIT) else action
            yield Decision(what, taken, dict(enumerate(_ODD[state])))


@check("play_blackjack", points=1, random_tests=2 + len(_LOW_STACKS))
def test_stochastic_policy(student: Student) -> None:
    """Under a stochastic policy, each action is a fresh draw with its own state's probabilities.

    Sample the action with a new random number at each step, instead of taking the likelier one.
    """
    hands = table.play(student, student.samples(30), _FEW_CHANCES)
    chances = [_FEW_CHANCES[state][HIT] for hand in hands for state, _, _ in hand]
    student.expect_mean("Decisions to hit", [a == HIT for h in hands for _, a, _ in h], chances)
    case = {"policy": _ODD, "rng": RNG}
    if not all(
        student.follow(case, _action_decisions, returns=AnyEpisode, deck=DECK, stack=stack)
        for stack in _LOW_STACKS
    ):
        student.expect_events(
            lambda size: odds.action_events(table.play(student, size, _FEW_CHANCES), _FEW_CHANCES)
        )


@check("play_blackjack", points=1.5, random_tests=2)
def test_hits(student: Student) -> None:
    """Each hit takes a card from the right deck, until the player sticks or is bust.

    Once the total is 12 or more, leave every decision to the policy, even at 21. Draw every card
    afresh, and use it once.
    """

    def sample(size: int) -> list[Event]:
        return odds.hit_events(table.play_by_the_rules(student, size, _MOSTLY_HIT))

    if stacked.expect_rules(student, HIT) != "cleared":
        student.expect_replacement(questions.deal(), deck=DECK)
        student.expect_events(sample)


# Last, since its sample is by far the largest, and shrinks once another check has failed.
@check("play_blackjack", points=2.5, random_tests=2)
def test_deals_and_showdowns(student: Student) -> None:
    """Hands are dealt, won, tied and lost as the rules say. A natural is a plain 21.

    Keep a hand below 12 and add cards to it. The dealer plays on from the card shown. A bust
    dealer loses, and equal totals pay 0. Draw every card afresh, and use it once.
    """

    def sample(size: int) -> list[Event]:
        hands = table.play_by_the_rules(student, size, _STICK_ON_14)
        return odds.deal_events(hands) + odds.showdown_events(hands)

    table.play_by_the_rules(student, 20, _STICK_ON_14)
    if (verdict := stacked.expect_rules(student, STICK)) == "cleared":
        return
    student.expect_replacement(questions.showdown(), deck=DECK)  # the dealer may have a shoe
    if verdict == "suspect":
        student.expect_events(sample, effect=_SLIGHT)
    else:
        student.expect_events(sample)
