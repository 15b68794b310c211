"""`mcrl-grader grade` on a class, as an instructor runs it."""

import json
import os
import resource
import shutil
import stat
import subprocess
from dataclasses import replace

import pytest

from killing import kill_when
from mcrl_grader.classroom import grade_class
from mcrl_grader.course.settings import Limits, Settings, Variants
from mcrl_grader.engine.grader import Grader
from mcrl_grader.errors import UserError
from mcrl_grader.records import read_records
from toy import COURSE, FULL_MARKS, SOLUTION, grade_command, run_grade, write_class

TEXTS = {
    "s001": SOLUTION,
    "s002": SOLUTION.replace("in numbers:", "in numbers[1:]:"),
    "s003": SOLUTION.replace("(1, 7)", "(1, 6)"),
    "s004": "",
}


@pytest.fixture
def submissions(tmp_path):
    (tmp_path / "in" / "s005").mkdir(parents=True)
    return write_class(tmp_path / "in", TEXTS)


def scores(out):
    return {record.student: (record.status, record.score) for record in read_records(out)}


def test_a_class_is_graded_the_same_at_any_number_of_jobs(submissions, tmp_path):
    one, three = tmp_path / "one", tmp_path / "three"
    assert run_grade(submissions, one, "--jobs", 1).returncode == 0
    assert scores(one) == {
        "s001": ("graded", FULL_MARKS),
        "s002": ("graded", FULL_MARKS - 2),
        "s003": ("graded", FULL_MARKS - 2),
        "s004": ("unreadable", None),
        "s005": ("missing", None),
    }
    record = json.loads((one / "s001" / "toy.json").read_text())
    assert record["format"] == 1
    assert record["exercises"]["total"].keys() >= {"status", "score", "max_score", "message"}
    assert stat.S_IMODE((one / ".seed").stat().st_mode) == 0o600

    seed = (one / ".seed").read_text().strip()
    assert run_grade(submissions, three, "--jobs", 3, "--seed", seed).returncode == 0
    assert list(read_records(one)) == list(read_records(three))
    assert not any(
        seed.encode() in path.read_bytes() for path in three.rglob("*.*") if path.is_file()
    )


def test_a_rerun_grades_only_what_changed(submissions, tmp_path):
    def regraded(course=COURSE, **options):
        return grade_class(course, "toy", submissions, tmp_path / "out", **options).regraded

    assert [regraded(), regraded()] == [5, 0]
    (submissions / "s001" / "toy.py").unlink()
    assert regraded() == 1
    assert scores(tmp_path / "out")["s001"] == ("missing", None)
    assert regraded(seed=2) == 5
    assert regraded(replace(COURSE, settings=Settings(limits=Limits(3))), seed=2) == 5


def test_a_changed_suite_is_regraded(submissions, tmp_path):
    course = replace(COURSE, folder=shutil.copytree(COURSE.folder, tmp_path / "course"))
    grade_class(course, "toy", submissions, tmp_path / "out")
    suite = course.assignment("toy").suite_files[0]
    suite.write_text(suite.read_text().replace('"total", points=2', '"total", points=5'))
    grade_class(course, "toy", submissions, tmp_path / "out")
    assert scores(tmp_path / "out")["s001"] == ("graded", FULL_MARKS + 3)


def test_a_worker_that_dies_costs_no_other_submission(submissions, tmp_path, monkeypatch):
    real = Grader.grade
    monkeypatch.setattr(
        Grader, "grade", lambda self, *task: os._exit(1) if task[0] == "s002" else real(self, *task)
    )
    assert grade_class(COURSE, "toy", submissions, tmp_path / "out").faults == 1
    found = scores(tmp_path / "out")
    assert (found["s002"], found["s003"][0]) == (("grader_error", None), "graded")
    monkeypatch.undo()
    assert grade_class(COURSE, "toy", submissions, tmp_path / "out").regraded == 1


def test_a_full_disk_tears_no_record(submissions, tmp_path):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    out = tmp_path / "out"
    command = grade_command(submissions, out)
    failed = subprocess.run(command, preexec_fn=fill, capture_output=True, text=True)
    assert (failed.returncode, "Traceback" in failed.stderr) == (2, False)
    assert len(scores(out)) < 5
    assert run_grade(submissions, out).returncode == 0
    assert len(scores(out)) == 5


def test_a_wrong_path_is_named(submissions, tmp_path):
    file = submissions / "s001" / "toy.py"
    with pytest.raises(UserError, match="Give --out a folder"):
        grade_class(COURSE, "toy", tmp_path / "other", file)
    run = run_grade(submissions, tmp_path / "out", "--roster", "a\x1b[2J.csv")
    assert (run.returncode, run.stderr) == (2, "error: a\\x1b[2J.csv: No such file or directory.\n")


def test_two_runs_share_a_folder_safely(submissions, tmp_path):
    command = grade_command(submissions, tmp_path / "out", "--jobs", 1)
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert grade_class(COURSE, "toy", submissions, tmp_path / "out").regraded == 0


def test_a_killed_run_leaves_no_process_and_resumes(tmp_path):
    texts = {f"s{n:03}": SOLUTION for n in range(12)}
    texts["s003"] += "\ndef total(numbers):\n while True: pass"
    submissions, out = write_class(tmp_path / "in", texts), tmp_path / "out"
    left = kill_when(grade_command(submissions, out), lambda: len(list(out.glob("*/*.json"))) > 2)
    assert left == []
    assert not (out / "grades.csv").exists()
    assert 0 < grade_class(COURSE, "toy", submissions, out).regraded < 12
    assert (
        sorted(score for _, score in scores(out).values()) == [FULL_MARKS - 2] + [FULL_MARKS] * 11
    )


def test_variants_are_not_graded_under_ids_that_students_never_saw(tmp_path):
    (tmp_path / "canvas").mkdir()
    (tmp_path / "canvas" / "studentone_101_9001_toy.py").write_text(SOLUTION)
    course = replace(COURSE, settings=Settings(variants=Variants("spring")))
    with pytest.raises(UserError, match="--roster"):
        grade_class(course, "toy", tmp_path / "canvas", tmp_path / "out")
