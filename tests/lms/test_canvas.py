import pytest

from lms_samples import CANVAS_GRADEBOOK
from mcrl_grader.lms.canvas import Canvas
from mcrl_grader.lms.roster import read_roster
from mcrl_grader.records import Origin


@pytest.mark.parametrize(
    ("names", "user", "filename"),
    [
        (["team_2_13_903_control.py"], "13", "control.py"),
        (["team_2_LATE_13_903_control.py"], "13", "control.py"),
        (["team_204_13_903_a.py", "solo_14_905_a.py"], "13", "a.py"),
        (["onefixture_101_903_20261234_control.py"], "101", "20261234_control.py"),
        (["onefixture_13_903_2026_a.py", "solo_14_905_a.py"], "13", "2026_a.py"),
        (["onefixture_13_903_x_14_905_a.py", "solo_14_905_a.py"], "13", "x_14_905_a.py"),
    ],
)
def test_a_number_in_a_groups_name_or_a_files_is_not_the_user(names, user, filename):
    download = Canvas.downloads(names)[names[0]]
    assert (download.origin.lms_id, download.filename) == (user, filename)


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("team_2_13_903_a.py", "s013"),
        ("team_777_13_9_a.py", "s013"),
        ("twofixture_2_13_9_a.py", "s002"),
    ],
)
def test_the_roster_settles_whose_a_file_is(tmp_path, name, student):
    (tmp_path / "sheet.csv").write_text(CANVAS_GRADEBOOK)
    origin = Canvas.downloads([name])[name].origin
    [owner] = read_roster(tmp_path / "sheet.csv").owners("", origin)
    assert owner.student == student


def test_an_earlier_versions_misreading_is_not_posted(tmp_path):
    (tmp_path / "sheet.csv").write_text(CANVAS_GRADEBOOK)
    misread = Origin("team_2_13_903_a.py", "team", "canvas", "2")
    [owner] = read_roster(tmp_path / "sheet.csv").rows_of("team_2", misread)
    assert owner.student == "s013"
