"""Mistakes that are in no catalogue as they stand get their true name, or a true description."""

import ast
from contextlib import ExitStack
from functools import cache

import pytest

from mcrl.checking.judging import judge_all
from mcrl.checking.packs import open_pack
from mcrl.public import load_pack
from mcrl.public.confirmation import UNCONFIRMED
from mcrl.submission import Cell, Program
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import BUILT_IN, KIT, SUITES, Assignment, Course
from mcrl_grader.engine.grader import Grader
from mcrl_grader.suites.shared.mistakes import GLOSSARY

SOURCES = {name: source.read(Assignment.built_in(name)) for name in BUILT_IN}


def edited(exercise, *edits):
    name = next(name for name, found in SOURCES.items() if exercise in found.exercises)
    return name, catalogue.apply(catalogue.Bug(exercise, "", "", edits), SOURCES[name].text)


@pytest.fixture(scope="module")
def result_of():
    with ExitStack() as stack:
        grader = cache(lambda name: stack.enter_context(Grader(Course(), name, 1, trusted=True)))

        def result_of(exercise, *edits):
            name, text = edited(exercise, *edits)
            used = Program([Cell("", text)], list(SOURCES[name].exercises)).uses(exercise)
            record = grader(name).grade("s", "work.py", text.encode(), only={exercise, *used})
            return record.exercises[exercise]

        yield result_of


EVERY_VISIT = ("if state not in seen:", "if True:")
NO_DISCOUNT = ("episode], gamma)", "episode], 1.0)")
NUMPY = "__import__('numpy')"
GUARDED = "totals[state] / mass if mass > 0 else 0.0"
MEAN_STEP = "/ counts[state, action]"
NAMED = {
    "0/0 in numpy": (
        "weighted_is",
        [(GUARDED, f"{NUMPY}.float64(totals[state]) / mass")],
        "zero total weight",
        "NaN",
    ),
    "0/0 in Python": ("weighted_is", [(GUARDED, "totals[state] / mass")], "zero total weight", ""),
    "another cap": (
        "generate_episode",
        [("terminated or truncated", "terminated or truncated or len(episode) == 100")],
        "length capped",
        "100 steps",
    ),
    "an unusual cap": (
        "first_visit_prediction",
        [("in episodes:", "in [steps[:150] for steps in episodes]:")],
        "length capped",
        "150 steps",
    ),
    "another step size": ("mc_epsilon_soft", [(MEAN_STEP, "* 0.05")], "constant step size", "0.05"),
    "an unusual step size": (
        "mc_exploring_starts",
        [(MEAN_STEP, "* 0.037")],
        "constant step size",
        "0.037",
    ),
    "two at once": (
        "first_visit_prediction",
        [EVERY_VISIT, NO_DISCOUNT],
        "every-visit values + γ dropped",
        "",
    ),
    "three at once": (
        "first_visit_prediction",
        [EVERY_VISIT, NO_DISCOUNT, ("counts.get(state, 0)", "counts.get(state, 1)")],
        "count starts at one + every-visit values + γ dropped",
        "",
    ),
    "counts from 1": (
        "every_visit_prediction",
        [("counts.get(state, 0)", "counts.get(state, 1)")],
        "count starts at one",
        "",
    ),
    "a forward recursion": (
        "doubly_robust",
        [("reversed(tail)", "tail")],
        "episode read forwards",
        "",
    ),
    "b from Q": (
        "off_policy_control",
        [("behavior[state][action]", "0.85 + 0.15 / len(row)")],
        "b recomputed from Q",
        "0.15",
    ),
    "a small number in the total": (
        "weighted_is",
        [(GUARDED, "totals[state] / (mass + 1e-8)")],
        "small number added",
        "",
    ),
    "a small number in each weight": (
        "weighted_is",
        [("= (weight, gain)", "= (weight + 1e-6, gain)")],
        "small number added to the weights",
        "",
    ),
    "the landing cell": (
        "move_car",
        [("range(1, m + 1)", "(m,)")],
        "only the landing cell checked",
        "",
    ),
    "the ace shown counts 1": (
        "play_dealer",
        [("hand_value(cards)", "hand_value(cards) if 1 in cards[1:] else (sum(cards), False)")],
        "first ace counts 1",
        "card shown",
    ),
    "one cause, though a pair would fit": (
        "play_blackjack",
        [("dealer > 21 or total > dealer", "True")],
        "every showdown ends alike",
        "",
    ),
    "rows as dicts": (
        "incremental_weighted_is",
        [("gamma * gain", "gain"), ("return q", "return {s: dict(enumerate(q[s])) for s in q}")],
        "γ dropped",
        "",
    ),
    "a missing return": ("discounted_returns", [("[::-1]", ".reverse()")], "nothing returned", ""),
    "a pair returned": (
        "first_visit_prediction",
        [EVERY_VISIT, ("return values", "return values, counts")],
        "every-visit values + more returned than asked for",
        "",
    ),
    "an entry never made": (
        "every_visit_prediction",
        [("totals.get(state, 0.0)", "totals[state]")],
        "missing key",
        "KeyError",
    ),
    "the old Gym API": (
        "generate_episode",
        [("terminated, truncated, _ =", "terminated, truncated =")],
        "old Gym step",
        "five values",
    ),
}


@pytest.mark.parametrize(("exercise", "edits", "name", "words"), NAMED.values(), ids=NAMED)
def test_a_mistake_gets_its_true_name(result_of, exercise, edits, name, words):
    result = result_of(exercise, *edits)
    assert result.misconception == name
    assert words in result.diagnosis


ODD = {
    "whenever γ = 1": ("episode], gamma)", "episode], gamma**1.7)"),
    "whenever no state repeats": ("if state not in seen:", "if state not in seen or t % 3 == 2:"),
    "on one episode": ("/ counts[state]", "/ counts[state] ** 0.8"),
    "on episodes of up to 100 steps": ("(returns[t] -", "(returns[t] + (len(episode) > 120) -"),
}


@pytest.mark.parametrize(("condition", "edit"), ODD.items(), ids=ODD)
def test_an_unknown_mistake_gets_no_name_but_what_is_true(result_of, condition, edit):
    result = result_of("first_visit_prediction", edit)
    assert result.misconception == ""
    assert [each for each in ODD if each in result.diagnosis] == [condition]


def test_a_name_that_fits_only_the_public_probes_is_not_given(result_of):
    every_visit_if_short = (EVERY_VISIT[0], "if state not in seen or len(episode) < 4:")
    assert result_of("first_visit_prediction", every_visit_if_short).misconception == ""
    assert at_home("first_visit_prediction", every_visit_if_short) == ""


@pytest.mark.parametrize("value", ["[[]]", "{0: 'x'}"])
@pytest.mark.parametrize(
    ("exercise", "result"), [("generate_episode", "episode"), ("mc_epsilon_soft", "q")]
)
def test_an_odd_result_is_still_graded(result_of, exercise, result, value):
    assert result_of(exercise, (f"return {result}", f"return {value}")).score == 0


@pytest.mark.parametrize(
    ("exercise", "edit"),
    [
        ("covers", ("behavior[state][action]", "behavior[state][0]")),
        ("stick_threshold", ("hit > stick", "True")),
    ],
)
def test_results_that_say_little_are_not_explained_by_chance(result_of, exercise, edit):
    assert result_of(exercise, edit).misconception == ""


def test_one_slip_earns_no_less_than_two(result_of):
    starts_at_one = ("[0.0] * len(row)", "[1.0] * len(row)")
    late = ("weight / total[action]", "weight / (total[action] - weight or weight)")
    one = result_of("off_policy_control", starts_at_one)
    two = result_of("off_policy_control", starts_at_one, late)
    assert one.score == one.max_score / 4 >= two.score


def test_missing_the_point_is_no_slip(result_of):
    result = result_of("importance_ratios", ("weight *= target", "_ = target"))
    assert (result.misconception, result.score) == ("no correction", 0)


def at_home(exercise, *edits):
    name, text = edited(exercise, *edits)
    pack = open_pack(KIT, name)
    exercises = load_pack(pack.module)
    work = Program([Cell("", text)], list(exercises))
    return [*judge_all(pack, exercises, work, [exercise], {})][-1].diagnosis


@pytest.mark.parametrize(("exercise", "edits", "name", "_"), NAMED.values(), ids=NAMED)
def test_the_kit_says_what_the_grader_does_or_claims_nothing(exercise, edits, name, _):
    said = at_home(exercise, *edits)
    data = open_pack(KIT, edited(exercise, *edits)[0]).data[exercise]
    known = [*data["bugs"], *data.get("mistakes", ())]
    names = {each["name"] for each in known if each["diagnosis"] == said}
    assert not said or said.startswith(UNCONFIRMED) or name in names


def test_a_dealer_whose_ace_counts_1_is_not_told_that_it_stays_at_11():
    _, edits, *_ = NAMED["the ace shown counts 1"]
    assert "stays at 11" not in at_home("play_dealer", *edits)


def test_the_kit_names_what_no_catalogued_bug_matches():
    nan = (GUARDED, f"{NUMPY}.float64(totals[state]) / mass")
    assert "total weight of 0" in at_home("weighted_is", nan)
    assert "discount by 0.9 " in at_home("discounted_returns", ("gamma * g", "0.9 * g"))


def test_the_glossary_holds_exactly_what_the_models_ask_about():
    paths = [*SUITES.glob("*/*mistakes.py"), *SUITES.glob("*/*_models.py")]
    paths += SUITES.glob("shared/mistakes/*.py")
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    asked = [
        node.left if isinstance(node, ast.Compare) else node.args[0]
        for node in nodes
        if (isinstance(node, ast.Compare) and ast.unparse(node.comparators[0]) == "made")
        or (isinstance(node, ast.Call) and ast.unparse(node.func) == "made.get")
    ]
    assert {node.value for node in asked} <= GLOSSARY.keys()
    assert GLOSSARY.keys() <= {node.value for node in nodes if isinstance(node, ast.Constant)}


@pytest.mark.parametrize("blank", ["[]", "{}", "[0.0] * len(episode)", "(0, False)"])
def test_a_blank_result_is_no_single_slip_whatever_its_container(result_of, blank):
    result = result_of(
        "first_visit_returns", ("### BEGIN SOLUTION", f"### BEGIN SOLUTION\n    return {blank}")
    )
    assert (result.score, result.misconception) == (0, "nothing learned")
