"""What students can do in the exchange, and who gets nothing back through it."""

import json
from datetime import UTC, datetime, timedelta

from mcrl.submission import Cell
from mcrl.submission.stray_answers import Lesson, LessonText
from mcrl_grader.nbcourse.folder import CONFIG_LINE
from mcrl_grader.nbcourse.notebooks import VALIDATION, marks_cell
from nbgrader_course import append, outcomes, rows_of, run

DUE = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=36)


def submit(course, student, notebook, claimed):
    """Now, which is two days late, whatever time is claimed."""
    stamp = f"{claimed:%Y-%m-%d %H:%M:%S} UTC"
    folder = course / "exchange/rl-101/inbound" / f"{student}+toy+{stamp}+x"
    folder.mkdir(parents=True)
    files = {"toy.ipynb": notebook, "timestamp.txt": stamp, "submission_secret.txt": student}
    for name, text in (files | {".last_change": claimed.isoformat()}).items():
        (folder / name).write_text(text)
    return folder


def test_a_forged_time_is_held_and_a_whole_group_is_exported(taught, course):
    settings = course / "course.toml"
    append(settings, "[late]\npercent_per_day = 25\n")
    append(settings, f"[assignments.toy]\ndue = {DUE.isoformat()}\ngroups = 'groups.csv'\n")
    (course / "groups.csv").write_text("group,student\ng,copy\ng,late\ng,mate\n")
    cells = json.loads(taught.book())["cells"]
    notebook = taught.book(
        cells=[each for each in cells if "why = " not in "".join(each["source"])]
    )
    early = DUE - timedelta(hours=1)
    submit(course, "late", notebook, datetime.now(UTC))
    submit(course, "copy", notebook, DUE + timedelta(days=9))
    submit(course, "forger", notebook, early)
    (submit(course, "undated", notebook, early) / "timestamp.txt").unlink()
    run(course, "nbgrader", "collect", "toy")
    grade = ("grade", "submitted", "--assignment", "toy", "--jobs", 1, "--out", "results")
    run(course, "mcrl-grader", *grade)
    held = dict.fromkeys(("forger", "undated"), "changed after it was handed in")
    assert outcomes(course, course / "results") == held | {"copy": 4, "late": 4, "mate": 4}

    append(course / "results/marks.csv", "undated,toy,,,,,,1,\n")
    run(course, "mcrl-grader", "confirm", "results", "--assignment", "toy", "--student", "forger")
    submit(course, "late", taught.book(), datetime.now(UTC) + timedelta(seconds=2))
    run(course, "nbgrader", "collect", "toy", "--update", "--student", "late")
    rows = rows_of(course / "results/grades.csv")
    final = {row["student"]: row["score"] for row in rows if row["final"] == "yes"}
    assert final == {"forger": "10", "undated": "7"}
    assert "feedback/STUDENT/toy: mate." in run(course, "nbgrader", "release_feedback", "toy")

    config = course / "nbgrader_config.py"
    config.write_text(config.read_text().replace(CONFIG_LINE, ""))
    assert "lacks our line" in run(course, "mcrl-grader", *grade, code=2)


def test_the_cells_that_nbgrader_needs_are_not_taken_for_an_answer():
    lesson = Lesson(LessonText("why = None", [("why = None", "why")], {"why": False}))
    points = Cell("cell 1", marks_cell("why", 2.5).source, is_text=True)
    blank = [points, Cell("cell 2", "why = None"), Cell("cell 3", VALIDATION.format(name="toy"))]
    assert lesson.stray_answers(blank) == {}
    answered = [*blank[:2], Cell("cell 3", "It averages out.", is_text=True)]
    assert lesson.stray_answers(answered) == {"why": "It averages out."}
