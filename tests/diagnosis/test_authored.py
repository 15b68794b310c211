"""An authored `bugs.toml` is combined, fitted and confirmed as the built-in models are."""

import shutil

import pytest

from mcrl.public import load_pack, observe_all
from mcrl.public.confirmation import confirmed_diagnosis
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.grader import Grader
from mcrl_grader.release import public_data
from toy import COURSE, SOLUTION

MORE_BUGS = """
[[bug]]
exercise = "total"
name = "starts above 0"
diagnosis = "The sum starts at {c}."
constant = 1.0
edits = [["result = 0", "result = {c}"]]
"""
SKIPS = "def total(numbers): return sum(numbers[1:])"
SKIPS_IN_THE_PROBE = "def total(numbers): return sum(numbers) - 1.0 * bool(numbers)"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    folder = shutil.copytree(COURSE.folder, tmp_path_factory.mktemp("diagnosis") / "course")
    with (folder / "authored" / "toy" / "bugs.toml").open("a") as bugs:
        bugs.write(MORE_BUGS)
    with Grader(Course.open(folder), "toy", seed=1, trusted=True) as grader:
        yield grader


@pytest.mark.parametrize(
    ("code", "name", "words"),
    [
        (SKIPS, "first number skipped", "left out"),
        ("def total(numbers): return sum(numbers, 3.5)", "starts above 0", "starts at 3.5."),
        (f"{SKIPS} + 0.7", "first number skipped + starts above 0", "starts at 0.7."),
        (SKIPS_IN_THE_PROBE, "", ""),
    ],
)
def test_the_grader_names_only_what_every_input_confirms(grader, code, name, words):
    record = grader.grade("s001", "toy.py", f"{SOLUTION}\n{code}".encode(), only=["total"])
    result = record.exercises["total"]
    assert (result.status, result.misconception) == ("failed", name)
    assert words in result.diagnosis


def test_the_kit_confirms_too(grader):
    data, exercise = public_data(grader.assignment), load_pack(grader.assignment.public)["total"]

    def diagnosis(code):
        exec(code, namespace := {})
        seen = observe_all(exercise, lambda: namespace["total"])
        return confirmed_diagnosis(data["total"], seen, namespace["total"])

    assert diagnosis(SKIPS) == "The first number is left out."
    assert diagnosis(SKIPS_IN_THE_PROBE) == ""
