"""Grading submissions to one assignment, one at a time."""

import traceback
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Self

from mcrl.public import load_pack
from mcrl.submission import Cell, Unreadable, read_cells
from mcrl.submission.stray_answers import Lesson
from mcrl.variants import variant
from mcrl_grader import maths
from mcrl_grader.api.checks import Check
from mcrl_grader.api.statistics import BUDGET
from mcrl_grader.api.student import Student
from mcrl_grader.api.trial import Shared, Trial
from mcrl_grader.course.layout import REFERENCE, Course
from mcrl_grader.course.lesson_text import lesson_text
from mcrl_grader.course.public_data import own_numbers
from mcrl_grader.course.source import Source, read, stub_text
from mcrl_grader.engine.examination import Examination
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError
from mcrl_grader.records import ExerciseResult, Record, RecordStatus
from mcrl_grader.sandbox.launcher import Launcher, launcher_for
from mcrl_grader.sandbox.self_test import confinement_problem
from mcrl_grader.sandbox.session import Session

if TYPE_CHECKING:
    from mcrl_grader.diagnosis.diagnoser import Diagnoser


class Unconfined(UserError):
    def __str__(self) -> str:
        return (
            f"Student code cannot be confined here: {self.args[0]}. Grade on Linux 5.13 or later "
            "with libseccomp, in WSL2, or in a container (see docs/confinement.md). If you trust "
            "every submission, pass --trust-submissions."
        )


class Grader:
    """Holds the suite, the cases of one seed and a warm server. Use it in a `with` block.

    Code is confined wherever it can be. Unless it is `trusted`, nowhere else will do.
    """

    def __init__(
        self,
        course: Course,
        name: str,
        seed: int,
        *,
        trusted: bool = False,
        launcher: Launcher | None = None,
    ) -> None:
        self.course, self.assignment = course, course.assignment(name)
        self._trusted, self._ready = trusted, False
        self.launcher = launcher or launcher_for(course, name)
        try:
            self.suite = load_suite(course, name)
            self._own_numbers = own_numbers(self.assignment)
            if self.suite.has_maths:
                maths.warm_up()
            self.shared = Shared(seed, BUDGET / max(1, self.suite.random_tests))
            self._test_confinement()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.launcher.close()

    def grade(
        self,
        student: str,
        filename: str,
        data: bytes,
        *,
        only: Collection[str] | None = None,
        explain: bool = True,
    ) -> Record:
        """Never raises. Without `explain`, failures get no diagnosis and no second chance."""
        try:
            if not self._ready:
                self.launcher.close()
                self.launcher = launcher_for(self.course, self.assignment.name)
                self._test_confinement()
            cells = read_cells(filename, data, with_text=True)
            with closing(self.session(cells)) as session:
                results = Examination(self, student, cells, session, explain).grade(only)
        except Unreadable as error:
            return self.ungraded(student, "unreadable", str(error))
        except Exception:
            self._ready = False  # the fault may be the server's, so the next one gets a new one
            return self.ungraded(student, "grader_error", traceback.format_exc(limit=-3))
        return Record(
            student=student,
            assignment=self.assignment.name,
            status="graded",
            score=round(sum(result.score for result in results.values()), 6),
            max_score=self.suite.max_score,
            pending=round(sum(result.pending for result in results.values()), 6),
            exercises=results,
        )

    def ungraded(self, student: str, status: RecordStatus, message: str) -> Record:
        return Record.ungraded(student, self.assignment.name, self.suite.max_score, status, message)

    def session(self, cells: list[Cell]) -> Session:
        return Session(self.launcher, cells, self.suite.order, self.course.settings.limits)

    def student(
        self,
        name: str,
        session: Session,
        check: Check,
        so_far: ExerciseResult,
        explain: bool = True,
    ) -> Student:
        numbers = variant(name, self.course.settings.variants.key, self._own_numbers)
        return Student(Trial(check, session, self.shared, numbers, so_far, explain))

    @cached_property
    def diagnoser(self) -> "Diagnoser":
        from mcrl_grader.diagnosis.diagnoser import Diagnoser  # right work need not wait for it

        return Diagnoser(self.assignment, self.suite.checks)

    @cached_property
    def solution(self) -> list[Cell]:
        return read_cells(self.assignment.source.name, self.assignment.source.read_bytes())

    @cached_property
    def source(self) -> Source:
        return read(self.assignment)

    @cached_property
    def lesson(self) -> Lesson:
        return Lesson(lesson_text(self.source, self.source.cells, stub_text(self.assignment)))

    @cached_property
    def off_limits(self) -> dict[str, Sequence[str]]:
        """By exercise, the names in the kit that would do its work."""
        public = load_pack(self.assignment.public) if self.assignment.public.is_file() else {}
        return {name: exercise.off_limits for name, exercise in public.items()}

    def _test_confinement(self) -> None:
        secrets = [*self.assignment.suite_files, self.assignment.source, REFERENCE / "exact.py"]
        if not self._trusted and (problem := confinement_problem(self.launcher, secrets)):
            raise Unconfined(problem)
        self._ready = True
