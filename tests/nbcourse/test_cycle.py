"""The stock commands, from release to export, on right, wrong and broken submissions."""

import json
import shutil

import pytest

from mcrl_grader.course import source
from mcrl_grader.course.layout import Course
from mcrl_grader.records import read_records
from nbgrader_course import RUBRIC, append, automatic_scores, exported, run

RIGHT = {"total": 2, "mean": 2, "roll": 2, "is_six": 2, "play": 1, "play_twice": 1, "why": None}


@pytest.fixture(scope="module")
def scores(taught):
    return automatic_scores(taught.course)


def test_students_get_the_stubs_and_the_kit_and_no_secret(taught):
    released = taught.course / "release" / "toy"
    cells = {"".join(cell["source"]) for cell in taught.fetched["cells"]}
    stubs = source.notebook(Course.open(taught.course).assignment("toy"))
    assert cells > {cell.source for cell in stubs.cells}
    assert taught.fetched["metadata"]["kernelspec"]["name"] == "python3"
    assert "pip install ./kit" in (released / "README.md").read_text()
    assert "Student's guide" in (released / "GUIDE.md").read_text()
    assert (released / "kit/src/mcrl/public/toy.json").is_file()
    everything = "".join(path.read_text() for path in released.rglob("*") if path.is_file())
    seed = (taught.course / ".seed").read_text().strip()
    for secret in ("result += number", "settle near", "The die is fair", RUBRIC, seed):
        assert secret not in everything


def test_validate_runs_the_public_checks(taught):
    folder = taught.desk / "toy"
    for name, more in (("right", ""), ("wrong", "def total(numbers): return sum(numbers[1:])")):
        notebook = json.loads(taught.book()) | {"metadata": taught.fetched["metadata"]}
        extra = {"cell_type": "code", "source": more, "outputs": [], "execution_count": None}
        notebook["cells"].insert(-1, {**extra, "id": "more", "metadata": {}})
        (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    output = run(taught.desk, "nbgrader", "validate", "toy/right.ipynb", "toy/wrong.ipynb")
    passed, failed = output.split("VALIDATION FAILED")
    assert "Success!" in passed
    assert "The first number is left out." in failed


def test_right_work_gets_every_mark_however_it_was_saved(taught, scores):
    assert {student: scores[student] for student in taught.full} == dict.fromkeys(
        taught.full, RIGHT
    )


def test_a_fault_costs_only_its_own_exercise(taught, scores):
    expected = dict.fromkeys(taught.broken, RIGHT | {"mean": 0})
    assert {student: scores[student] for student in taught.broken} == expected
    assert scores["buggy"] == RIGHT | {"total": 0}
    assert scores["blank"] == dict.fromkeys(RIGHT, 0)


def test_what_cannot_be_read_has_no_score_and_the_log_says_why(taught, scores):
    for student in taught.unreadable:
        assert scores[student] == dict.fromkeys(RIGHT)
        assert f"{student}/toy has no grade (unreadable)" in taught.log
    assert "the file is a PDF" in taught.log


def test_a_link_to_the_solutions_is_not_collected(taught, scores):
    assert not list(taught.course.glob("submitted/linked/toy/*.ipynb"))
    assert scores["linked"] == dict.fromkeys(RIGHT)


def test_only_final_grades_are_exported(taught):
    rows = exported(taught.course)
    outcomes = {student: (row["score"], row["not_final"]) for student, row in rows.items()}
    assert outcomes["blank"] == ("0.0", "")
    assert outcomes["right"] == ("", "awaiting review")
    assert outcomes["linked"] == ("", "missing")
    assert {outcomes[student] for student in taught.unreadable} == {("", "unreadable")}
    assert f"'{taught.full[-1]}" in rows


def test_grade_gives_the_same_scores_and_writes_them(taught, scores, course, tmp_path):
    shutil.copytree(taught.course / "submitted", course / "submitted")
    for slow in ("loops", "sleeps", "socket", "source", "classmate", "writes"):
        shutil.rmtree(course / "submitted" / slow)
    out = tmp_path / "out"
    options = ("--assignment", "toy", "--out", out, "--jobs", 2)
    run(tmp_path, "mcrl-grader", "grade", course / "submitted", *options)
    posted = automatic_scores(course)
    assert len(posted) == len(scores) - 6
    assert posted == {student: scores[student] for student in posted}
    for record in read_records(out):
        points = [score for score in scores[record.student].values() if score is not None]
        assert record.score == (sum(points) if points else None)
        assert (course / "autograded" / record.student / "toy/toy.ipynb").is_file()
    # Both routes used one seed, so neither finds anything left to do.
    assert not (out / ".seed").exists()
    assert "toy: 0 graded" in run(course, "nbgrader", "autograde", "toy", "--student", "right")


def test_feedback_reaches_the_student_and_keeps_secrets(taught):
    course, page = taught.course, "feedback/{}/toy/toy.html"
    run(course, "nbgrader", "generate_feedback", "toy", "--student", "[bsp][ued][gef]*")
    run(course, "nbgrader", "release_feedback", "toy")
    run(taught.desk, "nbgrader", "fetch_feedback", "toy")
    (fetched,) = taught.desk.glob("toy/feedback/*/toy.html")
    assert fetched.read_text() == (course / page.format("buggy")).read_text()
    assert "The first number is left out." in fetched.read_text()
    assert "is not a grade" in (course / page.format("pdf")).read_text()
    files = [*course.glob("feedback/*/*/*"), *course.glob("autograded/*/*/*")]
    everything = "".join(path.read_text() for path in files)
    for secret in (RUBRIC, "student.replay", (course / ".seed").read_text().strip()):
        assert secret not in everything
    assert "result += number" not in (course / "autograded/blank/toy/toy.ipynb").read_text()


def test_feedback_follows_the_current_level(taught, tmp_path):
    course = shutil.copytree(taught.course, tmp_path / "course")
    settings = course / "course.toml"
    settings.write_text('feedback = "marks"\n' + settings.read_text())
    run(course, "nbgrader", "generate_feedback", "toy", "--student", "buggy", "--force")
    page = (course / "feedback/buggy/toy/toy.html").read_text()
    assert "Failed: 0 of 2" in page
    assert "The total is the sum" not in page
    assert "The first number is left out." not in page


def test_another_exporter_is_not_given_unfinished_grades(taught, tmp_path):
    course = shutil.copytree(taught.course, tmp_path / "course")
    append(
        course / "nbgrader_config.py",
        "import nbgrader.plugins\n"
        "class Own(nbgrader.plugins.ExportPlugin):\n"
        "    def export(self, gradebook): print('posted to the LMS')\n"
        "c.ExportApp.plugin_class = Own\n",
    )
    assert "posted to the LMS" not in run(course, "nbgrader", "export", code=1)
    assert "posted to the LMS" in run(course, "nbgrader", "export", "--student", "blank")
