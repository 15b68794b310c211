"""Students' habits, and marks for nothing, from the file to the record."""

import json
import subprocess
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import nbformat
import pytest

import toy
from mcrl_grader.course import source
from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Limits, Settings
from mcrl_grader.engine.grader import Grader
from mcrl_grader.review.student_page import own_code

COURSE = replace(Course.open(None), settings=Settings(limits=Limits(cpu_seconds=1.5)))


@pytest.fixture(scope="module")
def graders():
    opened = []

    @cache
    def grader(name):
        opened.append(Grader(COURSE, name, seed=1))
        return opened[-1]

    yield grader
    for each in opened:
        each.close()


@pytest.fixture
def grade(graders):
    """The results of some exercises, with `code` after the solution or after `base`."""

    def grade(assignment, code, *only, base=None, filename="work.py"):
        grader = graders(assignment)
        text = (grader.source.text if base is None else base) + f"\n{code}"
        record = grader.grade("s001", filename, text.encode(), only=only or None)
        assert record.status == "graded", record.message
        return record.exercises[only[0]] if len(only) == 1 else record.exercises

    return grade


def converting(name, expression):
    """Code that puts each float `x` of the right function's result through `expression`."""
    return f"""
import numpy as np
def convert(x):
    if isinstance(x, dict): return {{key: convert(entry) for key, entry in x.items()}}
    if isinstance(x, list | tuple): return type(x)(map(convert, x))
    return {expression} if isinstance(x, float) else x
{name} = (lambda right: lambda *arguments: convert(right(*arguments)))({name})
"""


COMPARED_IN_EACH_WAY = [
    ("prediction", "first_visit_prediction"),
    ("control", "improve_policy"),
    ("control", "mc_exploring_starts"),
    ("importance_sampling", "ordinary_is"),
]


@pytest.mark.parametrize(("assignment", "name"), COMPARED_IN_EACH_WAY)
def test_precision_is_not_the_subject(grade, assignment, name):
    for expression in ("np.float32(x)", "round(x, 6)"):
        assert grade(assignment, converting(name, expression), name).status == "passed"
    coarse = grade(assignment, converting(name, "round(x, 2)"), name)
    assert 0.75 * coarse.max_score <= coarse.score < coarse.max_score
    assert "rounded to 2 decimal places" in coarse.diagnosis


def test_a_running_total_may_be_single_precision(grade):
    code = """
def discounted_returns(rewards, gamma):
    returns = np.zeros(len(rewards) + 1, np.float32)
    for t in reversed(range(len(rewards))):
        returns[t] = rewards[t] + np.float32(gamma) * returns[t + 1]
    return returns[:-1]
"""
    results = grade("prediction", code, "discounted_returns", "every_visit_prediction")
    assert {each.status for each in results.values()} == {"passed"}


def test_rounded_probabilities_cost_the_learner_nothing(grade):
    code = converting("epsilon_greedy", "round(x, 6)")
    results = grade("control", code, "epsilon_greedy", "mc_epsilon_soft")
    assert {each.status for each in results.values()} == {"passed"}


def test_a_witness_may_give_thirds_to_six_places(grade):
    third = "(0.333333, 'A', 1), "
    code = f"every_visit_witness['transitions'] = {{'A': [{third * 2}(0.333333, None, 0)]}}"
    assert grade("prediction", code, "every_visit_witness").status == "passed"


def test_tiny_weights_keep_their_relative_test(grade):
    def result(name, expression):
        return grade("importance_sampling", converting(name, expression), name)

    assert "tiny weight" in result("importance_ratios", "round(x, 6)").diagnosis
    assert result("ordinary_is", "x * (abs(x) > 1e-12)").status == "failed"


def test_rounding_excuses_no_mistake(grade):
    name = "first_visit_prediction"
    result = grade("prediction", converting(name, "round(1.05 * x, 2)"), name)
    assert result.score < result.max_score / 2


def test_a_name_reused_later_costs_no_exercise_that_depends_on_it(grade):
    card = "N = 13\ndef draw_card(rng): return min(int(rng.integers(1, N + 1)), 10)\nN = 1000\n"
    dealer = "def play_dealer(showing, rng):\n cards = [showing]\n"
    dealer += " while hand_value(cards)[0] < 17: cards.append(draw_card(rng))\n"
    dealer += " return hand_value(cards)[0]\nmean = sum(play_dealer(2, None) for _ in range(N))"
    results = grade("prediction", card + dealer, "draw_card", "hand_value", "play_dealer")
    assert [(each.status, each.helpers) for each in results.values()] == [("passed", [])] * 3


def test_a_table_filled_out_of_sight_gets_full_marks(grade):
    code = "P = np.array([1.0] * 9 + [4])\nnp.divide(P, P.sum(), P)\n"
    code += "def draw_card(rng): return int(rng.choice(10, p=P)) + 1"
    assert grade("prediction", code, "draw_card").status == "passed"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("poor_state", "poor_state = max(range(400_000 ** 2))"),
        ("what_v_evaluates", 'what_v_evaluates = """It is "wise or not""""'),
        ("what_v_evaluates", "what_v_evaluates = It measures one\nfixed policy."),
        ("what_v_evaluates", r'what_v_evaluates = "$\underbrace{\alpha}$"'),
        ("hand_value", "def hand_value(cards):\n  import math\n  return math.fma(cards), 0"),
        ("hand_value", "def hand_value(cards):\n  return sum([*row for row in cards]"),
    ],
)
def test_doubt_goes_to_a_person_with_the_text(grade, name, code):
    result = grade("prediction", code, name)
    assert (result.status, result.score, result.pending) == ("needs_review", 0, result.max_score)
    assert code.removeprefix(f"{name} = ").strip('"') in result.answer
    assert "never ends" not in result.message


def test_a_very_long_answer_still_reaches_a_marker(grade):
    result = grade("prediction", "what_v_evaluates *= 100", "what_v_evaluates")
    assert result.status == "needs_review"
    assert result.answer.endswith("The rest is in the submitted file.]")


def test_a_body_that_is_commented_out_is_held(grade):
    base = "def hand_value(cards):\n    # return sum(cards), False\n    raise NotImplementedError"
    assert grade("prediction", "", "hand_value", base=base).answer == "return sum(cards), False"


def test_an_ordinary_syntax_error_is_not_held(grade):
    assert grade("prediction", "def hand_value(cards)\n return 1", "hand_value").status == "error"


@pytest.mark.parametrize("place", ["below", "instead", "in the task", "as a comment"])
def test_prose_outside_the_code_is_shown_to_a_marker(grade, place):
    typed = r"It averages one fixed policy, so $\alpha$ changes nothing."
    book = json.loads(nbformat.writes(source.notebook(COURSE.assignment("prediction"))))
    cells, cell = book["cells"], {"cell_type": "markdown", "source": typed}
    at = next(n for n, each in enumerate(cells) if each["id"] == "what_v_evaluates")
    if place == "in the task":
        cells[at - 1]["source"].append(f"\n\n{typed}")
    elif place == "as a comment":
        cells[at]["source"].append(f"\n# {typed}")
    else:
        cells[at + (place == "below") : at + 1] = [cell]
    results = grade("prediction", "", base=json.dumps(book), filename="work.ipynb")
    answered = {n: r.answer for n, r in results.items() if r.status != "not_attempted"}
    assert answered == {"what_v_evaluates": typed}


@pytest.mark.parametrize("name", ["prediction", "control", "importance_sampling"])
def test_none_of_our_own_text_is_taken_for_an_answer(grade, name):
    assignment = COURSE.assignment(name)
    for text in (source.stub_text(assignment), nbformat.writes(source.notebook(assignment))):
        assert {each.status for each in grade(name, "", base=text).values()} == {"not_attempted"}


def test_the_kits_blackjack_earns_nothing(grade):
    code = "from mcrl.envs import TableEnv, blackjack\nENV = TableEnv(blackjack())\n"
    code += "def play_blackjack(policy, rng): return generate_episode(ENV, policy, rng)"
    result = grade("prediction", code, "play_blackjack")
    assert (result.status, result.score) == ("failed", 0)
    assert "kit's own `blackjack`" in result.message
    assert "`mcrl.envs.blackjack`" in source.stub_text(COURSE.assignment("prediction"))


def test_the_kits_blackjack_fails_under_pytest_too(tmp_path):
    file = tmp_path / "prediction.py"
    code = "from mcrl.envs import blackjack\ndef draw_card(rng):\n blackjack\n"
    file.write_text(f"{code} return min(int(rng.integers(1, 14)), 10)")
    command = [toy.MCRL_GRADER, "test", file, "--assignment", "prediction"]
    done = subprocess.run([*command, "--exercise", "draw_card"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "kit's own `blackjack`" in done.stdout


def test_feedback_shows_the_code_that_was_graded_from_a_comment(graders):
    text = b'step_mean = None\n# step_mean = "1"\nloop_growth = "p"\n'
    only = ["step_mean", "loop_growth"]
    record = graders("importance_sampling").grade("s001", "work.py", text, only=only)
    assert record.exercises["step_mean"].status == "passed"
    record.filename = "work.py"
    shown = own_code(SimpleNamespace(file=lambda record: text), record)
    assert 'step_mean = "1"' in shown["step_mean"]
    assert "None" not in shown["step_mean"]
    assert shown["loop_growth"] == 'loop_growth = "p"'


@pytest.mark.parametrize("returned", ["q", "{s: tuple(q.get(s, [0] * 2)) for s in env.states}"])
def test_handing_on_to_a_stand_in_earns_nothing(grade, returned):
    code = "def mc_epsilon_soft(env, n, gamma, epsilon, rng):\n"
    code += f" q = mc_exploring_starts(env, n, gamma, rng)\n return {returned}"
    result = grade("control", code, "mc_epsilon_soft", base="")
    assert result.score == 0
    assert "only hands on" in result.notes[-1]


def test_no_function_stands_in_for_a_wrong_value_that_a_later_answer_uses(grade):
    code = 'step_moment_value = "3,43"\nhorizon_second_moment = f"{step_moment_value}^T"'
    result = grade("importance_sampling", code, "horizon_second_moment", base="")
    assert "3,43^T" in result.message
    assert not result.helpers


def test_the_suite_under_pytest_reads_a_file_the_plain_way_too(tmp_path):
    file = tmp_path / "toy.py"
    file.write_text("N = 0\ndef total(numbers): return sum(numbers) + N\nN = 1000")
    command = [toy.MCRL_GRADER, "test", file, "--assignment", "toy", "--course", toy.COURSE.folder]
    done = subprocess.run([*command, "--exercise", "total"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
