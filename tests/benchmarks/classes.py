"""Large simulated classes, and `grade` timed on them as a command."""

import contextlib
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil

from mcrl.public import Maths, load_pack
from mcrl.submission import Cell, Program
from mcrl_grader.course import catalogue
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.simulation import as_notebook, hand_in, right_texts
from mcrl_grader.records import read_records

PROGRAM = Path(sys.executable).with_name("mcrl-grader")


def texts(name, count):
    """Complete work: each third has a catalogued bug, and the others rotate the right solutions.

    Every text spells its formulas in its own way, so that no verdict comes from a cache.
    """
    assignment, random = Assignment.built_in(name), Random(0)
    rights, bugs = list(right_texts(assignment).values()), catalogue.bugs(assignment)
    formulas = tuple(n for n, e in load_pack(assignment.public).items() if isinstance(e, Maths))
    for number in range(count):
        buggy = number % 3 == 2
        text = catalogue.apply(random.choice(bugs), rights[0]) if buggy else random.choice(rights)
        spelled = (f"{n} = {respelled(a, number + 2)!r}\n" for n, a in answers(text, formulas))
        yield f"{text}\n# %%\n{''.join(spelled)}# {number}\n"


@cache
def answers(text, names):
    program = Program([Cell("", text)], names)
    return [(name, program.load(name)) for name in names]


def respelled(answer, number):
    if isinstance(answer, list | tuple):
        return [respelled(answer[0], number), *answer[1:]]
    first, *rest = str(answer).strip().replace("$", "").split("\n")
    return "\n".join([f"{first} + {number} - {number}", *rest])


def write_class(folder, name, count):
    for number, text in enumerate(texts(name, count)):
        suffix, content = (".ipynb", as_notebook(text)) if number % 2 else (".py", text)
        hand_in(folder, f"s{number:05}", name + suffix, content)
    return folder


def grade_command(submissions, name, out, *options):
    return [PROGRAM, "grade", submissions, "--assignment", name, "--out", out, *options]


def check_records(out, count):
    """A fast run counts only if it graded everyone rightly."""
    seen = 0
    for seen, record in enumerate(read_records(out), 1):
        is_full = abs(record.score + record.pending - record.max_score) < 1e-6
        assert is_full == (seen % 3 != 0), record
    assert seen == count


class Cost(NamedTuple):
    seconds: float
    all_mb: float = 0  # the peak of all processes together, counting shared pages once
    largest_mb: float = 0  # the peak resident size of any one process


def cost(command, memory=False):
    start, all_mb, largest_mb = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while memory and run.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes = [each.memory_full_info() for each in (run, *run.children(recursive=True))]
                all_mb = max(all_mb, sum(size.pss for size in sizes) / 2**20)
                largest_mb = max(largest_mb, *(size.rss / 2**20 for size in sizes))
            with contextlib.suppress(psutil.TimeoutExpired):
                run.wait(1)
        assert run.wait() == 0, command
    return Cost(time.perf_counter() - start, all_mb, largest_mb)
