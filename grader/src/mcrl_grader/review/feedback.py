"""What a student may see of a record, and the same as plain text."""

from base64 import b64encode

from msgspec.structs import replace

from mcrl_grader.course.settings import Feedback
from mcrl_grader.records import CheckResult, ExerciseResult, Origin, Record
from mcrl_grader.sheets import number_text, points_text

STATUS_WORDS = {
    "passed": "Passed",
    "failed": "Failed",
    "error": "Error",
    "timeout": "Timed out",
    "not_attempted": "Not attempted",
    "needs_review": "Awaiting review",
    "part": "Part marks",
    "unmarked": "Not marked",
}
_OUR_FAULT = "The grader could not finish this submission. That is no reflection on your work."


def visible(record: Record, level: Feedback) -> Record:
    """ "marks" shows points; "claims" adds which checks failed; "full" adds why."""
    is_fault = record.status == "grader_error"
    exercises = {
        name: _visible(exercise if record.pending else _settled(exercise), level)
        for name, exercise in record.exercises.items()
    }
    return replace(
        record,
        message=_OUR_FAULT if is_fault else record.message,
        exercises={} if is_fault else exercises,
        origin=Origin(name=record.origin.name),
        fingerprint="",
        sha256="",
    )


def _settled(exercise: ExerciseResult) -> ExerciseResult:
    """Once the total is overridden, nobody is going to mark it."""
    if not exercise.pending:
        return exercise
    checks = [check for check in exercise.checks if check.status != "needs_review"]
    return replace(exercise, pending=0, checks=checks, message="")


def _visible(exercise: ExerciseResult, level: Feedback) -> ExerciseResult:
    if level == "full":
        return replace(exercise, rubric="")
    marks = ExerciseResult(
        exercise.status, exercise.score, exercise.max_score, "", exercise.pending
    )
    if level == "marks":
        return replace(marks, figure=exercise.figure)  # on Gradescope, a marker sees no other copy
    claims = [CheckResult(c.label, c.status, c.score, c.max_score) for c in exercise.checks]
    work = {"answer": exercise.answer, "figure": exercise.figure}
    return replace(marks, checks=claims, helpers=exercise.helpers, **work)


def tone(exercise: ExerciseResult) -> str:
    """Its status, but for part marks and for an answer that was left unmarked."""
    if exercise.status == "needs_review":
        return exercise.status if exercise.pending else "unmarked"
    return "part" if exercise.status == "failed" and exercise.score else exercise.status


def verdict(exercise: ExerciseResult) -> str:
    return STATUS_WORDS[tone(exercise)]


def headline(exercise: ExerciseResult) -> str:
    """The exercise's message, unless one of its checks says the same."""
    repeated = any(check.message and check.message in exercise.message for check in exercise.checks)
    return "" if repeated else exercise.message


def png_address(figure: bytes) -> str:
    """A figure as the `src` of an image, so that a page needs no other file."""
    return f"data:image/png;base64,{b64encode(figure).decode()}"


def helpers_note(exercise: ExerciseResult) -> str:
    if not exercise.helpers:
        return ""
    names = " and ".join(exercise.helpers)
    return f"Graded with a right {names} in place of yours, so that one mistake costs once."


def feedback_text(exercise: ExerciseResult) -> str:
    """An exercise of a `visible` record, for places that show no HTML."""
    points = points_text(exercise.score, exercise.max_score)
    pending = f", {number_text(exercise.pending)} pending" if exercise.pending else ""
    lines = [f"{verdict(exercise)}: {points}{pending}", headline(exercise)]
    if exercise.diagnosis:
        lines += [f"Diagnosis: {exercise.diagnosis}"]
    lines += [helpers_note(exercise)]
    for check in exercise.checks:
        lines.append(f"[{STATUS_WORDS[check.status]}] {check.label}")
        if check.status != "passed":
            details = (check.message, check.example, check.advice and f"Try: {check.advice}")
            lines += [f"    {line}" for detail in details for line in detail.splitlines()]
    lines += [f"Note: {note}" for note in exercise.notes]
    lines.append(exercise.output and f"Your code printed:\n{exercise.output}")
    return "\n".join(filter(None, lines))
