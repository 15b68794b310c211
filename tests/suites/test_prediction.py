from itertools import pairwise, product

import pytest

from mcrl.envs import HIT
from mcrl.following.deals import orders_to_try
from mcrl_grader.api import Draw, Wrong
from mcrl_grader.suites.prediction import cases as prediction_cases
from mcrl_grader.suites.prediction import deals, stacked
from mcrl_grader.suites.prediction.blackjack import LAWS, expect_legal
from mcrl_grader.suites.prediction.witnesses import SMALLEST_GAP, gaps, noticeable_bias


def witness(transitions, **changes):
    return {"transitions": transitions, "gamma": 1.0, "state": "A", "bias": "low"} | changes


def loop(p, reward):
    return {"A": [(p, "A", reward), (1 - p, None, 0)]}


@pytest.mark.parametrize(("p", "reward"), [(0.5, 1), (0.9, -3), (0.5, 0.2), (0.9999, 100)])
def test_a_self_loop_loses_half_its_value(p, reward):
    bias, _ = noticeable_bias(witness(loop(p, reward)))
    assert bias == pytest.approx(-reward * p / (1 - p) / 2)


def test_a_discounted_cycle_agrees_with_a_sum_over_its_episodes():
    world = {"A": [(1, "B", 3)], "B": [(0.5, "A", -1), (0.5, None, 7)]}
    returns, expected = [3 + 0.9 * 7], 0.0
    for laps in range(80):
        expected += 0.5 ** (laps + 1) * (sum(returns) / len(returns) - returns[-1])
        returns.append(3 - 0.9 + 0.81 * returns[-1])
    bias, claimed = noticeable_bias(witness(world, gamma=0.9, bias=" Low "))
    assert (bias, claimed) == (pytest.approx(expected), "low")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("a loop", "give a dict"),
        (witness(loop(0.5, 1), bias="up"), '"low" or "high"'),
        (witness(loop(0.5, 1), state="B"), "'B' is not one of the states"),
        (witness(loop(0.5, 1), state={"A": []}), "is not one of the states"),
        (witness(loop(0.5, 1), gamma=float("nan")), "gamma must be"),
        (witness({}), "from 1 to 8 states"),
        (witness({n: [(1, None, 0)] for n in range(9)}), "from 1 to 8 states"),
        (witness({"A": [(1 / 9, None, 0)] * 9}), "1 to 8 outcomes"),
        (witness({"A": (1, None, 0)}), "each outcome must be"),
        (witness({"A": [(1, None, 0)], None: []}), "None ends an episode"),
        (witness({"A": [(0.5, "A", 1), (0.4, None, 0)]}), "sum to 0.9"),
        (witness(loop(1.5, 1)), "probability is not from 0 to 1"),
        (witness(loop(0.5, float("nan"))), "reward is not from"),
        (witness(loop(0.5, 10**400)), "reward is not from"),
        (witness(loop(1, 1)), "from 'A' never ends"),
        (witness({**loop(0.5, 1), "B": [(1, "B", 0)]}), "from 'B' never ends"),
        (witness(loop(0.99999, 1)), "within 10,000 steps"),
        (witness({"A": [(1.0, "A", 1), (1e-300, None, 0)]}), "within 10,000 steps"),
        (witness({"A": [(0.5, "A", 0), (0.5, None, 5)]}), "biased by only 0.0000"),
        (witness(loop(0.5, 0.19)), "biased by only 0.0950"),
    ],
)
def test_a_bad_witness_is_refused_with_its_cause(answer, message):
    with pytest.raises(Wrong, match=message):
        noticeable_bias(answer)


def test_the_poor_states_are_good_hands_that_the_policy_hits():
    poor = {state for state, gap in gaps().items() if gap >= SMALLEST_GAP}
    assert {(19, 8, 0), (18, 7, 0)} <= poor
    assert {total for total, _, _ in poor} == {18, 19}
    assert min(abs(gap - SMALLEST_GAP) for gap in gaps().values()) > 1e-6


def test_the_hands_lie_on_both_sides_of_each_boundary():
    kinds = {(hand.count(1), sum(hand)) for hand in prediction_cases.hands(Draw.seeded(0))}
    assert {(aces, total) for aces in (1, 2, 3) for total in (11, 12, 21, 22)} <= kinds


def test_the_stacked_hands_are_legal_and_meet_every_move():
    hands = [hand.episode for hand in deals.worked_hands()]
    expect_legal(hands)
    moves = {
        (s[::2], after) for hand in hands for (s, _, _), ((after, _, _), _, _) in pairwise(hand)
    }
    assert moves == {
        (state[::2], after[0])
        for (state, action), law in LAWS.items()
        for after, _ in law
        if action == HIT and after
    }
    assert {cards[:2] for cards in deals.dealer_hands()} == set(product(range(1, 11), repeat=2))


@pytest.mark.parametrize("order", [order for group in orders_to_try() for order in group])
def test_no_order_of_dealing_makes_a_right_hand_impossible(order):
    for _, deal, episode in deals.worked_hands()[::25]:
        assert stacked._is_possible(episode, deal.stacked(order), 0)


def test_a_result_that_the_cards_cannot_give_is_impossible():
    cards = (1, 10, 7, 6, 2)  # the dealer shows an ace, and has a soft 17 before the 2
    assert stacked._is_possible([((17, 1, False), 0, 0)], cards, 17)
    assert not stacked._is_possible([((17, 1, False), 0, -1)], cards, 17)
