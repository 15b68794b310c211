import ast
import re

import pytest

from mcrl_grader.course import built, catalogue, source
from mcrl_grader.course.forking import fork
from mcrl_grader.course.layout import BUILT_IN, Assignment, Course, files_in
from mcrl_grader.course.lesson import tasks_without_exercises
from mcrl_grader.course.modules import load_module
from mcrl_grader.course.public_data import exercises_of
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError

PUBLIC = re.compile(r"mcrl_grader\.(api|diagnosis)$")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    fork(folder, "control", "week3")
    return Course.open(folder)


@pytest.fixture
def rewrite(course):
    """Substitutes in the fork's source, for the length of a test."""
    path = course.assignment("week3").source
    text = path.read_text("utf-8")

    def substitute(pattern, new):
        changed, count = re.subn(pattern, new, text, count=1, flags=re.DOTALL)
        assert count
        path.write_text(changed, "utf-8")
        return course.assignment("week3")

    yield substitute
    path.write_text(text, "utf-8")


@pytest.mark.parametrize("name", BUILT_IN)
def test_two_forks_share_out_an_assignment_and_import_nothing_private(tmp_path, name):
    original = source.read(Assignment.built_in(name))
    assert not list(tasks_without_exercises(original.cells))
    names = list(original.exercises)
    first = fork(tmp_path, name, "first", keep=names[::2])
    second = fork(tmp_path, name, "second", drop=names[::2])
    for half, wanted in ((first, names[::2]), (second, names[1::2])):
        source.require_clean_drops(half)
        assert list(exercises_of(half)) == wanted
    for path in files_in(first.folder):
        for node in ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else ():
            if isinstance(node, ast.ImportFrom) and "mcrl_grader" in (node.module or ""):
                assert PUBLIC.match(node.module), path
            if isinstance(node, ast.Import):
                assert "mcrl_grader" not in ast.unparse(node), path


def test_deleting_a_task_drops_its_checks_bugs_and_experiments(course, rewrite):
    whole = load_suite(course, "week3")
    copy = rewrite(r"# \*\*Task\.\*\* `checkpoints`.*?END SOLUTION", "")
    assert load_suite(course, "week3").max_score == whole.max_score - whole.points("q_history")
    assert "q_history" not in {bug.exercise for bug in catalogue.bugs(copy)}
    assert "q_history" not in source.stub_text(copy)
    assert built.kept(copy, complete=False) is None


@pytest.mark.parametrize(
    ("pattern", "new", "said"),
    [
        (r"def q_history.*?END SOLUTION", "", r"line \d+: this task has no exercise"),
        (r"### BEGIN SOLUTION\n(convex_weight.*?)### END SOLUTION", r"\1", "task has no exercise"),
        (r"def q_history", "def history", "sets history, but no @check"),
        (r"# \*\*Task\.\*\* Return these.*?END SOLUTION", "", "uses epsilon_greedy, which is"),
        (
            r"# \*\*Task\.\*\* `checkpoints`.*?END SOLUTION",
            "# %%\ndef q_history():\n    raise NotImplementedError",
            "nothing would mark it",
        ),
    ],
)
def test_no_check_of_something_still_set_is_dropped(course, rewrite, pattern, new, said):
    rewrite(pattern, new)
    with pytest.raises(UserError, match=said):
        load_suite(course, "week3")


def test_rewording_reaches_the_handout_and_rebuilds_nothing(rewrite):
    copy = rewrite("Prediction asked", "Last week we asked")
    assert "Last week we asked" in source.stub_text(copy)
    assert built.kept(copy, complete=True)


def test_a_fork_has_its_own_diagnoses(tmp_path):
    copy = fork(tmp_path, "control", "worded")
    assert "ε ignored" in load_module(copy, "mistakes").GLOSSARY
    (copy.folder / "shared/mistakes/glossary.toml").write_text('mine = "In my words."')
    assert list(load_module(copy, "mistakes").GLOSSARY) == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "options", "said"),
    [
        (("contrl", "mine"), {}, "control"),
        (("control", "week3"), {}, "exists already"),
        (("control", "offpolicy"), {}, "built-in"),
        (("control", "hypothesis"), {}, "has a module"),
        (("control", "mine"), {"drop": ["q_histroy"]}, "q_history"),
    ],
)
def test_a_bad_request_writes_nothing(course, arguments, options, said):
    with pytest.raises(UserError, match=said):
        fork(course.folder, *arguments, **options)
    assert [path.name for path in (course.folder / "authored").iterdir()] == ["week3"]
