"""A student's definitions as a running notebook or script holds them."""

import ast
import dis
import inspect
import linecache
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import CodeType, FunctionType
from typing import Any

from mcrl.checking import report
from mcrl.checking.packs import Problem
from mcrl.submission import BrokenDefinition, NotAttempted, syntax


class LiveWork:
    """`why_stale(name)` says why the namespace's value cannot be trusted, or is empty."""

    def __init__(
        self, namespace: dict[str, Any], exercises: list[str], why_stale: Callable[[str], str]
    ) -> None:
        self._namespace = namespace
        self._exercises = exercises
        self._why_stale = why_stale
        self.to_run: set[str] = set()  # exercises that wait for a cell to be run

    def load(self, name: str) -> object:
        for each in reached(self._namespace, [name]):
            problem = self._why_stale(each)
            if not problem and each in self._exercises and each not in self._namespace:
                problem = (
                    f"The kernel does not know `{each}` yet, as happens after a restart. Run the "
                    "cell that defines it, or all the cells above this one."
                )
            if problem:
                self.to_run.add(name)
                raise BrokenDefinition(problem)
        if (value := self._namespace[name]) is None or is_stub(value):
            raise NotAttempted(name)
        return value

    def uses(self, name: str) -> set[str]:
        return set(reached(self._namespace, [name])).intersection(self._exercises) - {name}

    def setup_errors(self, name: str) -> list[str]:
        return []  # the notebook has shown them under their cells

    def describe(self, error: BaseException) -> str:
        return describe(self._namespace, error)


def global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)


def reached(namespace: dict[str, Any], names: list[str]) -> list[str]:
    """`names`, and then the globals that their functions and classes read, at any depth."""
    found = list(dict.fromkeys(names))
    for name in found:
        value = namespace.get(name)
        for part in vars(value).values() if isinstance(value, type) else [value]:
            function = inspect.unwrap(part) if callable(part) else part
            if isinstance(function, FunctionType) and function.__globals__ is namespace:
                read = dict.fromkeys(global_names(function.__code__))
                found += [each for each in read if each not in found]
    return found


def is_stub(value: Any) -> bool:
    if isinstance(value, type):  # a kernel keeps the source of its methods, but not of a class
        methods = filter(None, map(_definition, vars(value).values()))
        return syntax.is_stub(ast.ClassDef(value.__name__, [], [], [*methods], []))
    if not (definition := _definition(value)):
        return False
    body = definition.body[ast.get_docstring(definition) is not None :]
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


def _definition(function: Any) -> ast.FunctionDef | None:
    if not isinstance(function := getattr(function, "__func__", function), FunctionType):
        return None
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return None
    return definition if isinstance(definition, ast.FunctionDef) else None


def describe(namespace: dict[str, Any], error: BaseException) -> str:
    """The error, and the innermost line of the notebook that it passed through."""
    where, cell = "", " of its cell" if "get_ipython" in namespace else ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace:
            text = linecache.getline(frame.f_code.co_filename, line).strip()
            where = f"\nin {frame.f_code.co_name}, line {line}{cell}: {text}"
    return f"{type(error).__name__}: {str(error)[:500]}{where}"


def show(namespace: dict[str, Any], value: object) -> None:
    if "get_ipython" in namespace:
        import_module("IPython.display").display(value)
    else:
        print(value)


class Stopped(Exception):
    """Ends the cell, and a Run All with it. IPython shows this one line for a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@contextmanager
def plain_messages(namespace: dict[str, Any], activity: str) -> Iterator[None]:
    """Around whatever a lesson's cell does: no traceback, and no character that cannot be shown."""
    if "get_ipython" not in namespace:
        report.prepare_console()
    try:
        yield
    except Problem as problem:
        print(problem)
    except KeyboardInterrupt:
        message = f"You stopped the {activity}."
        if "get_ipython" not in namespace:
            sys.exit(message)
        raise Stopped(f"{message} Run this cell again when you like.") from None
