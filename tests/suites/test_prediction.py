from fractions import Fraction
from random import Random

import pytest

from mcrl.envs import stick_on
from mcrl_grader.api import Draw, Wrong
from mcrl_grader.api.statistics import SCREEN_LEVEL, mean_strays
from mcrl_grader.suites.prediction import cases as prediction_cases
from mcrl_grader.suites.prediction import odds as prediction_odds
from mcrl_grader.suites.prediction.blackjack import LAWS
from mcrl_grader.suites.prediction.witnesses import SMALLEST_GAP, gaps, noticeable_bias
from mcrl_reference.blackjack import start_law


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


def test_the_share_of_soft_21s_that_are_not_naturals():
    card = {value: Fraction(4 if value == 10 else 1, 13) for value in range(1, 11)}
    reaches = {0: Fraction(1)}  # each hard total; an ace before a total of 10 would stop the deal
    for total in range(1, 11):
        reaches[total] = sum(reaches[total - c] * card[c] for c in range(2, total + 1))
    drawn = (reaches[10] - card[10]) * card[1]
    share = drawn / (drawn + 2 * card[1] * card[10])
    assert pytest.approx(float(share)) == prediction_odds.TIES_LEFT


class Table:
    """Stands in for a student: deals from the exact tables, with each reward passed to `pay`."""

    def __init__(self, pay):
        self.random, self.pay, self.dealt, self.strays = Random(0), pay, 0, []

    def samples(self, count):
        return count

    def sample(self, hands, **_):
        self.dealt += hands
        starts = start_law()
        states = self.random.choices(list(starts), list(starts.values()), k=hands)
        return [[(state, 0, self.pay(state, self.stick(state)))] for state in states]

    def stick(self, state):
        law = LAWS[state, 0]
        return self.random.choices(list(law), list(law.values()))[0][1]

    def expect_mean(self, what, values, chances):
        if len(values) and mean_strays(values, chances, chances, SCREEN_LEVEL / 8):
            self.strays.append(what)


@pytest.mark.parametrize(
    ("pay", "stray", "most"),
    [
        (lambda state, reward: reward, None, 4000),
        (lambda state, reward: reward or 1.0, "Sticks that tie", 600),
        (
            lambda state, reward: 1.0 if state[::2] == (21, 1) else reward,
            "Ties when a soft 21 is dealt against a 2 to 9",
            6000,
        ),
    ],
)
def test_dealing_stops_once_the_verdict_is_plain(pay, stray, most):
    table = Table(pay)
    prediction_odds.expect_fair(table, table.sample(600), stick_on(12))
    assert stray in table.strays if stray else not table.strays
    assert table.dealt <= most
