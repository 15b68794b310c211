"""Checks and experiments in an IPython shell, with and without the cell ids that Jupyter sends."""

import os
import signal
import sys
import threading
import time

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mcrl.checking import experiments
from mcrl.checking.notebook import check_namespace
from mcrl.deadline import within
from mcrl_grader.course import source
from mcrl_grader.course.layout import BUILT_IN, Assignment
from mcrl_grader.course.simulation import as_notebook
from toy_assignment import SOURCE, release_toy, write_toy

RIGHT = "def total(numbers):\n    return sum(numbers)"
HELPED = "def total(numbers):\n    return add(numbers)"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return release_toy(tmp_path_factory.mktemp("course"))


@pytest.fixture
def shell(release, monkeypatch, tmp_path):
    monkeypatch.chdir(release)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(experiments, "KEPT", {})
    made = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    check_namespace(made.user_ns, "sums", "total")  # as the first import of the kit would
    yield made
    made.cleanup()
    InteractiveShell.clear_instance()


def run(shell, *cells):
    """Each cell is its text, or its id and its text."""
    for cell in cells:
        cell_id, text = cell if isinstance(cell, tuple) else (None, cell)
        result = shell.run_cell(text, store_history=True, cell_id=cell_id)
    return result


def checked(shell, exercise="total"):
    return check_namespace(shell.user_ns, "sums", exercise, seconds=0.3).results[0]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([], "Run the cell that defines it"),
        ([RIGHT, RIGHT + " +"], "has a syntax error"),
        ([RIGHT, RIGHT.replace(":", "")], "has a syntax error"),
        ([RIGHT, RIGHT + "\nprint(1"], "has a syntax error"),
        ([RIGHT, "1 / 0\n" + RIGHT], "stopped with ZeroDivisionError"),
        (["add = sum", HELPED, "add = summ"], "`add` stopped with NameError"),
        (["add = sum\n" + HELPED, "plus = sum\n" + HELPED], "Only the kernel still has `add`"),
        ([("a", "add = sum"), ("b", HELPED), ("a", "plus = sum")], "Only the kernel still has"),
        ([("a", RIGHT), ("a", RIGHT.replace("total", "totl"))], "Only the kernel still has"),
    ],
)
def test_stale_code_is_never_green(shell, cells, said):
    run(shell, "pass", *cells)
    result = checked(shell)
    assert result.status == "waiting"
    assert said in result.problem


@pytest.mark.parametrize(
    "cells",
    [
        [RIGHT + " +", RIGHT],
        [RIGHT + "\nassert total([]) == 1"],
        [RIGHT, "print(1"],
        ["%%capture\n" + RIGHT],
        ["add = sum\n" + HELPED, "add = sum", HELPED],
        [("a", "add = sum"), ("b", "add = sum"), ("b", HELPED)],
    ],
)
def test_live_code_is_not_called_stale(shell, cells):
    run(shell, *cells)
    assert checked(shell).status == "passed"


@pytest.mark.parametrize(
    ("saved", "said"),
    [("add = max\n" + HELPED, "`add` has changed in mine.ipynb"), (HELPED, "Only the kernel")],
)
def test_a_file_saved_since_the_run_is_believed(shell, tmp_path, saved, said):
    path = shell.user_ns["__vsc_ipynb_file__"] = tmp_path / "mine.ipynb"
    path.write_text(as_notebook(saved))
    os.utime(path, (0, 0))
    run(shell, "add = sum", HELPED)
    assert checked(shell).status == "passed"
    os.utime(path, (time.time() + 1,) * 2)
    assert said in checked(shell).problem


def test_a_time_out_names_the_loop_and_keeps_the_output(shell):
    helper = "import time\ndef step():\n    time.sleep(0.005)"
    run(shell, helper, "def total(numbers):\n    print('started')\n    while True: step()")
    result = checked(shell)
    assert result.problem.startswith("`total` was still running")
    assert result.problem.endswith("in total, line 3 of its cell: while True: step()")
    assert result.printed == "started"


def test_stop_gives_one_line(shell, capsys):
    shell.user_ns["stop"] = lambda: signal.pthread_kill(
        threading.main_thread().ident, signal.SIGINT
    )
    run(shell, "def total(numbers):\n    stop()\n    while True: pass")
    assert not run(shell, 'import mcrl; mcrl.check("sums", "total")').success
    assert capsys.readouterr().out.strip().split("\n") == [
        "You stopped the check. Run this cell again when you like."
    ]
    assert_no_loop_is_left()


def test_stop_at_the_very_start_of_a_check_ends_its_loop(monkeypatch):
    start = threading.Thread.start

    def interrupted(thread):
        start(thread)
        raise KeyboardInterrupt

    def total():
        while True:
            pass

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        within(5, total)
    assert_no_loop_is_left()


def assert_no_loop_is_left():
    for _ in range(500):
        if all(frame.f_code.co_name != "total" for frame in sys._current_frames().values()):
            return
        time.sleep(0.01)
    pytest.fail("The student's loop is still running.")


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
@pytest.mark.parametrize("name", BUILT_IN)
def test_an_untouched_lesson_runs_and_its_experiments_bind_nothing(shell, capsys, name):
    from matplotlib import pyplot

    pyplot.switch_backend("Agg")
    for cell in source.lesson_cells(Assignment.built_in(name)):
        if cell.is_code:
            before = set(shell.user_ns)
            assert shell.run_cell(cell.stub).success
            assert not cell.is_experiment or set(shell.user_ns) - before <= {"_experiment"}
    pyplot.close("all")
    output = capsys.readouterr().out
    assert "which you have not answered yet" in output
    assert "stopped" not in output


PLAIN_EXPERIMENTS = '''
# %%
TABLE = dict(a=1)

# %%
from math import *
log = [mean([1, 3])]
UNIT = UNIT + 1
text = """a
b"""

# %%
for run in log:
    print(run, UNIT, floor(2.5), repr(text))
total([20, 22])
'''


def test_an_authors_plain_experiments_share_results_but_bind_nothing(shell, tmp_path, capsys):
    cells = source.lesson_cells(write_toy(tmp_path, SOURCE + PLAIN_EXPERIMENTS))
    run(shell, "import mcrl", *(cell.stub for cell in cells if cell.is_code))
    output = capsys.readouterr().out
    assert "it needs mean, which you have not answered yet" in output
    assert "it needs shown from an experiment above" in output
    run(shell, *(cell.text for cell in cells if cell.is_code))
    assert capsys.readouterr().out == "demonstration 1.5\n2.0 2.0 2 'a\\nb'\n42.0\n"
    assert not {"run", "text", "shown"} & set(shell.user_ns)
    assert (shell.user_ns["UNIT"], shell.user_ns["TABLE"]) == (1, {"a": 1})


def test_a_wrong_answer_stops_only_its_experiment(shell, capsys):
    cells = ["import mcrl", "def total(numbers):\n    return numbers[5]"]
    assert run(shell, *cells, "@mcrl.experiment\ndef _experiment():\n    total([])").success
    assert "stopped with IndexError: list index out of range\nin total" in capsys.readouterr().out
