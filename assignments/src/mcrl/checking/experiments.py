"""Running a lesson's experiment on a student's functions, once they are written."""

import builtins
import inspect
from collections.abc import Callable
from typing import Any

from mcrl.checking.live import describe, global_names, is_stub, plain_messages, reached, show

KEPT: dict[str, object] = {}  # what earlier experiments have handed on


def run_experiment(function: Callable[..., object]) -> None:
    namespace = function.__globals__
    with plain_messages(namespace, "experiment"):
        if reason := _why_skipped(function):
            print(f"Experiment skipped: {reason}")
            return
        known = namespace | KEPT
        try:
            result = function(*(known[name] for name in inspect.signature(function).parameters))
        except Exception as error:
            print(
                f"\nThe experiment stopped with {describe(namespace, error)}\n"
                "It runs your answers, so see first whether their checks pass."
            )
            return
        if result is not None:
            show(namespace, result)


def _why_skipped(function: Callable[..., Any]) -> str:
    namespace = function.__globals__
    named = [name for name in global_names(function.__code__) if not hasattr(builtins, name)]
    needed = [name for name in reached(namespace, named) if name in namespace]
    unanswered = [
        name
        for name in needed
        if is_stub(namespace[name]) or (name in named and namespace[name] is None)
    ]
    if unanswered:
        return f"it needs {_listed(unanswered)}, which you have not answered yet."
    if unknown := [name for name in named if name not in namespace]:
        return f"it needs {_listed(unknown)}. Run the cells above it first."
    parameters = inspect.signature(function).parameters
    if absent := [name for name in parameters if name not in KEPT and name not in namespace]:
        return f"it needs {_listed(absent)} from an experiment above, which has not run."
    return ""


def _listed(names: list[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last
