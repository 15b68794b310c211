"""The whole course in one run, on a simulated class."""

from collections import defaultdict
from pathlib import Path

from rich.console import Console
from rich.table import Table

from mcrl_grader.classroom import grade_class
from mcrl_grader.course.layout import CHAPTER, Course
from mcrl_grader.course.settings import Limits, Settings
from mcrl_grader.course.simulation import mixed_class
from mcrl_grader.errors import UserError
from mcrl_grader.records import Record, read_records
from mcrl_grader.release import release
from mcrl_grader.release.folder import write_release
from mcrl_grader.review.summary import print_summary

_MARKER = ".mcrl-demo"
# Each assignment has an endless loop to wait for.
_COURSE = Course(settings=Settings(limits=Limits(cpu_seconds=1.5)))


def run_demo(out: Path) -> None:
    if out.is_file():
        raise UserError(f"{out} is a file. Give --out a new folder.")
    if out.exists() and any(out.iterdir()) and not (out / _MARKER).exists():
        raise UserError(f"{out} holds other files. Give --out a new folder.")
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARKER).touch()
    submissions, results = out / "submissions", out / "results"

    print("Releasing the assignments ...", flush=True)
    release(_COURSE, out / "release", CHAPTER)
    for name in CHAPTER:
        print(f"Grading a simulated class on {name} ...", flush=True)
        simulated = mixed_class(_COURSE.assignment(name)).items()
        files = {
            f"{student}/{name}{suffix}": text.encode() for student, (suffix, text) in simulated
        }
        write_release(submissions, files)  # which keeps a submission that someone has edited
        outcome = grade_class(_COURSE, name, submissions, results, trusted=True)
        if outcome.faults:
            raise UserError(f"The grader failed on {name}. The records in {results} say how.")
    _print_results(list(read_records(results)))
    print_summary(outcome.summary)
    print(f"Stubs  {out / 'release'}\nClass  {submissions}")


def _print_results(records: list[Record]) -> None:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for record in records:
        pending = f" (+{record.pending:g})" if record.pending else ""
        cell = record.status if record.score is None else f"{record.score:g}{pending}"
        rows[record.student][record.assignment] = cell
    points = {record.assignment: record.max_score for record in records}
    headings = (f"{name}\nof {points[name]:g}" for name in CHAPTER)
    caption = "(+n): points that await a person"
    table = Table("simulated\nstudent", *headings, caption=caption, box=None)
    for student, cells in rows.items():
        table.add_row(student, *(cells.get(name, "") for name in CHAPTER))
    Console().print("", table, "")
    for record in records:
        for name, result in record.exercises.items():
            if result.diagnosis:
                print(f"{record.student} is told about {name}:\n  {result.diagnosis}\n")
                return
