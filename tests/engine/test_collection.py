"""`grade` runs a suite as pytest does, or refuses it."""

import re
import subprocess
import sys
from textwrap import dedent

import pytest

from mcrl_grader.course.layout import Course
from mcrl_grader.engine.grader import Grader
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError
from toy import MCRL_GRADER

NAMES = ("in_class", "fails", "skips", "cases", "sibling", "law")
SOURCE = "".join(
    f"# %%\ndef {name}(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION\n"
    for name in NAMES
)
WRONG = SOURCE.replace("2 * x", "4 if x == 2 else None")
HEADER = "import pytest\nfrom mcrl_grader.api import check\n"
SUITE = '''
from doubling import twice

@check("law", points=1, random_tests=1)
def test_law(student):
    """law"""
    seen = student.sample(student.samples(200), x=1)
    student.expect_law("Results", seen, {2: 1 - 1e-12, None: 1e-12})

@check("sibling", points=1)
def test_sibling(student):
    """sibling"""
    assert student.call(x=3) == twice(3)

class TestGroup:
    given = 3

    @check("in_class", points=1)
    def test_method(self, student):
        """method"""
        assert student.call(x=self.given) == 6

@check("fails", points=1)
def test_fail(student):
    """fail"""
    if student.call(x=3) != 6:
        pytest.fail("That is not 6.")

@check("skips", points=1)
def test_kept(student):
    """kept"""
    assert student.call(x=3) == 6

@pytest.mark.skip(reason="unfinished")
@check("skips", points=1)
def test_marked(student):
    """marked"""
    assert False

@check("skips", points=1)
@pytest.mark.skipif(2 > 1, reason="unfinished")
def test_conditional(student):
    """conditional"""
    assert False

@check("skips", points=1)
def test_called(student):
    """called"""
    pytest.skip("unfinished")

@pytest.mark.parametrize("x", [2, 3])
@check("cases", points=3)
def test_cases(student, x):
    """cases"""
    assert student.call(x=x) == 2 * x
'''
ONE = '@check("law", points=1)\ndef test_one(student):\n    "claim"\n'


def course_with(folder, suite, name="forms", **others):
    place = folder / "authored" / name
    place.mkdir(parents=True)
    files = {"source": SOURCE, "suite": HEADER + dedent(suite)} | others
    for stem, text in files.items():
        (place / f"{stem}.py").write_text(text)
    return Course.open(folder)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    return course_with(folder, SUITE, doubling="def twice(x): return 2 * x")


@pytest.fixture(scope="module")
def records(course):
    with Grader(course, "forms", seed=1) as grader:
        return {
            text: grader.grade("s001", "forms.py", text.encode(), explain=False)
            for text in (SOURCE, WRONG)
        }


@pytest.fixture
def trapped(tmp_path):
    """Wrong work, beside every kind of file that could make pytest or us run code."""
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')"
    course_with(tmp_path, trap)
    for name in ("conftest.py", "trap.py"):
        (tmp_path / name).write_text(trap)
    (tmp_path / "pytest.ini").write_text("[pytest]\npythonpath = .\naddopts = -p trap\n")
    (tmp_path / "forms.py").write_text(WRONG)
    return tmp_path / "forms.py"


def run(*command, cwd):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)


def verdicts(printed):
    found = re.findall(r"::test_(\w+)(\S*) (PASSED|FAILED)", printed)
    return {f"{name} {case}".strip(): verdict.lower() for name, case, verdict in found}


def test_each_form_earns_its_marks_in_the_order_of_the_source(records):
    right, wrong = records[SOURCE], records[WRONG]
    assert tuple(right.exercises) == NAMES
    assert right.score == right.max_score == wrong.max_score == 11
    assert {name: each.score for name, each in wrong.exercises.items() if each.score} == {
        "cases": 1.5
    }
    assert wrong.exercises["fails"].message == "That is not 6."


def test_pytest_agrees_with_grade_and_reads_nothing_beside_the_file(course, records, trapped):
    results = records[WRONG].exercises.values()
    graded = {check.label: check.status for each in results for check in each.checks}
    suite = course.assignment("forms").folder / "suite.py"
    plain = run(sys.executable, "-m", "pytest", "-v", suite, f"--submission={trapped}", cwd="/")
    options = ("--assignment", "forms", "--course", course.folder)
    ours = run(MCRL_GRADER, "test", trapped.name, *options, cwd=trapped.parent)
    for each in (plain, ours):
        assert (each.returncode, verdicts(each.stdout)) == (1, graded)
        assert "3 skipped" in each.stdout
    unnamed = run(MCRL_GRADER, "test", trapped.name, "--assignment", "forms", cwd=trapped.parent)
    assert (unnamed.returncode, "--course ." in unnamed.stderr) == (2, True)
    assert not (trapped.parent / "sprung").exists()


def test_the_spaced_option_is_always_refused(course, tmp_path):
    (tmp_path / "forms.py").write_text(SOURCE)
    suite = course.assignment("forms").folder / "suite.py"
    spaced = run(sys.executable, "-m", "pytest", suite, "--submission", "forms.py", cwd=tmp_path)
    assert spaced.returncode == pytest.ExitCode.USAGE_ERROR
    assert "mcrl-grader test" in spaced.stderr


@pytest.mark.parametrize(
    ("suite", "cause"),
    [
        ("def test_one(student): pass", "needs the @check"),
        (ONE.replace("(student)", "(student, tmp_path)"), "tmp_path"),
        (ONE.replace("(student)", "()"), "`student`"),
        ("@pytest.fixture(autouse=True)\ndef always(): pass\n" + ONE, "always"),
        ("def setup_module(): pass\n" + ONE, "set-up"),
        ("@pytest.mark.xfail\n" + ONE, "xfail"),
        ("@pytest.mark.skipif('False', reason='')\n" + ONE, "in quotes"),
        (ONE.replace("def ", "async def "), "async"),
        (ONE + "    yield", "yields"),
        (ONE + ONE, "line 4: pytest does not collect"),
        (ONE + ONE.replace("test_one", "two"), "does not collect the check two"),
        (ONE + "class Group:\n " + ONE.replace("\n", "\n "), "does not collect"),
        ("import unittest\nclass T(unittest.TestCase):\n def test_a(self): pass", "not a plain"),
        ("pytest.importorskip('absent_module')\n" + ONE, "skips itself"),
        ("import absent_module\n" + ONE, "No module named 'absent_module'"),
        (ONE.replace('"law"', '"lwa"'), "Did you mean 'law'"),
        ("", "no checks"),
    ],
)
def test_what_grade_cannot_honour_is_refused_at_load(tmp_path, suite, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        load_suite(course_with(tmp_path, suite), "forms")


def test_assignments_keep_their_own_modules_whatever_the_environment_says(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing")
    suite = "from worth import POINTS\n" + ONE.replace("points=1", "points=POINTS")
    course_with(tmp_path, suite, "first", worth="POINTS = 2")
    course = course_with(tmp_path, suite, "second", worth="POINTS = 5")
    assert [load_suite(course, name).max_score for name in ("first", "second")] == [2, 5]
