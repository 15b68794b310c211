"""Public checks: small observations of a student's work, compared with stored ones.

An assignment's public module (`mcrl/public/<name>.py`, or an authored `public.py`) lists every
exercise of its source, in order:

    def ends_in_range(draw_card):
        rng = np.random.default_rng(0)
        return sorted({int(draw_card(rng)) for _ in range(500)})

    EXERCISES = [
        Exercise(
            "first_visit_prediction",
            hints=("A nudge.", "The equation, never the code."),
            hidden="long episodes, and every γ from 0 to 1",  # after "The hidden checks add: "
            probes=[Call("A repeated state counts once", episodes=[...], gamma=0.5)],
        ),
        Exercise("draw_card", hints=..., hidden=..., probes=[
            Probe("Cards run from 1 to 10", ends_in_range, shows="the cards seen in 500 draws"),
        ]),
        Maths("loop_term", symbols=("k",), hints=...),
        Written("why_soft", hints=...),
    ]

Write no expected values: the build runs each probe on the solution and on each catalogued bug,
and stores only what it saw. Students receive this module, so it holds no solution.

- Put the smallest probe first: a student is shown the first one that fails.
- An observation must be the same for every right solution, whatever its randomness, tie rule and
  containers. For random code, return a verdict in words from a wide bound ("about 4 in 13").
  Students read it after "expected" and "got".
- A mistake in a function that the suite replays is named from further inputs. Any other is named
  when all the probes match its bug, so some probe must tell it from the solution and from each
  other bug. Verdicts that say how a result is off tell more bugs apart.
- Each probe gets the function from a fresh namespace. The `Call`s are then repeated in one
  namespace, which finds state that leaks between calls.
- Keep an assignment's probes to about 0.1 s in all, bound every loop, and import what is slow
  inside the probe that needs it.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from fractions import Fraction
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from mcrl.calls import Calls, invoke
from mcrl.observations import (
    LEAK,
    ExerciseData,
    diagnose,
    observe_all,
)
from mcrl.values import plain
from mcrl.variants import checked_numbers

if TYPE_CHECKING:
    from mcrl.maths import Line

__all__ = [
    "LEAK",
    "Call",
    "Calls",
    "Exercise",
    "ExerciseData",
    "Figure",
    "Maths",
    "Probe",
    "Witness",
    "Written",
    "diagnose",
    "load_numbers",
    "load_pack",
    "observe_all",
]


class Probe:
    """`observe(function)` returns plain data. For a variable, it is given the variable's value.

    `claim` is what holds when the probe passes, and `shows` says in words what is run.
    """

    repeatable = False
    blank: float | None = None

    def __init__(self, claim: str, observe: Callable[[Any], object], shows: str = "") -> None:
        self.claim = claim
        self.observe = observe
        self.shows = shows


class Call(Probe):
    """Calls the function with copies of `arguments`, passed by position in the order given.

    For a class, the last argument is the `Calls` to make on an instance.
    `blank` overrides the exercise's, for a call whose table starts from another value.
    """

    repeatable = True

    def __init__(self, claim: str, /, *, blank: float | None = None, **arguments: object) -> None:
        shows = "\n".join(f"{name} = {value!r}" for name, value in arguments.items())
        values = [*arguments.values()]
        super().__init__(claim, lambda function: invoke(function, deepcopy(values)), shows)
        self.blank = blank
        self.arguments = arguments


class Exercise:
    """A function, a class or a variable. An entry that is absent from a table counts as `blank`.

    An answer that uses any of the kit's `off_limits` names earns nothing. A function that
    `gives_weights` is told that it may not round them, even to six places.
    """

    def __init__(
        self,
        name: str,
        *,
        probes: Sequence[Probe],
        hints: Sequence[str] = (),
        hidden: str = "",
        blank: float = 0.0,
        off_limits: Sequence[str] = (),
        gives_weights: bool = False,
    ) -> None:
        self.name = name
        self.probes = probes
        self.hints = (hints,) if isinstance(hints, str) else hints  # as ("A hint.") is
        self.hidden = hidden
        self.off_limits = _names(off_limits)
        self.gives_weights = gives_weights
        self.blanks = [blank if probe.blank is None else probe.blank for probe in probes]


class Witness(Exercise):
    """Something built to meet a goal. Its probes see only its form, so passing says "readable"."""


class Maths(Exercise):
    """A formula in `symbols`, or with `working` a list of lines. Only its form is checked.

    Without `closed_form`, it may end with a sum, product, limit or derivative. `slips` holds the
    `mcrl.maths.fingerprint` of each catalogued wrong answer, so that it fails with its diagnosis.
    Lines of working must follow from one another, where `given` defines some symbols by the others
    as in the suite, and the last may have no symbol of `without`. A copy of `given_start` is no
    step, as with the suite's `start_is_given`.
    """

    def __init__(
        self,
        name: str,
        *,
        symbols: Sequence[str] = (),
        hints: Sequence[str] = (),
        working: bool = False,
        closed_form: bool = True,
        slips: Sequence[float] = (),
        given: Mapping[str, str] | None = None,
        without: Sequence[str] = (),
        given_start: str = "",
        hidden: str = "whether the answer is right",
    ) -> None:
        claim = "The working can be read and followed" if working else "The answer can be read"
        if slips:
            claim += ", and is no common mistake"
        super().__init__(name, probes=[Probe(claim, self._observe)], hints=hints, hidden=hidden)
        self.symbols = _names(symbols)
        self.working = working
        self.closed_form = closed_form
        self.slips = slips
        self.given = given or {}
        self.without = _names(without)
        self.given_start = given_start

    def read(self, answer: object) -> "list[Line]":
        """Each line as the grader will read it. Raises NotAnAnswer if there is none."""
        from mcrl.maths import NotAnAnswer, read_answer

        try:
            value = plain(answer)
        except TypeError:
            kind = type(answer).__name__
            raise NotAnAnswer(f"Give your answer as text in quotes, not as a {kind}.") from None
        return read_answer(value, self.symbols, working=self.working)

    def _observe(self, answer: object) -> str:
        from mcrl.maths import NotAnAnswer, form, parse
        from mcrl.maths.fingerprint import fingerprint

        try:
            lines = self.read(answer)
        except NotAnAnswer as error:
            return str(error)
        result = lines[-1].tree
        if doubt := next((line.doubt for line in lines if line.doubt), ""):
            return doubt
        if result is not None and (value := fingerprint(result, self.symbols)) in self.slips:
            return f"known slip {self.slips.index(value) + 1}"
        if self.working:
            fault = form.fault_in_steps(lines, self.symbols, self.given)
        else:
            fault = lines[0].problem
        fault = fault or form.fault_in_result(lines[-1], self.closed_form, self.without)
        if self.working:
            start = parse(self.given_start, self.symbols) if self.given_start else None
            fault = fault or form.lack_of_steps(lines, self.without, start)
        return fault or self.sound_form

    @property
    def sound_form(self) -> str:
        """What the probe sees of an answer in which it finds no fault."""
        wanted = "lines of working" if self.working else "a formula"
        return f"{wanted} in {', '.join(self.symbols) or 'numbers alone'}"


class Written(Exercise):
    """An answer in words, which a person marks. Only that it is text is checked."""

    def __init__(
        self,
        name: str,
        *,
        hints: Sequence[str] = (),
        hidden: str = "a person's reading of your answer",
    ) -> None:
        probe = Probe("The answer is text", self._read)
        super().__init__(name, probes=[probe], hints=hints, hidden=hidden)

    @staticmethod
    def _read(answer: object) -> str:
        if not isinstance(answer, str):
            return f"a {type(answer).__name__}"
        return "text in quotes" if answer.strip() else "nothing between the quotes"


class Figure(Exercise):
    """A function that draws a figure, which a person marks. Only how it is called is checked."""

    def __init__(
        self,
        name: str,
        *,
        hints: Sequence[str] = (),
        hidden: str = "a person's look at your figure",
    ) -> None:
        probe = Probe("The answer is a function that needs no arguments", self._read)
        super().__init__(name, probes=[probe], hints=hints, hidden=hidden)

    @staticmethod
    def _read(answer: object) -> str:
        import inspect

        if not callable(answer):
            return f"a {type(answer).__name__}"
        inspect.signature(answer).bind()
        return "a function"


def _names(given: Sequence[str]) -> Sequence[str]:
    """`("gamma")` is a string, and was never meant as five letters."""
    return tuple(given.replace(",", " ").split()) if isinstance(given, str) else given


def load_pack(source: Path | CodeType) -> dict[str, Exercise]:
    """The exercises of a public module, by name and in order, from its path or its code."""
    return {exercise.name: exercise for exercise in _run(source).EXERCISES}


def load_numbers(source: Path) -> dict[str, list[int | Fraction]]:
    """The per-student numbers that a public module declares in `NUMBERS`."""
    if b"NUMBERS" not in source.read_bytes():
        return {}
    return checked_numbers(getattr(_run(source), "NUMBERS", {}))


def _run(source: Path | CodeType) -> ModuleType:
    code = compile(source.read_bytes(), source, "exec") if isinstance(source, Path) else source
    # Dataclasses look their module up while they are being defined.
    module = sys.modules["mcrl_public_checks"] = ModuleType("mcrl_public_checks")
    exec(code, vars(module))
    return module
