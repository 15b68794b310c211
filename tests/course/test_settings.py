import pytest

from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError


def open_course(folder, text):
    (folder / "course.toml").write_bytes(text.encode())
    return Course.open(folder)


def test_a_file_saved_on_windows_is_read(tmp_path):
    course = open_course(tmp_path, '\ufefffeedback = "Marks"\r\n[limits]\r\ncpu_seconds = 3\r\n')
    assert (course.settings.feedback, course.settings.limits.cpu_seconds) == ("marks", 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feedback = 'claim'", "Did you mean 'claims'"),
        ("feedbak = 'full'", "Did you mean 'feedback'"),
        ("[limits]\nCPU_seconds = 3", "Did you mean 'cpu_seconds'"),
        ("[assignments.predictoin]", "Did you mean 'prediction'"),
        ("[assignments.control]\nskipp = []", "Did you mean 'skip'"),
        ("[limits]\ncpu_seconds = -1", "limits.cpu_seconds"),
        ("[limits]\ncpu_seconds = 1,5", "line 2"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        open_course(tmp_path, text)
