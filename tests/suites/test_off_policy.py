"""The control reference, the cases that it is replayed on, and the figures' exact values."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from mcrl.envs import corner_grid, uniform_policy, wall_grid, wall_grid_policy
from mcrl.mdp import MDP, Outcome
from mcrl_grader.api import Draw
from mcrl_grader.suites.shared import tails
from mcrl_reference import derivations, estimators, exact
from mcrl_reference.control import GreedyLearner, off_policy_control
from mcrl_reference.enumeration import enumerate_batches, enumerate_episodes
from mcrl_reference.figures.off_policy import by_state
from mcrl_reference.simulation import Simulator


def readings(case):
    """For each step that is read: its weight, its lead before and after, and its rival."""
    learner = GreedyLearner(case["behavior"], case["gamma"], case["q0"])
    for episode in case["episodes"]:
        learner.begin_episode()
        weight = 1.0
        for state, action, reward in reversed(episode):
            rival = learner.rival(state, action)
            before = learner.row(state)[action] - rival
            greedy = learner.read(state, action, reward)
            yield weight, before, learner.row(state)[action] - rival, rival
            if not greedy:
                break
            weight /= case["behavior"][state][action]


@pytest.mark.parametrize(
    ("generate", "longest"),
    [
        (tails.single_steps, 6),
        (tails.one_tail, 3),
        (tails.mixed_weights, 3),
        (tails.early_exits, 4),
        (tails.each_rival, 5),
        (tails.changes_of_mind, 3),
        (tails.untried_rivals, 3),
        (tails.no_future, 1),
        (tails.anything, 20),
        (tails.long_tails, 520),
        (tails.long_log, 200),
    ],
)
def test_no_greedy_test_comes_near_a_tie(generate, longest):
    for seed, size in product(range(8), (1, 3, longest)):
        case = generate(Draw.seeded(seed, size))
        assert all(case["episodes"])
        for weight, _, lead, rival in readings(case):
            assert weight <= 1e6
            assert abs(lead) > 0.04 + 5e-4 * abs(rival)


@pytest.mark.parametrize("seed", range(10))
def test_telling_situations_hold_by_construction(seed):
    changes = readings(tails.changes_of_mind(Draw.seeded(seed)))
    signs = {(np.sign(before), np.sign(after)) for _, before, after, _ in changes}
    assert {(-1, 1), (1, -1)} <= signs
    weights = [weight for weight, *_ in readings(tails.long_tails(Draw.seeded(seed, 520)))]
    assert len(weights) > 520
    assert max(weights) == pytest.approx(1e6, rel=1e-5)


def test_control_equals_batch_weighted_is_while_the_greedy_actions_stand():
    behavior, target = {"A": (0.25, 0.75), "B": (0.8, 0.2)}, {"A": (1, 0), "B": (0, 1)}
    episodes = [
        [("A", 0, 9.0), ("B", 1, 7.0), ("A", 0, 8.0)],
        [("B", 1, 3.0), ("A", 1, -9.0), ("B", 1, 6.0)],
        [("A", 0, 5.0), ("B", 0, -8.0), ("A", 0, 4.0), ("A", 0, 9.0)],
    ]
    q = off_policy_control(episodes, behavior, 0.5, 0.0)
    for state, row in estimators.weighted_is_q(episodes, target, behavior, 0.5).items():
        assert q[state] == pytest.approx(row)


def test_control_stalls_from_zero_and_learns_from_below():
    mdp = corner_grid()
    behavior = uniform_policy(mdp)
    log = Simulator(mdp, behavior).batch(3000, np.random.default_rng(0)).to_episodes()
    stalled = off_policy_control(log, behavior, mdp.gamma, 0.0)
    assert sum(value != 0 for row in stalled.values() for value in row) == 4
    learned = off_policy_control(log, behavior, mdp.gamma, -100.0)
    for state, best in exact.optimal_actions(mdp).items():
        assert np.argmax(learned[state]) in best


@pytest.mark.parametrize(("eps", "n"), [(Fraction(1, 10), 4), (Fraction(2, 5), 3)])
def test_expected_updates_agree_with_enumeration(eps, n):
    chances, steps = (1 - eps + eps / n, *[eps / n] * (n - 1)), 4
    behavior = dict.fromkeys(range(steps), tuple(map(float, chances)))
    mean = 0
    for actions in product(range(n), repeat=steps):
        # Only action 0 is paid more than q0, so it alone is greedy.
        episode = [(t, action, -1.0 if action else 1.0) for t, action in enumerate(actions)]
        q = off_policy_control([episode], behavior, 0.0, 0.0)
        mean += math.prod(chances[a] for a in actions) * sum(map(any, q.values()))
    assert derivations.expected_updates(eps, n, steps) == mean


def test_the_figures_curves_agree_with_enumeration():
    def moves(*pairs):
        return tuple((Outcome(1.0, after, reward),) for after, reward in pairs)

    transitions = {"A": moves(("B", -1.0), (None, 2.0)), "B": moves((None, 5.0), (None, 1.0))}
    mdp, target = MDP(transitions, {"A": 1.0}, 0.9), dict.fromkeys("AB", (1.0, 0.0))
    behavior = uniform_policy(mdp)
    chances, batches = zip(*enumerate_batches(enumerate_episodes(mdp, behavior), 3), strict=True)
    for state, known in by_state(mdp, target, [3]).items():
        for name in ("ordinary", "weighted", "per-decision"):
            estimate = getattr(estimators, f"{name.replace('-', '_')}_is")
            x = np.array([estimate(b, target, behavior, 0.9).get(state, 0.0) for b in batches])
            if name in known["mse"]:
                assert known["mse"][name] == pytest.approx([(x - known["value"]) ** 2 @ chances])
            if name in known["variance"]:
                assert known["variance"][name] == pytest.approx([(x - x @ chances) ** 2 @ chances])


def test_the_wall_grids_worst_states_are_as_the_rubric_says():
    states = by_state(wall_grid(), wall_grid_policy(0.0), [10, 100, 1000]).values()

    def worst(name):
        return [max(states, key=lambda s: s["mse"][name][i])["distance"] for i in range(3)]

    assert worst("ordinary") == [5, 5, 5]
    assert worst("weighted") == sorted(set(worst("weighted")))
