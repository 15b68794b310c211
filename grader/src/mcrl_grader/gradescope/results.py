"""Gradescope's results.json. It has no way to hold a grade but to leave out every score."""

from collections.abc import Iterable
from html import escape
from typing import Any, Literal

from mcrl_grader.course.settings import Feedback
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.records import ExerciseResult
from mcrl_grader.review.feedback import feedback_text, png_address, visible
from mcrl_grader.sheets import number_text

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
Results = dict[str, Any]

_COMMON = {"output_format": "text", "stdout_visibility": "hidden"}


def without_work(cause: str) -> Results:
    # Gradescope shows a message only beside a score, and the student must learn of this now.
    output = f"NOT GRADED. {cause}\nPut that right and submit again."
    return {**_COMMON, "score": 0, "output": output, "visibility": "visible"}


def in_doubt(causes: Iterable[str]) -> Results:
    advice = "Submit again if you can put that right. Otherwise, ask the staff to mark this."
    output = "\n".join(["NOT GRADED YET, and this is not a zero.", *causes, advice])
    return {**_COMMON, "output": output, "visibility": "visible"}


def scored(grade: Grade, level: Feedback, visibility: Visibility) -> Results:
    record = visible(grade.record, level)
    tests = [_test(name, result) for name, result in record.exercises.items()]
    sentences = ["Your file was read and graded."]
    if record.pending:
        sentences.append(f"{record.pending:g} more points await marking by hand.")
    if grade.days_late:
        sentences.append(f"Days late: {number_text(grade.days_late)}.")
    if grade.penalty:
        taken = {"score": -round(grade.penalty, 6), "max_score": 0, "status": "failed"}
        tests.append({"name": "Late penalty", "output": sentences[-1], **taken})
    for number, test in enumerate(tests, 1):
        test.update(number=str(number), visibility=visibility)
        test.setdefault("output_format", "text")
    return {**_COMMON, "score": record.score, "output": " ".join(sentences), "tests": tests}


def _test(name: str, result: ExerciseResult) -> Results:
    test = {
        "name": name,
        "score": result.score,
        "max_score": round(result.max_score - result.pending, 6),
        "output": feedback_text(result),
    }
    if result.figure:
        image = f'<img src="{png_address(result.figure)}" alt="The figure">'
        test["output"] = f"<pre>{escape(feedback_text(result))}</pre>{image}"
        test["output_format"] = "html"
    if result.status != "needs_review":
        test["status"] = "passed" if result.status == "passed" else "failed"
    return test
