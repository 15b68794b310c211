"""Rerun the unseen wrong functions: `python tests/benchmarks/unseen_mistakes.py [FILE ...]`.

A diagnosis that differs from the first run's is printed beside the true cause, to be judged anew.
"""

import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import BUILT_IN, Course
from mcrl_grader.engine.grader import Grader

SETS = sorted(Path(__file__).with_name("unseen").glob("wrong_functions*.toml"))


def results(cases, alone=False):
    for name in BUILT_IN:
        with Grader(Course(), name, seed=1) as grader:
            solution = source.read(grader.assignment).text
            for case in (case for case in cases if case["assignment"] == name):
                bug = catalogue.Bug(case["exercise"], "", "", code=case["code"])
                text, only = catalogue.apply(bug, solution), [bug.exercise] if alone else None
                record = grader.grade("s001", f"{name}.py", text.encode(), only=only)
                yield case, record.exercises[case["exercise"]]


def rerun(path):
    cases, tally = tomllib.loads(path.read_text("utf-8"))["case"], Counter()
    print(f"{path.name}, first run: {dict(Counter(case.get('first_verdict') for case in cases))}")
    start = time.process_time()
    for case, result in results(cases):
        tally["named" if result.misconception else "not named"] += 1
        tally["lose no marks"] += result.score == result.max_score
        if result.misconception != case.get("first_name"):
            tally["changed"] += 1
            print(f"  {case['exercise']}: {case['cause']}")
            print(f"    now [{result.misconception}] {result.diagnosis}")
    print(f"now: {dict(tally)}, in {time.process_time() - start:.1f} s of the grader's own CPU")


if __name__ == "__main__":
    for each in map(Path, sys.argv[1:] or SETS):
        rerun(each)
