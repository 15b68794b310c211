import os
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcrl_grader.errors import NeedsReview, Wrong
from mcrl_grader.maths import Whole, expect_answer, process

SYMBOLS = {"T": Whole(1)}


def test_a_runaway_comparison_goes_to_review_and_the_next_is_marked():
    # Right at every sampled point, and endless to multiply out.
    runaway = "T + max(T - 10^6, 0) (T + log(T) + log(T+1) + log(T+2) + 1)^300"
    with pytest.raises(NeedsReview, match="limits on time and memory"):
        expect_answer(runaway, "T", SYMBOLS)
    expect_answer("2T - T", "T", SYMBOLS)


def test_threads_each_get_their_own_verdict():
    def told(factor):
        with pytest.raises(Wrong) as error:
            expect_answer(f"{factor}", "0", {})
        return str(error.value)

    with ThreadPoolExecutor(4) as pool:
        for factor, message in enumerate(pool.map(told, range(1, 40)), 1):
            assert f"it gives {factor}." in message


def test_a_process_that_cannot_run_is_our_error(monkeypatch):
    monkeypatch.setattr(process, "_comparer", process._Comparer())
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(RuntimeError, match="status 1"):
        expect_answer("T + 41 - 41", "T", SYMBOLS)


CALLER = """
import os, sys
from mcrl_grader.maths import Derived
from mcrl_grader.maths import expect_answer
from mcrl_grader.maths import process
expect_answer("1", Derived("step_mean", eps=0.1, n=4), {})
assert "sympy" not in sys.modules
if os.fork():
    print(process._comparer.process.pid, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="waits on a pidfd")
def test_it_ends_with_a_killed_parent_even_if_a_fork_lives_on():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CALLER], **pipes) as parent:
        ended = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
        assert select.select([ended], [], [], 30)[0]
        os.close(ended)
