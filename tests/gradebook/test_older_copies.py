"""A spreadsheet that was opened before other marks were typed is saved over them."""

import pytest
import typer

from term import Term, work

AWAITING, MISTAKE = "Awaiting review", "Mistake in marks.csv"


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path)
    term.grade({"ada": work(), "bo": work(why="So."), "cy": work(why="Thus.")})
    term.type("ada", exercise="why", mark=1)
    term.report()
    return term


def save_older_copy(term, student, **cells):
    """It was opened before these cells were typed, and it marks Cy."""
    marks = term.out / "marks.csv"
    opened = marks.read_bytes()
    term.type(student, **cells)
    term.report()
    marks.write_bytes(opened)
    term.type("cy", exercise="why", mark=0)
    for _ in range(2):
        with pytest.raises(typer.Exit):
            term.report()
        assert term.outcomes()[student] == MISTAKE


@pytest.mark.parametrize(
    ("student", "cells", "restored", "withdrawn"),
    [
        ("bo", {"exercise": "why", "mark": 2}, 10, AWAITING),
        ("ada", {"override": 3}, 3, 9),
        ("ada", {"days_late": 2}, 7, 9),
        ("ada", {"exercise": "why", "comment": "Nearly."}, 9, 9),
    ],
)
@pytest.mark.parametrize("restore", [True, False])
def test_what_it_lacks_is_held_until_a_person_says(
    term, student, cells, restored, withdrawn, restore, capsys
):
    save_older_copy(term, student, **cells)
    assert "An older copy may have been saved" in capsys.readouterr().err
    term.report(restore=restore, withdraw=not restore)
    term.report()
    assert term.outcomes()[student] == (restored if restore else withdrawn)
    assert term.outcomes()["cy"] == 8
    page = (term.out / "feedback/ada/sums.html").read_text()
    assert ("Nearly." in page) == (restore and "comment" in cells)


def test_it_does_not_bring_back_a_mark_that_was_changed(term, capsys):
    save_older_copy(term, "ada", exercise="why", mark=2)
    with pytest.raises(typer.Exit):
        term.report(restore=True)
    assert "an earlier row already gives points for why" in capsys.readouterr().err
    marks = term.out / "marks.csv"
    marks.write_text(marks.read_text().replace("ada,sums,why,2,1,", "ada,sums,why,2,,"))
    term.report()
    assert term.outcomes()["ada"] == 10


def test_new_values_and_one_cleared_row_need_no_confirming(term, capsys):
    term.type("ada", exercise="why", mark=2)
    term.type("bo", exercise="why", mark=1)
    term.report()
    assert not capsys.readouterr().err
    term.type("ada", exercise="why", mark="")
    term.report()
    assert term.outcomes() == {"ada": AWAITING, "bo": 9, "cy": AWAITING}
    assert "ada in sums: marked why 2 of 2. It is withdrawn." in capsys.readouterr().err
