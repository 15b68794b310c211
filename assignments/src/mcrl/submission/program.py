"""Load one definition at a time from a submission's cells, and explain its errors."""

import dataclasses
import re
import sys
import typing
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from types import CodeType, MappingProxyType, ModuleType
from typing import Any, NoReturn

from mcrl.submission import syntax
from mcrl.submission.cells import Cell
from mcrl.submission.errors import BrokenDefinition, NotAttempted
from mcrl.submission.form import Form
from mcrl.submission.history import History
from mcrl.submission.in_order import InOrder, Reading
from mcrl.submission.plan import Plan, Step
from mcrl.submission.statements import Outline, Statement
from mcrl.values import printable

MODULE_NAME = "mcrl_submission"  # the `__name__` that student code sees
_COROUTINE = 0x80  # inspect.CO_COROUTINE
_MAX_MESSAGE, _MAX_LINE = 300, 160
_FROM_AN_EXPERIMENT = (
    "an experiment of the course's, which sets it but never runs when work is checked or graded"
)

# Annotations stay strings, and dataclasses looks these up in a class's module to understand them.
_MODULE = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
vars(_MODULE).update(
    typing=typing,
    dataclasses=dataclasses,
    ClassVar=typing.ClassVar,
    InitVar=dataclasses.InitVar,
    KW_ONLY=dataclasses.KW_ONLY,
)


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask while the code is being checked")


def _display(*values: object, **options: object) -> None:
    print(*values)


_NAMESPACE: dict[str, Any] = {
    "__name__": MODULE_NAME,
    "__file__": f"{MODULE_NAME}.py",  # so that `Path(__file__).parent` is where the data is
    "input": _no_input,
    "display": _display,
}


class Program:
    """A submission's code. Parsing runs none of it.

    `readings` says how to load each exercise. Any that it omits gets only what it seems to need.
    """

    def __init__(self, cells: Iterable[Cell], exercises: Sequence[str]) -> None:
        self.readings: dict[str, Reading] = {}
        self._order, self._exercises = list(exercises), frozenset(exercises)
        with warnings.catch_warnings(action="ignore"):
            self._outline = outline = Outline(cells, self._exercises)
        self._pieces = outline.pieces
        self._history = History(outline, self._exercises)
        self._in_order = InOrder(outline.statements, self._history, self._exercises)
        self._plans: dict[tuple[str, frozenset[str]], Plan] = {}
        # Why a name was left undefined.
        self._causes = dict.fromkeys(outline.experiment_names, _FROM_AN_EXPERIMENT)
        self._setup_errors: dict[str, list[str]] = {}
        self._unparsed = [statement for statement in outline.statements if statement.error]
        self._settings = [
            statement
            for statement in outline.statements
            if syntax.called_name(statement.node) == "setrecursionlimit"
        ]

    def load(self, name: str, overrides: Mapping[str, object] = MappingProxyType({})) -> Any:
        """Define `name` in a fresh namespace.

        The names in `overrides` are bound instead of the student's definitions of them.
        """
        if name in overrides:
            return overrides[name]
        reading = self.readings.get(name, Reading.NEEDED)
        if self.readings:
            overrides = self._with_earlier_exercises(name, overrides)
        if reading is Reading.NEEDED:
            return self._load_what_is_needed(name, overrides)
        namespace = {**_NAMESPACE, **overrides}
        with warnings.catch_warnings(action="ignore"):
            plan = self._plan(name, overrides)
            self._in_order.run(name, plan, reading, namespace, overrides, _execute)
        if name not in namespace:
            return self._load_what_is_needed(name, overrides)  # which says why
        self._setup_errors[name] = []
        return namespace[name]

    def other_readings(self, name: str) -> list[Reading]:
        """The plain readings under which `name` could behave otherwise. Mostly there is none."""
        plan = self._plan(name, ())
        if any(each.error and name in each.binds for each in plan.statements):
            return []
        with warnings.catch_warnings(action="ignore"):
            return self._in_order.readings(name, plan)

    @property
    def recovered(self) -> set[str]:
        """The exercises whose answers were found in a comment or a text cell."""
        return self._outline.recovered

    def form(self, name: str) -> Form:
        earlier = self.uses(name).intersection(self._order[: self._order.index(name)])
        return Form(name, self._plan(name, earlier).statements, self._outline)

    def _with_earlier_exercises(
        self, name: str, overrides: Mapping[str, object]
    ) -> dict[str, object]:
        """Each under its own reading, so that two may give one name different values."""
        loaded, used = dict(overrides), self.uses(name)
        if any(self.readings.get(each, Reading.NEEDED) != Reading.NEEDED for each in {name, *used}):
            for earlier in filter(used.__contains__, self._order[: self._order.index(name)]):
                with suppress(NotAttempted, BrokenDefinition):
                    loaded[earlier] = self.load(earlier, loaded)
        return loaded

    def _load_what_is_needed(self, name: str, overrides: Mapping[str, object]) -> Any:
        plan = self._plan(name, overrides)
        writers = self._history.writers(name)
        if not writers:
            if cause := self._syntax_error_naming(name):
                raise BrokenDefinition(cause)
            raise NotAttempted(f"{name} is not defined")
        if all(syntax.is_stub(each.node) for each in writers):
            raise NotAttempted(f"{name} has not been filled in")
        namespace = self._namespace(plan)
        namespace.update(overrides)
        self._setup_errors[name] = setup_errors = []
        for step in plan.steps:
            limit = sys.getrecursionlimit()
            cause = self._run(step, namespace)
            # A recursive answer may raise the limit, but no code may lower it for the others.
            sys.setrecursionlimit(max(limit, sys.getrecursionlimit()))
            if cause and name in step.provides and name in step.statement.binds:
                raise BrokenDefinition(cause)
            # A name that is left undefined explains itself when it is used. These would not.
            if cause and (unfinished := sorted(step.provides & namespace.keys())):
                setup_errors.append(
                    f"Top-level code that prepares `{unfinished[0]}` failed: {cause}"
                )
        if name in namespace:
            return namespace[name]
        if name in self._causes:
            raise BrokenDefinition(self._causes[name])
        raise NotAttempted(f"{name} is only defined in a branch that does not run")

    def uses(self, name: str) -> set[str]:
        """The other exercises that `name` reaches, whether or not they are defined."""
        return (self._plan(name, ()).names & self._exercises) - {name}

    def setup_errors(self, name: str) -> list[str]:
        """The statements that failed when `name` was last loaded, and left a value unfinished."""
        return self._setup_errors.get(name, [])

    def describe(self, error: BaseException) -> str:
        """The error and the student's innermost line, and why a missing name is missing."""
        text = _headline(error)
        place, trace = None, error.__traceback__
        while trace:
            if (filename := trace.tb_frame.f_code.co_filename) in self._pieces:
                place = filename, trace.tb_lineno or 1
            trace = trace.tb_next
        if place:
            text += "\n" + self._quote(*place)
            if text.endswith((": raise NotImplementedError", ": raise NotImplementedError()")):
                text += "\nThat line is left from the stub. Delete it, and `return` your result."
        if type(error) is NameError and (cause := self._why_missing(str(error.name))):
            text += "\nThat name is missing because of " + "\n".join(cause.split("\n")[:5])
        return text

    def _why_missing(self, name: str) -> str | None:
        if name in self._history.bindings or name in self._outline.experiment_names:
            return self._causes.get(name)
        return self._syntax_error_naming(name) or self._causes.get("*")

    def _syntax_error_naming(self, name: str) -> str | None:
        """A statement so broken that only its first line hints at what it was meant to define."""
        meant = re.compile(rf"(?:import|from)\b.*\b{re.escape(name)}\b|\w* *{re.escape(name)}\b.*:")
        for statement in self._unparsed:
            if meant.match(self._pieces[statement.filename].text.lstrip()[:_MAX_LINE]):
                return self._describe_syntax(statement)
        return None

    def _plan(self, name: str, supplied: Iterable[str]) -> Plan:
        key = name, frozenset(supplied)
        if key not in self._plans:
            with warnings.catch_warnings(action="ignore"):
                self._plans[key] = Plan(self._history, *key, self._settings)
        return self._plans[key]

    def _namespace(self, plan: Plan) -> dict[str, Any]:
        namespace = dict(_NAMESPACE)
        # Star imports go first, so that they never replace the student's own definitions.
        if "*" in self._history.bindings and plan.needs_star_imports:
            for statement in self._history.bindings["*"]:
                self._run(Step(statement, statement.code, {"*"}, set()), namespace)
        return namespace

    def _run(self, step: Step, namespace: dict[str, Any]) -> str | None:
        """Run a step. If it fails, note and return why: it only costs what needs its names."""
        spared = {name: namespace[name] for name in step.spares if name in namespace}
        cause = None
        if step.code is None:
            cause = self._describe_syntax(step.statement)
        else:
            try:
                _execute(step.code, namespace)
            except (Exception, SystemExit) as error:
                cause = self.describe(error)
        namespace.update(spared)
        if cause:
            self._causes.update(dict.fromkeys(step.provides, cause))
        return cause

    def _describe_syntax(self, statement: Statement) -> str:
        error = statement.error
        line = getattr(statement.node, "lineno", 1)
        if isinstance(error, SyntaxError):
            offset = self._pieces[statement.filename].offset
            message = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + offset), error.msg)
            text, line = f"{type(error).__name__}: {message}", error.lineno or line
        elif isinstance(error, ValueError):
            text = f"SyntaxError: {error}"
        else:
            text = "SyntaxError: the code is nested too deeply"
        return f"{printable(text[:_MAX_MESSAGE])}\n{self._quote(statement.filename, line)}"

    def _quote(self, filename: str, line: int) -> str:
        piece = self._pieces[filename]
        lines = self._outline.lines(piece.cell)
        number = min(piece.offset + line, len(lines))
        place = f"{piece.cell.label}, line {number}".removeprefix(", ")
        return f"{place}: {printable(lines[number - 1].strip()[:_MAX_LINE])}"


def _headline(error: BaseException) -> str:
    message = ""
    with suppress(Exception):  # A student's own exception class may fail to print.
        message = str(error)
    return printable(f"{type(error).__name__}: {message}"[:_MAX_MESSAGE].removesuffix(": "))


def _execute(code: CodeType, namespace: dict[str, Any]) -> None:
    result = eval(code, namespace)
    if code.co_flags & _COROUTINE:
        import asyncio

        asyncio.run(result)
