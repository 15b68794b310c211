import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import no_landlock
from mcrl_grader.course.settings import Settings
from mcrl_grader.engine.grader import Grader, Unconfined
from mcrl_grader.records import read_records
from mcrl_grader.sandbox.launcher import Spawner
from mcrl_grader.sandbox.self_test import confinement_problem
from toy import COURSE, FULL_MARKS, SOLUTION, grade_command, write_class


def test_the_self_test_notices_every_missing_wall():
    class Boastful(Spawner):
        def problem(self):
            return ""

    with closing(Boastful()) as launcher:
        problem = confinement_problem(launcher, [Path(__file__)])
    for breach in (f"read {__file__}", "write", "socket", "signal", "process", "limits"):
        assert breach in problem


def test_without_landlock_root_gets_a_jail_and_others_a_refusal(tmp_path):
    suite = COURSE.assignment("toy").suite_files[0]
    snoop = f"{SOLUTION}\ndef mean(numbers): raise ValueError(open({str(suite)!r}).read())"
    submissions = write_class(tmp_path / "in", {"s001": SOLUTION, "s002": snoop})
    command = grade_command(submissions, tmp_path / "out", "--jobs", 1)
    run = subprocess.run([sys.executable, no_landlock.__file__, *command], capture_output=True)
    if os.geteuid():
        assert (run.returncode, list(read_records(tmp_path / "out"))) == (2, [])
        assert b"WSL2" in run.stderr
    else:
        right, snooping = read_records(tmp_path / "out")
        assert right.score == FULL_MARKS
        assert "FileNotFoundError" in snooping.exercises["mean"].message


def test_an_extra_import_brings_its_dependencies(grade):
    code = "def mean(xs):\n import jinja2\n return sum(xs) / len(xs)"
    assert "jinja2" in grade(code).exercises["mean"].message
    with Grader(replace(COURSE, settings=Settings(extra_imports=("jinja2",))), "toy", 1) as grader:
        assert grader.grade("s001", "toy.py", code.encode()).exercises["mean"].status == "passed"


def test_an_extra_import_cannot_open_the_reference():
    with pytest.raises(Unconfined, match="mcrl_reference"):
        Grader(replace(COURSE, settings=Settings(extra_imports=("mcrl_reference",))), "toy", 1)


def test_scipy_and_sympy_can_be_used():
    code = "def mean(xs):\n import scipy.special, sympy\n return sympy.Rational(sum(xs), len(xs))"
    with Grader(replace(COURSE, settings=Settings()), "toy", 1) as grader:
        assert grader.grade("s001", "toy.py", code.encode()).exercises["mean"].status == "passed"
