import json
import random

import pytest

from mcrl.checking.notebook import check_namespace
from mcrl.public import Maths
from mcrl.submission import Program, read_cells
from mcrl_grader.api import Wrong
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import CHAPTER, Assignment, Course
from mcrl_grader.course.public_data import exercises_of, public_data
from mcrl_grader.course.settings import Settings, Variants
from mcrl_grader.release.contents import assignment_files, kit_files
from mcrl_grader.release.folder import write_release
from mcrl_grader.release.leaks import leaks
from mcrl_grader.release.self_study import self_study_data
from mcrl_grader.suites.prediction import self_study, witnesses

ON = Course(settings=Settings(self_study=True))


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    files = kit_files(ON)
    for assignment in map(Assignment.built_in, CHAPTER):
        files |= assignment_files(ON, assignment, public_data(assignment))
    write_release(folder := tmp_path_factory.mktemp("handout"), files)
    return folder


@pytest.fixture
def check(handout, monkeypatch):
    monkeypatch.chdir(handout)
    return lambda name, key, value: check_namespace({key: value}, name, key).results[0]


@pytest.mark.parametrize("name", CHAPTER)
def test_right_formulas_pass_and_wrong_ones_do_not(check, name):
    assignment = Assignment.built_in(name)
    pack = exercises_of(assignment)
    formulas = [key for key, exercise in pack.items() if isinstance(exercise, Maths)]
    for text in [source.read(assignment).text, *catalogue.right_solutions(assignment).values()]:
        program = Program(read_cells("right.py", text.encode()), list(pack))
        for key in formulas:
            assert check(name, key, program.load(key)).status == "passed", key
    assert {check(name, key, "7").status for key in formulas} == {"failed"}


@pytest.mark.parametrize(
    ("key", "value", "status", "is_told"),
    [
        ("coverage_bias", "-(1 - pi1 - pi2) * G3", "passed", True),
        ("loop_term", "1.8^(k + 1) / 9", "passed", True),
        ("loop_term", "0.2 * 1.8^(k + 1)", "failed", True),
        ("largest_weight", "2565.7264", "passed", False),
    ],
)
def test_a_formula_is_judged_by_its_value(check, key, value, status, is_told):
    result = check("importance_sampling", key, value)
    assert (result.status, not result.form_only) == (status, is_told)


def test_the_kit_and_the_grader_agree_on_witnesses(check):
    assert "gains only" in check("prediction", "poor_state", (12, 10, False)).problem
    assert check("prediction", "poor_state", (19, 8, False)).hidden == "nothing more"
    draw = random.Random(0)
    for state, gap in draw.sample(sorted(witnesses.gaps().items()), 12):
        assert (not self_study.poor_state(state)) == (gap >= witnesses.SMALLEST_GAP)
    verdicts = set()
    for _ in range(100):
        transitions = {
            state: [(p, draw.choice("ABC"), draw.randint(-3, 3)) for p in (0.5, 0.25)]
            + [(0.25, None, draw.randint(-3, 3))]
            for state in "ABC"
        }
        world = {"transitions": transitions, "state": "A", "bias": "low"}
        world["gamma"] = draw.choice([0.0, 0.5, 0.9, 1.0])
        try:
            is_right = witnesses.noticeable_bias(world)[0] < 0
        except Wrong:
            is_right = False
        assert (not self_study.every_visit_witness(world)) == is_right
        verdicts.add(is_right)
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", CHAPTER)
def test_no_answer_is_readable_and_nothing_is_held_by_default(name):
    assignment = Assignment.built_in(name)
    held = {"the kit": json.dumps(self_study_data(ON, assignment))}
    assert list(leaks(source.read(assignment), exercises_of(assignment), held, {})) == []
    assert self_study_data(Course(), assignment) == {}


def test_answers_with_a_students_own_numbers_are_left_alone():
    course = Course(settings=Settings(self_study=True, variants=Variants("key")))
    formulas = self_study_data(course, Assignment.built_in("importance_sampling"))["formulas"]
    assert "loop_growth" in formulas
    assert "loop_term" not in formulas
