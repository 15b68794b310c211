"""`grade` from end to end: find the submissions, grade what changed, and publish."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mcrl_grader.batch import due_students, grade_into
from mcrl_grader.course.copies import warn_of_edited_copies
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.job import Job, Pool
from mcrl_grader.engine.pool import cores, grade_locally
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.belonging import remember_download
from mcrl_grader.gradebook.folder import DATABASE
from mcrl_grader.gradebook.opening import open_gradebook, require_ours
from mcrl_grader.gradebook.seeds import secret_seed
from mcrl_grader.intake import Submission, find_submissions
from mcrl_grader.nbcourse.folder import course_folder
from mcrl_grader.progress import with_progress
from mcrl_grader.receiving import receive
from mcrl_grader.review.publishing import publish, with_pages
from mcrl_grader.review.summary import Summary

if TYPE_CHECKING:
    from mcrl_grader.nbcourse.link import Link


class ClassRun(NamedTuple):
    summary: Summary
    regraded: int
    faults: int  # records that are a grader_error
    in_gradebook: bool  # whether an nbgrader course's gradebook was written too


def grade_class(
    course: Course,
    assignment: str,
    submissions: Path,
    out: Path,
    *,
    seed: int | None = None,
    jobs: int | None = None,
    roster: Path | None = None,
    trusted: bool = False,
    scheduler: str | None = None,
    pool: Pool | None = None,
) -> ClassRun:
    if out.resolve().is_relative_to(submissions.resolve()):
        raise UserError(f"{out} would be taken for a student. Put --out outside {submissions}.")
    require_ours(out, grading=True)
    warn_of_edited_copies(course, assignment)
    link = _nbgrader_link(submissions, course, assignment, out)
    if link and roster:
        raise UserError("An nbgrader course's gradebook is its class list. Leave out --roster.")
    found = [] if link else _download(submissions, course, assignment, roster)
    with open_gradebook(out, course, grading=True, host=link) as book:
        remember_download(out, submissions)
        if seed is None:
            seed = secret_seed(course_folder(course.folder) or out, book)
        job, chosen = Job(course, assignment, seed, trusted), None
        if link:
            from mcrl_grader.nbcourse import collected

            chosen = collected.receive_collected(link, assignment)
        else:
            receive(book, assignment, found)
        due = due_students(book, job, chosen)
        pool = pool or _pool(scheduler, max(1, min(jobs or cores(), len(due))))
        records = with_progress(grade_into(book, job, due, pool), assignment, len(due))
        if link:
            records = collected.posting(link, records)
        records = with_pages(book, assignment, records)
        faults = sum(record.status == "grader_error" for record in records)
        return ClassRun(publish(book), len(due), faults, bool(book.host))


def _download(path: Path, course: Course, assignment: str, roster: Path | None) -> list[Submission]:
    source = course.assignment(assignment).source
    found = find_submissions(
        path, assignment, roster=roster, other_assignments=course.assignments, source=source
    )
    if course.settings.variants.key and not roster and any(each.origin.lms for each in found):
        raise UserError(
            "Variants depend on the id that each student knows, which a download does not "
            "hold. Give the gradebook or worksheet as --roster."
        )
    return found


def _pool(scheduler: str | None, workers: int) -> Pool:
    if not scheduler:
        return partial(grade_locally, workers=workers)
    if not find_spec("distributed"):
        raise UserError("--scheduler needs Dask. Install mcrl-grader with its [cluster] extra.")
    from mcrl_grader.engine.cluster.client import grade_on_cluster

    return partial(grade_on_cluster, scheduler)


def _nbgrader_link(submissions: Path, course: Course, name: str, out: Path) -> "Link | None":
    """The course's gradebook, if `submissions` is the folder that `nbgrader collect` fills."""
    folder, submissions = course_folder(course.folder), submissions.absolute()
    if not folder or submissions.parent.resolve() != folder:
        return None
    from mcrl_grader.nbcourse import hooks, link, students

    app = hooks.load_configured_course(folder)
    is_collected = submissions.name == app.coursedir.submitted_directory
    if not is_collected or not students.students_in(app.coursedir, name):
        return None
    found = link.Link(app, app.coursedir)
    if (out / DATABASE).exists() and out.resolve() != found.home.resolve():
        raise UserError(f"{out} has a gradebook other than this course's. Give another --out.")
    if students.is_nbgraders(app.coursedir, out):
        raise UserError(f"{out} is one of nbgrader's folders. Give another --out, such as results.")
    return found
