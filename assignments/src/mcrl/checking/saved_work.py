"""Judge a saved file's exercises as the grader will read them, and warn of risks in their form."""

import time
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import TypeVar

from mcrl.checking.results import Result
from mcrl.libraries import UNAVAILABLE
from mcrl.public import Exercise
from mcrl.submission import Program, Reading
from mcrl.submission.form import Form, borrowing_message
from mcrl.submission.newer_python import OLDEST_PYTHON

T = TypeVar("T")

# Hidden cases run up to this many times the lines of the public examples. Simulations are alike.
_HIDDEN_WORK = 80
_SLOWER_MACHINE = 4
_OTHER_LOADS = 2  # the first, and the one for repeated calls
_PASTE = "Work the answer out in an experiment, and paste the result here."
_REWRITE = f"The grader may run Python {OLDEST_PYTHON}, so write it another way."


class SavedWork:
    def __init__(
        self, program: Program, allowed_imports: Collection[str], cpu_seconds: float
    ) -> None:
        self._program, self._allowed, self._limit = program, allowed_imports, cpu_seconds

    def examine(self, exercise: Exercise, bare: Result, judge: Callable[[], Result]) -> Result:
        """The best result of `judge` under any reading."""
        name, form = exercise.name, self._program.form(exercise.name)
        if borrowed := form.borrowed(exercise.off_limits):
            return bare._replace(status="broken", problem=borrowing_message(borrowed))
        result, seconds = _timed(judge)
        if result.status != "passed":
            result, seconds = self._under_other_readings(name, judge) or (result, seconds)
        if result.status == "timeout" and not form.is_function:
            return result._replace(problem=f"It takes too long to compute. {_PASTE}")
        if result.status == "unanswered":
            return result
        warnings = list(self._warnings(form, result))
        if result.status == "passed":
            warnings += self._too_slow(exercise, form, seconds, judge)
        return result._replace(warnings=warnings)

    def _under_other_readings(
        self, name: str, judge: Callable[[], Result]
    ) -> tuple[Result, float] | None:
        for reading in self._program.other_readings(name):
            self._program.readings[name] = reading
            result, seconds = _timed(judge)
            if result.status == "passed":
                return result._replace(reading=reading), seconds
            del self._program.readings[name]
        return None

    def remember(self, result: Result) -> None:
        """Take over what an earlier process found."""
        if result.reading:
            self._program.readings[result.name] = Reading(result.reading)

    def _warnings(self, form: Form, result: Result) -> Iterator[str]:
        if form.is_recovered:
            yield "It was found in a comment or a text cell. Move it into code."
        if form.has_newer_syntax:
            yield (
                "It uses syntax from a newer Python, such as the same quotes inside an f-string "
                f"as around it. {_REWRITE}"
            )
        if feature := form.newer_feature:
            yield f"It uses `{feature}`, which needs a newer Python. {_REWRITE}"
        for package in sorted(form.packages.difference(self._allowed)):
            if UNAVAILABLE not in result.problem:
                yield f"It imports {package!r}, which {UNAVAILABLE}. Do without it."

    def _too_slow(
        self, exercise: Exercise, form: Form, seconds: float, judge: Callable[[], Result]
    ) -> Iterator[str]:
        is_called_on_examples = all(probe.repeatable for probe in exercise.probes)
        most = self._limit / (_HIDDEN_WORK if is_called_on_examples else _SLOWER_MACHINE)
        if seconds <= most:
            return
        # Timed afresh, since the first run also paid for imports.
        _, loading = _timed(partial(self._program.load, exercise.name))
        limit = f"the grader stops an exercise after {self._limit:g} s"
        if loading > self._limit / _SLOWER_MACHINE:
            advice = "Make the code that prepares it faster." if form.is_function else _PASTE
            yield f"Defining it takes {loading:.1f} s, and {limit}. {advice}"
        elif form.is_function:
            # Each probe loads the function again, which the grader does not.
            calling = _timed(judge)[1] - loading * (len(exercise.probes) + _OTHER_LOADS)
            if calling > most:
                yield (
                    f"The public checks alone take {calling:.1f} s. The hidden ones do more, and "
                    f"{limit}, so make it faster."
                )


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start
