"""Grading the one submission in a Gradescope container."""

import json
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mcrl.submission import Unreadable
from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Settings
from mcrl_grader.engine.job import Job
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.grades import final_grade
from mcrl_grader.gradebook.misfiling import MisfilingCheck
from mcrl_grader.gradescope import results
from mcrl_grader.gradescope.metadata import Metadata
from mcrl_grader.intake import Ambiguous, Missing, settle, submission_from
from mcrl_grader.records import Record
from mcrl_grader.review.feedback import feedback_text

ORDER_FILE = "mcrl.json"
# Past the container's 768 MB the kernel would kill a process, and nobody would be told why.
MOST_MEMORY_MB = 384


class Order(msgspec.Struct):
    assignment: str
    seed: str  # in hexadecimal, as it is too long for a JSON number
    settings: Settings
    visibility: results.Visibility
    written: dict[str, float]  # the points that a manually graded question covers


def main(root: Path) -> None:
    """After a UserError there are no results, so Gradescope reports a failure and no score."""
    path = root / "results" / "results.json"
    path.unlink(missing_ok=True)
    order = msgspec.json.decode((root / "source" / ORDER_FILE).read_bytes(), type=Order)
    write_atomically(path, json.dumps(_results(order, root), indent=1).encode())


def _results(order: Order, root: Path) -> results.Results:
    limits = order.settings.limits
    limits = replace(limits, memory_mb=min(limits.memory_mb, MOST_MEMORY_MB))
    course = Course(root / "source", replace(order.settings, limits=limits))
    job = Job(course, order.assignment, int(order.seed, 16))
    metadata = Metadata.read(root / "submission_metadata.json")
    submission = submission_from(
        root / "submission",
        metadata.students[0],
        job.assignment,
        other_assignments=course.assignments,
        source=course.assignment(job.assignment).source,
    )
    try:
        files = submission.candidates()
    except Ambiguous as doubt:
        return results.in_doubt([str(doubt)])
    except (Missing, Unreadable) as error:
        return results.without_work(str(error))

    record = _grade(job, metadata.students, files)
    if record.score is None and len(files) > 1:
        return results.in_doubt([record.message])
    if record.score is None:
        return results.without_work(record.message)
    if misfiled := MisfilingCheck(course, job.assignment).doubt(*files[0]):
        return results.in_doubt([misfiled])
    if undecided := [n for n, r in record.exercises.items() if r.pending > order.written.get(n, 0)]:
        for name, result in record.exercises.items():  # for the staff alone
            print(f"== {name} ==\n{feedback_text(result)}\n{result.answer}\n")
        return results.in_doubt(f"{name} could not be marked automatically." for name in undecided)
    grade = final_grade(replace(record, origin=metadata.origin), course.settings)
    return results.scored(grade, course.settings.feedback_of(job.assignment), order.visibility)


def _grade(job: Job, students: Sequence[str], files: Sequence[tuple[str, bytes]]) -> Record:
    """With variants, a group may have answered with any one member's numbers."""
    ids = dict.fromkeys(students if job.course.settings.variants.key else students[:1])
    with job.grader() as grader:
        records = [
            replace(grader.grade(student, filename, data), filename=filename)
            for student, (filename, data) in product(ids, files)
        ]
    if (record := settle(records)).status == "grader_error":
        raise UserError(record.message)
    return record


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except UserError as error:
        sys.exit(str(error))
