"""One changed file in a large class: `python tests/benchmarks/term_speed.py [STUDENTS] [--real]`.

The rerun is always the real command, from a cold start. Without `--real`, the first run takes its
records from a sample that was really graded, and its time is that sample's, scaled up.
"""

import resource
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

from classes import cost, grade_command, write_class
from msgspec.structs import replace

from mcrl_grader import classroom
from mcrl_grader.course.layout import Course
from mcrl_grader.records import read_record, read_records, record_path

NAME, SAMPLE = "control", 100


def timed(command):
    """Seconds, CPU seconds, and the peak of memory."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    spent = cost(command, memory=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return spent.seconds, sum(after[:2]) - sum(before[:2]), spent.all_mb


def first_run_from_a_sample(folder, submissions, out, count):
    seconds = []
    for size in (2, SAMPLE):
        sample = write_class(folder / f"sample-{size}", NAME, size)
        seconds.append(cost(grade_command(sample, NAME, folder / f"graded-{size}")).seconds)
    records = cycle(read_records(folder / f"graded-{SAMPLE}"))

    def pool(job, tasks):
        return (replace(next(records), student=task.student) for task in tasks)

    with patch.object(classroom, "_pool", lambda *_: pool):
        classroom.grade_class(Course(), NAME, submissions, out)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return seconds[0] + (seconds[1] - seconds[0]) * (count - 2) / (SAMPLE - 2), peak


def main(folder, count, is_real):
    submissions, out = write_class(folder / "in", NAME, count), folder / "out"
    command = grade_command(submissions, NAME, out)
    if is_real:
        first, _, first_mb = timed(command)
    else:
        first, first_mb = first_run_from_a_sample(folder, submissions, out, count)
    record = record_path(out, "s00000", NAME)
    before = read_record(record).sha256
    with (submissions / "s00000" / f"{NAME}.py").open("a") as file:
        file.write("# Handed in again.\n")
    rerun, cpu, rerun_mb = timed(command)
    assert read_record(record).sha256 != before
    assert len((out / "grades.csv").read_text().splitlines()) == count + 1
    how = "measured" if is_real else f"scaled from {SAMPLE}; memory without the workers"
    print(f"First run of {count:,}: {first:.0f} s, {first_mb:.0f} MB ({how})")
    print(f"One changed file: {rerun:.1f} s ({cpu:.1f} s of CPU), {rerun_mb:.0f} MB")
    print(f"That is 1/{first / rerun:.0f} of the first run.")


if __name__ == "__main__":
    numbers = [int(each) for each in sys.argv[1:] if each.isdigit()] or [10_000]
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), numbers[0], "--real" in sys.argv)
