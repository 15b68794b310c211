"""`mcrl check` and a recheck in `mcrl watch`, against `python -c "import numpy"`, in wall time."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from mcrl_grader.course.layout import Course

REPEATS = 7
LIMITS = {"cold check": 8, "watch recheck": 3}


def run(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def baseline():
    return run("-c", "import numpy")


def medians(pairs):
    return tuple(map(median, zip(*pairs, strict=True)))


def cold(file):
    return medians([(baseline(), run("-m", "mcrl", "check", file)) for _ in range(REPEATS)])


def recheck(file):
    """From saving the file to the last line of the answer."""
    command, pairs = [sys.executable, "-m", "mcrl", "watch", file], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as watch:

        def answer():
            next(line for line in watch.stdout if b"q: quit" in line)

        answer()
        for _ in range(REPEATS):
            time.sleep(1)  # a student's next edit
            numpy, start = baseline(), time.perf_counter()
            file.write_bytes(file.read_bytes() + b"\n")
            answer()
            pairs.append((numpy, time.perf_counter() - start))
        watch.communicate(b"q")
    return medians(pairs)


def measure() -> list[tuple[str, float, float]]:
    """(work, baseline seconds, our seconds) for each assignment's whole solution."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, assignment in Course().assignments.items():
            if assignment.source.is_file():
                file = Path(shutil.copy(assignment.source, folder))
                rows.append((f"cold check: {name}", *cold(file)))
                rows.append((f"watch recheck: {name}", *recheck(file)))
    return rows


if __name__ == "__main__":
    for work, numpy, ours in measure():
        limit = LIMITS[work.partition(":")[0]]
        print(f"{work:36} {ours:5.2f} s = {ours / numpy:3.1f} x {numpy:.2f} s (limit {limit} x)")
