"""Grade slight slips in random code, and right ways of drawing, at many seeds.

    python tests/benchmarks/random_code.py [--seeds 20] [--first 1] [--only WORD] [FILE ...]

Each entry's `code` replaces one exercise of the solution. Those in a file whose name has "slips"
must lose marks at every seed, and the others at none. The exit code is 1 if any does not.
"""

import argparse
import sys
import time
import tomllib
from pathlib import Path

import psutil

from mcrl_grader.api.trial import Shared
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import BUILT_IN, Course
from mcrl_grader.engine.grader import Grader

FILES = sorted(Path(__file__).with_suffix("").glob("*.toml"))


def cpu_seconds():
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in children)


def results(grader, entry, seeds):
    bug = catalogue.Bug(entry["exercise"], entry["name"], "", code=entry["code"])
    text = catalogue.apply(bug, source.read(grader.assignment).text).encode()
    for seed in seeds:
        grader.shared = Shared(seed, grader.shared.level)
        record = grader.grade("s", "work.py", text, only=[bug.exercise], explain=False)
        assert record.status == "graded", record.message
        yield record.exercises[bug.exercise]


def run(file, seeds, only):
    (entries,) = tomllib.loads(file.read_text(encoding="utf-8")).values()
    entries = [entry for entry in entries if only in f"{entry['exercise']} {entry['name']}"]
    are_slips, good = "slips" in file.name, 0
    for name in BUILT_IN:
        exercises = source.read(Course().assignment(name)).exercises
        if not (own := [entry for entry in entries if entry["exercise"] in exercises]):
            continue
        with Grader(Course(), name, 0) as grader:
            for entry in own:
                start = cpu_seconds()
                found = list(results(grader, entry, seeds))
                each = (cpu_seconds() - start) / len(seeds)
                lost = [result for result in found if result.score < result.max_score]
                good += (is_good := len(lost) == are_slips * len(seeds))
                print(
                    f"{'ok  ' if is_good else 'MISS'} {each:5.2f} s  lost at {len(lost)} of "
                    f"{len(seeds)}  {entry['exercise']}: {entry['name']}"
                    + "".join(f"\n       {result.message}" for result in lost[: not are_slips]),
                    flush=True,
                )
    print(f"{file.name}: {good} of {len(entries)} as they should be at {len(seeds)} seeds")
    return good == len(entries)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    chosen = range(options.first, options.first + options.seeds)
    verdicts = [run(file, chosen, options.only) for file in options.files]
    sys.exit(not all(verdicts))
