"""What is particular to `importance_sampling`: its cases, its witness and its derivations."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from mcrl import envs
from mcrl.maths import parse
from mcrl.maths.fingerprint import fingerprint
from mcrl.plots.importance_sampling import random_walks
from mcrl.public import load_pack
from mcrl_grader.api import Draw
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.grader import Grader
from mcrl_grader.suites.importance_sampling import cases as own
from mcrl_grader.suites.importance_sampling import episodes as built
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import derivations, estimators, exact, moments
from mcrl_reference.enumeration import enumerate_episodes

NAME = "importance_sampling"
PACK = load_pack(Course().assignment(NAME).public)
EVEN = {"A": (0.5, 0.5), "B": (0.5, 0.5)}


@pytest.fixture(scope="module")
def grader():
    with Grader(Course(), NAME, seed=1, trusted=True) as grader:
        yield grader


def weights(generate, seed, size):
    episodes, target, behavior, _ = generate(Draw.seeded(seed, size)).values()
    assert estimators.covers(target, behavior)
    assert all(episodes)
    return [w for e in episodes for w in estimators.importance_ratios(e, target, behavior)]


@pytest.mark.parametrize("generate", [cases.soft, cases.with_zeros, cases.light, cases.heavy])
def test_generated_weights_stay_in_range(generate):
    for seed, size in enumerate([1, 2, 6, 40, 300] * 3):
        assert all(w == 0 or 1e-30 <= w <= 1e6 for w in weights(generate, seed, size))


@pytest.mark.parametrize("size", [1, 6, 300])
def test_generated_weights_reach_both_ends(size):
    assert min(weights(cases.light, size, size)) == pytest.approx(1e-30, rel=1e-5, abs=0)
    assert max(weights(cases.heavy, size, size)) == pytest.approx(1e6, rel=1e-5)


@pytest.mark.parametrize("size", [1, 8, 100])
def test_built_weights_reach_both_ends_and_no_further(size):
    assert 1e-30 <= min(weights(built.light, size, size)) < 1.01e-30
    assert 0.99e6 < max(weights(built.heavy, size, size)) <= 1e6


@pytest.mark.parametrize("seed", range(5))
def test_every_step_of_a_long_walk_counts_and_no_product_underflows(seed):
    assert all(0.1 < w < 10 for w in weights(built.long_walk(1.0), seed, 300))
    (episode, _), *policies, _ = built.long_walk(1.0)(Draw.seeded(seed, 300)).values()
    assert len(episode) == 301
    assert all(math.prod(policy[s][a] for s, a, _ in episode) > 1e-200 for policy in policies)


def test_a_witness_is_judged_as_the_exact_solver_would():
    (probe,) = PACK["coverage_witness"].probes
    rows = [(1.0, 0.0), (0.0, 1.0), (0.48, 0.52)]
    policies = [{"A": a, "B": b} for a, b in product(rows, rows)]
    for target, behavior in product(policies, policies):
        mean = moments.ordinary_moments(own.FORK, target, behavior)["A"].mean
        bias = mean - exact.start_value(own.FORK, target)
        assert own.fork_bias(target, behavior) == pytest.approx(bias)
        verdict = probe.observe({"target": target, "behavior": behavior})
        assert ("at least" in verdict) == (abs(bias) >= 0.1)


@pytest.mark.parametrize(
    ("witness", "message"),
    [
        ({"target": EVEN, "behavior": {"A": (1e-300, 1), "B": (0, 1)}}, ""),
        ({"target": {"A": (0.95, 0.05), "B": (1, 0)}, "behavior": EVEN | {"A": (1, 0)}}, ""),
        ({"target": EVEN, "behavior": EVEN}, "covers your target"),
        ({"target": EVEN, "behavior": EVEN | {"A": (1, 0)}}, "bias is only 0."),
        ({"target": EVEN}, 'no "behavior" entry'),
        ({"target": EVEN, "behavior": {"A": (1, 0)}}, 'two probabilities for state "B"'),
        ({"target": EVEN, "behavior": EVEN | {"B": (0, 0)}}, "sum to 0"),
        ({"target": EVEN | {"B": (2, -1)}, "behavior": EVEN}, "include -1"),
        ([EVEN, EVEN], "shape"),
    ],
)
def test_witnesses(grader, witness, message):
    text = f"coverage_witness = {witness!r}"
    record = grader.grade("s001", f"{NAME}.py", text.encode(), only=["coverage_witness"])
    result = record.exercises["coverage_witness"]
    assert result.status == ("failed" if message else "passed")
    assert message in result.message


def test_the_bias_without_coverage_matches_the_solver():
    mdp = envs.random_mdp(0, n_states=1, n_actions=3, loops=False)
    target, behavior = {0: (0.25, 0.25, 0.5)}, {0: (0.3, 0.7, 0.0)}
    bias = moments.ordinary_moments(mdp, target, behavior)[0].mean - exact.start_value(mdp, target)
    third = Fraction(exact.action_values(mdp, target)[0][2])
    assert float(derivations.uncovered_bias(Fraction(1, 2), third)) == pytest.approx(bias)


def test_no_episode_of_the_wall_grid_outweighs_the_derived_largest():
    grid, target = envs.wall_grid(), envs.wall_grid_policy()
    best = dict.fromkeys(grid.states, 0.0) | {None: 1.0}
    for _ in range(100):
        for state, actions in grid.transitions.items():
            moves = zip(target[state], actions, strict=True)
            best[state] = max(4 * chance * best[move.next_state] for chance, (move,) in moves)
    assert best[0, 0] == pytest.approx(float(derivations.largest_weight(Fraction(1, 10), 4, 6)))


def test_no_variant_has_a_right_answer_that_is_a_known_slip():
    steps, loops = (fingerprint(parse(name, [name]), [name]) for name in "Tk")
    seconds = [1 + (n - 1) * (1 - e / 1000) ** 2 for e in range(10, 500) for n in range(3, 13)]
    chances = product(range(600, 990), range(10, 60))
    right = {
        "step_moment_value": seconds,
        "horizon_second_moment": [second**steps for second in seconds],
        "loop_term": [(1000 - p) / (10 * b) * (p / (10 * b)) ** loops for p, b in chances],
    }
    for name, answers in right.items():
        for slip in PACK[name].slips:
            assert not any(math.isclose(answer, slip, rel_tol=2e-8) for answer in answers)


def test_random_walks_follow_the_uniform_policy():
    mdp = envs.random_mdp(3, n_states=2, loops=False)
    seen = Counter(map(tuple, random_walks(mdp, 20_000, seed=0)))
    for chance, episode in enumerate_episodes(mdp, envs.uniform_policy(mdp)):
        assert seen.pop(tuple(episode)) / 20_000 == pytest.approx(chance, abs=0.01)
    assert not seen
