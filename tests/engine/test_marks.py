import re
from contextlib import closing
from dataclasses import replace

import pytest

from mcrl_grader.course.settings import AssignmentSettings, Settings
from mcrl_grader.course.source import stub_text
from mcrl_grader.engine.grader import Grader
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError
from mcrl_grader.review.feedback import feedback_text
from mcrl_grader.sandbox.launcher import Spawner
from mcrl_grader.sandbox.protocol import pack
from mcrl_grader.sandbox.requests import Call
from mcrl_grader.sandbox.session import Session, Stopped
from toy import COURSE, FULL_MARKS, SOLUTION


def with_settings(**options):
    return replace(COURSE, settings=Settings(assignments={"toy": AssignmentSettings(**options)}))


def test_the_solution_gets_full_marks_and_the_stub_none(grade):
    assert grade().score == grade().max_score == FULL_MARKS
    stub = grade(base=stub_text(COURSE.assignment("toy")))
    assert stub.score == 0
    assert {result.status for result in stub.exercises.values()} == {"not_attempted"}


def test_a_failure_shows_a_small_example_advice_and_the_misconception(grade):
    result = grade("def total(numbers): return sum(numbers[1:])").exercises["total"]
    assert (result.status, result.misconception) == ("failed", "first number skipped")
    (check,) = result.checks
    assert check.example.count(",") == 1
    assert "expected = " in check.example
    assert check.advice == "Add every number."


def test_an_unknown_bug_gets_no_diagnosis(grade):
    assert grade("def total(numbers): return max(numbers)").exercises["total"].diagnosis == ""


def test_a_failure_that_only_long_cases_show_is_shrunk(grade):
    result = grade("def total(numbers): return sum(numbers[:7])").exercises["total"]
    assert result.checks[0].example.startswith(f"numbers = {[1] * 8}\n")


def test_state_that_leaks_between_calls_is_named(grade):
    code = "def total(numbers, seen=[]):\n seen += numbers\n return sum(seen)"
    assert "kept between calls" in grade(code).exercises["total"].message


def test_a_supporting_check_earns_nothing_alone(grade):
    assert grade("def mean(numbers): return 5").exercises["mean"].score == 0


@pytest.mark.parametrize(
    ("helper", "dependent", "code"),
    [
        ("total", "mean", "def total(numbers): return 0"),
        ("roll", "is_six", "def roll(rng): return int(rng.integers(1, 6))"),
        ("play", "play_twice", "def play(env): return 1"),
    ],
)
def test_one_mistake_costs_once(grade, helper, dependent, code):
    results = grade(code).exercises
    assert results[helper].score == 0
    assert (results[dependent].status, results[dependent].helpers) == ("passed", [helper])
    assert feedback_text(results[dependent]).count(f"Graded with a right {helper}") == 1


def test_an_endless_helper_is_waited_for_once(grade, monkeypatch):
    stops, stop = [], Session._stop
    monkeypatch.setattr(Session, "_stop", lambda *given: stops.append(given[1]) or stop(*given))
    assert grade("def total(numbers):\n while True: pass").exercises["mean"].status == "passed"
    assert stops == ["timeout"]


def test_a_right_helpers_results_serve_the_class_unless_it_draws(grader, grade):
    code = "def total(numbers): return 0\ndef roll(rng): return 1"
    grader.shared.helper_results.clear()
    assert grade(code) == grade(code)
    assert {name for name, _, _ in grader.shared.helper_results} == {"total"}


EMPTYING = "def total(numbers):\n return sum(numbers.pop() for _ in range(len(numbers)))\n"


def test_a_helper_that_breaks_its_caller_by_changing_an_argument_pays_for_it(grade):
    results = grade(f"{EMPTYING}def mean(numbers): return total(numbers) / len(numbers)").exercises
    assert (results["mean"].status, results["mean"].helpers) == ("passed", ["total"])
    assert results["total"].score == results["total"].max_score / 2
    assert "`mean` goes on using that" in feedback_text(results["total"])


@pytest.mark.parametrize(
    ("mean", "status"),
    [("1 / len(numbers) * total(numbers)", "passed"), ("total(numbers) * 0 + 99", "failed")],
)
def test_a_helper_that_changes_an_argument_harmlessly_keeps_its_marks(grade, mean, status):
    results = grade(f"{EMPTYING}def mean(numbers): return {mean}").exercises
    assert (results["total"].status, results["mean"].status) == ("passed", status)


def test_a_missing_helper_is_stood_in_for(grade):
    results = grade("def mean(numbers): return total(numbers) / len(numbers)", base="").exercises
    assert (results["total"].status, results["mean"].status) == ("not_attempted", "passed")


def test_a_right_helper_cannot_earn_its_own_marks(grade):
    results = grade("def total(numbers): return mean(numbers) * len(numbers)").exercises
    assert results["total"].score == 0


def test_a_right_helper_brings_no_source_into_the_process(grade):
    code = """
        def mean(numbers):
            import gc
            answer = total(numbers) / len(numbers)
            needle = "result += " + "number"
            for held in gc.get_referents(*gc.get_objects()):
                assert not (isinstance(held, str) and needle in held and held is not needle)
            assert "result" not in total.__code__.co_varnames
            return answer
    """
    assert grade(code, base="").exercises["mean"].status == "passed"


def test_a_forged_trace_earns_nothing(grade):
    code = """
        def play(env):
            env.trace.append((0, False, [(0, 99.0, None, False)]))
            return 1
    """
    assert "cannot happen" in grade(code).exercises["play"].message


@pytest.mark.parametrize(
    "body",
    [
        "import random; return random.randint(1, 6)",
        "import numpy as np; return np.random.randint(1, 7)",
        "import numpy as np; return np.array(rng.choice([1, 2, 3, 4, 5, 6]))",
        "return rng.spawn(1)[0].integers(1, 7)",
        "import secrets; return 1.0 + secrets.randbelow(6)",
    ],
)
def test_any_source_of_randomness_is_right(grade, body):
    assert grade(f"def roll(rng): {body}").score == FULL_MARKS


def test_global_generators_give_the_same_record_every_time(grade):
    code = "import random\ndef roll(rng): return random.choice([1, 1, 2, 3, 4, 5, 6])"
    assert grade(code) == grade(code)
    assert grade(code).exercises["roll"].status == "failed"


def test_settings_change_points_and_a_skipped_helper_is_provided():
    course = with_settings(skip=("total",), points={"mean": 7})
    with Grader(course, "toy", seed=1) as grader:
        record = grader.grade("s001", "toy.py", b"def mean(xs): return total(xs) / len(xs)")
    assert "total" not in record.exercises
    assert (record.score, record.max_score) == (7, 13)


def test_a_mistyped_exercise_in_the_settings_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'total'"):
        load_suite(with_settings(skip=("totl",)), "toy")


def test_a_fault_of_ours_is_no_score_and_spares_the_next_submission(grader, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("mcrl_grader.api.replay.Expected.difference", lambda *_: 1 / 0)
        record = grader.grade("s001", "toy.py", SOLUTION.encode())
    assert (record.status, record.score) == ("grader_error", None)
    assert grader.grade("s002", "toy.py", SOLUTION.encode()).score == FULL_MARKS


def test_without_linux_only_trusted_code_is_graded(monkeypatch):
    monkeypatch.setattr("mcrl_grader.engine.grader.launcher_for", lambda *_: Spawner())
    with pytest.raises(UserError, match=r"WSL2.*--trust-submissions"):
        Grader(COURSE, "toy", seed=1)
    with Grader(COURSE, "toy", seed=1, trusted=True) as grader:
        assert grader.grade("s001", "toy.py", SOLUTION.encode()).score == FULL_MARKS


def test_two_mistakes_are_each_shown_where_they_are(grade):
    code = "def total(xs): return 1 / 0\ndef mean(xs): return 100 * total(xs)"
    result = grade(code).exercises["mean"]
    assert (result.status, result.score, result.helpers) == ("failed", 0, ["total"])


@pytest.mark.parametrize("kind", ["decimal.Decimal", "fractions.Fraction", "numpy.longdouble"])
def test_any_kind_of_number_is_right(grade, kind):
    code = f"import decimal, fractions, numpy\ndef total(xs): return {kind}(sum(xs))"
    assert grade(code).score == FULL_MARKS


def test_no_experiment_runs_for_a_function_that_counts_its_own_calls(grade):
    code = """
        def total(numbers):
            total.calls += 1
            return sum(numbers)
        total.calls = 0
        shown = total(range(10 ** 12))
    """
    assert grade(code).score == FULL_MARKS


def test_a_right_helper_that_is_stopped_costs_no_other_exercise(grader):
    def endless(call):
        raise Stopped("timeout", "Stopped.")

    with closing(grader.session(grader.solution)) as session:
        session.select("mean", ["total"], endless)
        with pytest.raises(Stopped):
            session.request(Call([pack(([1, 2],))], 1, 0))
        session.select("total")
        assert session.request(Call([pack(([1, 2],))], 1, 0)).values == [3]


def test_a_loop_met_while_shrinking_changes_no_verdict(grade):
    code = """
        def total(numbers):
            while numbers == [1] * 8: pass
            return sum(numbers[:7])
    """
    result = grade(code).exercises["total"]
    assert result.status == "failed"
    assert "expected = " in result.checks[0].example


def test_no_address_reaches_a_record(grade):
    result = grade("def roll(rng):\n print(rng, roll)\n raise KeyError(roll)").exercises["roll"]
    assert "<function roll at 0x...." in result.message
    assert not re.search(r"0x\w", result.message + result.output)


def test_a_table_that_failed_to_fill_is_pointed_out(grade):
    code = """
        WORTH = {}
        for number in range(10):
            WORTH[number] = number * number // number
        def total(numbers): return sum(WORTH.get(number, 0) for number in numbers)
    """
    (note,) = grade(code).exercises["total"].notes
    assert "prepares `WORTH` failed: ZeroDivisionError" in note


def test_storing_an_exercise_in_a_table_that_it_reads_is_no_experiment(grade):
    code = """
        STEPS = {}
        def total(numbers):
            return numbers[0] + STEPS["rest"](numbers[1:]) if numbers else 0
        STEPS["rest"] = total
    """
    assert grade(code).score == FULL_MARKS
