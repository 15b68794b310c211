"""One submission's exercises: each is marked, tried again where that is fair, and diagnosed."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from mcrl.precision import allowing, is_imprecise, roundings_in
from mcrl.submission import Cell, Reading
from mcrl.submission.stray_answers import Lesson
from mcrl_grader.api.checks import Check
from mcrl_grader.api.student import Student
from mcrl_grader.api.trial import Shared
from mcrl_grader.course.source import Source
from mcrl_grader.engine import marking, questions
from mcrl_grader.engine.right_helpers import RightHelpers
from mcrl_grader.engine.suite import Suite
from mcrl_grader.records import ExerciseResult
from mcrl_grader.sandbox import requests
from mcrl_grader.sandbox.session import MAX_MESSAGE, Session

if TYPE_CHECKING:
    from mcrl_grader.diagnosis.diagnoser import Diagnoser

_SETTLED = ("passed", "needs_review")
_MOST_PLAIN_TIMEOUTS = 2  # or one endless loop would be waited for under every reading


class Examiner(Protocol):
    """What an examination needs of its grader."""

    suite: Suite
    shared: Shared

    @property
    def diagnoser(self) -> "Diagnoser": ...

    @property
    def source(self) -> Source: ...

    @property
    def solution(self) -> list[Cell]: ...

    @property
    def lesson(self) -> Lesson: ...

    @property
    def off_limits(self) -> Mapping[str, Sequence[str]]: ...

    def session(self, cells: list[Cell]) -> Session: ...

    def student(
        self, name: str, session: Session, check: Check, so_far: ExerciseResult, explain: bool
    ) -> Student: ...


@dataclass(frozen=True)
class Setup:
    """How one exercise is loaded, and in which process."""

    exercise: str
    session: Session
    readings: Mapping[str, Reading] = field(default_factory=dict)
    helpers: RightHelpers | None = None

    def select(self) -> Session:
        names, answer = (self.helpers.names, self.helpers.answer) if self.helpers else ((), None)
        self.session.select(self.exercise, names, answer, self.readings)
        return self.session


class Attempt(NamedTuple):
    setup: Setup
    result: ExerciseResult
    returned: list[Any]  # a sample of the student's results


def _is_better(retried: Attempt, best: Attempt) -> bool:
    """The higher score stands. At a tie, a plain failure shows the exercise's own mistake best."""
    if retried.result.score != best.result.score or retried.result.status in _SETTLED:
        return retried.result.score >= best.result.score
    if retried.result.status != "failed":
        return False
    if best.result.status != "failed" or (retried.setup.helpers and not best.setup.helpers):
        return True
    # If running more of the file changes the results, these are the ones that the student saw.
    return not best.setup.readings and retried.returned[:1] != best.returned[:1]


def _hands_on(attempt: Attempt) -> bool:
    """Whether all its marks are for returning what a right helper gave it."""
    helpers = attempt.setup.helpers
    return bool(helpers and attempt.result.status != "passed" and helpers.gave(attempt.returned))


class Examination:
    def __init__(
        self, grader: Examiner, student: str, cells: list[Cell], session: Session, explain: bool
    ) -> None:
        self._grader, self._student, self._cells = grader, student, cells
        self._session, self._explain = session, explain
        self._best: dict[str, Attempt] = {}

    def grade(self, only: Collection[str] | None) -> dict[str, ExerciseResult]:
        recovered = questions.recovered_code(self._session) if self._explain else {}
        for exercise in self._grader.suite.checks:
            if only is None or exercise in only:
                self._best[exercise] = self._grade_exercise(Setup(exercise, self._session))
                self._best[exercise].result.recovered = recovered.get(exercise, "")
        return {exercise: attempt.result for exercise, attempt in self._best.items()}

    def _grade_exercise(self, setup: Setup) -> Attempt:
        off_limits = self._grader.off_limits.get(setup.exercise)
        if off_limits and (reason := questions.borrowing(setup.select(), off_limits)):
            points = self._grader.suite.points(setup.exercise)
            return Attempt(setup, ExerciseResult("failed", 0, points, reason), [])
        if not self._explain:
            return self._attempt(setup, explain=False)
        with ExitStack() as processes:
            # With a wrong helper the work will most likely fail, and proving that can be slow.
            helped = None
            if wrong := self._wrong_helpers(setup.exercise):
                helped = self._retry(setup.exercise, {}, wrong, processes)
                if helped.result.status == "passed":
                    return helped
            best = self._attempt(setup, explain=True)
            if best.result.status in _SETTLED:
                return best
            helped = self._spared_by_blaming_a_helper(best, helped, processes) or helped
            if helped and helped.result.status == "passed":
                return helped
            # A value that takes too long to compute goes to a person, so once is enough.
            if best.result.status != "timeout" or self._is_function(setup.exercise):
                best = self._best_of_retries(best, helped, processes)
            if held := self._held(setup.exercise, best.result):
                return best._replace(result=held)
            if best.result.status in ("failed", "error") and not best.result.diagnosis:
                self._grader.diagnoser.diagnose(setup.exercise, best.setup.select(), best.result)
        return best

    def _best_of_retries(
        self, first: Attempt, helped: Attempt | None, processes: ExitStack
    ) -> Attempt:
        """Under each reading that could matter, with the student's helpers and then right ones."""
        best, timeouts = first, 0
        for readings, names in self._retries(first):
            if best.result.status in _SETTLED:
                break
            if readings and timeouts == _MOST_PLAIN_TIMEOUTS:
                continue
            if helped and not readings and set(names) == set(helped.result.helpers):
                retried = helped
            else:
                retried = self._retry(first.setup.exercise, readings, names, processes)
            timeouts += bool(readings) and retried.result.status == "timeout"
            if (helpers := retried.setup.helpers) and _hands_on(retried):
                first.result.notes.append(helpers.note_on_handing_on)
            elif _is_better(retried, best):
                best = retried
        return best

    def _retry(
        self, exercise: str, readings: dict[str, Reading], names: list[str], processes: ExitStack
    ) -> Attempt:
        """With right versions of the functions in `names`."""

        def new_session(cells: list[Cell]) -> Session:
            return processes.enter_context(closing(self._grader.session(cells)))

        # Top-level code may do anything to its process, so it gets one of its own.
        session = new_session(self._cells) if readings else self._session
        helpers = None
        if names:
            solution = new_session(self._grader.solution)
            helpers = RightHelpers(exercise, names, session, solution, self._grader.shared)
        attempt = self._attempt(Setup(exercise, session, readings, helpers), not readings)
        attempt.result.helpers = names
        return attempt

    def _retries(self, first: Attempt) -> list[tuple[dict[str, Reading], list[str]]]:
        """The readings of each further try, and the functions that right ones stand in for."""
        exercise = first.setup.exercise
        earlier = self._earlier_uses(exercise) if first.result.status != "not_attempted" else []
        inherited = {
            name: reading
            for name in earlier
            if name in self._best and (reading := self._best[name].setup.readings.get(name))
        }
        others = self._ask(exercise, requests.ListReadings())
        plain = [inherited] if inherited else []
        plain += [inherited | {exercise: each} for each in Reading if each in others]
        tries: list[tuple[dict[str, Reading], list[str]]] = [(each, []) for each in plain]
        # Only a function has a stand-in: a right value would be the answer itself.
        functions = filter(self._is_function, earlier)
        if unsound := [name for name in functions if not self._is_sound(name)]:
            tries += [(each, unsound) for each in ({}, *plain)]
        return tries

    def _earlier_uses(self, exercise: str) -> list[str]:
        """Earlier exercises only, or two functions could earn marks by calling each other."""
        used, order = self._ask(exercise, requests.ListUses()), self._grader.suite.order
        return [name for name in order[: order.index(exercise)] if name in used]

    def _wrong_helpers(self, exercise: str) -> list[str]:
        """The earlier functions that the exercise uses, and that have lost marks."""
        wrong = {
            name
            for name, attempt in self._best.items()
            if attempt.result.status not in _SETTLED and self._is_function(name)
        }
        return [name for name in self._earlier_uses(exercise) if name in wrong] if wrong else []

    def _spared_by_blaming_a_helper(
        self, own: Attempt, helped: Attempt | None, processes: ExitStack
    ) -> Attempt | None:
        """A better attempt, without a helper that changes its arguments. That helper then pays."""
        if not (editor := self._editing_helper(own)):
            return None
        exercise, wrong = own.setup.exercise, helped.result.helpers if helped else []
        spared = self._retry(exercise, {}, [*wrong, editor], processes)
        gain = spared.result.score - max(own.result.score, helped.result.score if helped else 0)
        if gain <= 0 or _hands_on(spared):
            return None
        marking.charge_for_editing(self._best[editor].result, exercise, gain)
        return spared

    def _editing_helper(self, failed: Attempt) -> str:
        """One that passed, and yet changes an argument that this exercise gives it."""
        exercise, calls = failed.setup.exercise, failed.setup.session.first_calls
        if failed.result.status not in ("failed", "error") or not calls:
            return ""
        passed = [
            name
            for name in self._earlier_uses(exercise)
            if name in self._best and self._best[name].result.status == "passed"
            if self._is_function(name)
        ]
        found = self._ask(exercise, requests.FindEditor(passed, calls)) if passed else []
        return next((name for name in found if name in passed), "")

    def _is_sound(self, helper: str) -> bool:
        """Rounded probabilities are right, yet numpy refuses to draw from them."""
        best = self._best.get(helper)
        return bool(best and best.result.status == "passed" and not is_imprecise(best.returned))

    def _attempt(self, setup: Setup, explain: bool) -> Attempt:
        result = self._marked(setup, explain)
        returned = setup.session.returned[:]
        if self._explain and result.status in ("failed", "error"):
            errors = questions.ask(setup.session, requests.ListSetupErrors())
            result.notes += [error[:MAX_MESSAGE] for error in errors[:1]]
        if result.status == "failed":
            result = self._allowing_for_rounding(setup, result, returned, explain)
        return Attempt(setup, result, returned)

    def _allowing_for_rounding(
        self, setup: Setup, result: ExerciseResult, returned: list[Any], explain: bool
    ) -> ExerciseResult:
        for rounding in roundings_in(returned):
            if rounding.is_free:
                with allowing(rounding, in_weights=False):
                    result = max(result, self._marked(setup, explain), key=lambda each: each.score)
                if result.status == "passed":
                    break
            with allowing(rounding, in_weights=True):
                if self._marked(setup, explain=False).status == "passed":
                    return marking.rounded_too_coarsely(result, rounding)
        return result

    def _marked(self, setup: Setup, explain: bool) -> ExerciseResult:
        session = setup.select()
        result = marking.mark(
            self._grader.suite.checks[setup.exercise],
            lambda check, so_far: self._grader.student(
                self._student, session, check, so_far, explain
            ),
        )
        result.output = session.output
        return result

    def _held(self, exercise: str, result: ExerciseResult) -> ExerciseResult | None:
        """For a person to mark, if an answer is plainly there but could not be run."""
        if result.status == "not_attempted" and (text := self._stray_answers.get(exercise)):
            reason = "The answer is in a text cell or a comment, where it cannot be run."
        elif result.status in ("error", "timeout"):
            question = requests.ExplainDoubt(self._is_function(exercise), result.status)
            found = self._ask(exercise, question)
            if len(found) != 2:
                return None
            (reason, text), cause = found, re.sub(r" Look for a loop.*", "", result.message)
            reason = f"{reason[:MAX_MESSAGE]}\n{cause}"
        else:
            return None
        points, message = result.max_score, f"A person will mark this. {reason}"
        return ExerciseResult("needs_review", 0, points, message, points, answer=text)

    def _is_function(self, exercise: str) -> bool:
        return self._grader.source.exercises[exercise].is_function

    @cached_property
    def _stray_answers(self) -> dict[str, str]:
        return self._grader.lesson.stray_answers(self._cells)

    def _ask(self, exercise: str, question: requests.Request) -> list[str]:
        self._session.select(exercise)
        return questions.ask(self._session, question)
