"""Simulated records, for tests of what is made from them."""

import csv

from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.records import CheckResult, ExerciseResult, Origin, Record, write_record
from mcrl_grader.review import publishing


def passed(points=4):
    check = CheckResult("Probabilities sum to 1", "passed", points, points)
    return ExerciseResult("passed", points, points, "", checks=[check])


def failed(score=1, points=4):
    message = "With two tied actions the probabilities sum to 1.9."
    example = "epsilon_greedy([1, 1], 0.1)\nexpected a sum of 1\ngot      [0.95, 0.95]"
    checks = [
        CheckResult("Every action is explored", "passed", score, score),
        CheckResult("Ties are shared", "failed", 0, points - score, message, example, "Try a tie."),
    ]
    return ExerciseResult(
        "failed",
        score,
        points,
        message,
        checks=checks,
        misconception="ties counted twice",
        diagnosis="Each tied action gets the whole greedy share.",
    )


def written(answer="Untried actions keep their first value.", points=2):
    check = CheckResult("Explains exploration", "needs_review", 0, points, "A person reads this.")
    return ExerciseResult(
        "needs_review", 0, points, check.message, points, [check], answer=answer, rubric="RUBRIC"
    )


def graded(out, student, assignment="control", origin=None, **exercises):
    exercises = exercises or {"greedy": passed(), "improve": passed(6)}
    record = Record(
        student=student,
        assignment=assignment,
        status="graded",
        score=sum(exercise.score for exercise in exercises.values()),
        max_score=sum(exercise.max_score for exercise in exercises.values()),
        pending=sum(exercise.pending for exercise in exercises.values()),
        exercises=exercises,
        origin=origin or Origin(),
        fingerprint="FINGERPRINT",
    )
    write_record(out, record)
    return record


def ungraded(out, student, status, message="", origin=None):
    record = Record(student=student, assignment="control", status=status, score=None, max_score=10)
    record.message, record.origin = message, origin or Origin()
    write_record(out, record)
    return record


def publish(out, course=None):
    with open_gradebook(out, course) as book:
        return publishing.publish(book)


def grades(out):
    with (out / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}
