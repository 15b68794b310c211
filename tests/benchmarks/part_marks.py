"""Pairs of catalogued bugs that outscore one of the two alone: `part_marks.py [ASSIGNMENT ...]`.

One bug can hide or cancel the other, and such a pair is rightly marked as what it does. The rest,
which the grader itself calls two mistakes, are inversions.
"""

import sys
from collections import Counter
from itertools import combinations

from mcrl.submission import Cell, Program
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import BUILT_IN, Course
from mcrl_grader.diagnosis.diagnoser import ONE_SLIP_SHARE
from mcrl_grader.engine.grader import Grader
from mcrl_grader.errors import UserError


def result_of(grader, authored, exercise, *bugs, explain=True):
    edits = tuple(edit for bug in bugs for edit in bug.edits)
    text = catalogue.apply(catalogue.Bug(exercise, "", "", edits), authored.text)
    used = Program([Cell("", text)], list(authored.exercises)).uses(exercise)
    only = {exercise, *used} if explain else {exercise}
    return grader.grade("s", "w.py", text.encode(), only=only, explain=explain).exercises[exercise]


def count_pairs(grader, tally):
    authored = source.read(grader.assignment)
    for exercise in filter(grader.diagnoser.has_examples, authored.exercises):
        bugs = [b for b in catalogue.bugs(grader.assignment) if b.exercise == exercise and b.edits]
        alone = {bug: result_of(grader, authored, exercise, bug).score for bug in bugs}
        for one, other in combinations(bugs, 2):
            try:
                both = result_of(grader, authored, exercise, one, other, explain=False)
            except UserError:  # their edits clash
                continue
            tally["pairs"] += 1
            lower = min(alone[one], alone[other])
            if max(both.score, ONE_SLIP_SHARE * both.max_score) > lower:
                both = result_of(grader, authored, exercise, one, other)
            if both.score > lower:
                is_two = " + " in both.misconception
                tally["inversions" if is_two else "hidden or cancelled"] += 1
                print(
                    f"{exercise}: {one.name} {alone[one]:g}, {other.name} {alone[other]:g}, "
                    f"both {both.score:g} [{both.misconception}]"
                )


if __name__ == "__main__":
    tally = Counter()
    for name in sys.argv[1:] or BUILT_IN:
        with Grader(Course(), name, seed=1) as grader:
            count_pairs(grader, tally)
    print(dict(tally))
