"""What is particular to `investigations`: its puzzles, its exact judges and its black boxes."""

import math
import random
import runpy
from fractions import Fraction
from functools import cache, partial
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from mcrl.envs import uniform_policy, witnesses
from mcrl.envs.puzzles import puzzle
from mcrl.public import Witness, load_pack
from mcrl.variants import Variant, variant
from mcrl_grader.api import Wrong
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.course.settings import Settings, Variants
from mcrl_grader.engine.grader import Grader
from mcrl_grader.release.self_study import self_study_data
from mcrl_grader.suites.investigations import (
    black_boxes,
    judges,
    self_study,
    suspects,
    variant_answers,
)
from mcrl_reference import bootstrapping, estimators, moments, rational
from mcrl_reference.enumeration import enumerate_episodes

NAME = "investigations"
ASSIGNMENT = Assignment.built_in(NAME)
LESSON = runpy.run_path(str(ASSIGNMENT.source))
TEXT = source.read(ASSIGNMENT).text
SOLVED = ("good_behavior", "ordinary_wins", "per_decision_loses")
JUDGES = {
    **{name: partial(judges.bug_witness, name) for name in suspects.SUSPECTS},
    **{n: getattr(judges, n) for n in (*SOLVED, "episodes_for_casino", "episodes_for_loop")},
    "td_closer": partial(judges.closer, "TD"),
    "monte_carlo_closer": partial(judges.closer, "Monte Carlo"),
}
PERSONAL = Course(settings=Settings(variants=Variants("autumn"), self_study=True))


def verdict(name, answer, number=0):
    """The share of the points, and the reason."""
    try:
        JUDGES[name](answer, puzzle(number))
    except (Wrong, witnesses.Unusable) as fault:
        return getattr(fault, "credit", 0), str(fault)
    return 1, ""


@cache
def answer_to(name, number):
    return getattr(variant_answers, name)(Variant(puzzle=number))


def blurred(value, blur):
    if isinstance(value, dict):
        return {key: blurred(item, blur) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [blurred(item, blur) for item in value]
    return blur(value) if isinstance(value, float) else value


def maze_episodes(mine, longest):
    found, growing = [], [([], "A")]
    for _ in range(longest):
        longer = [
            ([*steps, (state, action, reward)], after)
            for steps, state in growing
            for action, ((_, after, reward),) in enumerate(mine.maze.transitions[state])
        ]
        found += [steps for steps, after in longer if after is None]
        growing = [each for each in longer if each[1]]
    return found


def batches(episodes, room):
    """Every multiset of the episodes with at most this many steps."""
    for place, episode in enumerate(episodes):
        if len(episode) <= room:
            yield [episode]
            yield from ([episode, *rest] for rest in batches(episodes[place:], room - len(episode)))


def by_the_lesson(name, mine, episodes):
    """The reference's values, and those of the listing that students read."""
    policies = mine.maze_target, mine.maze_behavior
    kind = name.removesuffix("_witness")
    if kind == "prediction":
        right, more = estimators.first_visit_prediction(episodes, 1), ()
    else:
        right, more = getattr(estimators, f"{kind}_is")(episodes, *policies, 1), policies[:1]
    return right, {s: LESSON[f"suspect_{kind}"](episodes, s, *more) for s in mine.maze.states}


@pytest.fixture(scope="module")
def grader():
    with Grader(Course(), NAME, seed=1, trusted=True) as grader:
        yield grader


def graded(grader, name, code):
    text = f"{TEXT}\nsolved = {name}\n{code}" if "solved" in code else code
    return grader.grade("s", f"{NAME}.py", text.encode(), only=[name]).exercises[name]


@pytest.mark.parametrize("name", JUDGES)
def test_every_puzzle_has_an_answer_that_survives_rounding_and_seldom_fits_another(name):
    for number in range(40):
        for blur in (float, partial(round, ndigits=6), lambda x: float(np.float32(x))):
            assert verdict(name, blurred(answer_to(name, number), blur), number) == (1, "")
    assert sum(verdict(name, answer_to(name, n + 1), n)[0] for n in range(39)) <= 1


@pytest.mark.parametrize(("name", "number"), [*product(suspects.SUSPECTS, range(2))])
def test_marks_follow_the_listing_on_every_batch_up_to_the_smallest_size(name, number):
    mine, size = puzzle(number), sum(map(len, answer_to(name, number)))
    full_marks = []
    for batch in batches(maze_episodes(mine, size), size):
        right, faulty = by_the_lesson(name, mine, batch)
        exposed = any(abs(right.get(s, 0) - faulty.get(s, 0)) > 1e-9 for s in "ABCDEF")
        assert verdict(name, batch, number)[0] == exposed
        assert number or bool(getattr(self_study, name)(batch)) != exposed
        full_marks += [sum(map(len, batch))] * exposed
    assert set(full_marks) == {size}


@pytest.mark.parametrize(
    ("name", "answer", "share", "reason"),
    [
        ("prediction_witness", LESSON["prediction_witness"] * 2, 0.5, "10 steps. 5 are enough"),
        ("prediction_witness", [[("A", 0, 9), ("D", 0, 1)]], 0, "V(A) = 10, V(D) = 1"),
        ("prediction_witness", [[("A", 0, 8), ("D", 0, 1)]], 0, "step 1: action 0 in A pays 9"),
        ("prediction_witness", [[("A", 0, 9)]], 0, "In yours it pays 9 and ends the episode"),
        ("prediction_witness", [[("A", 0, 9)] * 100_000], 0, "at most 40 steps"),
        ("good_behavior", puzzle(0).casino_target, 0, "times the least possible"),
        ("good_behavior", LESSON["good_behavior"] | {"A": (0.55, 0.15, 0.3)}, 0.5, "1.033"),
        ("good_behavior", dict.fromkeys("ABC", (5e-324, 0.5, 0.5)), 0, "over 1e300"),
        ("good_behavior", dict.fromkeys("ABC", (0.5, 0.5, 0.5)), 0, "sum to 1.5"),
        ("ordinary_wins", {"A": [[(1, None, 2.71)]] * 2}, 0, "and 0 for weighted IS"),
        ("ordinary_wins", {"A": [[(1, None, 2)], [(1, None, 4.84)]]}, 0.5, "not of 10"),
        ("ordinary_wins", {"A": [[(1, None, 1)], [(1, None, 7)]]}, 0, "value of A is 2.5."),
        ("ordinary_wins", {"A": [[(1, None, math.nan)]] * 2}, 0, "Each reward must be"),
        ("ordinary_wins", {"A": [[(0.001, None, 1)] * 1000] * 2}, 0, "one or two outcomes"),
        ("per_decision_loses", LESSON["ordinary_wins"], 0, "must be the smaller"),
        (
            "per_decision_loses",
            {"A": [[(1, "B", 100)]] * 2, "B": [[(1, None, -97.29)]] * 2},
            0.75,
            "a reward of -97.29",
        ),
        ("episodes_for_casino", 11083, 0, "too large"),
        ("episodes_for_casino", 11085, 0.5, "fewer episodes are enough"),
        ("episodes_for_loop", 190, 0, "too large"),
        ("episodes_for_loop", 10**9, 0, "fewer episodes are enough"),
        ("td_closer", LESSON["monte_carlo_closer"], 0, "TD is not the closer"),
        ("td_closer", LESSON["td_closer"][:-1], 0.5, "not within 0.05"),
        ("td_closer", [[("B", 0, 8)]], 0, "No episode visits A"),
    ],
)
def test_a_wrong_answer_gets_its_share_and_the_reason(name, answer, share, reason):
    earned, message = verdict(name, answer)
    assert earned == share
    assert reason in message


def random_world(draw):
    def outcomes(later):
        p = draw.choice((0.25, 0.5, 1))
        return [(q, draw.choice([None, *later]), draw.randint(0, 9)) for q in (p, 1 - p) if q]

    return {state: [outcomes(later), outcomes(later)] for state, later in (("A", "B"), ("B", ""))}


@pytest.mark.parametrize("seed", range(4))
def test_the_rational_laws_agree_with_the_other_solvers(seed):
    world = witnesses.read_world(random_world(random.Random(seed)))
    target, behavior = dict.fromkeys("AB", (0.75, 0.25)), dict.fromkeys("AB", (0.3, 0.7))
    paths = rational.paths(world, target, behavior, "A")
    for ours, theirs in (
        (rational.ordinary_variance, moments.ordinary_moments),
        (rational.per_decision_variance, moments.per_decision_moments),
    ):
        assert float(ours(paths)) == pytest.approx(theirs(world, target, behavior)["A"].variance)
    value, error = float(rational.value(paths)), 0
    for (p, one), (q, other) in product(enumerate_episodes(world, behavior), repeat=2):
        error += (
            p * q * (estimators.weighted_is([one, other], target, behavior, 1)["A"] - value) ** 2
        )
    assert float(rational.weighted_squared_error(paths, 2)) == pytest.approx(error)


def test_no_nearby_behavior_beats_the_best_and_the_obvious_ones_earn_nothing():
    draw = np.random.default_rng(0)
    for number in range(10):
        mine = puzzle(number)
        near = {
            state: draw.dirichlet(5000 * np.array(row)).tolist()
            for state, row in answer_to("good_behavior", number).items()
        }
        found = moments.ordinary_moments(mine.casino, mine.casino_target, near)["A"].variance
        assert 1 < found / judges.least_variance(number) < 1.02
        for obvious in (mine.casino_target, uniform_policy(mine.casino)):
            assert verdict("good_behavior", obvious, number)[0] == 0


def test_batch_td_is_where_batch_updating_settles():
    episodes = [[("X", 0, 1.0), ("Y", 0, 2.0), ("X", 0, 4.0)], [("Y", 0, 0.0)]]
    values = {"X": 0.0, "Y": 0.0, None: 0.0}
    for _ in range(300):
        before = values.copy()
        for episode in episodes:
            for (state, _, reward), after in zip(episode, [*episode[1:], [None]], strict=True):
                values[state] += 0.1 * (reward + 0.5 * before[after[0]] - before[state])
    exact = bootstrapping.batch_td(episodes, 0.5)
    assert exact == {"X": Fraction(44, 15), "Y": Fraction(26, 15)}
    assert [values["X"], values["Y"]] == pytest.approx([44 / 15, 26 / 15])


def test_the_black_boxes_are_as_the_lesson_describes_them():
    assert (len(black_boxes.RIGHT), len(black_boxes.WRONG)) == (5, 18)
    namespace = {}
    exec(catalogue.right_solutions(ASSIGNMENT)["right_1"], namespace)
    largest = np.zeros(23)
    for given in witnesses.read_inputs(LESSON["vet_estimator"]([])):
        problem = given["episodes"], given["target"], given["behavior"]
        weights = [w for e in problem[0] for w in estimators.importance_ratios(e, *problem[1:])]
        assert all(w == 0 or 9e-13 <= w <= 1e6 for w in weights)
        truth = namespace["expected_values"](**given)
        tables = black_boxes.results([*black_boxes.RIGHT, *black_boxes.WRONG], given)
        errors = [max(abs(table.get(s, 0) - truth[s]) for s in truth) for table in tables]
        largest = np.maximum(largest, errors)
    assert largest[:5].max() < black_boxes.ACCURACY
    assert largest[5:].min() > 0.001


@pytest.mark.parametrize(
    "guess",
    ["True", "False", "random.random() < 0.5", "random.random() < 0.9", "next(turns) % 2 == 0"],
)
def test_guessed_verdicts_earn_nothing_even_with_good_inputs(grader, guess):
    inputs = LESSON["vet_estimator"]([])
    code = (
        "import itertools, random\nturns = itertools.count()\n"
        f"def vet_estimator(trials):\n    return ({guess}) if trials else {inputs!r}"
    )
    result = graded(grader, "vet_estimator", code)
    assert (result.status, result.score) == ("failed", 0)


def test_tests_earn_a_share_for_each_catch_and_learn_no_name(grader):
    code = """
def vet_estimator(trials):
    print(trials)
    if not trials:
        even = {"A": (0.5, 0.5)}
        return [{"episodes": [[("A", 0, 3.0)]], "target": even, "behavior": even, "gamma": 0.9}]
    return all(abs(values.get("A", 0.0) - 3.0) < 1e-6 for given, values in trials)
"""
    result = graded(grader, "vet_estimator", code)
    assert result.score == pytest.approx(10 / 18, abs=1e-5)
    assert "catch 1 of the 18" in result.message
    assert not any(fault.name.lower() in repr(result).lower() for fault in black_boxes.Fault)


def test_a_leaked_solution_keeps_only_its_functions_with_variants_on():
    number = variant("s001", "autumn").puzzle
    with Grader(PERSONAL, NAME, seed=1, trusted=True) as grader:
        results = grader.grade("s001", f"{NAME}.py", TEXT.encode()).exercises
    earning = {name for name, result in results.items() if result.score}
    assert earning == {"vet_estimator", "batch_monte_carlo", "batch_td"}
    assert all(f"your own puzzle, number {number}" in results[name].message for name in JUDGES)
    assert all(f"set PUZZLE = {number}" in results[name].message for name in JUDGES)


def test_the_kits_stored_trials_are_accepted_just_where_they_are_right():
    def by_the_grader(trials):
        if not trials:
            return LESSON["vet_estimator"]([])
        return all(
            abs(values.get(state, 0) - value) < black_boxes.ACCURACY
            for given, values in trials
            for state, value in black_boxes.results(black_boxes.RIGHT, given)[0].items()
        )

    probes = load_pack(ASSIGNMENT.public)["vet_estimator"].probes
    verdicts = [probe.observe(by_the_grader) for probe in probes[1:7]]
    assert verdicts == ["accepted"] * 3 + ["rejected"] * 3


def test_the_kit_calls_no_witness_passed():
    pack = load_pack(ASSIGNMENT.public)
    assert {name for name, each in pack.items() if isinstance(each, Witness)} == set(JUDGES)


def test_self_study_agrees_with_the_grader_and_is_silent_with_variants_on():
    assert self_study_data(PERSONAL, ASSIGNMENT)["witnesses"] == []
    draw, tried = random.Random(0), []
    for name in JUDGES:
        tried += [(name, LESSON[name]), (name, answer_to(name, 0)), (name, answer_to(name, 1))]
    for _ in range(30):
        shift = draw.uniform(0, 0.6)
        rewards = 1.084 + shift, 7.588 - 3 * shift
        tried.append(("ordinary_wins", {"A": [[(1, None, reward)] for reward in rewards]}))
        row = 0.62 - shift / 6, 0.12, 0.26 + shift / 6
        tried.append(("good_behavior", LESSON["good_behavior"] | {"A": row}))
    kinds = [[("A", 0, 11)], [("A", 0, 9), ("B", 0, 8)], [("B", 0, 21)], [("B", 0, 8)]]
    tried += [
        ("td_closer", [*kinds[:3], *more]) for more in combinations_with_replacement(kinds, 3)
    ]
    for name, answer in tried:
        assert (not getattr(self_study, name)(answer)) == (verdict(name, answer)[0] == 1), name
