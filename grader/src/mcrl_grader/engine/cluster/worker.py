"""What runs on a Dask worker. It needs the same mcrl-grader installed, and no shared files."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue

from mcrl_grader.engine.grader import Grader
from mcrl_grader.engine.job import Job, Task, suite_version
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.records import Record


class NotAccepted(Exception):
    """This worker was restarted since it accepted the job."""


@dataclass
class _Accepted:
    job: Job
    cleanup: ExitStack
    idle: SimpleQueue[Grader] = field(default_factory=SimpleQueue)  # at most one for each thread

    def borrow(self) -> Grader:
        try:
            return self.idle.get_nowait()
        except Empty:
            return self.cleanup.enter_context(self.job.grader())


_accepted: dict[str, _Accepted] = {}


def accept(run: str, job: Job, version: str, course_files: dict[str, bytes]) -> None:
    """Get ready for a run, or raise the reason for refusing it."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mcrl-course-")))
        for name, data in course_files.items():
            write_atomically(folder / name, data)
        job = replace(job, course=replace(job.course, folder=folder))
        if suite_version(job.course.assignment(job.assignment)) != version:
            raise UserError(
                "It has another version of the suites, of Python or of a library such as numpy. "
                "Install the same mcrl-grader, with the same versions of those."
            )
        grader = cleanup.enter_context(job.grader())
        _accepted[run] = _Accepted(job, cleanup.pop_all())
        _accepted[run].idle.put(grader)


def grade(run: str, task: Task) -> Record:
    if run not in _accepted:
        raise NotAccepted
    accepted = _accepted[run]
    grader = accepted.borrow()
    record = grader.grade(*task)
    accepted.idle.put(grader)
    return record


def forget(run: str) -> None:
    if accepted := _accepted.pop(run, None):
        accepted.cleanup.close()
