import subprocess
import sys

import pytest
from hypothesis import strategies as st

from mcrl_grader.api.examples import examples, shrink
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.grader import Grader

NUMBERS = st.lists(st.integers(3, 10**6), min_size=1)


def test_another_process_with_other_modules_sees_the_same_examples():
    code = (
        "from hypothesis import strategies as st; from mcrl_grader.api.examples import examples\n"
        "print(examples(st.lists(st.integers(3, 10**6), min_size=1), 7, 30))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.strip() == str(examples(NUMBERS, 7, 30))
    assert examples(NUMBERS, 1000, 30) != examples(NUMBERS, 7, 30)


def test_a_failure_is_shrunk_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failures = []

    def fails(numbers):
        failures.extend([numbers] if len(numbers) > 1 else [])
        return len(numbers) > 1

    shrink(NUMBERS, range(20), fails)
    assert failures[0] != failures[-1] == [3, 3]
    assert not any(tmp_path.iterdir())


def test_a_strategy_that_gives_nothing_is_an_error_and_not_a_pass():
    with pytest.raises(ValueError, match="filters"):
        examples(st.integers().filter(lambda _: False), 0, 1)


def test_a_headline_property_shows_a_shrunk_example():
    text = source.read(Course().assignment("importance_sampling")).text
    code = "def weighted_is(*case): return ordinary_is(*case)"
    wrong = catalogue.apply(catalogue.Bug("weighted_is", "", "", code=code), text)
    with Grader(Course(), "importance_sampling", seed=3) as grader:
        record = grader.grade("s001", "work.py", wrong.encode())
    assert "episodes = [[('A', 0, 1)]]" in record.exercises["weighted_is"].checks[0].example
