import pytest

from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Late, Settings
from mcrl_grader.records import Origin
from sample_results import failed, graded, grades, passed, publish, ungraded, written

COURSE = Course(settings=Settings(late=Late(percent_per_day=10)))
HEADER = "student,assignment,exercise,mark,comment,override,days_late\n"


@pytest.fixture
def out(tmp_path):
    graded(tmp_path, "s001", greedy=failed(), improve=passed(), why=written())
    graded(tmp_path, "s002", origin=Origin(late=True))
    ungraded(tmp_path, "s003", "missing")
    return tmp_path


def outcome(out, student):
    publish(out, COURSE)
    return grades(out)[student]["score"], grades(out)[student]["final"]


def test_a_mark_survives_a_regrade_but_not_a_new_answer(out):
    assert outcome(out, "s001") == ("5", "no")
    marks, record = out / "marks.csv", (out / "s001/control.json").read_bytes()
    filled = marks.read_bytes().replace(b"why,2,,", b"why,2,1.5,Nearly")
    marks.write_bytes(filled)
    assert outcome(out, "s001") == ("6.5", "yes")
    assert "Nearly" in (out / "feedback/s001/control.html").read_text()
    assert (out / "s001/control.json").read_bytes() == record

    graded(out, "s001", greedy=passed(), improve=passed(), why=written())
    assert outcome(out, "s001") == ("9.5", "yes")
    assert marks.read_bytes() == filled

    graded(out, "s001", greedy=passed(), improve=passed(), why=written("Something else."))
    assert outcome(out, "s001") == ("8", "no")
    assert "Changed since" in grades(out)["s001"]["note"]
    assert marks.read_bytes().startswith(filled)
    marks.write_bytes(marks.read_bytes().replace(b"why,2,,", b"why,2,0,"))
    assert outcome(out, "s001") == ("8", "yes")


@pytest.mark.parametrize(
    ("row", "student", "expected"),
    [
        ("", "s002", ("10", "no")),
        ("s002,control,,,,,0", "s002", ("10", "yes")),
        ("S002,Control,,,,,2", "s002", ("8", "yes")),
        ("s002,control,,,,,30", "s002", ("0", "yes")),
        ("s002,control,,,,9,", "s002", ("9", "yes")),
        ("s001,control,greedy,,,4,", "s001", ("8", "no")),
        ("s001,control,,,,7,", "s001", ("7", "yes")),
        ("s003,control,,,,0,", "s003", ("0", "yes")),
        ("s003,control,,,Where is it?,,2", "s003", ("", "no")),
    ],
)
def test_overrides_and_lateness(out, row, student, expected):
    (out / "marks.csv").write_text(HEADER + row)
    assert outcome(out, student) == expected


def test_marks_as_a_spreadsheet_saves_them(out):
    text = (
        "\ufeffsep=;\r\nMarks;;;\r\n;;;\r\nExercise;STUDENT;Mark;Assignment\r\nwhy;s001;1,5;control"
    )
    (out / "marks.csv").write_bytes(text.encode())
    assert outcome(out, "s001") == ("6.5", "yes")
    assert (out / "marks.csv").read_bytes().decode() == text + "\r\n;s002;;control\r\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "s0001,control,why,1", "line 2: there is no student 's0001' in control. Did"),
        (HEADER + "s001,contrl,why,1", "Did you mean 'control'?"),
        (HEADER + "\ns001,control,whi,1", "line 3: there is no exercise 'whi'. Did you mean 'why'"),
        (HEADER + "s001,control,why,3", "more than the 2"),
        (HEADER + "s001,control,why,-1", "negative"),
        (HEADER + "s001,control,why,nan", "not a number"),
        (HEADER + "s001,control,why,1,5", "decimal comma"),
        (HEADER + "s001,control,why,1\ns001,control,why,2", "earlier row"),
        (HEADER + "s001,control,greedy,2", "use 'override'"),
        (HEADER + 's001,control,why,1,"open\ns002,control,,,,,1', "quote"),
        ("student,assignment,overide\ns001,control,1", "Did you mean 'override'?"),
        ("who,what\n", "no header row"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(out, text, message):
    (out / "marks.csv").write_text(text)
    [mistake] = publish(out, COURSE).mistakes
    assert message in mistake
    assert grades(out)["s001"]["final"] == "no"
    assert (out / "marks.csv").read_text().startswith(text)
