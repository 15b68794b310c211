import runpy

import pytest

from mcrl.checking.notebook import check_namespace
from toy_assignment import SOURCE, edited, release_toy

LOOP = "    running = 0\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(release := release_toy(tmp_path))

    def run(text, exercise):
        if text:
            (release / "sums.py").write_text(text.replace("mean([1, 2])", "0"), encoding="utf-8")
        namespace = {}
        exec(
            compile((release / "sums.py").read_text("utf-8"), release / "sums.py", "exec"),
            namespace,
        )
        return check_namespace(namespace, "sums", exercise, seconds=0.5)

    return run


def statuses(checked):
    return [result.status for result in checked.results]


def test_live_definitions_are_checked(check):
    assert statuses(check(None, None)) == ["unanswered"] * 3
    assert statuses(check(SOURCE, None)) == ["passed"] * 3
    buggy = edited("running +=", "running =")
    assert "Only the last number counts." in check(buggy, "total")._repr_html_()
    assert statuses(check(buggy, "mean")) == ["waiting"]


def test_a_students_text_stays_text(check):
    page = check(edited("return running", "return '<script>'"), "total")._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("while True: pass", "never ends?\nin total, line 20: while True: pass"),
        ("import time; time.sleep(2)", "restart the kernel"),
        ("import os; os._exit(0)", "nor end Python"),
    ],
)
def test_the_kernel_survives(check, line, said):
    (result,) = check(edited(LOOP, f"    {line}\n{LOOP}"), "total").results
    assert said in result.problem


def test_running_the_stub_does_nothing(tmp_path, capsys):
    assert runpy.run_path(release_toy(tmp_path) / "sums.py", run_name="__main__")["UNIT"] == 1
    assert capsys.readouterr().out == ""
