"""A small authored assignment with tight limits, for testing the engine."""

import subprocess
import sys
from pathlib import Path

from mcrl_grader.course.layout import Course
from mcrl_grader.course.simulation import hand_in

COURSE = Course.open(Path(__file__).parent / "engine" / "course")
SOLUTION = COURSE.assignment("toy").source.read_text()
FULL_MARKS = 10
MCRL_GRADER = str(Path(sys.executable).with_name("mcrl-grader"))


def write_class(folder, texts):
    for student, text in texts.items():
        hand_in(folder, student, "toy.py", text)
    return folder


def grade_command(submissions, out, *options):
    arguments = [submissions, "--assignment", "toy", "--out", out, "--course", COURSE.folder]
    return [MCRL_GRADER, "grade", *map(str, (*arguments, *options))]


def run_grade(submissions, out, *options):
    return subprocess.run(grade_command(submissions, out, *options), capture_output=True, text=True)
