"""Whose a folder is, and which course a command uses."""

import shutil

import pytest

from mcrl_grader.commands.report import report
from mcrl_grader.course.layout import NO_COURSE, Course
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.belonging import course_of
from sample_results import graded
from term import Term, work


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("name", ["grades.csv", "feedback/ada/sums.html", "ada/sums.json", "a.txt"])
def test_someone_elses_folder_is_left_alone(tmp_path, name):
    term = Term(tmp_path)
    put(term.out / name)
    with pytest.raises(UserError, match="did not make"):
        term.grade({"ada": work()})
    with pytest.raises(UserError, match="holds no results"):
        report(term.out)
    assert [path.read_text() for path in term.out.rglob("*") if path.is_file()] == ["mine"]


def test_a_stray_record_does_not_make_a_folder_ours(tmp_path):
    graded(tmp_path, "ada")
    put(tmp_path / "grades.csv")
    with pytest.raises(UserError, match=r"did not make: grades\.csv"):
        report(tmp_path)


def test_files_put_into_our_folder_stay(tmp_path):
    term = Term(tmp_path)
    term.grade({"ada": work(), "bo": work()})
    added = [term.out / name for name in ("feedback/bo/notes.html", "plots/data.json")]
    for path in added:
        put(path)
    shutil.rmtree(term.out / "bo")
    term.report()
    assert list(term.outcomes()) == ["ada"] and not (term.out / "feedback/bo/sums.html").exists()
    assert all(path.exists() for path in added)


def test_the_course_is_found_from_above_and_below(tmp_path, monkeypatch):
    course, outside = tmp_path / "rl101", tmp_path / "results"
    put(course / "course.toml", "")
    put(course / "week1/download/ada/control.py")
    monkeypatch.chdir(course / "week1")
    assert Course.open().folder == course_of(outside).folder == course
    monkeypatch.chdir(tmp_path)
    assert course_of(course / "results").folder == course
    assert course_of(outside, None, course / "week1/download").folder == course
    with pytest.raises(UserError, match=r"There is a course in .*rl101"):
        course_of(outside, None, tmp_path / "download.zip")
    assert course_of(outside, NO_COURSE).folder is None


@pytest.mark.parametrize("results", ["course/results", "results"])
def test_a_copied_course_uses_its_own_settings(tmp_path, results):
    term = Term(tmp_path / "spring/course")
    term.out = tmp_path / "spring" / results
    term.grade({"ada": work()})
    copy = shutil.copytree(tmp_path / "spring", tmp_path / "autumn")
    assert course_of(copy / results).folder == copy / "course"
    assert course_of(term.out).folder == term.folder


@pytest.mark.parametrize("planted", ["course.toml", "authored/control/source.py"])
def test_a_students_folder_is_never_the_course(tmp_path, monkeypatch, planted):
    download, out = tmp_path / "download", tmp_path / "out"
    put(download / "ada" / planted, "")
    put(download / "ada/control.py")
    for folder in (download, download / "ada"):
        monkeypatch.chdir(folder)
        assert course_of(out, None, download).folder is None
    with pytest.raises(UserError, match="may have come from a student"):
        Course.open()
    put(download / planted, "")
    monkeypatch.chdir(download)
    with pytest.raises(UserError, match="may have come from a student"):
        course_of(out, None, download)
