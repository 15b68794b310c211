"""Judge a saved file's exercises as the grader will read them, and warn of risks in their form."""

import time
from collections.abc import Callable, Collection, Iterator

from mcrl.checking.results import Result
from mcrl.libraries import UNAVAILABLE
from mcrl.public import Exercise
from mcrl.submission import Program, Reading
from mcrl.submission.form import Form, borrowing_message
from mcrl.submission.newer_python import OLDEST_PYTHON

# The hidden checks do up to about this many times the work of the public ones.
_HIDDEN_WORK = 20
_SLOWER_MACHINE = 4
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
            warnings += self._too_slow(name, form, seconds, judge)
        return result._replace(warnings=warnings)

    def _under_other_readings(
        self, name: str, judge: Callable[[], Result]
    ) -> tuple[Result, float] | None:
        for reading in self._program.other_readings(name):
            self._program.readings[name] = reading
            result, _ = _timed(judge)
            if result.status == "passed":
                # Each probe ran the file again, which the grader does not, so the time says little.
                return result._replace(reading=reading), 0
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
        self, name: str, form: Form, seconds: float, judge: Callable[[], Result]
    ) -> list[str]:
        if not form.is_function:
            # The probes load it a few times, so this first test is the stricter one.
            if seconds > self._limit / _SLOWER_MACHINE:
                start = time.process_time()
                self._program.load(name)
                if (seconds := time.process_time() - start) > self._limit / _SLOWER_MACHINE:
                    return [f"It takes {seconds:.1f} s of the grader's {self._limit:g} s. {_PASTE}"]
            return []
        # The first run also paid for imports.
        most = self._limit / _HIDDEN_WORK
        if seconds > most and (seconds := _timed(judge)[1]) > most:
            return [
                f"The public checks alone took {seconds:.1f} s. The hidden ones do far more, and "
                f"stop after {self._limit:g} s, so make it faster."
            ]
        return []


def _timed(judge: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return judge(), time.process_time() - start
