"""Grading what a gradebook holds, redoing only what has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import msgspec

from mcrl_grader.engine.job import Job, Pool, Task
from mcrl_grader.gradebook import submissions as kept
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.seeds import announce_new_seed
from mcrl_grader.gradebook.submissions import File, Work
from mcrl_grader.gradebook.upgrade import recognise_file
from mcrl_grader.intake import settle
from mcrl_grader.records import Origin, Record


class _Grading(NamedTuple):
    """The files that could be one piece of work, and the students whose numbers it may use."""

    ids: tuple[str, ...]
    files: tuple[File, ...]


def due_students(
    book: Gradebook, job: Job, among: Collection[str] | None = None, *, force: bool = False
) -> list[str]:
    """Those whose record is absent, out of date or a fault of ours."""
    return sorted(
        student
        for student, (work, _, fingerprint) in kept.entries(book, job.assignment).items()
        if work and (among is None or student in among)
        if force or fingerprint != _fingerprint(job, work)
    )


def grade_into(book: Gradebook, job: Job, due: Sequence[str], pool: Pool) -> Iterator[Record]:
    """Grade each student's kept work, yielding its record once stored."""
    if not due:
        return
    entries = kept.entries(book, job.assignment)
    works = {student: entries[student].work or Work() for student in due}
    sharing: dict[_Grading, list[str]] = {}
    for student, work in works.items():
        if work.files:
            ids = _graded_as(job, student, work, entries[student].origin)
            sharing.setdefault(_Grading(ids, work.files), []).append(student)
    graded = _graded(book, job, sharing, pool) if sharing else ()
    refused = (
        job.ungraded(student, work.status, work.message)
        for student, work in works.items()
        if not work.files
    )
    scheme = job.course.settings.of(job.assignment).scheme
    for done, record in enumerate(chain(graded, refused)):
        if not done:  # only now that grading is known to work here
            announce_new_seed(book, job.assignment, job.seed)
            kept.begin_grading(book, job.assignment, list(due), record.max_score)
        work = works[record.student]
        if record.sha256:
            recognise_file(book, job, record.student, File(record.filename, record.sha256))
        record.origin, record.misfiled = entries[record.student].origin, work.misfiled
        record.fingerprint = _fingerprint(job, work)
        kept.add_result(book, record, scheme)
        yield record


def _graded_as(job: Job, student: str, work: Work, origin: Origin) -> tuple[str, ...]:
    """A group's file is graded once, as its submitter's. An LMS does not say who that was."""
    if work.group or not origin.members:
        return (work.submitter or student,)
    return origin.members if job.course.settings.variants.key else origin.members[:1]


def _graded(
    book: Gradebook, job: Job, sharing: dict[_Grading, list[str]], pool: Pool
) -> Iterator[Record]:
    """A pool's records say only whose they are, so a student's several files go in rounds."""
    waiting: dict[str, list[tuple[_Grading, File]]] = defaultdict(list)
    for grading in sharing:
        for student, file in product(grading.ids, grading.files):
            waiting[student].append((grading, file))
    so_far: dict[_Grading, list[Record]] = defaultdict(list)
    while this_round := {student: queue.pop(0) for student, queue in waiting.items() if queue}:
        tasks = (
            Task(student, file.name, book.kept_file(file.sha256) or b"")
            for student, (_, file) in this_round.items()
        )
        for record in pool(job, tasks):
            grading, file = this_round[record.student]
            record.filename, record.sha256 = file.name, file.sha256
            so_far[grading].append(record)
            if len(so_far[grading]) == len(grading.ids) * len(grading.files):
                settled = settle(so_far.pop(grading))
                yield from (msgspec.structs.replace(settled, student=s) for s in sharing[grading])


def _fingerprint(job: Job, work: Work) -> str:
    return hashlib.sha256(job.fingerprint + msgspec.json.encode(work)).hexdigest()
