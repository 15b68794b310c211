"""Grading the one submission in a Gradescope container."""

import json
import sys
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from mcrl.submission import Unreadable
from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Settings
from mcrl_grader.engine.job import Job
from mcrl_grader.files import write_atomically
from mcrl_grader.intake import Missing, submission_from
from mcrl_grader.records import Record
from mcrl_grader.review.feedback import feedback_text, visible

ORDER_FILE = "mcrl.json"
# Past the container's 768 MB the kernel would kill a process, and nobody would be told why.
MOST_MEMORY_MB = 384

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]


class Order(msgspec.Struct):
    assignment: str
    seed: str  # in hexadecimal, as it is too long for a JSON number
    settings: Settings
    visibility: Visibility


def main(root: Path) -> None:
    results = root / "results" / "results.json"
    results.unlink(missing_ok=True)
    order = msgspec.json.decode((root / "source" / ORDER_FILE).read_bytes(), type=Order)
    limits = order.settings.limits
    limits = replace(limits, memory_mb=min(limits.memory_mb, MOST_MEMORY_MB))
    course = Course(root / "source", replace(order.settings, limits=limits))
    record = _grade(Job(course, order.assignment, int(order.seed, 16)), root)
    if record.status == "grader_error":
        # With no results, Gradescope reports a failed autograder and posts no score.
        sys.exit(record.message)
    report = _report(visible(record, order.settings.feedback), order.visibility)
    write_atomically(results, json.dumps(report, indent=1).encode())


def _grade(job: Job, root: Path) -> Record:
    user, *_ = json.loads((root / "submission_metadata.json").read_bytes()).get("users") or [{}]
    student = str(user.get("sid") or user.get("email") or "student")
    submission = submission_from(
        root / "submission",
        student,
        job.assignment,
        other_assignments=job.course.assignments,
        source=job.course.assignment(job.assignment).source,
    )
    try:
        filename, data = submission.read()
    except (Missing, Unreadable) as error:
        return job.ungraded(student, "unreadable", str(error))
    with job.grader() as grader:
        return grader.grade(student, filename, data)


def _report(record: Record, visibility: Visibility) -> dict[str, Any]:
    common = {"output_format": "text", "stdout_visibility": "hidden"}
    if record.score is None:
        # Gradescope shows a message only beside a score, and the student must learn of this now.
        output = f"NOT GRADED. {record.message}\nPut that right and submit again."
        return {**common, "score": 0, "output": output, "visibility": "visible"}
    tests = []
    for number, (name, result) in enumerate(record.exercises.items(), 1):
        test = {
            "number": str(number),
            "name": name,
            "score": result.score,
            "max_score": round(result.max_score - result.pending, 6),
            "output": feedback_text(result),
            "output_format": "text",
            "visibility": visibility,
        }
        if result.status != "needs_review":
            test["status"] = "passed" if result.status == "passed" else "failed"
        tests.append(test)
    pending = f" {record.pending:g} more points await marking by hand." if record.pending else ""
    output = f"Your file was read and graded.{pending}"
    return {**common, "score": record.score, "output": output, "tests": tests}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
