"""The trace judge, the kit's policy evaluation and the numbers that the control lesson states."""

import math
from itertools import product

import pytest

from mcrl.envs import blackjack, random_mdp, random_policy, stick_on, wall_grid
from mcrl.plots.evaluation import start_value
from mcrl.public.control import EXERCISES
from mcrl_grader.api import Draw, Run, Traced, Wrong, difference
from mcrl_grader.suites.control import tables
from mcrl_grader.suites.shared import learner_trace as trace
from mcrl_reference import derivations, estimators, exact
from mcrl_reference.figures import control as figures


@pytest.mark.parametrize("seed", range(20))
def test_q_is_first_visit_prediction_over_pairs(seed):
    episodes, _, gamma, n_actions = tables.logged_run(Draw.seeded(seed, 20)).values()
    by_pair = [[(repr((s, a)), 0, reward) for s, a, reward in episode] for episode in episodes]
    q = trace.Learner(episodes, n_actions, gamma).q
    flat = {repr((s, a)): value for s, row in q.items() for a, value in enumerate(row)}
    assert difference(estimators.first_visit_prediction(by_pair, gamma), flat) is None


def test_actions_are_judged_by_the_q_before_their_episode():
    episodes = [[("A", 0, -1.0), ("A", 0, -1.0)], [("A", 1, -5.0), ("A", 1, 0.0)], [("A", 1, 0.0)]]
    choices = trace.Learner(episodes, 2, 1.0).choices
    assert [choice.greedy for choice in choices] == [(0, 1), (0, 1), (1,), (1,), (0,)]
    trace.expect_greedy(choices[:-1])
    with pytest.raises(Wrong, match="episode 3, at t = 0, action 1"):
        trace.expect_greedy(choices)


def test_values_that_differ_by_rounding_are_tied():
    episodes = [[("A", 0, 0.1 + 0.2)], [("A", 1, 0.3)], [("A", 1, 0.0)]]
    assert trace.Learner(episodes, 2, 1.0).choices[-1].greedy == (0, 1)


def test_missing_and_abandoned_episodes_are_named():
    steps = [("A", 0, 1.0)]
    with pytest.raises(Wrong, match="0 were played"):
        trace.played(Run({}, []), 1, slack=1)
    with pytest.raises(Wrong, match="Episode 2 was left"):
        trace.played(Run({}, [Traced(steps, False, True), Traced(steps, False, False)]), 2)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ([0.8, 0.1, 0.1], None),
        ([0.3, 0.6, 0.1], None),
        ({2: 0.1, 1: 0.8, 0: 0.1}, None),
        ([0.8, 0.8, 0.1], "add up to 1.7"),
        ([0.9, 0.0, 0.1], "action 1 has probability 0"),
        ([0.4, 0.4, 0.2], "action 2 is not greedy"),
        ([], "0 probabilities"),
        ({7: 1.0}, "4 probabilities"),
    ],
)
def test_ties_may_be_shared_in_any_way(row, fault):
    found = tables.greedy_fault(row, [2.0, 2.0, 1.0], 0.3)
    assert found is None if fault is None else fault in found


def test_the_kit_evaluates_policies_as_the_reference_does():
    cases = [(mdp, random_policy(mdp, 1)) for mdp in (wall_grid(), random_mdp(0), random_mdp(1))]
    for mdp, policy in [*cases, (blackjack(), stick_on(20))]:
        assert start_value(mdp, policy) == pytest.approx(exact.start_value(mdp, policy), abs=1e-12)


def test_the_derived_gain_is_that_of_an_exactly_solved_state():
    mdp, eps, w = random_mdp(3), 0.25, 0.375
    best = exact.optimal_policy(mdp)
    policy = {s: tuple(eps / 2 + (1 - eps) * (w if p else 1 - w) for p in best[s]) for s in best}
    values, q = exact.state_values(mdp, policy), exact.action_values(mdp, policy)
    for state, row in q.items():
        weight = w if best[state][row.index(max(row))] else 1 - w
        gain = eps * sum(row) / 2 + (1 - eps) * max(row) - values[state]
        derived = derivations.improvement_gain(eps, weight, max(row), min(row))
        assert float(derived) == pytest.approx(gain)


def test_no_variant_has_a_right_answer_that_is_a_known_slip():
    (exercise,) = (each for each in EXERCISES if each.name == "other_action_weight")
    for thousandths, n, slip in product(range(10, 500), range(3, 13), exercise.slips):
        eps = thousandths / 1000
        assert not math.isclose((1 / (2 * (n - 1)) - eps / n) / (1 - eps), slip, rel_tol=2e-8)


def test_the_lessons_numbers():
    known = figures.exact()
    assert [round(known["best_soft_values"][eps], 3) for eps in (0, 0.1)] == [1.219, 0.615]
    assert round(abs(known["hit_advantage"][12, 4, 0]), 4) == 0.0025
    assert known["hit_advantage"][17, 1, 0] < 0
