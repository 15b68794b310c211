"""A student's first hour, in real JupyterLab and Chromium. The tests share one server."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

from browser import browser  # noqa: F401
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.course.public_data import public_data
from mcrl_grader.release.contents import assignment_files, kit_files
from mcrl_grader.release.folder import write_release
from toy_assignment import release_toy

PATIENCE = 90_000  # ms
TOTAL = "def total(numbers):\n    return {}"


class Lab:
    """One notebook at a time. Cells are found by their ids."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def open(self, path):
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(
            """path => { const panel = jupyterapp.shell.currentWidget;
                return panel?.context?.path === path && panel.context.isReady
                    && panel.sessionContext.session?.kernel?.status === "idle" }""",
            arg=path,
        )
        self.notebook = self.page.locator(
            f"[id='{self.page.evaluate('jupyterapp.shell.currentWidget.id')}']"
        )

    def cell(self, cell_id):
        index = self.page.evaluate(
            """id => { const book = jupyterapp.shell.currentWidget.content;
                return book.activeCellIndex = book.widgets.findIndex(c => c.model.id === id) }""",
            cell_id,
        )
        assert index >= 0
        return self.notebook.locator(".jp-Cell").nth(index)

    def run(self, cell_id, typed=None):
        """The cell's output."""
        cell = self.cell(cell_id)
        if typed is not None:
            cell.locator(".cm-content").fill(typed)
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")

    def save(self):
        self.command("docmanager:save")


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):  # noqa: F811
    home = tmp_path_factory.mktemp("lab")
    folder, assignment = release_toy(home), Assignment.built_in("off_policy")
    files = assignment_files(Course(), assignment, public_data(assignment))
    write_release(folder, kit_files(Course()) | files)
    shutil.copy(folder / "sums.ipynb", folder / "sums (1).ipynb")
    settings = home / "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # every cell is in the page
    token = secrets.token_hex()
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR")
    env = os.environ | {place: str(home / place) for place in places}
    env |= {"JUPYTER_TOKEN": token, "JUPYTERLAB_SETTINGS_DIR": str(home / "settings")}
    options = [
        *("--ip=127.0.0.1", "--port=0", "--allow-root", "--no-browser", "--core-mode"),
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=env)
    try:
        deadline, sockets = time.monotonic() + 120, psutil.Process(server.pid).net_connections
        while not (ports := [each.laddr.port for each in sockets() if each.status == "LISTEN"]):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.route(lambda url: url.startswith("https:"), lambda route: route.abort())
        page.set_default_timeout(PATIENCE)
        page.goto(f"http://127.0.0.1:{ports[0]}/lab?token={token}")
        page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
        yield Lab(page, folder)
        page.close()
    finally:
        server.terminate()
        server.wait()


def says(output, text):
    expect(output).to_contain_text(text, timeout=PATIENCE)


def test_run_all_on_an_untouched_notebook_reaches_the_end(lab):
    lab.open("off_policy.ipynb")
    lab.command("notebook:run-all-cells")
    says(lab.cell("mcrl-ready"), "The saved off_policy.ipynb is not finished")
    notebook = lab.notebook
    says(notebook, "Experiment skipped: it needs per_decision_is and variance_by_state")
    says(notebook, re.compile(r"Task \(per_decision_is, \d+ points\)"))
    assert notebook.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    assert notebook.locator(".jp-RenderedImage").count() == 2  # the worlds need no answer


@pytest.fixture(scope="module")
def sums(lab):
    """A renamed copy, with the untouched original beside it."""
    lab.open("sums (1).ipynb")
    says(lab.run("check-total"), "Run the cell that defines it")
    lab.command("notebook:run-all-above")
    return lab


def test_a_wrong_answer_is_made_right_and_stale_code_is_never_green(sums):
    sums.run("total", TOTAL.format("numbers[-1]"))
    says(sums.run("check-total"), "Only the last number counts.")
    sums.run("total", "def add(xs):\n    return sum(xs)\n" + TOTAL.format("add(numbers)"))
    says(sums.run("check-total"), "passes total")
    sums.run("total", "def plus(xs):\n    return sum(xs)\n" + TOTAL.format("add(numbers)"))
    says(sums.run("check-total"), "Only the kernel still has `add`")
    sums.run("total", TOTAL.format("sum(numbers"))
    says(sums.run("check-total"), "has a syntax error")
    sums.run("total", TOTAL.format("sum(numbers)"))
    says(sums.run("check-total"), "passes total")


def test_a_formula_is_shown_back_typeset(sums):
    sums.run("triangle", 'triangle = "2^n+1 / 2*n"')
    output = sums.run("check-triangle")
    says(output, "(2^n) + ((1/2)*n)")
    expect(output.locator("mjx-container mjx-mfrac")).to_have_count(1, timeout=PATIENCE)
    output.get_by_text("Hint 1").click()
    expect(output.get_by_text("Pair the ends.")).to_be_visible()


def test_the_last_cell_judges_the_saved_file(sums):
    sums.save()
    sums.run("total", TOTAL.format("sum(list(numbers))"))
    sums.run("mean", "def mean(numbers):\n    return total(numbers) / len(numbers)")
    sums.run("triangle", 'triangle = "(n^2 + n) / 2"')
    says(sums.run("mcrl-ready"), "sums (1).ipynb lacks your latest total, mean, triangle")
    sums.save()
    says(sums.run("mcrl-ready"), "The saved sums (1).ipynb is ready")
    saved = nbformat.read(sums.folder / "sums (1).ipynb", 4)
    assert any("sum(list(numbers))" in cell.source for cell in saved.cells)
