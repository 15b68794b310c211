"""A decision is the same one wherever it is made, and every export and page follows it."""

import re
import shutil

import pytest

from nbgrader_course import append, gradebook, hand_in, mark, outcomes, rows_of, run

LATER = "2030-01-03 09:00:00 UTC"
GRADE = ("mcrl-grader", "grade", "submitted", "--assignment", "toy", "--jobs", 1, "--out")


@pytest.fixture(scope="module")
def graded(taught, tmp_path_factory):
    course = shutil.copytree(taught.released, tmp_path_factory.mktemp("graded") / "course")
    with gradebook(course) as book:
        book.add_student("absent")
    for student in ("ann", "bob"):
        hand_in(course, student, "toy.ipynb", taught.book())
    hand_in(course, "pdf", "toy.pdf", "%PDF-1.7")
    run(course, *GRADE, "results")
    return course


@pytest.fixture
def course(graded, tmp_path):
    """A copy, which must use its own gradebook."""
    return shutil.copytree(graded, tmp_path / "course")


def type_in(folder, *rows):
    """The columns are student, exercise, mark, comment and override."""
    lines = (
        f"{who},toy,{name},,{points},{text},{total},,\n" for who, name, points, text, total in rows
    )
    append(folder / "marks.csv", "".join(lines))


def test_formgrader_marks_csv_and_corrections_give_one_grade(course, tmp_path):
    results, second = course / "results", tmp_path / "second"
    mark(course, "ann", 1.5, "Name the law.", extra_credit=0.25)
    type_in(results, ("bob", "why", 1, "Say more.", ""), ("absent", "", "", "", 0))
    expected = {"ann": 11.75, "bob": 11, "absent": 0, "pdf": "missing"}
    assert outcomes(course, results) == expected
    assert "Name the law." in (results / "feedback/ann/toy.html").read_text()
    with gradebook(course) as book:
        assert book.find_comment("why-marks", "toy", "toy", "bob").comment == "Say more."

    # The later decision stands, in either order, and in any folder.
    run(course, *GRADE, second)
    mark(course, "bob", 2)
    type_in(second, ("ann", "why", 0.5, "", ""))
    correct = ("mcrl-grader", "correct", second, "--assignment", "toy")
    assert "bob, toy: 11 of 12 -> 10 of 10" in run(course, *correct, "--drop", "total")
    expected |= {"ann": 8.75, "bob": 10}
    assert outcomes(course, results, second) == expected

    shutil.rmtree(second)
    mark(course, "bob", None)
    sheet = "Student,ID,SIS Login ID,Section,toy (7)\nPoints Possible,,,,10\n"
    (tmp_path / "canvas.csv").write_text(sheet + "Ann,1,ann,A,\nBob,2,bob,A,\n")
    files = ("--into", tmp_path / "canvas.csv", "--out", tmp_path / "upload.csv")
    run(course, "mcrl-grader", "export", results, "--assignment", "toy", *files)
    posted = {row["ID"]: row["toy (7)"] for row in rows_of(tmp_path / "upload.csv") if row["ID"]}
    assert posted == {"1": "8.75"}
    assert outcomes(course, results) == expected | {"bob": "awaiting review"}


def test_a_decision_does_not_outlive_its_work_or_its_points(taught, course):
    results = course / "results"
    mark(course, "ann", 2)
    mark(course, "bob", 0)
    mark(course, "bob", 0.5, exercise="mean")
    for exercise in ("total", "mean", "roll", "is_six", "play", "play_twice", "why"):
        mark(course, "pdf", 1, exercise=exercise)
    type_in(results, ("absent", "", "", "", 0))
    assert outcomes(course, results) == {"ann": 12, "bob": 8.5, "pdf": 7, "absent": 0}

    for student in ("absent", "bob"):
        hand_in(course, student, "toy.ipynb", taught.book("# Again."), LATER)
    hand_in(course, "pdf", "toy.pdf", "%PDF-1.7 Again.", LATER)
    waiting = dict.fromkeys(("absent", "bob", "pdf"), "not autograded yet")
    assert outcomes(course, results) == waiting | {"ann": 12}

    append(course / "course.toml", "[assignments.toy]\npoints = { why = 5 }\n")
    assert "ann, toy: 12 of 12 -> Changed since" in run(course, "nbgrader", "autograde", "toy")
    mark(course, "absent", 5)
    held = dict.fromkeys(("ann", "bob", "absent"), "awaiting review") | {"pdf": "missing"}
    assert outcomes(course, results) == held
    mark(course, "ann", 2)  # as Resolve does
    mark(course, "bob", None, exercise="mean")
    assert outcomes(course, results) == held | {"ann": 12, "bob": 10}


def test_feedback_has_the_current_score_and_names_each_exercise(course):
    def released():
        return [path.read_text() for path in course.glob("exchange/*/feedback/*.html")]

    generate = ("nbgrader", "generate_feedback", "toy", "--student", "ann")
    release = ("nbgrader", "release_feedback", "toy", "--student", "ann")
    assert "display_data_priority" not in run(course, *generate)
    mark(course, "ann", 1.5)
    assert "no page with the current grade of ann" in run(course, *release)
    assert not released()
    type_in(course / "results", ("ann", "", "", "Seen in person.", 9))
    run(course, *generate)
    run(course, *release)
    (page,) = released()
    assert "toy (Score: 9.0 / 12.0)" in page
    assert "Seen in person." in page
    links = dict(re.findall(r'<li><a href="#([\w-]+)">(\w+)</a> \(Score', page))
    assert links["why-marks"] == "why"
    assert len(links) == 7
    assert all(f'id="{anchor}"' in page for anchor in links)


def test_nothing_is_lost(course):
    shutil.copy(course / "gradebook.db", course / "before.db")
    mark(course, "ann", 1.5)
    (course / "grades.csv").write_text("My own notes\n")
    assert "was left alone" in run(course, "nbgrader", "export", code=1)
    assert "did not make" in run(course, *GRADE, ".", code=2)
    assert "one of nbgrader's folders" in run(course, *GRADE, "feedback", code=2)
    assert (course / "grades.csv").read_text() == "My own notes\n"
    (course / "grades.csv").unlink()
    (course / ".seed").unlink()
    assert "a new seed could move grades" in run(course, "nbgrader", "autograde", "toy", code=1)

    # Either database may be put back from a backup, or be lost, and the other still has the mark.
    (course / ".mcrl/gradebook.sqlite").unlink()
    (typed := course / ".mcrl/marks.csv").write_text("student,assignment,override\nann,toy,0\n")
    assert "deleted or emptied" in run(course, "nbgrader", "export", code=1)
    typed.unlink()
    assert outcomes(course)["ann"] == 11.5
    shutil.copy(course / "before.db", course / "gradebook.db")
    assert outcomes(course)["ann"] == 11.5
