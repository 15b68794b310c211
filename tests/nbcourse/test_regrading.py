"""What a regrade keeps, what it replaces, and lateness."""

from datetime import timedelta

from nbgrader_course import append, automatic_scores, gradebook, hand_in, mark, outcomes, run

LATER = "2030-01-03 09:00:00 UTC"


def test_marks_survive_and_no_earlier_score_does(taught, course, tmp_path):
    students = ["same", "new_code", "new_answer", "damaged", "fault"]
    for student in students:
        hand_in(course, student, "toy.ipynb", taught.book())
    run(course, "nbgrader", "autograde", "toy")
    for student in students:
        mark(course, student, 1.5, "Name the law.")
    run(course, "nbgrader", "generate_feedback", "toy", "--student", "damaged")

    hand_in(course, "new_code", "toy.ipynb", taught.book("def mean(numbers): return 0"), LATER)
    hand_in(course, "new_answer", "toy.ipynb", taught.book("why = 'No idea.'"), LATER)
    hand_in(course, "damaged", "toy.ipynb", "{", LATER)
    hand_in(course, "fault", "toy.ipynb", taught.book("def play(env): return -1"), LATER)
    assert outcomes(course) == dict.fromkeys(students, "not autograded yet") | {"same": 11.5}

    suite = course / "authored/toy/suite.py"
    suite.write_text(
        suite.read_text().replace(
            "        assert len(", "        1 / (run.value + 1)\n        assert len("
        )
    )
    expected = {
        "same": 11.5,
        "new_code": 9.5,
        "new_answer": "awaiting review",
        "damaged": "unreadable",
        "fault": "grader_error",
    }
    assert "The grader failed on 1" in run(course, "nbgrader", "autograde", "toy", "-f", code=1)
    assert outcomes(course) == expected
    assert not (course / "feedback/damaged/toy").exists()
    options = ("--assignment", "toy", "--out", tmp_path / "out")
    run(course, "mcrl-grader", "grade", "submitted", *options, code=1)
    assert outcomes(course) == expected
    scores = automatic_scores(course)
    assert {*scores["damaged"].values(), *scores["fault"].values()} == {None}
    with gradebook(course) as book:
        for student in students:
            assert book.find_grade("why-marks", "toy", "toy", student).manual_score == 1.5
            assert book.find_comment("why-marks", "toy", "toy", student).comment == "Name the law."


def test_late_penalties_and_changed_points(taught, course):
    settings = '[late]\npercent_per_day = 10\n[assignments.toy]\nskip = ["play_twice"]\n'
    append(course / "course.toml", settings + "points = { total = 11 }\n")
    with gradebook(course) as book:
        book.update_or_create_assignment("toy", duedate="2030-01-02 08:00:00 UTC")
        book.add_student("absent")
    hand_in(course, "punctual", "toy.ipynb", taught.book())
    for student in ("late", "excused"):
        hand_in(course, student, "toy.ipynb", taught.book(), LATER)
    run(course, "nbgrader", "autograde", "toy")
    with gradebook(course) as book:
        assert book.find_submission("toy", "late").late_submission_penalty == 4
        book.find_submission("toy", "excused").extension = timedelta(days=2)
        book.db.commit()
    for student in ("punctual", "late", "excused"):
        mark(course, student, 2)
    expected = {"punctual": 20, "late": 16, "excused": 20, "absent": "nothing handed in"}
    assert outcomes(course) == expected
    # The plugin's penalty takes in the marks that were given after autograding.
    append(course / "nbgrader_config.py", 'c.LateSubmissionPlugin.penalty_method = "zero"\n')
    assert outcomes(course) == expected | {"late": 0}

    # An extension is one decision, wherever it is given or taken back.
    extend = ("mcrl-grader", "extend", ".mcrl", "--assignment", "toy", "--student", "late")
    assert "late, toy: 0 of 20 -> 20 of 20" in run(course, *extend, "--until", "2030-01-03 09:00Z")
    with gradebook(course) as book:
        assert book.find_submission("toy", "late").extension == timedelta(days=1, hours=1)
        book.find_submission("toy", "excused").extension = None
        book.db.commit()
    assert outcomes(course, course / ".mcrl") == expected | {"late": 20, "excused": 0}

    append(course / "course.toml", "due = 2030-01-05 08:00:00Z\n")
    assert "Make them the same, or remove one" in run(course, "nbgrader", "export", code=1)
