import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mcrl.envs import BEND, CHICANE, TableEnv, racetrack
from mcrl.envs.racing import ACCELERATIONS
from mcrl.mdp import MDP, Outcome
from mcrl.plots.races import slipless_routes
from mcrl.plots.road import START, Journey
from mcrl.values import difference
from mcrl_grader.api import Draw
from mcrl_grader.suites.advanced import bound_cases
from mcrl_grader.suites.advanced import cases as own
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_grader.suites.shared import tails
from mcrl_reference import advanced, estimators, exact
from mcrl_reference.control import off_policy_control
from mcrl_reference.enumeration import enumerate_episodes
from mcrl_reference.figures.advanced import variances
from mcrl_reference.racing import move_car

TARGET = {"A": (0.75, 0.25), "B": (1.0, 0.0)}
BEHAVIOR = {"A": (0.5, 0.5), "B": (0.5, 0.5)}
LONG, SHORT = [("A", 0, 2.0), ("B", 0, 7.0)], [("A", 1, 6.0)]
TRACK = ["...F", "..##", "S.##"]


def drawn(generate, count=20):
    return [generate(Draw.seeded(seed, 1 + seed % 8)) for seed in range(count)]


def mean(outcomes, estimator):
    return sum(chance * estimator(**case)[cases.START] for chance, case in outcomes)


def test_the_lessons_examples():
    setting, both = (TARGET, BEHAVIOR, 0.5), [LONG, SHORT]
    model = {"A": (4.0, 8.0), "B": (6.0, 1.0)}
    assert advanced.weighted_per_decision_is(both, *setting) == {"A": 6, "B": 7}
    assert advanced.flat_sums([LONG], *setting) == (15, 2.25)
    assert advanced.discounting_aware_is(both, *setting) == {"A": 9, "B": 14}
    assert advanced.weighted_discounting_aware_is(both, *setting) == {"A": 18 / 2.75, "B": 7}
    assert advanced.doubly_robust([LONG], *setting, model) == {"A": 8, "B": 8}
    assert advanced.error_split([1.0, 3.0], 5.0) == (-3, 1, 10)
    assert round(advanced.lower_bound([0.0, 2.0, 10.0], 4, 0.1), 2) == -14.81
    assert round(advanced.value_bound(both, *setting, -1, 4, 0.1), 2) == -25.82
    assert move_car(TRACK, (2, 0, 1, 1), (1, 0)) == (0, 1, 2, 1)
    assert move_car(TRACK, (2, 0, 1, 1), (0, 1)) == "crash"
    q, c = {"A": (1.0, 5.0), "B": (3.0, 0.0)}, {"A": (2.0, 1.0), "B": (1.0, 0.0)}
    assert advanced.control_round([LONG], BEHAVIOR, 0.5, q, c) == (
        {"A": [3.25, 5.0], "B": [5.0, 0.0]},
        {"A": [4.0, 1.0], "B": [2.0, 0.0]},
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_unbiased_estimators_are_exactly_so(seed):
    outcomes, value = own.every_episode(Draw.seeded(seed))
    assert mean(outcomes, advanced.discounting_aware_is) == pytest.approx(value)
    outcomes, value = own.every_episode_with_model(Draw.seeded(seed))
    assert mean(outcomes, advanced.doubly_robust) == pytest.approx(value)


def test_the_estimators_reduce_to_the_chapters():
    for case in drawn(own.with_zero_model(cases.with_zeros)):
        robust = advanced.doubly_robust(**case)
        del case["model"]
        assert not difference(estimators.per_decision_is(**case), robust)
        case["gamma"] = 1.0
        assert not difference(estimators.ordinary_is(**case), advanced.discounting_aware_is(**case))
        weighted = advanced.weighted_discounting_aware_is(**case)
        assert not difference(estimators.weighted_is(**case), weighted)


def test_an_exact_model_of_a_deterministic_world_leaves_no_variance():
    moves = {"A": [("B", 2.0), (None, 6.0)], "B": [(None, 7.0), (None, -1.0)]}
    tables = {s: tuple((Outcome(1.0, *move),) for move in row) for s, row in moves.items()}
    mdp = MDP(tables, {"A": 1.0}, 0.5)
    model = exact.action_values(mdp, TARGET)
    for _, episode in enumerate_episodes(mdp, BEHAVIOR):
        estimate = advanced.doubly_robust([episode], TARGET, BEHAVIOR, 0.5, model)["A"]
        assert estimate == pytest.approx(exact.start_value(mdp, TARGET))


@pytest.mark.parametrize(
    "estimator", [advanced.weighted_per_decision_is, advanced.weighted_discounting_aware_is]
)
def test_the_weighted_estimators_are_exact_in_the_limit(estimator):
    # Each episode in proportion to its probability under BEHAVIOR, as endless data would hold them.
    log = [SHORT, SHORT, LONG, [LONG[0], ("B", 1, -1.0)]]
    value = 0.75 * (2 + 0.5 * 7) + 0.25 * 6
    assert estimator(log, TARGET, BEHAVIOR, 0.5)["A"] == pytest.approx(value)


@pytest.mark.parametrize("seed", range(5))
def test_the_bound_covers_and_is_nearly_as_wide_as_the_suite_allows(seed):
    for coin in bound_cases.coins(Draw.seeded(seed)):
        chances = np.array([chance for chance, _ in coin.outcomes])
        bounds = np.array([advanced.lower_bound(**case) for _, case in coin.outcomes])
        assert chances.sum() == pytest.approx(1)
        assert chances @ (bounds > coin.mean) <= coin.delta
        assert 0 < chances @ bounds - coin.least < 0.01 * (coin.mean - coin.least)


@pytest.mark.parametrize("margins", [-2, 2])
def test_decisions_are_far_from_any_tie(margins):
    for case in drawn(bound_cases.decision(4, margins)):
        episodes, candidates, *setting, delta, baseline = case.values()
        share = delta / len(candidates)
        bounds = [advanced.value_bound(episodes, pi, *setting, share) for pi in candidates]
        *others, best = sorted(bounds)
        assert min(abs(best - x) for x in [*others, baseline]) > bound_cases.MARGIN * case["cap"]
        assert (advanced.safe_improvement(**case) is None) == (margins > 0)


def test_two_rounds_of_control_equal_one():
    later = drawn(own.resumed(tails.anything, played=0.5))
    for whole, rest in zip(drawn(tails.anything), later, strict=True):
        assert not difference(off_policy_control(**whole), advanced.control_round(**rest)[0])


def test_the_figures_estimators_and_variances_agree_with_enumeration():
    journey = Journey(3)
    made = journey.with_special_cases(
        advanced.weighted_per_decision_is,
        advanced.discounting_aware_is,
        advanced.weighted_discounting_aware_is,
        advanced.doubly_robust,
    )
    chances, episodes = zip(*enumerate_episodes(journey.mdp, journey.behavior), strict=True)
    for name, variance in variances(journey).items():
        errors = np.array([made[name]([episode]) for episode in episodes]) - journey.truth
        assert [chances @ errors, chances @ errors**2] == pytest.approx([0, variance])
    weighted = estimators.weighted_is(episodes, journey.target, journey.behavior, journey.mdp.gamma)
    assert made["weighted"](episodes) == pytest.approx(weighted[START])


@pytest.mark.parametrize("track", [BEND, CHICANE])
@pytest.mark.filterwarnings("error")
def test_each_track_is_a_gymnasium_environment_with_a_clean_optimum(track):
    race = racetrack(track, move_car)
    check_env(TableEnv(race), skip_render_check=True)
    for route in slipless_routes(track, move_car, exact.optimal_policy(race)):
        assert "".join(track[row][column] for row, column in route).replace(".", "") == "SF"


def test_a_slip_ignores_the_action_and_a_crash_restarts():
    race = racetrack(["..F", "SS#"], move_car)
    outcomes = race.transitions[1, 1, 0, 0][ACCELERATIONS.index((0, 1))]
    assert {outcome.next_state: outcome.probability for outcome in outcomes} == pytest.approx(
        {(1, 0, 0, 0): 0.45, (1, 1, 0, 0): 0.45, (0, 1, 1, 0): 0.1}
    )


@pytest.mark.parametrize("result", [None, "Finish", (9, 9, 1, 1), (0, 0, 5, 0), {}])
def test_a_wrong_move_is_named(result):
    with pytest.raises(ValueError, match=r"move_car\(track, \(2, 0, 0, 0\), \(-1, -1\)\) gave"):
        racetrack(TRACK, lambda *_: result)


def test_a_race_that_cannot_end_is_refused():
    with pytest.raises(ValueError, match="no car can end"):
        racetrack(TRACK, lambda *_: "crash")


@pytest.mark.parametrize("track", [[], ["S.."], ["S.F", ".."], ["S F"], "S.F"])
def test_a_faulty_track_is_refused(track):
    with pytest.raises(ValueError, match="a track is"):
        racetrack(track, move_car)
