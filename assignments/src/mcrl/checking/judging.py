"""From what the probes see of one exercise to what its student is told."""

import io
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import Any, Protocol

from mcrl.checking import self_study
from mcrl.checking.packs import Pack
from mcrl.checking.results import SECONDS, Result, Status
from mcrl.checking.rounding import costly_rounding
from mcrl.deadline import TooSlow, within
from mcrl.observations import LEAK, Observation, decode, observe_each, same
from mcrl.public import Exercise, Figure, Maths, Witness, Written
from mcrl.public.confirmation import confirmed_diagnosis
from mcrl.submission import BrokenDefinition, NotAttempted
from mcrl.submission.program import MODULE_NAME
from mcrl.values import difference, show, show_apart

_SHOWN = 600
_AS_IF_UNQUOTED = re.compile(r"NameError|SyntaxError|syntax error")


class Work(Protocol):
    """A student's definitions: a saved file's, or a running notebook's."""

    def load(self, name: str) -> object: ...
    def uses(self, name: str) -> set[str]: ...
    def setup_errors(self, name: str) -> list[str]: ...
    def describe(self, error: BaseException) -> str: ...


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, _SHOWN + 1 - self.tell())])
        return len(text)

    def clipped(self) -> str:
        return _clip(self.getvalue().rstrip())


def _judge_once(exercise: Exercise, bare: Result, judge: Callable[[], Result]) -> Result:
    return judge()


def judge_all(
    pack: Pack,
    exercises: dict[str, Exercise],
    work: Work,
    wanted: list[str],
    done: dict[str, Result],
    seconds: float = SECONDS,
    starting: Callable[[Result], None] = lambda _: None,
    examine: Callable[[Exercise, Result, Callable[[], Result]], Result] = _judge_once,
) -> Iterator[Result]:
    """Results for the `wanted` exercises and the earlier ones that they use, less those `done`.

    `starting` is told of each probe before it runs, in case the process does not survive it.
    `examine(exercise, bare_result, judge)` may judge an exercise several times, or not at all.
    """
    done, needed = dict(done), set(wanted).union(*map(work.uses, wanted))
    for name in pack.asked:
        if name in done or name not in needed:
            continue
        uses, exercise = work.uses(name), exercises[name]
        faulty = [seen for seen in done.values() if seen.name in uses and seen.status != "passed"]
        form_only = isinstance(exercise, Figure | Maths | Witness | Written)
        result = bare = Result(name, "waiting", list(exercise.hints), exercise.hidden, form_only)
        if not any(used.status in ("timeout", "crashed") for used in faulty):
            judge = partial(_judge, bare, exercise, pack.data[name], work, seconds, starting)
            result = examine(exercise, bare, judge)
        if result.status == "passed":
            result = _self_study(result, pack, exercise, work)
        if faulty and result.status not in ("passed", "unanswered", "broken"):
            state = "is not answered" if faulty[0].status == "unanswered" else "does not pass"
            problem = f"It uses {faulty[0].name}, which {state} yet. Put that right first."
            result = bare._replace(problem=problem, warnings=result.warnings)
        done[name] = result
        yield result


def _judge(
    result: Result,
    exercise: Exercise,
    data: Any,
    work: Work,
    seconds: float,
    starting: Callable[[Result], None],
) -> Result:
    load = partial(work.load, exercise.name)
    observations = observe_each(exercise, load, work.describe)
    seen: list[Any] = []
    failure = None
    output = _Printed()

    def step(action: Callable[[], Any]) -> Any:
        nonlocal output
        starting(result)
        output = _Printed()
        with redirect_stdout(output), redirect_stderr(output):
            return within(seconds, action)

    try:
        answer = step(load)
        if isinstance(exercise, Maths):
            result = step(partial(_with_reading, result, exercise, answer))
        for probe, expected, blank in zip(
            exercise.probes, data["expected"], data["blanks"], strict=False
        ):
            result = result._replace(claim=probe.claim, shows=probe.shows)
            observation = step(partial(next, observations))
            seen.append(observation)
            if not failure and not same(expected, observation, blank):
                printed = output.clipped()
                failure = _failure(result._replace(printed=printed), expected, observation, blank)
        leak = step(partial(next, observations))
        seen.append(leak)
        rounding = step(partial(costly_rounding, exercise, answer))
    except NotAttempted:
        return result._replace(status="unanswered")
    except BrokenDefinition as error:
        problem = str(error)
        if isinstance(exercise, Maths) and _AS_IF_UNQUOTED.search(problem):
            problem += '\nA formula is text, so see that it is in quotes, as in "2*x + 1".'
        return result._replace(status="broken", problem=problem)
    except TooSlow as late:
        problem = _endless(late, work, seconds)
        return result._replace(status="timeout", problem=problem, printed=output.clipped())
    except BaseException as error:
        if type(error) is KeyboardInterrupt:
            raise
        return result._replace(status="error", problem=work.describe(error))

    diagnosis = ""
    if failure or leak:
        with suppress(TooSlow):  # The verdict is in, and further inputs must not change it.
            diagnosis = step(lambda: confirmed_diagnosis(data, seen, load()))
    if leak:
        index, later = leak
        # A running notebook has no fresh namespace, so there the first call may be wrong too.
        diagnosis = diagnosis or ("" if failure and failure.status == "error" else LEAK[1])
        probe = exercise.probes[index]
        again = result._replace(claim=f"{probe.claim}, also after other calls", shows=probe.shows)
        failure = failure or _failure(again, data["expected"][index], later, data["blanks"][index])
    if rounding:
        claim = "The results are not rounded"
        failure = failure or result._replace(status="failed", claim=claim, shows="")
        diagnosis = f"{diagnosis} {rounding.advice}".strip()
    if failure:
        problem = "\n".join([failure.problem, *work.setup_errors(exercise.name)[:1]]).strip()
        if isinstance(exercise, Maths) and failure.got.startswith("known slip"):
            failure = failure._replace(expected="", got="")  # The diagnosis says it in words.
        return failure._replace(problem=problem, diagnosis=diagnosis)
    return result._replace(status="passed", claim="", shows="")


def _endless(late: TooSlow, work: Work, seconds: float) -> str:
    advice = "Is there a loop that never ends?"
    if not late.stopped:
        advice += " It could not be stopped: in a notebook, restart the kernel."
    where = work.describe(late).partition("\n")[2]
    subject = f"`{name}`" if (name := _looping_function(late)) else "It"
    return f"{subject} was still running after {seconds:g} s. {advice}\n{where}".rstrip()


def _looping_function(late: TooSlow) -> str:
    """The innermost of the student's own functions that had not returned."""
    names = [
        frame.f_code.co_name
        for frame, _ in traceback.walk_tb(late.__traceback__)
        if frame.f_globals.get("__name__") in (MODULE_NAME, "__main__")
    ]
    return next((name for name in reversed(names) if name.isidentifier()), "")


def _self_study(result: Result, pack: Pack, exercise: Exercise, work: Work) -> Result:
    verdict = self_study.judge(pack, exercise, partial(work.load, exercise.name))
    if verdict is None:
        return result
    status: Status = "failed" if verdict.fault else "passed"
    return result._replace(
        status=status, problem=verdict.fault, hidden=verdict.hidden, form_only=False, caution=""
    )


def _with_reading(result: Result, exercise: Maths, answer: object) -> Result:
    from mcrl.maths import NotAnAnswer, form

    try:
        lines = exercise.read(answer)
    except NotAnAnswer:
        return result
    read_as = [
        (line.number, *(line.in_working if exercise.working else (line.text, line.latex)))
        for line in lines
        if line.text
    ]
    return result._replace(read_as=read_as, caution=form.possible_rounding(lines[-1]))


def _failure(result: Result, expected: Observation, got: Observation, blank: float) -> Result:
    wanted = decode(expected["value"])
    result = result._replace(expected=_shown(wanted))
    if "raised" in got:
        return result._replace(status="error", problem=got["detail"])
    value = decode(got["value"])
    if value is None:
        problem = "None came back. Is a `return` missing?"
    elif isinstance(wanted, dict | list | tuple):
        problem = difference(wanted, value, blank=blank) or ""
    else:
        problem = ""
    sides = [_shown(wanted), _shown(value) if isinstance(wanted, str) else show(value, _SHOWN)]
    if sides[0] == sides[1]:
        sides = show_apart(wanted, value, _SHOWN)
    return result._replace(status="failed", expected=sides[0], got=sides[1], problem=problem)


def _shown(value: object) -> str:
    return _clip(value) if isinstance(value, str) else show(value, _SHOWN)


def _clip(text: str) -> str:
    return text if len(text) <= _SHOWN else text[:_SHOWN] + " ..."
