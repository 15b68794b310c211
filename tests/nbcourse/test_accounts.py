"""The cycle with the instructor and a student as separate Unix accounts."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from accounts import Account, obstacle
from nbgrader_course import add_toy, append, outcomes, run

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=obstacle())

INSTRUCTOR, STUDENT, CLASSMATE = Account("teacher", 61001), Account("ada", 61002), 61003


@pytest.fixture
def hub():
    """Outside pytest's own folder, which other accounts cannot enter."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def home_of(account, hub):
    """The folder to work in, within a home that anyone may enter."""
    folder = hub / account.name / "work"
    folder.mkdir(parents=True)
    settings = {"Exchange.root": str(hub / "exchange"), "CourseDirectory.course_id": "rl"}
    lines = (f"c.{key} = {value!r}\n" for key, value in settings.items())
    (folder / "nbgrader_config.py").write_text("c = get_config()\n" + "".join(lines))
    if account == INSTRUCTOR:
        add_toy(folder)
    for path in (folder.parent, *folder.parent.rglob("*")):
        os.chown(path, account.uid, account.uid)
    return folder


def readable(uid, *folders):
    """The files that an account with no privilege can find and read."""
    command = [shutil.which("find"), *folders, "-type", "f", "-readable"]
    options = {"user": uid, "group": uid, "extra_groups": [], "cwd": "/"}
    return subprocess.run(command, capture_output=True, text=True, **options).stdout.splitlines()


def test_the_cycle_works_and_a_student_can_read_only_their_own(taught, hub):
    (hub / "exchange").mkdir()
    (hub / "exchange").chmod(0o777)
    course, desk = home_of(INSTRUCTOR, hub), home_of(STUDENT, hub)

    def instructor(*argv):
        return run(course, *argv, account=INSTRUCTOR)

    advice = instructor("mcrl-grader", "init", ".", "--assignment", "toy")
    assert f"chmod go-rwx {course}" in advice
    assert str(course / "source/toy/toy.ipynb") in readable(STUDENT.uid, course)
    course.chmod(0o700)
    instructor("nbgrader", "generate_assignment", "toy")
    instructor("nbgrader", "release_assignment", "toy")

    run(desk, "nbgrader", "fetch_assignment", "toy", account=STUDENT)
    (desk / "toy/toy.ipynb").write_text(taught.book("def total(numbers): return sum(numbers[1:])"))
    run(desk, "nbgrader", "submit", "toy", account=STUDENT)
    assert {path.stat().st_uid for path in hub.glob("exchange/rl/inbound/*")} == {STUDENT.uid}

    instructor("nbgrader", "collect", "toy")
    assert "ada/toy: 8 of 12" in instructor("nbgrader", "autograde", "toy")
    instructor("mcrl-grader", "report", ".mcrl")
    append(course / ".mcrl/marks.csv", "ada,toy,why,,1.5,,,,\n")
    instructor("nbgrader", "generate_feedback", "toy")
    instructor("nbgrader", "release_feedback", "toy")
    assert outcomes(course, course / ".mcrl", account=INSTRUCTOR) == {"ada": 9.5}

    run(desk, "nbgrader", "fetch_feedback", "toy", account=STUDENT)
    (page,) = desk.glob("toy/feedback/*/toy.html")
    assert "Score: 9.5 / 12" in page.read_text()
    assert readable(STUDENT.uid, course) == []
    shared = readable(CLASSMATE, hub / "exchange")
    assert shared
    assert all(Path(each).is_relative_to(hub / "exchange/rl/outbound") for each in shared)
