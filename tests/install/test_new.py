import pytest

from mcrl_grader.course.layout import Course
from mcrl_grader.course.scaffold import scaffold
from mcrl_grader.errors import UserError
from mcrl_grader.release import release


def test_a_new_assignment_is_fit_to_release_as_it_stands(tmp_path):
    scaffold(tmp_path, "sampling")
    assert release(Course.open(tmp_path), tmp_path / "handout", ["sampling"]) == ["sampling"]
    assert "NotImplementedError" in (tmp_path / "handout" / "sampling.py").read_text()


@pytest.mark.parametrize(
    "name", ["../up", "Week 1", "control", "random", "start", "test_taken", "taken"]
)
def test_a_name_that_would_do_harm_is_refused(tmp_path, name):
    source = scaffold(tmp_path, "taken") / "source.py"
    source.write_text("my work")
    with pytest.raises(UserError):
        scaffold(tmp_path, name)
    assert source.read_text() == "my work"
    assert [folder.name for folder in (tmp_path / "authored").iterdir()] == ["taken"]
