"""The whole course in one run, on a simulated class."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.console import Console
from rich.table import Table

from mcrl_grader.classroom import grade_class
from mcrl_grader.course.layout import CHAPTER, Course
from mcrl_grader.course.settings import Limits, Settings
from mcrl_grader.course.simulation import ENDLESS, mixed_class
from mcrl_grader.engine.job import Job, Task
from mcrl_grader.engine.pool import cores, worker_pool
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError
from mcrl_grader.records import Record, read_records
from mcrl_grader.release import release
from mcrl_grader.release.folder import write_release
from mcrl_grader.review.summary import print_summary

_MARKER = ".mcrl-demo"
_COURSE = Course(settings=Settings(limits=Limits(cpu_seconds=1)))  # so the wait for a loop is short
_WITH_ENDLESS_LOOP = "importance_sampling"
_SEED = 0


def run_demo(out: Path) -> None:
    if out.is_file():
        raise UserError(f"{out} is a file. Give --out a new folder.")
    if out.exists() and any(out.iterdir()) and not (out / _MARKER).exists():
        raise UserError(f"{out} holds other files. Give --out a new folder.")
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARKER).touch()
    submissions, results = out / "submissions", out / "results"

    classes = {name: _hand_in(name, submissions) for name in CHAPTER}
    print("Releasing the assignments, and grading a simulated class on each ...", flush=True)
    load_suite(_COURSE, CHAPTER[0])  # its libraries load once here, rather than in every worker
    # A grader takes longer to start than to grade so small a class, so each class gets only one.
    with worker_pool(min(cores(), 1 + len(classes))) as workers:
        released = workers.submit(release, Course(), out / "release", CHAPTER)
        graded = {name: workers.submit(_grade, name, tasks) for name, tasks in classes.items()}

        def pool(job: Job, tasks: Iterable[Task]) -> Iterator[Record]:
            records, waiting = graded[job.assignment].result(), list(tasks)
            yield from (records[task] for task in waiting if task in records)
            if added := [task for task in waiting if task not in records]:  # by a person
                yield from workers.submit(_grade, job.assignment, added).result().values()

        for name in CHAPTER:
            outcome = grade_class(
                _COURSE, name, submissions, results, seed=_SEED, trusted=True, pool=pool
            )
            if outcome.faults:
                raise UserError(f"The grader failed on {name}. The records in {results} say how.")
        released.result()
    _print_results(list(read_records(results)))
    print_summary(outcome.summary)
    print(f"Stubs  {out / 'release'}\nClass  {submissions}")


def _hand_in(name: str, submissions: Path) -> list[Task]:
    tasks = [
        Task(student, name + suffix, text.encode())
        for student, (suffix, text) in mixed_class(_COURSE.assignment(name)).items()
        if student != ENDLESS or name == _WITH_ENDLESS_LOOP
    ]
    files = {f"{student}/{filename}": data for student, filename, data in tasks}
    write_release(submissions, files)  # which keeps a submission that someone has edited
    return tasks


def _grade(name: str, tasks: list[Task]) -> dict[Task, Record]:
    with Job(_COURSE, name, _SEED, trusted=True).grader() as grader:
        return {task: grader.grade(*task) for task in tasks}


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
    results = [(each.student, *item) for each in records for item in each.exercises.items()]
    diagnosed = [(who, name, each.diagnosis) for who, name, each in results if each.diagnosis]
    stopped = [(who, name, each.message) for who, name, each in results if each.status == "timeout"]
    for student, name, told in diagnosed[:1] + stopped[:1]:
        print(f"{student} is told about {name}:\n  {told}\n")
