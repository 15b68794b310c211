"""An instructor's slips: each is refused or does no harm."""

import shutil

import pytest

from mcrl_grader.commands.export import export
from mcrl_grader.commands.extend import extend
from mcrl_grader.errors import UserError
from term import LATE, Term, work

AWAITING = "Awaiting review"
DATED = f"time_zone = 'UTC'\n{LATE}[assignments.sums]\ndue = 2026-05-01"


def worksheet(first, most=10, status="Submitted for grading"):
    head = "Identifier,Full name,Username,Status,Grade,Maximum Grade,Grade can be changed\n"
    return head + "".join(
        f"Participant {number},{name},{name},{status},,{most},Yes\n"
        for number, name in enumerate(("ada", "bo"), first)
    )


def moodle_download(first, name):
    return {
        f"{student}_{number}_assignsubmission_file/{name}.py": work()
        for number, student in enumerate(("ada", "bo"), first)
    }


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path, DATED)
    term.grade({"ada": work(), "bo": work(False)}, roster="id,name,lms id\nada,Ada Fix,1\nbo,,2\n")
    term.type("ada", exercise="why", mark=2)
    term.type("bo", exercise="why", mark=1)
    term.report()
    return term


@pytest.mark.parametrize(
    "files",
    [
        ["ada/more.py", "bo/More (1).ipynb"],
        ["ada_1_9_more.py", "bo_LATE_2_9_more.py"],
        ["ada_1_9_more.py", "bo_2_9_more.py", "cy_3_9_hw.py"],
        list(moodle_download(1, "more")),
    ],
)
def test_a_download_named_for_another_assignment_is_refused(term, files):
    with pytest.raises(UserError, match="do not seem to be for sums"):
        term.grade(dict.fromkeys(files, work()))
    term.report()
    assert term.outcomes() == {"ada": 10, "bo": 3}


def test_other_work_in_a_terms_folder_replaces_nothing(term, capsys):
    term.grade(dict.fromkeys(["ada/more.py", "cy/more.py", "di/more.py", "ed"], work()))
    assert term.outcomes() == {"ada": 10, "bo": 3, "cy": "Missing", "di": "Missing", "ed": AWAITING}
    assert "ada keeps the work" in capsys.readouterr().err


def test_an_old_download_brings_back_work_that_went_missing(term):
    first = term.download
    term.grade({"ada/notes.pdf": ""})
    assert term.outcomes()["ada"] == "Missing"
    term.grade({}, download=first)
    assert term.outcomes() == {"ada": 10, "bo": 3}


def test_another_assignments_worksheet_is_no_roster(term):
    with pytest.raises(UserError, match="matches none of these"):
        term.grade(moodle_download(11, "more"), "more", roster=worksheet(21))


@pytest.mark.parametrize(
    ("first", "most", "cause"), [(11, 10, "worksheet of more"), (21, 50, "out of 50")]
)
def test_another_assignments_worksheet_makes_nobody_late(term, first, most, cause):
    term.grade(moodle_download(11, "more"), "more", roster=worksheet(11))
    sheet = term.folder / "sheet.csv"
    sheet.write_text(worksheet(first, most, "Submitted for grading - 3 days late"))
    with pytest.raises(UserError, match=cause):
        export(term.out, "sums", sheet, term.folder / "filled.csv")
    term.report()
    assert term.outcomes() == {"ada": 10, "bo": 3}


def test_one_file_is_graded_if_its_name_says_whose_it_is(term):
    (mail := term.folder / "mail").mkdir()
    for name in ("sums.py", "bo_2_9_sums.py"):
        (mail / name).write_text(work())
    with pytest.raises(UserError, match="does not say whose"):
        term.grade({}, download=mail / "sums.py")
    term.grade({}, download=mail / "bo_2_9_sums.py")
    assert term.outcomes() == {"ada": 10, "bo": 9}


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_database_is_not_made_anew(term, lose):
    database = term.out / "gradebook.sqlite"
    backup = database.read_bytes()
    lose(database)
    for command in (term.report, lambda: term.grade({"ada": work()})):
        with pytest.raises(UserError, match="deleted or emptied"):
            command()
    database.write_bytes(backup)
    term.report()
    assert term.outcomes() == {"ada": 10, "bo": 3}


def test_the_marks_of_a_student_who_left_hold_nobody_and_return_with_them(term):
    shutil.rmtree(term.out / "bo")
    term.report()
    assert term.outcomes() == {"ada": 10}
    term.grade({"bo": work(False)})
    assert term.outcomes() == {"ada": 10, "bo": 3}


def test_an_extension_never_costs_points(term):
    with pytest.raises(UserError, match="before sums is due"):
        extend(term.out, "sums", "ada", until="2025-05-03")
    with pytest.raises(UserError, match="that of Ada Fix is 'ada'"):
        extend(term.out, "sums", "Fix, Ada", days=1)
    extend(term.out, "sums", "ada", until="2026-05-03")
    term.type("ada", days_late=1)
    term.set(DATED.replace("05-01", "05-08"))
    term.report()
    assert term.outcomes()["ada"] == 9
