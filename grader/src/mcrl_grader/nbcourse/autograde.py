"""`nbgrader autograde`, and formgrader's button for it, on our engine."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from nbgrader import converters
from nbgrader.api import Gradebook

from mcrl_grader.course.copies import warn_of_edited_copies
from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse.notebooks import our_assignments
from mcrl_grader.nbcourse.students import students_in
from mcrl_grader.records import Record
from mcrl_grader.sheets import number_text
from mcrl_grader.text import one_line

if TYPE_CHECKING:
    from mcrl_grader.engine.job import Job, Task


class Autograde(converters.Autograde):
    def start(self) -> None:
        coursedir = self.coursedir
        with Gradebook(coursedir.db_url, coursedir.course_id) as gradebook:
            names = [assignment.name for assignment in gradebook.assignments]
            self._ours = our_assignments(gradebook)
        asked = [name for name in names if fnmatchcase(name, coursedir.assignment_id)]
        if len(asked) > 1:  # a pattern
            asked = [name for name in asked if students_in(coursedir, name)]
        try:
            faults = sum(self._grade(name) for name in asked if name in self._ours)
            if faults:
                raise UserError(f"The grader failed on {faults}. Run this again to retry them.")
        except (UserError, OSError) as error:
            self.log.error("%s", error)
            raise converters.NbGraderException(str(error)) from error
        if not asked or not set(asked) <= set(self._ours):
            super().start()

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        """A pattern can match our assignments too, and those must never reach a kernel."""
        is_stock = assignment_id not in self._ours
        return is_stock and bool(super().init_destination(assignment_id, student_id))

    def _grade(self, name: str) -> int:
        """Returns the number of grader errors."""
        from mcrl_grader.batch import due_students, grade_into
        from mcrl_grader.engine.job import Job
        from mcrl_grader.gradebook.seeds import secret_seed
        from mcrl_grader.nbcourse.collected import posting, receive_collected
        from mcrl_grader.nbcourse.link import Link

        link, faults = Link(self, self.coursedir), 0
        with link.opened() as book:
            warn_of_edited_copies(book.course, name)
            job = Job(book.course, name, secret_seed(Path(self.coursedir.root), book))
            chosen = receive_collected(link, name, enrol=self.create_student)
            due = due_students(book, job, chosen, force=self.force)
            for record in posting(link, grade_into(book, job, due, _grade_here)):
                faults += record.status == "grader_error"
                self._report(record)
            link.exchange()
        self.log.info("%s: %d graded, %d unchanged", name, len(due), len(chosen) - len(due))
        return faults

    def _report(self, record: Record) -> None:
        who = f"{record.student}/{record.assignment}"
        if record.score is None:
            self.log.warning(
                "%s has no grade (%s): %s", who, record.status, one_line(record.message)
            )
            return
        pending = f", {number_text(record.pending)} to mark in formgrader" if record.pending else ""
        score, most = number_text(record.score), number_text(record.max_score)
        self.log.info("%s: %s of %s%s", who, score, most, pending)


class AutogradeButton(Autograde):
    """Formgrader says "Success" unless this raises."""

    _refusal = ""

    def start(self) -> None:
        super().start()
        if self._refusal:
            raise converters.NbGraderException(self._refusal)

    def _report(self, record: Record) -> None:
        super()._report(record)
        if record.score is None:
            self._refusal = f"{record.student} has no grade. {one_line(record.message)}"


def _grade_here(job: "Job", tasks: Iterable["Task"]) -> Iterator[Record]:
    """In this process, since forking would copy the whole of formgrader's server."""
    from mcrl_grader.engine.grader import Unconfined

    with ExitStack() as cleanup:
        grader = None
        for task in tasks:
            try:
                grader = grader or cleanup.enter_context(job.grader())
            except Unconfined as error:
                route = "That flag is for `mcrl-grader grade`, which also writes the gradebook."
                raise UserError(f"{error} {route}") from error
            yield grader.grade(*task)
