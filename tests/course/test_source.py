import re

import nbformat
import pytest

from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import BUILT_IN, Assignment
from mcrl_grader.course.public_data import build, false_alarms
from mcrl_grader.errors import UserError
from toy_assignment import BUGS, PUBLIC, SOURCE, edited, write_toy


def test_a_stub_keeps_the_lesson_and_loses_the_solutions(tmp_path):
    stub = source.stub_text(write_toy(tmp_path))
    assert '"""The sum."""\n    raise NotImplementedError\n' in stub
    assert "triangle = None" in stub
    assert "# The mean is $\\bar x$." in stub
    assert "SOLUTION" not in stub
    assert "running" not in stub


def test_the_notebook_is_valid_and_the_same_every_time(tmp_path):
    toy = write_toy(tmp_path)
    book = source.notebook(toy)
    nbformat.validate(book)
    assert book == source.notebook(toy)
    marked = {
        i: c.metadata.nbgrader.grade_id
        for i, c in enumerate(book.cells)
        if "nbgrader" in c.metadata
    }
    assert list(marked.values()) == ["total", "mean", "triangle"]
    assert all(f'check("sums", "{name}")' in book.cells[i + 1].source for i, name in marked.items())
    assert "running" not in nbformat.writes(book)
    assert "running" in nbformat.writes(source.notebook(toy, solutions=True))


def test_a_skipped_exercise_goes_with_its_demonstrations(tmp_path):
    stub = source.stub_text(write_toy(tmp_path), ["mean"])
    assert "def mean" not in stub
    assert "shown" not in stub


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("    # ## END SOLUTION\n", "", "has no END SOLUTION"),
        ("    # ## BEGIN SOLUTION\n", "", "BEGIN SOLUTION is missing"),
        ("    # ## END SOLUTION\n", "    pass  # END SOLUTION\n", "a line of its own"),
        ("# %%\ndef mean", "def mean", "a cell each"),
        ("# %%\ndef mean", "# %% [markdown]\ndef mean", "in a code cell"),
        ("def mean", "def total", "twice"),
        ("def mean", "def 1", "line 28"),
    ],
)
def test_a_faulty_source_is_refused(tmp_path, old, new, said):
    with pytest.raises(UserError, match=said):
        source.read(write_toy(tmp_path, edited(old, new)))


def test_files_saved_on_windows_read_the_same(tmp_path):
    toy = write_toy(tmp_path)
    before = source.stub_text(toy), build(toy).data
    for path in toy.folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert (source.stub_text(toy), build(toy).data) == before


def test_a_bug_edits_its_own_exercise_alone():
    bug = catalogue.Bug("mean", "sum", "No division.", (("return", "return 2 *"),))
    assert catalogue.apply(bug, SOURCE) == edited("return total", "return 2 * total")
    whole = catalogue.Bug("triangle", "square", "Too many.", code='triangle = "n**2"')
    assert catalogue.apply(whole, SOURCE) == edited("n * (n + 1) / 2", "n**2")
    for old, count in (("running", 0), ("numbers", 3)):
        with pytest.raises(UserError, match=f"occurs {count} times in mean"):
            catalogue.apply(catalogue.Bug("mean", "x", "y", ((old, ""),)), SOURCE)


def test_bugs_that_no_probe_tells_apart_get_no_diagnosis(tmp_path):
    twin = BUGS.replace("last only", "largest").replace("running =", "running = 0 +")
    harmless = BUGS.replace("last only", "harmless").replace("running =", "running += 0 +")
    built = build(write_toy(tmp_path, bugs=BUGS + twin + harmless))
    assert built.data["total"]["bugs"] == []
    assert [reason for _, reason in built.undiagnosed] == [
        "no probe tells it from 'largest'",
        "no probe tells it from 'last only'",
        "no probe tells it from the solution",
    ]


def test_an_endless_bug_gets_no_diagnosis(tmp_path):
    endless = edited("running =", "while True: running =", BUGS)
    ((_, reason),) = build(write_toy(tmp_path, bugs=endless)).undiagnosed
    assert reason == "it never ends"


def test_a_right_solution_that_the_checks_fail_is_reported(tmp_path):
    toy = write_toy(tmp_path)
    (toy.folder / "right_one.py").write_text(edited("running +=", "running ="))
    assert "right_one: total is diagnosed with 'last only'" in false_alarms(toy, build(toy).data)


def test_public_checks_must_cover_the_exercises(tmp_path):
    with pytest.raises(UserError, match=r"EXERCISES for: mean. Add one.\n.* markers: average"):
        build(write_toy(tmp_path, public=edited('"mean"', '"average"', PUBLIC)))


def test_a_skipped_function_is_given_only_if_a_later_one_may_call_it(tmp_path):
    stub = source.stub_text(write_toy(tmp_path), ["total"])
    assert "running += number" in stub
    assert "SOLUTION" not in stub
    assert "running" not in source.stub_text(write_toy(tmp_path), ["total", "mean"])


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_task_shows_its_points_and_goes_when_skipped(name):
    assignment = Assignment.built_in(name)
    first, *others = exercises = list(source.read(assignment).exercises)
    stub = source.stub_text(assignment, points=dict.fromkeys(exercises, 1.5))
    assert re.findall(r"\*\*Task\*\* \(`(\w+)`, 1\.5 points\)", stub) == exercises
    assert stub.count("**Task") == len(exercises)
    assert source.stub_text(assignment, [first]).count("**Task") == len(others)
    assert "**Task" not in source.stub_text(assignment, exercises)
