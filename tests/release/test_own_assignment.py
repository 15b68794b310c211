"""An assignment as an instructor might first write it: terse, and with the usual slips."""

import pytest

from mcrl_grader.course import source
from mcrl_grader.course.layout import Course
from mcrl_grader.course.public_data import exercises_of
from mcrl_grader.engine.grader import Grader
from mcrl_grader.release import public_data
from mcrl_grader.release.contents import assignment_files
from mcrl_grader.release.vetting import unnamed_bugs
from toy_assignment import edited, write_toy

SOURCE = """\
# %% [markdown]
# **Task.** The discount.

# %%
### BEGIN SOLUTION
discount = "gamma^2"
### END SOLUTION

# %% [markdown]
# **Task.** Write UCB.

# %%
class Bonus:
    def __init__(self):
        self.pulls = [0, 0]

    def update(self, arm):
        ### BEGIN SOLUTION
        self.pulls[arm] += 1
        ### END SOLUTION

    @property
    def bonuses(self):
        ### BEGIN SOLUTION
        return [n**-0.5 if n else float("inf") for n in self.pulls]
        ### END SOLUTION

# %%
### BEGIN SOLUTION
twice = "2 * gamma"
### END SOLUTION

# %%
def wait(rng):
    ### BEGIN SOLUTION
    return rng.exponential(2)
    ### END SOLUTION
"""
PUBLIC = """\
from mcrl.public import Call, Calls, Exercise, Maths, Probe

TWO_PULLS = Calls().do("update", 0).do("update", 0).ask("bonuses")
EXERCISES = [
    Maths("discount", symbols=("gamma"), hints=("Two steps.")),
    Exercise("Bonus", probes=[Call("Two pulls", calls=TWO_PULLS)]),
    Maths("twice", symbols="gamma, r"),
    Exercise("wait", probes=[Probe("It is a function", callable)]),
]
"""
SUITE = '''\
from math import inf
from types import SimpleNamespace

import numpy as np

from mcrl_grader.api import RNG, Calls, Real, check, difference, expect_answer


@check("discount", points=1)
def test_discount(student):
    """It is squared."""
    expect_answer(student.value(), "gamma^2", {"gamma": Real(0, 1)})


@check("Bonus", points=1)
def test_bonus(student):
    """An untried arm has an infinite bonus."""
    calls = Calls().do("update", 0).do("update", 0).ask("bonuses").ask("pulls")
    assert not difference([[0.5**0.5, inf], [2, 0]], student.call(calls=calls))


@check("twice", points=1)
def test_twice(student):
    """It is doubled."""
    expect_answer(student.value(), "2 * gamma", {"gamma": Real(0, 1)})


@check("wait", points=1, random_tests=1)
def test_wait(student):
    """The mean is 2."""
    law = SimpleNamespace(cdf=lambda x: -np.expm1(-x / 2))  # as scipy's, which is slow to import
    student.expect_law("Waits", student.sample(student.samples(300), rng=RNG), law)
'''
BUGS = """\
[[bug]]
exercise = "Bonus"
name = "no root"
diagnosis = "The bonus falls too fast."
edits = [["-0.5", "-1"]]

[[bug]]
exercise = "wait"
name = "rate as mean"
diagnosis = "That is the rate."
edits = [["(2)", "(1 / 2)"]]
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_toy(folder, SOURCE, PUBLIC, BUGS, SUITE)
    return Course.open(folder)


@pytest.fixture(scope="module")
def grader(course):
    with Grader(course, "sums", seed=1) as grader:
        yield grader


def test_an_infinity_a_property_and_a_distribution_can_be_checked(grader):
    assert grader.grade("ann", "sums.py", SOURCE.encode()).score == 4
    wrong = edited("(2)", "(1 / 2)", edited("-0.5", "-1", SOURCE))
    record = grader.grade("bob", "sums.py", wrong.encode())
    assert (record.score, record.exercises["Bonus"].misconception) == (2, "no root")


@pytest.mark.parametrize("name", ["sums.py", "sums.ipynb"])
def test_a_short_task_or_its_points_is_not_taken_for_an_answer(course, grader, name):
    assignment = grader.assignment
    handout = assignment_files(course, assignment, public_data(assignment))[name]
    results = grader.grade("ann", name, handout).exercises.values()
    assert {result.status for result in results} == {"not_attempted"}


def test_an_answer_under_a_short_task_is_still_found(grader):
    handout = source.stub_text(grader.assignment, points={"discount": 1, "Bonus": 1})
    typed = edited("# The discount.\n", "# The discount.\n# gamma squared\n", handout)
    result = grader.grade("ann", "sums.py", typed.encode()).exercises["discount"]
    assert (result.status, result.answer) == ("needs_review", "gamma squared")


def test_a_string_in_place_of_a_tuple_is_not_split_into_letters(grader):
    pack = exercises_of(grader.assignment)
    assert (pack["discount"].hints, pack["discount"].symbols) == (("Two steps.",), ("gamma",))
    assert pack["twice"].symbols == ("gamma", "r")


def test_a_bug_that_no_probe_shows_is_pointed_out(grader):
    (line,) = unnamed_bugs(grader.assignment, public_data(grader.assignment))
    assert "cannot name the bug 'rate as mean'. Give wait a probe" in line
