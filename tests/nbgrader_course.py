"""An nbgrader course for tests, driven through the entry points of the real commands.

Each command gets a fresh process, forked from one that has paid for the imports.
"""

import csv
import gc
import multiprocessing
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import accounts
import toy

RUBRIC = "Full marks for naming the law of large numbers."
FULL_MARKS = toy.FULL_MARKS + 2
WRITTEN = '''

# %%
### BEGIN SOLUTION
why = """Averages of many rolls settle near their expectation."""
### END SOLUTION

# %%
import time

time.sleep(60)  # a demonstration, which nothing may wait for
'''
REVIEW = f'''

@check("why", points=2)
def test_why(student):
    """The answer says why."""
    student.review({RUBRIC!r})
'''
PUBLIC = '\nfrom mcrl.public import Written\n\nEXERCISES.append(Written("why"))\n'

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["nbgrader_warm_up"])
_COMMANDS = {each.name: each for each in entry_points(group="console_scripts")}


def environment(home):
    """Nothing of the machine's own Jupyter set-up is read or written."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**{name: str(home / ".jupyter") for name in folders}, "PATH": path}


def _main(folder, argv, log, account):
    gc.freeze()  # or each collection would copy the whole of the parent's memory
    os.chdir(folder)
    os.environ.update(environment(Path(folder).parent))
    with Path(log).open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = argv
    main = _COMMANDS[argv[0]].load()
    if account:
        accounts.become(account)
    main()


def run(folder, *argv, code=0, account=None):
    with tempfile.NamedTemporaryFile("r") as log:
        arguments = folder, list(map(str, argv)), log.name, account
        process = _FORKS.Process(target=_main, args=arguments)
        # The fork server, which the first command starts, does not inherit sys.path.
        with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
            process.start()
        process.join()
        output = log.read()
    assert process.exitcode == code, output
    return output


def add_toy(course):
    """The toy assignment, with a written answer and a slow demonstration."""
    shutil.copytree(toy.COURSE.folder, course, dirs_exist_ok=True)
    for name, text in (("source", WRITTEN), ("suite", REVIEW), ("public", PUBLIC)):
        append(course / "authored" / "toy" / f"{name}.py", text)


def append(path, text):
    path.write_text(path.read_text() + text)


def hand_in(course, student, filename, content, timestamp="2030-01-01 09:00:00 UTC"):
    """As `nbgrader collect` would leave it."""
    folder = course / "submitted" / student / "toy"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / filename).parent.mkdir(parents=True)
    (folder / filename).write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "timestamp.txt").write_text(timestamp)


@contextmanager
def gradebook(course):
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as opened:
        yield opened


def automatic_scores(course):
    """By student and exercise."""
    with gradebook(course) as book:
        return {
            entry.student_id: {
                grade.name.removesuffix("-marks"): grade.auto_score
                for grade in entry.notebooks[0].grades
                if grade.name.endswith("-marks")
            }
            for entry in book.assignment_submissions("toy")
        }


def mark(course, student, points, comment=None, exercise="why", extra_credit=None):
    """As formgrader does."""
    with gradebook(course) as book:
        grade = book.find_grade(f"{exercise}-marks", "toy", "toy", student)
        grade.manual_score, grade.extra_credit = points, extra_credit
        grade.needs_manual_grade = points is None and grade.auto_score is None
        if comment:
            book.find_comment(f"{exercise}-marks", "toy", "toy", student).manual_comment = comment
        book.db.commit()


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def exported(course, assignment="toy", **options):
    run(course, "nbgrader", "export", **options)
    rows = rows_of(course / "grades.csv")
    return {row["student_id"]: row for row in rows if row["assignment"] == assignment}


def outcomes(course, *views, **options):
    """Each final grade, or why there is none, once all the places that show it have agreed."""
    rows = exported(course, **options)
    final = {student: float(row["score"]) for student, row in rows.items() if row["score"]}
    with gradebook(course) as book:
        assert final == {
            entry.student_id: round(entry.score - entry.late_submission_penalty, 9)
            for entry in book.assignment_submissions("toy")
            if not entry.needs_manual_grade
        }
    for view in views:
        shown = rows_of(view / "grades.csv")
        assert final == {r["student"]: float(r["score"]) for r in shown if r["final"] == "yes"}
    return {student: final.get(student, row["not_final"]) for student, row in rows.items()}
