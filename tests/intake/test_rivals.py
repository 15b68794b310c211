from msgspec import structs

from archives import zipped
from mcrl_grader.classroom import grade_class
from mcrl_grader.intake import settle
from mcrl_grader.records import read_records
from sample_results import failed, graded, passed, ungraded, written
from toy import COURSE, FULL_MARKS, SOLUTION


def test_two_files_are_graded_if_they_earn_the_same(tmp_path):
    files = {
        "alike/toy.py": SOLUTION,
        "alike/toy (1).py": SOLUTION + "\nunused = 1\n",
        "unlike/toy.py": SOLUTION,
        "unlike/old/toy.py": SOLUTION + "\ndef mean(numbers): return 0\n",
    }
    (tmp_path / "class.zip").write_bytes(zipped(files))
    grade_class(COURSE, "toy", tmp_path / "class.zip", tmp_path / "out", jobs=1)
    alike, unlike = read_records(tmp_path / "out")
    assert alike.score == FULL_MARKS
    assert (unlike.status, unlike.score) == ("unreadable", None)
    assert "old/toy.py" in unlike.message


def test_a_marker_sees_each_version_of_an_answer(tmp_path):
    records = [
        structs.replace(graded(tmp_path, "s001", why=written(answer)), filename=name)
        for name, answer in (("a.py", "First."), ("b.py", "Second."))
    ]
    assert settle(records).exercises["why"].answer == "In a.py:\nFirst.\n\nIn b.py:\nSecond."


def test_a_group_may_use_any_members_numbers(tmp_path):
    records = [graded(tmp_path, "s001", sum=failed()), graded(tmp_path, "s002", sum=passed())]
    assert settle(records).score == 4
    assert settle([*records, ungraded(tmp_path, "s003", "grader_error")]).status == "grader_error"
