"""Prints the table of docs/performance.md: `python tests/benchmarks/run.py [PART ...]`."""

import compileall
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import fmean

import kit_speed
import nbgrader_speed
import reference_speed
from classes import PROGRAM, check_records, cost, grade_command, texts, write_class

from mcrl_grader.course.layout import BUILT_IN, CHAPTER, KIT, PACKAGE, REFERENCE

CLASS, LARGE_CLASS, BATCH = 300, 3000, 30
DEMO_SECONDS = 8


def row(work, ours, baseline, ratio, target, is_met):
    verdict = "yes" if is_met else "**no**"
    print(f"| {work} | {ours} | {baseline} | {ratio} | {target} | {verdict} |", flush=True)


def faster(work, ours, baseline, target=None, or_within=0):
    ratio, wanted = baseline / ours, f"{target}×" if target else "none"
    wanted += f" or {or_within} s" if or_within else ""
    cells = (f"{s * 1000:,.0f} ms" if s < 10 else f"{s:.1f} s" for s in (ours, baseline))
    row(work, *cells, f"{ratio:.1f}× faster", wanted, ratio >= (target or 0) or ours <= or_within)


@cache
def stock(folder):
    """Stock nbgrader's time for one submission, and for each further one."""
    one = nbgrader_speed.stock_seconds(1, folder / "stock-one")
    return one, (nbgrader_speed.stock_seconds(1 + BATCH, folder / "stock-many") - one) / BATCH


def graded(folder, name, count, memory=False):
    submissions = write_class(folder / "in", name, count)
    spent = cost(grade_command(submissions, name, folder / "out"), memory)
    check_records(folder / "out", count)
    return spent


def classes(folder):
    each, baselines = {}, {}
    for name in BUILT_IN:
        one, baselines[name] = stock(folder / name)  # each time, since a machine's speed drifts
        first = graded(folder / name, name, CLASS).seconds
        each[name] = first / CLASS
        faster(f"`grade`, each of {CLASS}: {name}", each[name], baselines[name], 20)
        changed = folder / name / "in" / "s00000" / f"{name}.py"
        changed.write_text(changed.read_text() + "\n")
        rerun = cost(grade_command(folder / name / "in", name, folder / name / "out")).seconds
        faster(f"Rerun, one file changed: {name}", rerun, first, 10, or_within=2)
        cold = graded(folder / f"{name}-one", name, 1).seconds
        faster(f"`grade`, one submission, cold: {name}", cold, one, 1)
    mean, marginal = (fmean(times[name] for name in CHAPTER) for times in (each, baselines))
    faster(f"**`grade`, each of {CLASS}: mean of the chapter's four**", mean, marginal, 30)


def demo(folder):
    seconds = cost([PROGRAM, "demo", "--out", folder / "demo"]).seconds
    row("`demo`", f"{seconds:.1f} s", "", "", f"at most {DEMO_SECONDS} s", seconds <= DEMO_SECONDS)


def nbgrader(folder):
    for name in CHAPTER:
        one, many = (
            nbgrader_speed.ours_seconds(name, texts(name, count), folder / f"nb-{name}-{count}")
            for count in (1, 1 + BATCH)
        )
        work = f"`nbgrader autograde`, each further one: {name}"
        faster(work, (many - one) / BATCH, stock(folder)[1], 2)


def scale(folder, name="off_policy"):
    small, large = (graded(folder / f"scale-{n}", name, n, True) for n in (CLASS, LARGE_CLASS))
    for work, field, unit, limit in (("time", 0, "s", 11), ("peak memory", 1, "MB", 1.5)):
        ratio = large[field] / small[field]
        cells = (f"{each[field]:.0f} {unit}" for each in (large, small))
        label = f"{LARGE_CLASS:,} against {CLASS} of {name}: {work}"
        row(label, *cells, f"{ratio:.2f}×", f"at most {limit}×", ratio <= limit)
    largest = large.largest_mb
    row("Its largest process", f"{largest:.0f} MB", "", "", "under 300 MB", largest < 300)


def reference(_):
    for (work, baseline, ours), target in zip(reference_speed.measure(), (50, 50, 20), strict=True):
        faster(work, ours, baseline, target)


def kit(_):
    rows = kit_speed.measure()
    for kind, limit in kit_speed.LIMITS.items():
        alike = (each for each in rows if each[0].startswith(kind))
        work, numpy, ours = max(alike, key=lambda each: each[2] / each[1])
        cells = f"{ours * 1000:.0f} ms", f"{numpy * 1000:.0f} ms", f"{ours / numpy:.1f}×"
        row(f"`mcrl`, slowest {work}", *cells, f"at most {limit}×", ours <= limit * numpy)


PARTS = {part.__name__: part for part in (classes, demo, nbgrader, scale, reference, kit)}

if __name__ == "__main__":
    for package in (KIT, REFERENCE, PACKAGE):
        compileall.compile_dir(package, quiet=1)  # as an install does
    print("| Work | Ours | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(scratch))
