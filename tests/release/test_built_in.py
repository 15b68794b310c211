"""The built-in assignments: their generated files, their diagnoses, and what students receive."""

import math
import shutil
import subprocess
import sys
import zipfile
from functools import cache

import pytest

from mcrl.observations import all_same
from mcrl.plots.support import exact
from mcrl.public.confirmation import fingerprint, is_close
from mcrl.values import difference
from mcrl_grader.commands.release import release as release_command
from mcrl_grader.course import source
from mcrl_grader.course.layout import AUTHORED_FOLDER, BUILT_IN, KIT_PROJECT, Assignment, Course
from mcrl_grader.course.public_data import build, exercises_of, false_alarms
from mcrl_grader.files import read_text
from mcrl_grader.release import public_data, release
from mcrl_grader.release.contents import STUDENT_GUIDE
from mcrl_grader.release.diagnoses import as_function, diagnoser_of
from mcrl_grader.release.generate import GUIDE_SOURCE, default_stub, exact_values, stub_path
from mcrl_grader.release.leaks import leaks, near_copies
from mcrl_grader.release.vetting import answers_to_others, find_leaks

ASSIGNMENTS = [Assignment.built_in(name) for name in BUILT_IN]
STALE = "run: make generate"
each_assignment = pytest.mark.parametrize("assignment", ASSIGNMENTS, ids=lambda each: each.name)
built = cache(build)


@each_assignment
def test_generated_files_have_not_drifted(assignment):
    assert read_text(stub_path(assignment)) == default_stub(assignment), STALE
    stored, fresh = public_data(assignment), built(assignment).data
    assert list(stored) == list(fresh), STALE
    for name, new in fresh.items():
        old, blanks = stored[name], new["blanks"]
        assert old["blanks"] == blanks, STALE
        assert all_same(old["expected"], new["expected"], blanks), STALE
        assert len(old["bugs"]) == len(new["bugs"]), STALE
        for was, now in zip(old["bugs"], new["bugs"], strict=True):
            assert (was["name"], was["diagnosis"]) == (now["name"], now["diagnosis"]), STALE
            assert all_same(was["observations"], now["observations"], blanks), STALE


def test_the_handouts_guide_has_not_drifted():
    assert read_text(STUDENT_GUIDE) == read_text(GUIDE_SOURCE), STALE


@each_assignment
def test_the_kits_fingerprints_have_not_drifted(assignment):
    diagnoser, authored = diagnoser_of(assignment), source.read(assignment)
    for name, data in public_data(assignment).items():
        assert ("inputs" in data) == diagnoser.has_examples(name), STALE
        if "inputs" not in data:
            continue
        bugs = [bug for bug in built(assignment).diagnosed if bug.exercise == name]
        for bug, known in list(zip(bugs, data["bugs"], strict=True))[::4]:
            fresh = fingerprint(as_function(authored, bug), data["inputs"])
            assert is_close(fresh, known["fingerprint"]), STALE
        search = diagnoser.search(name)
        for known in data["mistakes"][::4]:
            if mistake := search.glossary.get(known["name"]):
                texts = {search.glossary.finding(known["name"], c).text for c in mistake.settings}
                assert "{c}" in mistake.text or known["diagnosis"] in texts, STALE


@each_assignment
def test_the_figures_exact_values_have_not_drifted(assignment):
    # NaN matches nothing, so an entry that only one side has is a difference.
    drift = difference(exact_values(assignment), exact(assignment.name), blank=math.nan)
    assert drift is None, STALE


def test_nine_bugs_in_ten_get_their_own_diagnosis():
    named = sum(len(built(each).diagnosed) for each in ASSIGNMENTS)
    missed = [(bug.name, why) for each in ASSIGNMENTS for bug, why in built(each).undiagnosed]
    assert named / (named + len(missed)) >= 0.9, missed


@each_assignment
def test_no_right_solution_fails_or_is_diagnosed(assignment):
    assert false_alarms(assignment, public_data(assignment)) == []


@each_assignment
def test_no_solution_leaks(assignment):
    assert find_leaks(assignment, public_data(assignment)) == []
    assert list(answers_to_others(Course(), assignment)) == []


def test_release_tells_of_a_faulty_listing_that_is_close_to_another_assignments_solution(
    tmp_path, capsys
):
    listing = """
# %%
def faulty(runs, pi, b):
    tops: dict = {}
    bottoms: dict = {}
    for run in runs:
        g, w, seen = 0.0, 1.0, {}
        for s, a, r in reversed(run):
            g += r
            w *= pi[s][a] / b[s][a]
            seen[s] = g
        for s, g in seen.items():
            tops[s] = tops.get(s, 0.0) + w * g
            bottoms[s] = bottoms.get(s, 0.0) + w
    return {s: tops[s] / m for s, m in bottoms.items() if m > 0}
"""
    folder = tmp_path / AUTHORED_FOLDER
    shutil.copytree(KIT_PROJECT.parents[1] / "examples" / "temporal_difference", folder / "week")
    with (folder / "week" / "source.py").open("a", encoding="utf-8") as lesson:
        lesson.write(listing)
    (folder / "draft").mkdir()
    (folder / "draft" / "source.py").write_text("### BEGIN SOLUTION\n")
    release_command(out=tmp_path / "out", assignment=["week"], course=tmp_path)
    told = "much of weighted_is, an exercise of importance_sampling: see faulty in the stub."
    assert told in capsys.readouterr().out


def assert_holds_no_secret(files):
    assert any(name.endswith("mcrl/public/prediction.json") for name in files)
    for name, text in files.items():
        for word in ("mcrl_grader", "mcrl_reference", "BEGIN SOLUTION", "@check("):
            assert word not in name + text, name
    for assignment in ASSIGNMENTS:
        assert list(leaks(source.read(assignment), exercises_of(assignment), files, {})) == []
        code = {name: text for name, text in files.items() if name.endswith(".py")}
        assert list(near_copies(source.read(assignment), code)) == []


def test_the_student_wheel_holds_no_secret(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=KIT_PROJECT.parent, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert_holds_no_secret({name: wheel.read(name).decode() for name in wheel.namelist()})


def test_a_release_holds_no_secret(tmp_path):
    release(Course(), tmp_path, ["prediction"])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert_holds_no_secret(
        {path.relative_to(tmp_path).as_posix(): path.read_text("utf-8") for path in files}
    )
