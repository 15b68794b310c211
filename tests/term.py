"""A small course to play a term in. All is real but the engine, for which a pool stands in."""

import csv
import shutil
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

from mcrl_grader import classroom
from mcrl_grader.commands.report import report
from mcrl_grader.engine import job
from mcrl_grader.gradebook.belonging import course_of
from mcrl_grader.records import Record
from mcrl_grader.review.summary import print_summary
from sample_results import failed, passed, written

OLD_COURSE = Path(__file__).parent / "gradebook" / "made_by_0_1_0"
LATE = "[late]\npercent_per_day = 10\n"
_suite_version = cache(job.suite_version)


class Killed(BaseException):
    pass


def work(right=True, why="Because."):
    """Worth 8 or 2 for `total`, and up to 2 more from a marker."""
    slip = "" if right else " + 1"
    return f"def total(numbers):\n    return sum(numbers){slip}\n\n\nwhy = {why!r}\n"


def stand_in(job, tasks, kill_after=None):
    points = job.course.settings.of(job.assignment).points.get("why", 2)
    for done, (student, _, data) in enumerate(tasks):
        if done == kill_after:
            raise Killed
        text = data.decode()
        exercises = {
            "total": failed(2, 8) if "+ 1" in text else passed(8),
            "why": written(text.rpartition("why = ")[2].strip("'\n"), points),
        }
        yield Record(
            student=student,
            assignment=job.assignment,
            status="graded",
            score=exercises["total"].score,
            max_score=8 + points,
            pending=points,
            exercises=exercises,
        )


class Term:
    def __init__(self, folder, settings=LATE):
        self.folder, self.out = folder, folder / "results"
        for name in ("sums", "more"):
            shutil.copytree(OLD_COURSE / "authored/sums", folder / "authored" / name)
        self.set(settings)

    def set(self, settings):
        (self.folder / "course.toml").write_text(settings)

    def grade(
        self, files, assignment="sums", kill_after=None, roster=None, download=None, **options
    ):
        """`files` maps a path in the download, or just a student's id, to its text."""
        self.download = download = download or Path(tempfile.mkdtemp(dir=self.folder))
        for name, text in files.items():
            path = download / (name if "." in name else f"{name}/{assignment}.py")
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        if roster:
            options["roster"] = self.folder / "roster.csv"
            options["roster"].write_text(roster)
        with (
            patch.object(classroom, "_pool", lambda *_: lambda *a: stand_in(*a, kill_after)),
            patch.object(job, "suite_version", _suite_version),
        ):
            course = course_of(self.out, None, download)
            run = classroom.grade_class(course, assignment, download, self.out, **options)
        print_summary(run.summary)
        return run

    def type(self, student, assignment="sums", exercise="", **cells):
        """Edit the last row about this in marks.csv, or add one, as a spreadsheet would."""
        path, key = self.out / "marks.csv", (student, assignment, exercise)
        rows = read_rows(path)
        about = [r for r in rows if (r["student"], r["assignment"], r["exercise"]) == key]
        if not about:
            rows.append(dict(zip(("student", "assignment", "exercise"), key, strict=True)))
        (about or rows)[-1].update(cells)
        write_rows(path, rows)

    def report(self, **options):
        report(self.out, **options)

    def outcomes(self, assignment="sums"):
        """By student: the final score, or the reason that there is none."""
        return {
            row["student"]: float(row["score"])
            if row["final"] == "yes"
            else row["note"].partition(";")[0]
            for row in read_rows(self.out / "grades.csv")
            if row["assignment"] == assignment
        }


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    headings = path.read_text(encoding="utf-8-sig").partition("\n")[0].split(",")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, headings)
        writer.writeheader()
        writer.writerows(rows)
