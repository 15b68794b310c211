"""`init` beside a course's own assignments, and a course that lacks our configuration."""

import json
import re
import shlex
import stat
import subprocess
import tempfile
import tomllib
from pathlib import Path

import msgspec
import pytest

from benchmarks import nbgrader_speed as stock
from mcrl_grader.course.layout import PACKAGE, Course
from mcrl_grader.course.settings import Settings
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.nbcourse.folder import CONFIG_LINE
from mcrl_grader.nbcourse.privacy import exposures
from nbgrader_course import append, automatic_scores, exported, hand_in, run

TEMPLATE = PACKAGE / "nbcourse/templates/course.toml"


def test_the_commented_settings_are_the_defaults_and_the_example_works(tmp_path):
    shown = tomllib.loads(TEMPLATE.read_text()) | {"assignments": {}}
    assert shown == json.loads(msgspec.json.encode(Settings()))
    example = re.sub(r"^# (?=\[|skip|points)", "", TEMPLATE.read_text(), flags=re.MULTILINE)
    (tmp_path / "course.toml").write_text(example)
    assert load_suite(Course.open(tmp_path), "prediction").points("first_visit_prediction") == 4.5


def test_a_new_course_is_private_and_a_rerun_loses_nothing(tmp_path):
    course, chosen = tmp_path / "new", ("--assignment", "prediction", "--assignment", "control")
    run(tmp_path, "mcrl-grader", "init", course, *chosen)
    assert stat.S_IMODE(course.stat().st_mode) == 0o700
    assert stat.S_IMODE((course / ".seed").stat().st_mode) == 0o600

    append(course / "course.toml", "[assignments.prediction.points]\ndiscounted_returns = 7.25\n")
    append(course / "source/control/control.ipynb", "\n")
    kept = [".seed", "course.toml", "nbgrader_config.py", "source/control/control.ipynb"]
    before = [(course / name).read_bytes() for name in kept]
    assert "control was left as it is" in run(course, "mcrl-grader", "init", ".", *chosen, code=2)
    assert [(course / name).read_bytes() for name in kept] == before
    assert '"points": 7.25' in (course / "source/prediction/prediction.ipynb").read_text()


def test_other_assignments_grade_as_before(taught, course):
    own = "c = get_config()\nc.CourseDirectory.course_id = 'rl-101'"
    (course / "nbgrader_config.py").write_text(own)
    stock.hand_in(course, "plain", [stock.write_stock_source(course)])
    (course / "source/control").mkdir()
    (course / "source/control/week1.ipynb").write_text("{}")
    output = run(course, "mcrl-grader", "init", ".", "--assignment", "control", code=2)
    assert "source/control is another assignment of yours" in output
    assert [path.name for path in (course / "source/control").iterdir()] == ["week1.ipynb"]
    assert (course / "nbgrader_config.py").read_text().startswith(f"{own}\n")

    run(course, "nbgrader", "generate_assignment", "plain")
    hand_in(course, "s001", "toy.ipynb", taught.book())
    run(course, "nbgrader", "autograde", "*")
    rows = exported(course, "plain")
    assert (rows["s00000"]["score"], rows["s001"]["score"]) == ("5.0", "0.0")
    assert automatic_scores(course)["s001"]["total"] == 2


@pytest.mark.parametrize("since", ["autograde", "generate_assignment"])
def test_without_our_configuration_nothing_runs_and_nothing_is_awarded(taught, course, since):
    config = course / "nbgrader_config.py"
    config.write_text(config.read_text().replace(CONFIG_LINE, ""))
    if since == "generate_assignment":
        run(course, "nbgrader", "generate_assignment", "toy", "--force")
    else:
        append(config, "c.ExecutePreprocessor.kernel_name = 'python3'\n")
    trace = course / "it-ran"
    honest = json.loads(taught.book()) | {"metadata": taught.fetched["metadata"]}
    code = {"cell_type": "code", "outputs": [], "execution_count": None, "metadata": {}}
    code["source"] = f"open({str(trace)!r}, 'w')"
    flags = {"schema_version": 3, "grade": True, "locked": False, "solution": False, "points": 2}
    forged = code | {"metadata": {"nbgrader": flags | {"grade_id": "total-marks"}}}
    for student, cells in (("honest", honest["cells"]), ("bare", [code]), ("forger", [forged])):
        hand_in(course, student, "toy.ipynb", json.dumps(honest | {"cells": cells}))

    assert CONFIG_LINE in run(course, "nbgrader", "autograde", "toy", code=1)
    assert not trace.exists()
    scores = automatic_scores(course)
    assert len(scores) == 3
    assert {score for each in scores.values() for score in each.values()} == {None}


def test_what_other_users_can_read_is_named_with_its_cure():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        course = Path(name)
        (course / ".seed").touch()
        (course / ".seed").chmod(0o644)
        course.chmod(0o711)

        def found():
            return [each for each in exposures(course, groupshared=False) if name in each]

        sources, seed = found()
        for advice, left in ((seed, [sources]), (sources, [])):
            subprocess.run(shlex.split(advice.partition("Run: ")[2]), check=True)
            assert found() == left
