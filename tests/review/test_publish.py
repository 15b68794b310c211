import subprocess
import sys

import msgspec
import pytest

from mcrl_grader.course.layout import Course
from mcrl_grader.gradebook.belonging import course_of
from mcrl_grader.gradebook.folder import locked
from mcrl_grader.records import ExerciseResult, Origin, read_record
from mcrl_grader.review.feedback import feedback_text, visible
from mcrl_grader.review.summary import print_summary
from sample_results import failed, graded, grades, passed, publish, ungraded, written


def page(out, student):
    return out / "feedback" / student / "control.html"


def test_an_ungraded_submission_has_no_score(tmp_path):
    graded(tmp_path, "s001")
    ungraded(tmp_path, "s002", "grader_error", "Traceback: INTERNAL")
    summary = publish(tmp_path, Course())
    rows = grades(tmp_path)
    assert [(row["score"], row["final"]) for row in rows.values()] == [("10", "yes"), ("", "no")]
    assert summary.statuses == {"graded": 1, "grader_error": 1}
    assert "INTERNAL" not in page(tmp_path, "s002").read_text()


def test_only_changed_pages_are_rewritten_and_stale_ones_go(tmp_path):
    for student in ("s001", "s002", "s003"):
        graded(tmp_path, student)
    publish(tmp_path, Course())
    before = page(tmp_path, "s001").stat().st_ino
    graded(tmp_path, "s002", greedy=failed())
    (tmp_path / "s003/control.json").unlink()
    publish(tmp_path, Course())
    assert page(tmp_path, "s001").stat().st_ino == before
    assert "1 / 4" in page(tmp_path, "s002").read_text()
    assert not page(tmp_path, "s003").parent.exists()


def test_a_damaged_record_is_restored(tmp_path, capsys):
    graded(tmp_path, "s001")
    publish(tmp_path, Course())
    path = tmp_path / "s001/control.json"
    whole = read_record(path)
    path.write_text("{")
    publish(tmp_path, Course())
    assert read_record(path) == whole
    assert "was damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("level", "shown"),
    [
        ("marks", []),
        ("claims", ["Ties are"]),
        ("full", ["Ties are", "1.9", "0.95", "whole greedy"]),
    ],
)
def test_feedback_levels(tmp_path, level, shown):
    record = graded(tmp_path, "s001", greedy=failed(), why=written())
    (tmp_path / "course.toml").write_text(f'feedback = "{level}"')
    publish(tmp_path, Course())
    publish(tmp_path, Course.open(tmp_path))
    seen = visible(record, level)
    text = "".join(map(feedback_text, seen.exercises.values()))
    secrets = ["Ties are", "1.9", "0.95", "whole greedy", "RUBRIC", "FINGERPRINT"]
    body = page(tmp_path, "s001").read_text().partition("<body>")[2]
    for view in (text, body, msgspec.json.encode(seen).decode()):
        assert [secret for secret in secrets if secret in view] == shown


def test_the_course_is_remembered(tmp_path):
    (tmp_path / "course.toml").write_text('feedback = "marks"')
    graded(tmp_path / "out", "s001")
    publish(tmp_path / "out", Course.open(tmp_path))
    assert course_of(tmp_path / "out").settings.feedback == "marks"


def test_text_stays_text(tmp_path, capsys):
    graded(tmp_path, "=SUM(A1)", origin=Origin(name='@x, "Jr."'), why=written())
    ungraded(tmp_path, "s002", "unreadable", "\x1b[2J[red]bad")
    print_summary(publish(tmp_path, Course()))
    assert grades(tmp_path)["'=SUM(A1)"]["name"] == '\'@x, "Jr."'
    assert "\n'=SUM(A1)," in (tmp_path / "marks.csv").read_text()
    printed = capsys.readouterr().out
    assert "\x1b" not in printed and "[red]bad" in printed


def test_class_statistics(tmp_path):
    for number, (first, second) in enumerate([(0, 0), (1, 2), (2, 1), (3, 3), (4, 4)]):
        graded(tmp_path, f"s{number}", a=failed(first), b=failed(second), c=passed(2))
    control = publish(tmp_path, Course()).assignments["control"]
    assert control.exercises["a"].mean_share == 0.5
    assert control.exercises["a"].discrimination == pytest.approx(0.9)
    assert control.exercises["c"].discrimination is None
    assert control.histogram == [0, 0, 1, 0, 0, 2, 0, 0, 1, 1]
    assert control.median == 5
    assert control.misconceptions["ties counted twice"].exercises == {"a": 5, "b": 5}
    assert len(control.members["misconception:ties counted twice"]) == 5


def test_a_written_question_has_no_difficulty_until_marked_and_its_marks_stay(tmp_path):
    graded(tmp_path, "s1", why=written("My reasons."))
    graded(tmp_path, "s2", why=ExerciseResult("not_attempted", 0, 2, ""))
    assert publish(tmp_path, Course()).assignments["control"].exercises["why"].mean_share is None
    rows = "student,assignment,exercise,mark,comment\ns1,control,why,1,Go further.\n"
    (tmp_path / "marks.csv").write_text(rows)
    control = publish(tmp_path, Course()).assignments["control"]
    assert control.exercises["why"].mean_share == 0.25
    assert control.members["part:why"] == ["s1"]
    report = (tmp_path / "report.html").read_text()
    assert "My reasons." in report and "Go further." in report


def test_a_second_writer_waits_and_a_dead_one_lets_go(tmp_path):
    script = (
        "import pathlib, sys; from mcrl_grader.gradebook.folder import locked\n"
        "with locked(pathlib.Path(sys.argv[1])): print('in', flush=True); input()"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with locked(tmp_path):
        other = subprocess.Popen([sys.executable, "-c", script, tmp_path], text=True, **pipes)
        assert "Waiting" in other.stderr.readline()
    with other:
        assert other.stdout.readline() == "in\n"
        other.kill()
    with locked(tmp_path):
        assert other.returncode != 0
