"""What the gradebook remembers, and what holds a grade."""

import json
from contextlib import closing

import pytest
import typer

from mcrl_grader.commands.confirm import confirm
from mcrl_grader.commands.correct import correct
from mcrl_grader.commands.explain import explain
from mcrl_grader.commands.export import export
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.engine import job
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Conflict, Gradebook
from mcrl_grader.gradebook.decisions import Kind
from term import LATE, Killed, Term, work

CHANGED, AWAITING = "Changed since it was marked", "Awaiting review"
ROSTER = "id,lms id\nada,1\nbo,2\ncy,3\n"


@pytest.fixture
def term(tmp_path):
    """Ada has 9.5, Bo has 3, and Cy has handed in nothing."""
    term = Term(tmp_path)
    term.grade({"ada": work(), "bo": work(False, "No idea.")}, roster=ROSTER)
    term.type("ada", exercise="why", mark=1.5)
    term.type("bo", exercise="why", mark=1)
    term.report()
    return term


@pytest.mark.parametrize(
    ("student", "cells", "before", "discarded", "confirmed"),
    [
        ("cy", {"override": 0}, 0, 10, 0),
        ("bo", {"exercise": "total", "override": 5}, 6, 10, 7),
        ("bo", {"days_late": 1}, 2, 10, 9),
    ],
)
@pytest.mark.parametrize("discard", [False, True])
def test_a_decision_does_not_outlive_its_work(
    term, student, cells, before, discarded, confirmed, discard, capsys
):
    term.type(student, **cells)
    if discard:
        term.report()
        assert term.outcomes()[student] == before
    term.grade({student: work(why="New.")})
    term.type(student, exercise="why", mark=2)
    term.type(student, exercise=cells.get("exercise", ""), comment="Edited beside it.")
    term.report()
    assert term.outcomes()[student] == CHANGED
    confirm(term.out, "sums", student, discard=discard)
    term.report()
    assert term.outcomes()[student] == (discarded if discard else confirmed)


def test_a_row_that_could_not_be_read_is_not_bound_to_later_work(term):
    term.type("nobody", override="x")
    term.type("cy", override="0,0,")
    term.grade({"cy": work()})
    term.type("cy", override=0)
    term.type("nobody", override="")
    term.report()
    assert term.outcomes() == {"ada": 9.5, "bo": 3, "cy": CHANGED}


def test_new_points_hold_a_mark_until_it_is_scaled_or_made_again(term):
    term.set("[assignments.sums]\npoints = { why = 4 }")
    term.report()
    assert term.outcomes()["ada"] == "Graded with other points"
    term.grade({"ada": work()})
    assert term.outcomes() == {"ada": CHANGED, "bo": CHANGED, "cy": "Missing"}
    term.type("bo", exercise="why", mark=4)
    confirm(term.out, "sums", exercise="why", scale=True)
    assert term.outcomes() == {"ada": 11, "bo": 6, "cy": "Missing"}


def test_scaling_the_class_does_not_pass_a_mark_on_to_a_new_answer(term):
    term.set("[assignments.sums]\npoints = { why = 4 }")
    term.grade({"ada": work(why="I have changed my mind.")})
    confirm(term.out, "sums", exercise="why", scale=True)
    assert term.outcomes() == {"ada": CHANGED, "bo": 4, "cy": "Missing"}


@pytest.mark.parametrize("roster", [ROSTER, None])
@pytest.mark.parametrize("name", ["cy", "CY/sums.py", "cy_3_9_sums.py"])
def test_one_late_file_changes_one_record(term, name, roster):
    assert term.grade({name: work()}, roster=roster).regraded == 1
    outcomes = term.outcomes()
    assert (outcomes["ada"], outcomes["bo"]) == (9.5, 3)
    assert outcomes["cy"] == AWAITING and len(outcomes) == 3


def test_a_roster_that_comes_later_takes_over_the_marks(tmp_path):
    term, download = Term(tmp_path), {"ada_1_9_sums.py": work()}
    term.grade(download)
    term.type("ada_1", exercise="why", mark=2)
    term.grade({"ada_1_10_more.py": work()}, "more", roster=ROSTER)
    assert term.outcomes() == {"ada": 10}
    term.grade(download, roster=ROSTER)
    assert term.outcomes() == {"ada": 10, "bo": "Missing", "cy": "Missing"}
    assert not (term.out / "ada_1").exists() and not (term.out / "feedback/ada_1").exists()


def test_another_assignments_files_are_refused_or_held(term):
    other = Assignment.built_in("control").source.read_text()
    with pytest.raises(UserError, match=r"2 of these 2 files.*work on control"):
        term.grade({"ada/hw.py": other, "bo/hw.py": other})
    term.grade({"cy/hw.py": "print('An essay on another course')"})
    assert term.outcomes() == {"ada": 9.5, "bo": 3, "cy": "Looks like another assignment"}
    confirm(term.out, "sums", "cy")
    assert term.outcomes()["cy"] == AWAITING


def test_a_killed_regrade_shows_as_unfinished_until_it_is_run_again(term, capsys):
    with pytest.raises(Killed):
        term.grade({"ada": work()}, kill_after=1, seed=2)
    term.grade({"ada": work()}, "more")
    printed = capsys.readouterr()
    assert "sums: 1 of 3 graded" in printed.out and "another seed" in printed.err
    assert "bo, sums: 3 of 10 -> Grading did not finish" in printed.out
    assert not (term.out / "bo/sums.json").exists()
    with pytest.raises(typer.Exit):
        term.report()
    assert term.grade({"ada": work()}, seed=2).regraded == 2
    assert term.outcomes() == {"ada": 9.5, "bo": 3, "cy": "Missing"}


def test_a_lost_seed_is_not_replaced(term):
    (term.out / ".seed").unlink()
    with pytest.raises(UserError, match=r"\.seed is gone"):
        term.grade({"ada": work()})


def test_a_lost_marks_file_is_written_again(term):
    term.type("cy", override=0, comment="=Nothing came.")
    term.report()
    (term.out / "marks.csv").unlink()
    term.report()
    assert term.outcomes() == {"ada": 9.5, "bo": 3, "cy": 0}
    term.type("bo", exercise="why", mark="")
    term.report()
    assert term.outcomes() == {"ada": 9.5, "bo": AWAITING, "cy": 0}


@pytest.mark.parametrize("name", ["numpy", "hypothesis", "python"])
def test_an_upgrade_changes_the_fingerprint(name, monkeypatch):
    before, versions = job.Job(Course(), "control", 1).fingerprint, job.library_versions()
    assert name in versions
    monkeypatch.setattr(job, "library_versions", lambda: versions | {name: "99"})
    assert job.Job(Course(), "control", 1).fingerprint != before


def test_ids_that_a_spreadsheet_took_for_numbers(tmp_path):
    term = Term(tmp_path)
    term.grade({"0012345": work(), "202612000001": work(), "202612000002": work(why="So.")})
    for student in term.outcomes():
        term.type(student, exercise="why", mark=2)
    marks = term.out / "marks.csv"
    text = marks.read_text().replace("0012345", "12345")
    marks.write_text(
        text.replace("202612000001", "2.02612E+11").replace("202612000002", "2.02612E+11")
    )
    term.report()
    assert set(term.outcomes().values()) == {10}
    term.type("2.02612E+11", override=3)
    with pytest.raises(typer.Exit):
        term.report()
    assert "a spreadsheet has rounded a long id" in (term.out / "report.html").read_text()


def test_corrections_leave_other_decisions_as_they_were(term, capsys):
    term.type("cy", override=0)
    correct(term.out, "sums", student="BO", add=-0.5, reason="No name.")
    correct(term.out, "sums", give="total")
    assert term.outcomes() == {"ada": 9.5, "bo": 8.5, "cy": 0}
    assert "bo, sums: 2.5 of 10 -> 8.5 of 10" in capsys.readouterr().out
    correct(term.out, "sums", drop="why")
    assert term.outcomes() == {"ada": 8, "bo": 7.5, "cy": 0}
    assert (term.out / "grades.csv").read_text().count(",8,0,0,yes") == 3
    correct(term.out, "sums", drop="why", undo=True)
    correct(term.out, "sums", give="total", undo=True)
    correct(term.out, "sums", student="bo", undo=True)
    assert term.outcomes() == {"ada": 9.5, "bo": 3, "cy": 0}
    term.set(f"{LATE}[assignments.sums]\nskip = []")
    assert term.grade({"ada": work()}).regraded == 0


def test_one_file_earns_each_members_grade(tmp_path):
    term = Term(tmp_path, f'{LATE}[assignments.sums]\ngroups = "groups.csv"')
    groups = tmp_path / "groups.csv"
    groups.write_text("Student;Group\nada;A\nBO;a\ncy;B\ndi;B\n")
    download = {"ada_LATE_1_9_sums.py": work(), "cy_3_9_sums.py": work(False)}
    term.grade(download, roster=ROSTER + "di,4\n")
    assert (term.out / "marks.csv").read_text().count("why") == 2
    assert json.loads((term.out / "bo/sums.json").read_text())["origin"]["lms_id"] == "2"
    term.type("ada", exercise="why", mark=2)
    term.type("bo", days_late=1)
    term.type("di", exercise="why", mark=1)
    correct(term.out, "sums", student="cy", add=1)
    assert term.outcomes() == {"ada": 9, "bo": 9, "cy": 4, "di": 3}
    assert term.grade(download).regraded == 0

    groups.write_text("student,group\nada,A\ncy,B\ndi,B\n")
    term.grade({"cy": work(False), "di": work()})
    assert term.outcomes() == {
        "ada": "Late, with no days entered",
        "bo": "Missing",
        "cy": "Unreadable",
        "di": "Unreadable",
    }


def test_a_regrade_request_is_answered_from_the_kept_file(term, capsys):
    helper = "def off(x):\n    return x + 1\n\ndef unused():\n    pass\n"
    term.grade({"bo": helper + work(why="No idea.").replace("sum(numbers)", "off(0) #\x1b[2J")})
    term.type("bo", days_late=0.1)
    capsys.readouterr()
    explain(term.out, "sums", "bo", "total")
    printed = capsys.readouterr().out
    for expected in ("    return x + 1", "[0.95, 0.95]", "days late to 0.1", "2.9 of 10"):
        assert expected in printed
    assert printed.count("graded sums.py") == 2
    assert "unused" not in printed and "\x1b" not in printed


def test_markers_share_a_rubric(term):
    with closing(Gradebook(term.out)) as one, closing(Gradebook(term.out)) as other:
        item = one.save_rubric_item("sums", "why", "Names the law", 0.25)
        one.decide("ada", "sums", Kind.MARK, "why", items=[item], marker="one")
        with pytest.raises(Conflict):
            other.decide("bo", "sums", Kind.MARK, "why", items=[item + 1])
        other.save_rubric_item("sums", "why", "Names the law", 0.5, item=item)
        assert one.grade("ada", "sums").final_score == 9
    term.report()
    assert term.outcomes()["ada"] == 9


def test_an_old_download_does_not_undo_a_resubmission(tmp_path):
    term = Term(tmp_path)
    term.grade({"ada": work(False), "bo/notes.txt": ""})
    first = term.download
    term.grade({"ada": work(), "bo": work()})
    term.type("ada", exercise="why", mark=2)
    assert term.grade({}, download=first).regraded == 0
    assert term.outcomes() == {"ada": 10, "bo": AWAITING}
    term.grade({"ada": work(False)}, download=first)
    assert term.outcomes() == {"ada": 4, "bo": AWAITING}


def test_an_export_does_not_replace_another_assignments(term):
    term.grade({"ada": work()}, "more")
    term.type("ada", "more", override=4)
    sheet, filled = term.folder / "sheet.csv", term.folder / "filled.csv"
    sheet.write_text("Student,ID,SIS Login ID,Sums (7),More (8)\nada,1,ada,,\n")
    export(term.out, "sums", sheet, filled)
    with pytest.raises(UserError, match="not an unedited export of more"):
        export(term.out, "more", sheet, filled)
    assert "9.5" in filled.read_text()


def test_the_history_tells_a_scaled_mark_from_the_typed_one(term, capsys):
    term.set("[assignments.sums]\npoints = { why = 4 }")
    term.grade({"ada": work()})
    confirm(term.out, "sums", exercise="why", scale=True)
    capsys.readouterr()
    explain(term.out, "sums", "ada")
    assert "marked why 3 of 4, scaled from the 1.5 in marks.csv" in capsys.readouterr().out


@pytest.mark.parametrize(("scale", "confirmed", "edited"), [(True, 10, 11), (False, 9, 9)])
def test_rubric_items_follow_their_questions_points(term, scale, confirmed, edited):
    with closing(Gradebook(term.out)) as book:
        item = book.save_rubric_item("sums", "why", "Names the law", 0.25)
        book.decide("ada", "sums", Kind.MARK, "why", value=0.5, items=[item])
        term.set("[assignments.sums]\npoints = { why = 4 }")
        term.grade({"ada": work()})
        book.decide("bo", "sums", Kind.MARK, "why", items=[item])
        assert book.grade("bo", "sums").final_score == 3
        assert book.grade("ada", "sums").hold == CHANGED
        book.confirm("ada", "sums", scale=scale)
        assert book.grade("ada", "sums").final_score == confirmed
        book.save_rubric_item("sums", "why", "Names the law", 0.5, item=item)
        assert book.grade("ada", "sums").final_score == edited


def test_explaining_lists_and_publishes_the_marks_that_it_takes_in(term, capsys):
    term.type("bo", exercise="why", mark=2)
    explain(term.out, "sums", "ada")
    assert "bo, sums: 3 of 10 -> 4 of 10" in capsys.readouterr().out
    assert term.outcomes()["bo"] == 4
