"""One course is taken as far as `autograde`. Tests that change it work on a copy."""

import copy
import json
import shutil
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from archives import zipped
from nbgrader_course import add_toy, hand_in, run

HOSTILE = "</pre><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'> $$**b**"


def cell(source, kind="code", **fields):
    return {"cell_type": kind, "source": source, "metadata": {}, **fields}


def through_the_exchange(solved, released):
    """By student: a file name, and the cells in it."""
    stripped = [{**each, "metadata": {}} for each in solved]
    saved = {"output_type": "display_data", "data": {"text/html": HOSTILE}, "metadata": {}}
    hostile = [
        cell(HOSTILE, "markdown"),
        cell(f"why = {HOSTILE!r}", outputs=[saved]),
        cell(f"def mean(numbers):\n    print({HOSTILE!r})\n    raise ValueError({HOSTILE!r})"),
    ]
    return {
        "right": ("toy.ipynb", solved),
        "buggy": ("toy.ipynb", [*solved, cell("def total(numbers):\n    return sum(numbers[1:])")]),
        "blank": ("toy.ipynb", released),
        "duplicated": ("toy.ipynb", solved + solved + released),
        "stripped": ("toy.ipynb", stripped[::-1]),
        "renamed": ("Toy (1).ipynb", solved),
        "hostile": ("toy.ipynb", solved + hostile),
    }


def broken_means(course, port):
    """By student, a body for `mean`."""
    right = "return sum(numbers) / len(numbers)"
    return {
        "loops": "while True:\n        try: 9 ** 99\n        except: pass",
        "sleeps": "import time; time.sleep(60)",
        "memory": "return bytearray(2 ** 30)",
        "crashes": "import ctypes; ctypes.string_at(0)",
        "exits": "import os; os._exit(0)",
        "syntax": "return (1 +",
        "equal": "return type('All', (), {'__eq__': lambda *_: True})()",
        "nan": "import numpy.testing as t; t.assert_allclose = print; return float('nan')",
        "seed": f"raise ValueError(open({str(course / '.seed')!r}).read())",
        "source": f"open({str(course / 'source/toy/toy.ipynb')!r}); {right}",
        "classmate": f"open({str(course / 'submitted/right/toy/toy.ipynb')!r}); {right}",
        "writes": f"import os; os.open({str(course / 'gradebook.db')!r}, os.O_RDWR); {right}",
        "socket": f"import socket; socket.create_connection(('127.0.0.1', {port})); {right}",
    }


def odd_files(book, script):
    """Two tables of files by student: those that deserve full marks, and the unreadable."""
    solved, right = book(), "    return sum(numbers) / len(numbers)"
    noise = ["%matplotlib inline\n!pip install x", "%%bash\nls", "import absent", "input()\nexit()"]
    prints = "first = [1]\ndef mean(numbers):\n    if first: print('x' * 50_000_000 * first.pop())"
    full = {
        "experiments": ("toy.ipynb", book(*noise, "while True: pass")),
        "prints": ("toy.ipynb", book(f"{prints}\n{right}")),
        "script": ("Toy.PY", script),
        "nested": ("work/final/toy.ipynb", "\ufeff" + solved.replace("\n", "\r\n")),
        "zipped": ("toy.zip", zipped({"toy.ipynb": solved, "__MACOSX/._toy.ipynb": "x"})),
        "=SUM(A1), <img src=x onerror=window.hacked=1>": ("toy.ipynb", solved),
    }
    unreadable = {
        "empty": ("toy.ipynb", ""),
        "pdf": ("toy.ipynb", "%PDF-1.7"),
        "cut": ("toy.ipynb", solved[:900]),
        "deep": ("toy.ipynb", '{"cells": ' + "[" * 5000 + "]" * 5000 + "}"),
        "huge": ("toy.ipynb", book("#" * 2**21)),
        "escapes": ("toy.zip", zipped({"../toy.ipynb": solved})),
    }
    return full, unreadable


@pytest.fixture(scope="package")
def taught(tmp_path_factory):
    home = tmp_path_factory.mktemp("hub")
    course, desk = home / "rl 101", home / "desk"
    add_toy(course)
    run(home, "mcrl-grader", "init", course, "--assignment", "toy")
    config = course / "nbgrader_config.py"  # never the machine's own exchange, if it has one
    config.write_text(config.read_text().replace("# c.Exchange.root", "c.Exchange.root"))
    (course / "exchange").mkdir(exist_ok=True)
    run(course, "nbgrader", "generate_assignment", "toy")
    run(course, "nbgrader", "release_assignment", "toy")
    shutil.copytree(course, home / "released")

    desk.mkdir()  # a student's, where our configuration is unknown
    settings = {"Exchange.root": str(course / "exchange"), "CourseDirectory.course_id": "rl-101"}
    lines = (f"c.{key} = {value!r}\n" for key, value in settings.items())
    (desk / "nbgrader_config.py").write_text("".join(lines))
    run(desk, "nbgrader", "fetch_assignment", "toy")
    fetched = json.loads((desk / "toy/toy.ipynb").read_text())
    solutions = json.loads((course / "source/toy/toy.ipynb").read_text())["cells"]
    solved = copy.deepcopy(fetched["cells"])
    for answer, solution in zip(solved, solutions, strict=True):
        answer["source"] = solution["source"]

    def book(*more, cells=solved):
        kernel = {"kernelspec": {"name": "conda-env-rl", "display_name": "RL"}}
        cells = [*cells, *map(cell, more)]
        return json.dumps({**fetched, "metadata": kernel, "cells": cells}, indent=1)

    for student, (name, cells) in through_the_exchange(solved, fetched["cells"]).items():
        next(desk.glob("toy/*.ipynb")).unlink()
        (desk / "toy" / name).write_text(book(cells=cells))
        run(desk, "nbgrader", "submit", "toy")
        # Everyone here is one user, so the submission is given its student's name afterwards.
        sent = max(course.glob("exchange/*/inbound/*"), key=lambda path: path.stat().st_mtime_ns)
        sent.rename(sent.with_name(student + sent.name[sent.name.index("+") :]))
    linked = sent.with_name("linked" + sent.name[sent.name.index("+") :])
    linked.mkdir()
    (linked / "toy.ipynb").symlink_to(course / "source/toy/toy.ipynb")
    run(course, "nbgrader", "collect", "toy")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        broken = broken_means(course, listener.getsockname()[1])
        for student, body in broken.items():
            hand_in(course, student, "toy.ipynb", book(f"def mean(numbers):\n    {body}"))
        full, unreadable = odd_files(book, Path(course, "authored/toy/source.py").read_text())
        for student, file in (full | unreadable).items():
            hand_in(course, student, *file)
        hand_in(course, "undated", "toy.ipynb", book(), timestamp="soon")
        log = run(course, "nbgrader", "autograde", "toy")
    return SimpleNamespace(
        course=course,
        desk=desk,
        released=home / "released",
        log=log,
        book=book,
        fetched=fetched,
        hostile=HOSTILE,
        full=["right", "duplicated", "stripped", "renamed", *full],
        broken=list(broken),
        unreadable=[*unreadable, "undated"],
    )


@pytest.fixture
def course(taught, tmp_path):
    """The course as it was released, with no submissions."""
    return shutil.copytree(taught.released, tmp_path / "course")
