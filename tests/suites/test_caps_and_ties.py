"""Slips that only a long input or a very close choice shows, in every exercise open to them."""

import ast

import pytest

from mcrl_grader.course import catalogue
from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Limits, Settings
from mcrl_grader.engine.grader import Grader

ASSIGNMENTS = ["prediction", "control", "importance_sampling", "off_policy", "advanced"]
ASSIGNMENTS += ["investigations"]
LOGS = ("episodes", "runs")  # of sequences that may be long too
SEQUENCES = (*LOGS, "episode", "tail", "rewards", "weights", "samples", "estimates")
CAPPED = """
uncapped = {name}
def {name}(first, *rest): return uncapped({cut}, *rest)
"""
CUTS = ("first[:1000]", "[each[:1000] for each in first]")

GREEDY = "q[state].index(max(q[state]))"
# Each exercise's choice, and the same through `best_of`, which lists the actions that seem tied.
CHOICES = {
    "control": {
        "epsilon_greedy": ("q_values[action]", "flags(q_values)[action]"),
        "improve_policy": ("epsilon_greedy(values,", "epsilon_greedy(flags(values),"),
        "mc_exploring_starts": (GREEDY, "best_of(q[state])[-1]"),
        "mc_epsilon_soft": ("epsilon_greedy(q[state],", "epsilon_greedy(flags(q[state]),"),
        "stick_threshold": ("hit > stick", "0 not in best_of([stick, hit])"),
    },
    "off_policy": {"off_policy_control": ("row[action] < max(row)", "action not in best_of(row)")},
    "advanced": {
        "mc_decaying_epsilon": (GREEDY, "rng.choice(best_of(q[state]))"),
        "control_round": ("action != row.index(max(row))", "action not in best_of(row)"),
    },
}
TIES = """
import numpy as np
def flags(row): return [float({tied}) for a in row for b in [max(row)]]
def best_of(row): return [action for action, flag in enumerate(flags(row)) if flag]
"""
RULES = {
    "round(a, 5) == round(b, 5)": "failed",
    "abs(a - b) <= 1e-4 * abs(b)": "failed",
    "abs(a - b) <= 1e-8 + 1e-5 * abs(b) or round(a, 6) == round(b, 6)": "passed",
}


@pytest.fixture(scope="module", params=ASSIGNMENTS)
def grader(request):
    with Grader(Course(), request.param, seed=1, trusted=True) as grader:
        yield grader


def status(grader, name, text):
    record = grader.grade("s001", "work.py", text.encode(), only=[name], explain=False)
    return record.exercises[name].status


def test_every_exercise_that_takes_a_sequence_gets_one_past_a_cap(grader):
    source = grader.assignment.source.read_text(encoding="utf-8")
    firsts = {
        node.name: node.args.args[0].arg
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef) and node.name in grader.suite.checks
    }
    cuts = [(name, CUTS[0]) for name, first in firsts.items() if first in SEQUENCES]
    cuts += [(name, CUTS[1]) for name, first in firsts.items() if first in LOGS]
    assert cuts
    for name, cut in cuts:
        text = source + CAPPED.format(name=name, cut=cut)
        assert status(grader, name, text) in ("failed", "error"), (name, cut)
        harmless = source + CAPPED.format(name=name, cut="first[:1000] + first[1000:]")
        assert cut != CUTS[0] or status(grader, name, harmless) == "passed", name


def test_close_values_are_tied_only_as_far_as_isclose_or_six_places_need(grader):
    source = grader.assignment.source.read_text(encoding="utf-8")
    for name, edit in CHOICES.get(grader.assignment.name, {}).items():
        text = catalogue.apply(catalogue.Bug(name, "a tie rule", "", (edit,)), source)
        for tied, expected in RULES.items():
            assert status(grader, name, text + TIES.format(tied=tied)) == expected, (name, tied)


def test_a_slow_search_for_caps_costs_the_work_nothing():
    course = Course(settings=Settings(limits=Limits(cpu_seconds=0.5)))
    table = {number: number for number in range(5, 5000)}
    with Grader(course, "importance_sampling", seed=1, trusted=True) as grader:
        name, source = "effective_sample_size", grader.assignment.source.read_text(encoding="utf-8")
        text = source + CAPPED.format(name=name, cut=f"first if first is not None else {table}")
        assert status(grader, name, text) == "passed"


def test_sweeps_may_say_that_they_diverge_on_a_long_batch():
    with Grader(Course(), "investigations", seed=1, trusted=True) as grader:
        source = grader.assignment.source.read_text(encoding="utf-8")
        guarded = """
solve = batch_monte_carlo
def batch_monte_carlo(episodes, gamma):
    assert sum(map(len, episodes)) < 1000, "the sweeps diverge"
    return solve(episodes, gamma)
"""
        assert status(grader, "batch_monte_carlo", source + guarded) == "passed"
