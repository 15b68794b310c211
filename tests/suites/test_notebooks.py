import os
import re
import subprocess
import sys

import pytest
from nbclient import NotebookClient

from mcrl.envs import uniform_policy
from mcrl.plots import off_policy
from mcrl.plots.importance_sampling import random_walks
from mcrl_grader.course import source
from mcrl_grader.course.layout import BUILT_IN, Assignment
from mcrl_reference import estimators

SHOW = """\
from matplotlib import pyplot
def show():
    drawn = [axes for axes in pyplot.gcf().axes if axes.axison or axes.name == "3d"]
    print("shown, labelled:", all(axes.get_xlabel() and axes.get_ylabel() for axes in drawn))
    pyplot.close()
pyplot.show = show
"""


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_solution_notebook_runs_in_a_real_kernel_and_draws_figures(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MCRL_SCALE", "0.01")
    book = source.notebook(Assignment.built_in(name), solutions=True)
    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    assert not [o.text for o in outputs if re.search("skipped|stopped", o.get("text", ""))]
    assert not [o for o in outputs if "waiting" in o.get("data", {}).get("text/plain", "")]


def test_a_script_shows_labelled_figures_on_a_windows_console(tmp_path):
    script = tmp_path / "prediction.py"
    script.write_text(SHOW + Assignment.built_in("prediction").source.read_text("utf-8"), "utf-8")
    env = os.environ | {"MCRL_SCALE": "0.002", "MPLBACKEND": "Agg", "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, script], env=env, capture_output=True, check=True)
    assert done.stdout.count(b"shown, labelled: True") == 5
    assert b"G_0 = R_1 + gamma G_1" in done.stdout


def test_the_kits_short_cut_gives_the_reference_estimates():
    for grid in off_policy.grids().values():
        walks = random_walks(grid.mdp, 300, seed=1)
        problem = (walks, grid.target, uniform_policy(grid.mdp), grid.mdp.gamma)
        ordinary, weighted = off_policy.estimates(grid, walks)
        assert ordinary == pytest.approx(estimators.ordinary_is(*problem))
        assert weighted == pytest.approx(estimators.weighted_is(*problem))
