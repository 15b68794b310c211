"""One submission's exercises: each is marked, retried with right helpers, and diagnosed."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from itertools import count
from typing import Protocol

from mcrl.submission import Cell
from mcrl_grader.api.checks import Check
from mcrl_grader.api.student import Student
from mcrl_grader.api.trial import Shared
from mcrl_grader.diagnosis.diagnoser import Diagnoser
from mcrl_grader.engine.marking import mark
from mcrl_grader.engine.suite import Suite
from mcrl_grader.records import ExerciseResult
from mcrl_grader.sandbox.protocol import MAX_PREFETCH, HelperCall
from mcrl_grader.sandbox.requests import ListSetupErrors, ListUses, RunHelper
from mcrl_grader.sandbox.session import MAX_MESSAGE, Session, Stopped, readable


class Examiner(Protocol):
    """What an examination needs of its grader."""

    suite: Suite
    shared: Shared
    diagnoser: Diagnoser

    @property
    def solution(self) -> list[Cell]: ...

    def session(self, cells: list[Cell]) -> Session: ...

    def student(
        self, name: str, session: Session, check: Check, so_far: ExerciseResult, explain: bool
    ) -> Student: ...


def _is_better(retried: ExerciseResult, first: ExerciseResult) -> bool:
    """The higher score stands. At a tie, a plain failure shows the exercise's own mistake best."""
    if retried.score != first.score:
        return retried.score > first.score
    return retried.status == "failed"


class Examination:
    def __init__(self, grader: Examiner, student: str, session: Session, explain: bool) -> None:
        self._grader, self._student = grader, student
        self._session, self._explain = session, explain
        self._results: dict[str, ExerciseResult] = {}

    def grade(self, only: Collection[str] | None) -> dict[str, ExerciseResult]:
        for exercise in self._grader.suite.checks:
            if only is None or exercise in only:
                self._results[exercise] = self._grade_exercise(exercise)
        return self._results

    def _grade_exercise(self, exercise: str) -> ExerciseResult:
        result = self._attempt(exercise)
        if not self._explain or result.status in ("passed", "needs_review", "not_attempted"):
            return result
        helpers = self._wrong_helpers(exercise)
        with closing(self._grader.session(self._grader.solution)) as solution:
            help_with = self._helper(solution)
            if helpers:
                solution.select(exercise)
                retried = self._attempt(exercise, helpers, help_with)
                if not _is_better(retried, result):
                    return result
                result = retried
                result.helpers = helpers
            if result.status in ("failed", "error"):
                self._session.select(exercise, result.helpers, help_with)
                found = self._grader.diagnoser.diagnose(exercise, self._session)
                result.misconception, result.diagnosis = found
        return result

    def _attempt(
        self,
        exercise: str,
        helpers: Sequence[str] = (),
        help_with: Callable[[HelperCall], bytes] | None = None,
    ) -> ExerciseResult:
        self._session.select(exercise, helpers, help_with)
        result = mark(
            self._grader.suite.checks[exercise],
            lambda check, so_far: self._grader.student(
                self._student, self._session, check, so_far, self._explain
            ),
        )
        if self._explain and result.status in ("failed", "error"):
            with suppress(Stopped):
                for error in self._session.request(ListSetupErrors()).values[:1]:
                    if isinstance(error, str):
                        result.notes.append(readable(error[:MAX_MESSAGE]))
        result.output = self._session.output
        return result

    def _wrong_helpers(self, exercise: str) -> list[str]:
        """Earlier exercises only, or two functions could earn marks by calling each other."""
        order = self._grader.suite.order
        wrong = [
            name
            for name in order[: order.index(exercise)]
            if name not in self._results or self._results[name].status != "passed"
        ]
        if wrong:
            self._session.select(exercise)
            with suppress(Stopped):
                used = self._session.request(ListUses()).values
                return [name for name in wrong if name in used]
        return []

    def _helper(self, solution: Session) -> Callable[[HelperCall], bytes]:
        calls = count()

        def help_with(call: HelperCall) -> bytes:
            seed = self._grader.shared.seed("helper", next(calls))
            size = min(call.count, MAX_PREFETCH)
            reply = solution.request(RunHelper(call.name, call.arguments, size, seed))
            if reply.failure:
                raise Stopped("error", f"The right {call.name} could not stand in for yours.")
            return bytes(reply.values[0])

        return help_with
