"""What the machine does to a student's process is never their score."""

import os
import resource
import signal
import subprocess

import pyseccomp
import pytest

from mcrl_grader.engine.grader import Grader
from mcrl_grader.sandbox.session import Session
from no_landlock import remove_system_call
from toy import COURSE, FULL_MARKS, SOLUTION, grade_command, write_class

PR_SET_SECCOMP = 22


def no_landlock_or_chroot():
    remove_system_call("landlock_create_ruleset")
    remove_system_call("chroot")


def no_seccomp():
    remove_system_call("prctl", pyseccomp.Arg(0, pyseccomp.EQ, PR_SET_SECCOMP))


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (no_landlock_or_chroot, "no Landlock"),
        (no_seccomp, "no seccomp filters"),
        (few_files, "only 48 open files"),
    ],
)
def test_an_unfit_machine_gets_one_refusal(tmp_path, machine, cause):
    submissions = write_class(tmp_path / "in", {"s001": SOLUTION})
    command = grade_command(submissions, tmp_path / "out")
    run = subprocess.run(command, preexec_fn=machine, capture_output=True, text=True)
    [refusal] = run.stderr.splitlines()
    assert run.returncode == 2
    assert cause in refusal


@pytest.fixture(scope="module")
def grader():
    with Grader(COURSE, "toy", 1) as grader:
        yield grader


@pytest.mark.parametrize(
    ("number", "outcome"),
    [
        (signal.SIGSEGV, ("graded", FULL_MARKS)),
        (signal.SIGTERM, ("grader_error", None)),
        (signal.SIGINT, ("grader_error", None)),
        (signal.SIGABRT, ("grader_error", None)),
    ],
)
def test_a_signal_from_outside_costs_the_student_nothing(grader, monkeypatch, number, outcome):
    send, unsent = Session._send, [number]

    def signal_and_send(session, body):
        if session._selection.exercise == "mean" and unsent:
            os.kill(session._clocks.process.pid, unsent.pop())
        send(session, body)

    monkeypatch.setattr(Session, "_send", signal_and_send)
    record = grader.grade("s001", "toy.py", SOLUTION.encode())
    assert not unsent
    assert (record.status, record.score) == outcome
