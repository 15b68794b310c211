"""A lesson's images and data, from its folder to the handout, the kit and the grader."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import no_landlock
from mcrl.checking.runner import check_file
from mcrl_grader.course import attachments
from mcrl_grader.course.layout import Course, files_in
from mcrl_grader.engine.cluster import worker
from mcrl_grader.engine.job import Job, suite_version
from mcrl_grader.errors import UserError
from mcrl_grader.release import release
from mcrl_grader.release.folder import write_release
from mcrl_grader.release.placing import attachment_files, refuse_clashes, withdrawn
from mcrl_grader.release.vetting import vet
from toy_assignment import SOURCE, edited, write_toy

LESSON = edited(
    "The mean is $\\bar x$.",
    "![A sum](my%20sum.png) The unit is in tests/unit.csv. See source.py, `maps/*.txt`, bugs.toml.",
    edited("number * UNIT", 'number * int(open("tests/unit.csv").read())  # not key.csv'),
)
SENT = ["maps/a.txt", "my sum.png", "tests/unit.csv"]
HIDDEN = ["key.csv", "maps/deep/b.txt", "maps/notes.md", "unit.csv"]
NO_DATA = {"expected": [], "bugs": [], "blanks": []}
READERS = """
import numpy as np
from pathlib import Path
UNIT = np.loadtxt("./tests/unit.csv")

def mean(numbers):
    for name in ("key.csv", "source.py", "../source.py", "maps/deep/b.txt"):
        try:
            return open(name).read()
        except OSError:
            pass
    one = int((Path(__file__).resolve().parent / "maps" / "a.txt").read_text())
    return one * UNIT * sum(numbers) / len(numbers)
"""


def with_files(course, source=LESSON):
    toy = write_toy(course, source)
    for name in SENT + HIDDEN:
        (toy.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (toy.folder / name).write_text("1")
    return toy


def test_named_files_alone_reach_the_handout_the_kit_and_a_cluster(tmp_path):
    toy, out = with_files(tmp_path / "course"), tmp_path / "out"
    course = Course.open(tmp_path / "course")
    release(course, out, ["sums"])
    released = {path.relative_to(out).as_posix() for path in files_in(out)}
    assert released.intersection([*SENT, *HIDDEN, "source.py", "bugs.toml"]) == set(SENT)
    assert attachments.left_behind(toy) == HIDDEN

    (out / "work").mkdir()
    (out / "work/sums.py").write_text(LESSON + READERS)
    assert {result.status for result in check_file(out / "work/sums.py")[1]} == {"passed"}

    job = Job(replace(course, folder=tmp_path / "absent"), "sums", 1)
    worker.accept("run", job, suite_version(toy), course.authored_files())
    right, wrong = (
        worker.grade("run", ("s", "sums.py", text.encode()))
        for text in (LESSON + READERS, LESSON.replace("running +=", "running ="))
    )
    worker.forget("run")
    assert right.score == 3
    assert wrong.exercises["total"].misconception == "last only"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has the jail")
def test_the_root_jail_holds_the_data(tmp_path):
    with_files(tmp_path)
    script = (
        "from mcrl_grader.engine.grader import *\n"
        "with Grader(Course.open(), 'sums', 1) as grader:\n"
        f"    print(grader.grade('s', 'sums.py', {(LESSON + READERS).encode()!r}).score)"
    )
    command = [sys.executable, no_landlock.__file__, sys.executable, "-c", script]
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 3


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("![](Absent.png)", "shows Absent.png"),
        ('<img src="../above.png">', "shows ../above.png"),
        ("Read maps/notes.md.", "names maps/notes.md"),
        ("Load link.csv.", "is a link"),
        ("Load big.npy.", "may have 200 of 20 MB"),
        ("Load copy.txt.", "would leak through copy.txt"),
    ],
)
def test_what_cannot_or_must_not_travel_is_refused(tmp_path, words, said):
    toy = with_files(tmp_path, edited("The mean is", words))
    (toy.folder / "link.csv").symlink_to(toy.source)
    (toy.folder / "copy.txt").write_text(SOURCE)
    with (toy.folder / "big.npy").open("wb") as file:
        file.truncate(21 * 2**20)
    with pytest.raises(UserError, match=said):
        vet(Course.open(tmp_path), toy, dict.fromkeys(("total", "mean", "triangle"), NO_DATA))


def test_a_shared_folder_keeps_each_file_right(tmp_path):
    toy, out = with_files(tmp_path), tmp_path / "out"
    write_release(out, attachment_files(toy))
    other = toy.authored(shutil.copytree(toy.folder, toy.folder.with_name("other")))
    refuse_clashes(out, [other])
    (other.folder / "maps/a.txt").write_text("2")
    with pytest.raises(UserError, match=r"sums and other each have a different maps/a\.txt"):
        refuse_clashes(out, [other])

    toy.source.write_text(LESSON.replace("`maps/*.txt`", ""))
    write_release(out, attachment_files(toy), withdrawn(out, [toy]))
    assert not list(out.rglob("a.txt"))
    assert len(list(out.rglob("unit.csv"))) == 2
