import subprocess

import pytest

from mcrl_grader.commands.export import export
from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook import folder
from mcrl_grader.gradebook.decisions import Kind
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.records import Origin
from sample_results import failed, graded, passed, publish, ungraded, written
from toy import MCRL_GRADER

CANVAS = """\
\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Off-policy control (6),HW 2: Control (7)\r
,,,,,,Manual Posting\r
    Points Possible,,,,,5.00,10.00\r
"Öne, Fixture",101,001,s001,A,4.00,{}\r
"Two, Fixture",102,002,s002,"A",,\r
"Three, Fixture",103,003,s003,A,,3.00\r
"Four, Fixture",104,004,s004,A,,EX\r
"Five, Fixture",105,005,s005,A,,\r
"""
UPLOAD = """\
\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,HW 2: Control (7)\r
Points Possible,,,,,10.00\r
"Öne, Fixture",101,001,s001,A,{}\r
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade)
Participant 101,Fixture Öne,s001@example.org,Submitted,{},10.00,Yes,-,-
Participant 102,"Fixture Two",s002@example.org,Submitted,,10.00,Yes,-,-
"""
GERMAN = """ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar;Abgabe;Datum
Teilnehmer/in101;Fixture Öne;s001@example.org;Abgegeben;{};10,00;Ja;-;-
Teilnehmer/in102;Fixture Two;s002@example.org;Abgegeben;;10,00;Ja;-;-
"""


@pytest.fixture
def out(tmp_path):
    out = tmp_path / "out"
    graded(out, "s001", greedy=failed(1.5), improve=passed(6))
    graded(out, "s002", greedy=passed(8), why=written())
    ungraded(out, "s003", "unreadable")
    graded(out, "s004")
    graded(out, "s009")
    publish(out, Course())
    return out


def exported(out, sheet, **options):
    into, filled = out.parent / "into.csv", out.parent / "filled.csv"
    into.write_bytes(sheet if isinstance(sheet, bytes) else sheet.format("").encode())
    export(out, "control", into, filled, **options)
    return filled.read_bytes().decode()


def test_canvas_gets_no_cell_that_could_undo_a_later_change(out):
    assert exported(out, CANVAS) == UPLOAD.format("7.5")


@pytest.mark.parametrize(("sheet", "cell"), [(MOODLE, "7.5"), (GERMAN, "7,5")])
def test_only_final_grades_change(out, sheet, cell):
    assert exported(out, sheet) == sheet.format(cell)


def test_a_worksheet_with_its_columns_moved(out):
    sheet = "Maximum Grade\tGrade\tUsername\tIdentifier\n10\t{}\ts001\tParticipant 4\n"
    assert exported(out, sheet) == sheet.format("7.5")


@pytest.mark.parametrize(("sheet", "lms"), [(CANVAS, "canvas"), (MOODLE, "moodle")])
def test_a_download_is_matched_by_its_id(out, sheet, lms):
    (out / "s001/control.json").unlink()
    graded(out, "x_101", origin=Origin(name="Fixture One", lms=lms, lms_id="101"))
    assert exported(out, sheet) == (UPLOAD if lms == "canvas" else sheet).format("10")


def test_a_moodle_group_is_not_taken_for_a_participant(out):
    (out / "s001/control.json").unlink()
    graded(out, "Team A_101", origin=Origin(name="Team A", lms="moodle", lms_id="101"))
    assert exported(out, MOODLE) == MOODLE.format("")


def test_two_results_for_one_row_post_neither(out):
    graded(out, "x_101", origin=Origin(lms="canvas", lms_id="101"))
    assert "s001" not in exported(out, CANVAS)


def test_another_maximum_needs_consent(out):
    sheet = CANVAS.replace("10.00", "100.00")
    with pytest.raises(UserError, match=r"out of 100, but .* out of 10\. Add --scale"):
        exported(out, sheet)
    assert exported(out, sheet, scale=True) == UPLOAD.replace("10.00", "100.00").format("75")


def test_an_unclear_column_is_asked_for(out):
    sheet = CANVAS.replace("HW 2: Control", "HW 2")
    with pytest.raises(UserError, match=r"--column.*HW 2 \(7\)"):
        exported(out, sheet)
    assert exported(out, sheet, column="hw 2") == UPLOAD.replace(": Control", "").format("7.5")


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (MOODLE.encode("cp1252"), "not UTF-8"),
        (MOODLE.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        ("id,name\ns001,Fixture\n", "neither a Canvas"),
        (MOODLE.replace("Maximum Grade", "Scale"), "on a scale"),
        (MOODLE.replace("10.00", "", 1).replace("10.00", "50"), "out of 50"),
        (MOODLE.replace("s00", "t00"), "No student"),
        (CANVAS.replace('"Two, Fixture"', "Two, Fixture, Jr."), "line 5"),
        (CANVAS.replace("s002", "s001"), "already on line 4"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_cause(out, sheet, cause):
    with pytest.raises(UserError, match=cause):
        exported(out, sheet)
    assert not (out.parent / "filled.csv").exists()


def test_nothing_is_exported_from_doubtful_results(out):
    (out / "marks.csv").write_text("student,assignment,override\ns0001,control,3\n")
    with pytest.raises(UserError, match="Did you mean 's001'"):
        exported(out, CANVAS)
    (out / ".unfinished").touch()
    with pytest.raises(UserError, match="did not finish"):
        exported(out, CANVAS)


def test_the_commands_mark_export_and_list_the_rest(out):
    def run(*arguments):
        return subprocess.check_output([MCRL_GRADER, *arguments], cwd=out.parent, text=True)

    (out.parent / "into.csv").write_text(CANVAS.format(""), encoding="utf-8")
    (out / "marks.csv").write_text("student,assignment,exercise,mark\ns002,control,why,1\n")
    assert "4 of 5 graded" in run("report", "out")
    printed = run("export", "out", "--assignment=control", "--into=into.csv", "--out=filled.csv")
    assert "s002,A,9\n" in (out.parent / "filled.csv").read_text(encoding="utf-8")
    for expected in ("filled.csv: 2", "s003: Unreadable", "s004: EX", "  s005", "  s009"):
        assert expected in printed


def test_only_an_untouched_export_is_replaced(out, capsys):
    filled = out.parent / "filled.csv"
    filled.write_text("my own notes")
    with pytest.raises(UserError, match="left alone"):
        exported(out, CANVAS)
    assert filled.read_text() == "my own notes"
    filled.unlink()
    exported(out, MOODLE)
    assert exported(out, CANVAS.format("3.00").encode()) == UPLOAD.format("7.5")
    assert "s001: 3.00 becomes 7.5" in capsys.readouterr().out
    for own in (out.parent / "into.csv", out / "marks.csv", out / "s001/other.json"):
        with pytest.raises(UserError, match=r"different files|belongs to the results"):
            export(out, "control", out.parent / "into.csv", own)


def test_ids_that_a_spreadsheet_saved_as_numbers(out):
    graded(out, "0012345")
    assert "A,10\r" in exported(out, CANVAS.replace("s005", "12345"))
    graded(out, "202612000001")
    with pytest.raises(UserError, match=r"line 8: a spreadsheet has rounded .*2\.02612E\+11"):
        exported(out, CANVAS.replace("s005", "2.02612E+11"))


def test_a_worksheet_that_was_used_before_is_called_stale(out, capsys):
    exported(out, MOODLE)
    exported(out, MOODLE)
    assert "Moodle will skip" not in capsys.readouterr().out
    graded(out, "s001")
    exported(out, MOODLE)
    assert "new one (1):\n  s001" in capsys.readouterr().out
    exported(out, MOODLE.replace("Yes,-,-", 'Yes,-,"Monday, 4 May 2026, 9:00 AM"', 1))
    assert "Moodle will skip" not in capsys.readouterr().out


def test_pages_and_totals_are_rebuilt_only_if_they_are_behind(out):
    report = out / folder.REPORT
    report.write_text("<title>Class report")
    exported(out, CANVAS)
    assert report.read_text() == "<title>Class report"
    with open_gradebook(out) as book:
        book.decide("s001", "control", Kind.COMMENT, text="Neatly done.")
    exported(out, CANVAS)
    assert "Neatly done." in folder.page_path(out, "s001", "control").read_text(encoding="utf-8")
    assert "Neatly done." in report.read_text(encoding="utf-8")
