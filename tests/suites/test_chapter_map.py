"""The table in docs/assignments.md is true of the stubs and the suites."""

import re
from pathlib import Path

import pytest

from mcrl_grader.course import source
from mcrl_grader.course.layout import BUILT_IN, CHAPTER, Course
from mcrl_grader.engine.suite import load_suite

PAGE = (Path(__file__).parents[2] / "docs" / "assignments.md").read_text()
ROWS = re.findall(r"^\| ([^|]+) \| `(\w+)` \| (.+?) \|", PAGE, re.MULTILINE)


@pytest.mark.parametrize("number", range(1, 11))
def test_each_exercise_of_the_chapter_has_a_row(number):
    assert any(re.match(rf"Exercise 5\.{number}\b", part) for part, _, _ in ROWS)


@pytest.mark.parametrize("name", CHAPTER)
def test_the_rows_name_exactly_the_stubs_and_each_has_checks(name):
    listed = [re.findall(r"`(\w+)`", cell) for _, assignment, cell in ROWS if assignment == name]
    assert all(listed)
    stubs = source.read(Course().assignment(name)).exercises
    assert set().union(*listed) == set(stubs) == set(load_suite(Course(), name).checks)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_points_are_as_listed(name):
    assert f"| `{name}` | {load_suite(Course(), name).max_score:g} |" in PAGE
