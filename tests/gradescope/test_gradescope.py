"""The zip's own `run_autograder`, in the folders that Gradescope gives it."""

import json
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

import no_landlock
from mcrl_grader.commands.gradescope import gradescope
from mcrl_grader.errors import UserError
from mcrl_grader.gradescope import autograder
from mcrl_grader.gradescope.metadata import Metadata
from sample_results import graded, passed, written
from toy import COURSE, FULL_MARKS, MCRL_GRADER, SOLUTION


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("autograder")
    options = ["--assignment", "toy", "--out", root / "toy.zip", "--course", COURSE.folder]
    subprocess.run([MCRL_GRADER, "gradescope", *options], check=True)
    with zipfile.ZipFile(root / "toy.zip") as archive:
        assert "setup.sh" in archive.namelist()
        for entry in archive.infolist():
            os.chmod(archive.extract(entry, root / "source"), entry.external_attr >> 16)  # noqa: PTH101
    (root / "venv").symlink_to(sys.prefix)  # in place of what setup.sh installs
    (root / "submission").mkdir()
    (root / "submission_metadata.json").write_text(json.dumps({"users": [{"sid": "s001"}]}))
    return root


def autograde(root, text, wrapper=()):
    (root / "submission" / "Toy (1).py").write_text(text)
    command = [*wrapper, root / "source" / "run_autograder"]
    run = subprocess.run(command, env={**os.environ, "AUTOGRADER_ROOT": str(root)})
    results = root / "results" / "results.json"
    return json.loads(results.read_text()) if run.returncode == 0 else results.exists()


def test_a_submission_is_graded_and_cannot_read_the_zip(root):
    secrets = ["mcrl.json", "authored/toy/suite.py", "lib/mcrl_grader/solutions/control.py"]
    paths = [str(root / "source" / name) for name in secrets]
    assert all(map(os.path.isfile, paths))
    snoop = f"""
def mean(numbers):
    for path in {paths}:
        try:
            open(path).close()
            return sum(numbers) / len(numbers)
        except OSError:
            pass
    raise ValueError("<b>nothing</b> opened")
"""
    # Gradescope runs as root, perhaps without Landlock.
    wrapper = [] if os.geteuid() else [sys.executable, no_landlock.__file__]
    results = autograde(root, SOLUTION + snoop, wrapper)
    tests = {test["name"]: test for test in results["tests"]}
    assert results["score"] == sum(test["score"] for test in tests.values()) == FULL_MARKS - 2
    assert "<b>nothing</b> opened" in tests["mean"]["output"]
    assert (tests["mean"]["status"], tests["mean"]["output_format"]) == ("failed", "text")
    assert tests["total"]["visibility"] == "after_due_date"


def test_an_unreadable_file_is_explained_at_once(root):
    results = autograde(root, "")
    assert "NOT GRADED" in results["output"]
    assert "empty" in results["output"]


def test_a_fault_of_ours_posts_no_score(root):
    suite = root / "source" / "authored" / "toy" / "suite.py"
    original = suite.read_text()
    suite.write_text(original.replace("student.replay(numbers, fsum, longest=60)", "1 / 0"))
    try:
        assert autograde(root, SOLUTION) is False
    finally:
        suite.write_text(original)


def test_the_versions_that_were_vetted_are_pinned(root):
    pins = (root / "source/requirements.txt").read_text().split()
    assert {f"{name}=={version(name)}" for name in ("numpy", "hypothesis", "pluggy")} <= set(pins)
    assert all("==" in pin for pin in pins)
    assert (root / "source/python-version").read_text() == platform.python_version()


def results_for(root, tmp_path, files, metadata=(), **settings):
    shutil.copytree(root / "source/authored", tmp_path / "source/authored")
    order = json.loads((root / "source/mcrl.json").read_text())
    order["settings"] |= settings
    (tmp_path / "source/mcrl.json").write_text(json.dumps(order))
    (tmp_path / "submission_metadata.json").write_text(json.dumps(dict(metadata)))
    (tmp_path / "submission").mkdir()
    for name, text in files.items():
        (tmp_path / "submission" / name).write_text(text)
    autograder.main(tmp_path)
    return json.loads((tmp_path / "results/results.json").read_text())


def due(day):
    return {"due_date": f"2026-05-0{day}T23:00:00.000000-07:00"}


def test_two_right_files_that_are_late_get_the_penalty(root, tmp_path):
    metadata = {"created_at": "2026-05-05T11:00:00.365935-07:00", "assignment": due(1)}
    files = {"toy.py": SOLUTION, "toy (1).py": SOLUTION + "\nunused = 1\n"}
    results = results_for(root, tmp_path, files, metadata, late={"percent_per_day": 10})
    assert results["score"] == sum(test["score"] for test in results["tests"]) == FULL_MARKS - 4


@pytest.mark.parametrize(("days", "hours_late"), [([], 49), ([2], 25), ([None, 4], 0)])
def test_any_members_extension_counts(tmp_path, days, hours_late):
    users = [{"sid": None, "assignment": day and due(day)} for day in days]
    metadata = {"created_at": "2026-05-04T07:00:00Z", "assignment": due(1), "users": users}
    (tmp_path / "metadata.json").write_text(json.dumps(metadata))
    assert Metadata.read(tmp_path / "metadata.json").origin.seconds_late == hours_late * 3600


@pytest.mark.parametrize(
    "files",
    [
        {"toy.py": SOLUTION, "toy (1).py": SOLUTION + "\ndef mean(numbers): return 0\n"},
        {"hw.py": "def something_else(): pass"},
    ],
)
def test_a_doubt_about_the_file_is_not_a_zero(root, tmp_path, files):
    results = results_for(root, tmp_path, files)
    assert not {"score", "tests"} & set(results)
    assert all(name in results["output"] for name in files)


def test_points_that_no_manual_question_covers_are_not_lost(root, tmp_path, monkeypatch):
    record = graded(tmp_path / "out", "s001", total=passed(), mean=written())
    monkeypatch.setattr(autograder, "_grade", lambda *_: record)
    results = results_for(root, tmp_path, {"toy.py": SOLUTION})
    assert not {"score", "tests"} & set(results)
    assert "mean could not be marked" in results["output"]


def test_no_zip_is_built_that_would_ignore_slip_days(tmp_path):
    (tmp_path / "course.toml").write_text("[late]\npercent_per_day = 10\nslip_days = 2\n")
    with pytest.raises(UserError, match="slip days should cover"):
        gradescope("control", tmp_path / "control.zip", course=tmp_path)
    assert not (tmp_path / "control.zip").exists()
