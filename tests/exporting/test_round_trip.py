"""From an LMS's download, through `grade`, to what is uploaded."""

import io
import json
import zipfile
from dataclasses import replace

import nbformat
import pytest
from msgspec import structs

from archives import zipped
from lms_samples import CANVAS_GRADEBOOK, CANVAS_GROUPS, moodle_row, rows_of, worksheet
from mcrl_grader.classroom import grade_class
from mcrl_grader.course.settings import Late
from mcrl_grader.course.simulation import as_notebook
from mcrl_grader.exporting import export_grades
from sample_results import grades
from toy import COURSE, SOLUTION

WRONG = SOLUTION + "\ndef mean(numbers): raise ValueError('<b>``` oops\\rimport os')\n"
MARKS = "student,assignment,exercise,override,comment\n"


class Term:
    def __init__(self, folder, files, roster, **settings):
        self.folder, self.out = folder, folder / "out"
        self.course = replace(COURSE, settings=structs.replace(COURSE.settings, **settings))
        (folder / "class.zip").write_bytes(zipped(files))
        grade_class(self.course, "toy", folder / "class.zip", self.out, roster=roster, jobs=1)

    def export(self, into):
        filled, feedback = self.folder / "filled.csv", self.folder / "feedback.zip"
        options = {"column": "", "scale": False, "feedback": feedback}
        export_grades(self.out, "toy", into, filled, course=self.course, **options)
        with zipfile.ZipFile(feedback) as archive:
            return rows_of(filled), {name: archive.read(name) for name in archive.namelist()}


def moodle_download(*numbers):
    return {f"Fixture {n}_{n}_assignsubmission_file/toy.py": SOLUTION for n in numbers}


@pytest.mark.parametrize("graded_with_the_worksheet", [True, False])
def test_moodles_lateness_drafts_and_locks(tmp_path, graded_with_the_worksheet, capsys):
    rows = [
        moodle_row(1, comment="<p>See me.</p>"),
        moodle_row(2, "Submitted for grading - 3 days 2 hours late"),
        moodle_row(3, "Draft (not submitted)", comment="Press submit."),
        moodle_row(4, changeable="No"),
    ]
    sheet = worksheet(tmp_path / "sheet.csv", *rows)
    roster = sheet if graded_with_the_worksheet else None
    term = Term(tmp_path, moodle_download(1, 2, 3, 4), roster, late=Late(10))
    first = "s1@example.org" if roster else "Fixture 1_1"
    (term.out / "marks.csv").write_text(f"{MARKS}{first},toy,mean,,a <b> & c\n")
    filled, files = term.export(sheet)

    assert [row["Grade"] for row in filled.values()] == ["10", "6", ""]
    assert "6" in [row["score"] for row in grades(term.out).values()]
    printed = capsys.readouterr().out
    assert "Draft, never handed in" in printed and "Locked" in printed
    assert list(files) == [f"Fixture {n}_{n}_assignsubmission_file_/feedback.html" for n in (1, 2)]
    comment = filled["Participant 1"]["Feedback comments"]
    assert comment.startswith("<p>See me.</p>") and "a &lt;b&gt; &amp; c" in comment
    assert filled["Participant 3"]["Feedback comments"] == "Press submit."

    rows[0][-1] = comment
    rows[1][-3] = "Tuesday, 5 May 2026, 9:00 AM"
    filled, _ = term.export(worksheet(sheet, *rows))
    assert filled["Participant 1"]["Feedback comments"] == comment
    assert "Participant 2" not in filled
    assert "Handed in again" in capsys.readouterr().out


def test_a_moodle_group(tmp_path):
    rows = [moodle_row(1), moodle_row(2, group="Team_A"), moodle_row(3, group="Team_A")]
    sheet = worksheet(tmp_path / "sheet.csv", *rows)
    term = Term(tmp_path, {"Team A_1_assignsubmission_file/toy.py": SOLUTION}, sheet)
    filled, files = term.export(sheet)
    assert {name: row["Grade"] for name, row in filled.items()} == {
        "Participant 2": "10",
        "Participant 3": "10",
    }
    assert b"Fixture" not in files["Team A_1_assignsubmission_file_/feedback.html"]

    (term.out / "marks.csv").write_text(f"{MARKS}s2@example.org,toy,,3,Did nothing.\n")
    filled, files = term.export(sheet)
    assert not files
    assert "Did nothing" in filled["Participant 2"]["Feedback comments"]


def test_a_canvas_group_and_feedback_in_each_format(tmp_path):
    (groups := tmp_path / "groups.csv").write_text(CANVAS_GROUPS + '"Five, F",5,,s005,A,,,\n')
    (sheet := tmp_path / "sheet.csv").write_text(
        CANVAS_GRADEBOOK.format("Toy") + '"Five, F",5,,s005,A,\n'
    )
    files = {
        "team_2_13_902_notes.pdf": "%PDF",
        "team_2_13_903_toy.py": WRONG,
        "twofixture_2_904_toy.ipynb": as_notebook(WRONG),
        "fivef_5_905_work.zip": zipped({"toy.py": WRONG}),
    }
    term = Term(tmp_path, files, groups)
    filled, files = term.export(sheet)
    assert [row["Toy (7)"] for row in filled.values()] == ["10", "8", "8", "8", "8"]

    script = files.pop("team2_13_903_toy.py").decode()
    assert script.endswith(WRONG) and "oops" in script.removesuffix(WRONG)
    assert all(line[:1] in "#" for line in script.removesuffix(WRONG).splitlines())
    notebook = json.loads(files.pop("twofixture_2_904_toy.ipynb"))
    nbformat.validate(notebook)
    assert notebook["cells"][0]["source"].startswith("``````text\nYour grade for toy is 8 of 10.")
    assert notebook["cells"][1:] == json.loads(as_notebook(WRONG))["cells"]
    with zipfile.ZipFile(io.BytesIO(files.pop("fivef_5_905_work.zip"))) as archive:
        assert b"&lt;b&gt;" in archive.read("feedback.html")
    assert not files

    term.course = replace(COURSE, settings=structs.replace(COURSE.settings, feedback="marks"))
    assert b"oops" not in term.export(sheet)[1]["team2_13_903_toy.py"].removesuffix(WRONG.encode())
