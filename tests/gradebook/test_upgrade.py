"""A course and its results as version 0.1.0 left them, with `--seed 7`, less the pages."""

import shutil

import pytest

from mcrl_grader.commands.grade import grade
from mcrl_grader.commands.report import report
from term import OLD_COURSE, read_rows


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(OLD_COURSE, tmp_path / "copy")


def scores(course):
    rows = read_rows(course / "results/grades.csv")
    return {row["student"]: (row["score"], row["late_penalty"], row["final"]) for row in rows}


def test_it_opens_with_the_same_grades_and_comments(course):
    report(course / "results")
    assert read_rows(course / "results/grades.csv") == read_rows(OLD_COURSE / "results/grades.csv")
    assert read_rows(course / "results/marks.csv") == read_rows(OLD_COURSE / "results/marks.csv")
    for student, comment in (("s1", "three numbers"), ("s2", "office hours"), ("s7", "Nothing")):
        assert comment in (course / f"results/feedback/{student}/sums.html").read_text()


def test_a_regrade_keeps_the_decisions_about_files_that_are_the_same(course, capsys):
    with (course / "download/whole_4_14_sums.py").open("a") as file:
        file.write("# The same points, but another file.\n")
    roster = course / "roster.csv"
    grade(course / "download", "sums", course / "results", seed=7, jobs=1, roster=roster)
    assert scores(course) == scores(OLD_COURSE) | {"s4": ("0", "0", "no")}
    assert "changed: 1\n  s4, sums: 3 of 10 -> Changed since" in capsys.readouterr().out
