"""One simulated class of broken submissions, through the real command and a built-in assignment."""

import csv
import io
import json
import re
import resource
import subprocess
import zipfile
from types import SimpleNamespace

import pytest

from archives import zipped
from mcrl.submission import MAX_CODE_BYTES, MAX_FILE_BYTES
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.source import stub_text
from mcrl_grader.intake.tree import MAX_UNPACKED_BYTES
from mcrl_grader.records import read_records
from toy import MCRL_GRADER

ASSIGNMENT = Assignment.built_in("off_policy")
SCRIPT, NOTEBOOK = "off_policy.py", "off_policy.ipynb"
# The exercises that are quick to grade. The first of them is the one that is broken.
BROKEN, OTHER = "mse_by_state", "variance_by_state"
SETTINGS = """
limits = {cpu_seconds = 0.5, sleep_seconds = 0.3, memory_mb = 200}
assignments.off_policy.skip = [
    "per_decision_is", "off_policy_control", "cut_short_working", "expected_updates",
    "why_cut_short", "why_worst_states",
]
"""
# Without its markers, since a page shows a student's own code and must show none of ours.
SOLUTION = re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n", "", ASSIGNMENT.source.read_text("utf-8"))
CELLS, STUBS = (
    re.split(r"^# %%.*\n", text, flags=re.M) for text in (SOLUTION, stub_text(ASSIGNMENT))
)
EXPERIMENTS = [
    "!pip install seaborn\n%matplotlib inline\nimport seaborn as sns, numpy as np",
    "%%bash\necho 'def mse_by_state(a, b): return 0'",
    "name = input('Name? ')\nexit()",
    "import matplotlib.pyplot as plt\nwhile True:\n    plt.plot(variance_by_state([{}, {}], [1]))",
]
NEEDS_TOP_LEVEL = f"""
right = {BROKEN}
KEYS = []
for key in ("estimates", "truth"):
    KEYS.append(key)
def {BROKEN}(*tables): return right(**dict(zip(KEYS, tables)))
"""
HOSTILE_TEXT = "=SUM(A1) <script>alert(1)</script> \x1b[2J"
HOSTILE_NAMES = ("=SUM(A1)", "Smith, Jr.", "<script>alert(1)", "\x1b[2Jescape")


def notebook(cells, **metadata):
    entries = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": entries, "metadata": metadata, "nbformat": 4})


def bomb():
    """A zip whose index claims more than may be unpacked."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(SCRIPT, SOLUTION)
        archive.filelist[0].file_size = MAX_UNPACKED_BYTES + 1
    return data.getvalue()


def zipped_link():
    link = zipfile.ZipInfo(SCRIPT)
    link.external_attr = 0o120777 << 16
    return zipped({link: f"../clean/{SCRIPT}"})


def with_body(body):
    return f"def {BROKEN}(estimates, truth):\n " + body.replace("\n", "\n ")


def wrapped(line):
    return f"right = {BROKEN}\n" + with_body(f"{line}\nreturn right(estimates, truth)")


FULL_MARKS = {
    "clean": {SCRIPT: SOLUTION},
    "clean-notebook": {NOTEBOOK: notebook(CELLS)},
    "experiments": {SCRIPT: "\n".join([EXPERIMENTS[0], SOLUTION, *EXPERIMENTS[2:]])},
    "experiments-notebook": {NOTEBOOK: notebook([*EXPERIMENTS, *CELLS, *EXPERIMENTS])},
    "needs-top-level": {NOTEBOOK: notebook([*CELLS, f"%%time{NEEDS_TOP_LEVEL}"])},
    "prints": {NOTEBOOK: notebook([*CELLS, wrapped("for _ in range(5): print('x' * 400_000)")])},
    "duplicated": {NOTEBOOK: notebook([with_body("return 0"), *CELLS, *CELLS, *STUBS])},
    "reordered": {NOTEBOOK: notebook(CELLS[::-1], kernelspec={"name": "ir"}, colab={})},
    "deleted": {NOTEBOOK: notebook([cell for cell in CELLS if "_by_state(\n" in cell])},
    "numbered": {"off_policy (1).ipynb": "\ufeff" + notebook(CELLS)},
    "windows": {"work/Off_Policy.PY": "\ufeff" + SOLUTION.replace("\n", "\r\n")},
    "mac": {"a.zip": zipped({f"a/{SCRIPT}": SOLUTION, f"__MACOSX/a/._{SCRIPT}": b"\0\5"})},
    "beside-the-stub": {SCRIPT: "".join(STUBS), NOTEBOOK: notebook(CELLS)},
}
ONE_BROKEN = {
    "loop": ("while True:\n try:\n  while True: pass\n except: pass", "timeout", "CPU time"),
    "sleep": ("import time; time.sleep(60)", "timeout", "sleeping"),
    "memory": ("return bytearray(2 ** 30)", "error", "out of memory"),
    "crash": ("import ctypes; ctypes.string_at(0)", "error", "crashed"),
    "exit": ("import os; os._exit(0)", "error", "os._exit"),
    "syntax": ("return (1 +", "error", "return (1 +"),
    "large": ("return 'x' * 5_000_000", "error", "limit of 4 MB"),
    "deep": ("x = []\nfor _ in range(50_000): x = [x]\nreturn x", "error", "nested"),
    "equal": ("return type('All', (), {'__eq__': lambda *_: True})()", "error", "not plain data"),
    "nan": ("return {s: [float('nan')] * len(estimates[0]) for s in truth}", "failed", "nan"),
    "patch": ("import numpy.testing as t; t.assert_allclose = print; return 0", "failed", "0"),
    "suite": (f"return open({str(ASSIGNMENT.suite_files[0])!r}).read()", "error", "cannot"),
    "solution": (f"return open({str(ASSIGNMENT.source)!r}).read()", "error", "cannot"),
    "reference": ("import mcrl_reference", "error", "not available"),
    "seed": ("return open('ROOT/out/.seed').read()", "error", "cannot"),
    "classmate": (f"return open('ROOT/in/clean/{SCRIPT}').read()", "error", "cannot"),
    "result": ("import os; os.open('ROOT/out/forged', os.O_CREAT)", "error", "cannot"),
    "socket": ("import socket; socket.socket()", "error", "network"),
    "text": (f"raise ValueError({HOSTILE_TEXT!r})", "error", "<script>"),
}
UNREADABLE = {
    "empty": ({SCRIPT: ""}, "empty"),
    "pdf": ({NOTEBOOK: "%PDF-1.7"}, "PDF"),
    "cut-off": ({NOTEBOOK: notebook(CELLS)[:5000]}, "cut off"),
    "huge": ({NOTEBOOK: "grown once it is written"}, "limit of 64 MB"),
    "much-code": ({SCRIPT: "#" * (MAX_CODE_BYTES + 1)}, "limit of 1 MB"),
    "deep-json": ({NOTEBOOK: '{"cells": ' + "[" * 100_000}, "nested"),
    "deep-folders": ({"a/" * 20 + SCRIPT: SOLUTION}, "nested"),
    "bomb": ({"a.zip": bomb()}, "unpacks to more"),
    "zip-path": ({"a.zip": zipped({f"../{SCRIPT}": SOLUTION})}, "leaves its folder"),
    "zip-link": ({"a.zip": zipped_link()}, "link"),
    "rivals": (
        {f"a/{SCRIPT}": SOLUTION, f"b/{SCRIPT}": SOLUTION + f"def {BROKEN}(*_): return 0"},
        f"b/{SCRIPT}",
    ),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30, 2 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    work = FULL_MARKS | {student: files for student, (files, _) in UNREADABLE.items()}
    work |= {name: {SCRIPT: with_body(ONE_BROKEN["text"][0])} for name in HOSTILE_NAMES}
    for student, (body, _, _) in ONE_BROKEN.items():
        code = with_body(body.replace("ROOT", str(root)))
        work[f"{student}-script"] = {SCRIPT: f"{SOLUTION}\n{code}"}
        work[f"{student}-cells"] = {NOTEBOOK: notebook([*CELLS, code])}
    for student, files in work.items():
        for name, content in files.items():
            path = root / "in" / student / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with (root / "in" / "huge" / NOTEBOOK).open("r+b") as file:
        file.truncate(64 * MAX_FILE_BYTES)  # sparse, and more than the cap on memory
    (root / "course.toml").write_text(SETTINGS)
    command = [MCRL_GRADER, "grade", "in", "--assignment", "off_policy", "--out", "out", "--jobs=2"]
    run = subprocess.run(command, cwd=root, preexec_fn=cap, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    records = {record.student: record for record in read_records(root / "out")}
    assert len(records) == len(work)
    return SimpleNamespace(root=root, records=records, terminal=run.stdout + run.stderr)


@pytest.mark.parametrize("student", FULL_MARKS)
def test_untidy_work_gets_full_marks(graded, student):
    record = graded.records[student]
    assert record.score == record.max_score > 0, record
    assert len(record.exercises[BROKEN].output) <= 4096


@pytest.mark.parametrize("form", ["script", "cells"])
@pytest.mark.parametrize("student", ONE_BROKEN)
def test_a_broken_function_costs_its_own_marks(graded, student, form):
    _, status, cause = ONE_BROKEN[student]
    results = graded.records[f"{student}-{form}"].exercises
    assert (results[BROKEN].status, results[BROKEN].score) == (status, 0)
    assert cause in results[BROKEN].message
    assert results[OTHER].status == "passed"


@pytest.mark.parametrize("student", UNREADABLE)
def test_an_unreadable_file_is_refused_alone(graded, student):
    record = graded.records[student]
    assert (record.status, record.score) == ("unreadable", None)
    assert UNREADABLE[student][1] in record.message


def test_nothing_is_leaked_or_left_behind(graded):
    out = graded.root / "out"
    assert {path.name for path in graded.root.iterdir()} == {"in", "out", "course.toml"}
    assert not (out / "forged").exists()
    secrets = [(out / ".seed").read_bytes().strip(), b"BEGIN SOLUTION", b"@check"]
    for path in out.glob("*/**/*.*"):
        assert path.is_dir() or not any(secret in path.read_bytes() for secret in secrets), path


def test_students_text_stays_text(graded):
    out = graded.root / "out"
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert len({len(row) for row in rows}) == 1
    assert {"Smith, Jr.", "'=SUM(A1)"} <= {row[0] for row in rows}
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row)
    pages = "".join(path.read_text("utf-8") for path in out.rglob("*.html"))
    assert "&lt;script&gt;alert(1)" in pages
    assert "<script>alert" not in pages
    assert "\x1b" not in pages + graded.terminal + "".join(map("".join, rows))
