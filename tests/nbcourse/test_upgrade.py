"""A course as version 0.1.0 left it, less `source/`, `release/` and the pages.

It has simulated submissions, with formgrader's marks, comments, overrides, extra credit and an
extension. `grades.csv` is what that version exported, and `results/` is from its `grade`.
"""

import shutil
from pathlib import Path

from nbgrader_course import append, exported, gradebook, hand_in, outcomes, rows_of, run


def test_it_opens_and_regrades_with_the_same_grades(tmp_path):
    course, results = tmp_path / "course", tmp_path / "course/results"
    shutil.unpack_archive(Path(__file__).with_name("made_by_0_1_0.zip"), course)
    before = {row["student_id"]: row for row in rows_of(course / "grades.csv")}
    assert before["by_hand"]["score"] == "4.6"
    assert exported(course) == before

    append(results / "marks.csv", "waiting,toy,why,,1,,,,\n")
    run(course, "mcrl-grader", "report", results)
    expected = {student: row["not_final"] or float(row["score"]) for student, row in before.items()}
    expected["waiting"] = 11
    assert "Close enough." in (results / "feedback/overridden/toy.html").read_text()

    hand_in(course, "absent", "toy.py", (course / "submitted/marked/toy/toy.py").read_text())
    assert "toy: 8 graded" in run(course, "nbgrader", "autograde", "toy")
    assert outcomes(course, results) == expected | {"absent": "awaiting review"}
    with gradebook(course) as book:
        assert book.find_comment("why-marks", "toy", "toy", "marked").comment == "Name the law."
        assert book.find_comment("mean", "toy", "toy", "overridden").comment == "Close enough."
        assert book.find_grade("why-marks", "toy", "toy", "changed").manual_score == 1.5
