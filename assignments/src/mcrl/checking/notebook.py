"""The public checks in a notebook cell, on the definitions that the kernel holds now."""

import ast
import builtins
import inspect
import linecache
import os
import textwrap
import traceback
from collections.abc import Iterator
from html import escape
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NoReturn
from unittest.mock import patch

from mcrl.checking import report
from mcrl.checking.packs import Problem, kit_for, open_pack
from mcrl.checking.results import SECONDS, Result, judge_all
from mcrl.public import load_pack
from mcrl.submission import NotAttempted

_COLOURS = {"passed": "#2e9e4f", "waiting": "#d08b00", "unanswered": "#888"}
# MathJax would take a student's dollar signs for a formula.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class LiveWork:
    def __init__(self, namespace: dict[str, Any], exercises: list[str]) -> None:
        self._namespace = namespace
        self._exercises = exercises

    def load(self, name: str) -> object:
        value = self._namespace.get(name)
        if value is None or _is_stub(value):
            raise NotAttempted(name)
        return value

    def uses(self, name: str) -> set[str]:
        reached, queue = {name}, [name]
        while queue:
            value = self._namespace.get(queue.pop())
            if isinstance(value, FunctionType) and value.__globals__ is self._namespace:
                new = set(_names(value.__code__)) - reached
                reached |= new
                queue += new
        return reached.intersection(self._exercises) - {name}

    def setup_errors(self, name: str) -> list[str]:
        return []  # the notebook has shown them under their cells

    def describe(self, error: BaseException) -> str:
        where = ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is self._namespace:
                text = linecache.getline(frame.f_code.co_filename, line).strip()
                where = f"\nin {frame.f_code.co_name}, line {line} of its cell: {text}"
        return f"{type(error).__name__}: {str(error)[:500]}{where}"


class Checked:
    """Results that Jupyter shows as HTML, and anything else as text."""

    def __init__(self, assignment: str, results: list[Result]) -> None:
        self.assignment = assignment
        self.results = results

    def __repr__(self) -> str:
        return f"{report.overview(self.assignment, self.results)}\n\n{report.outcome(self.results)}"

    def _repr_html_(self) -> str:
        focus, alone = report.focus(self.results), len(self.results) == 1
        title = "" if alone else f"<b>{escape(report.tally(self.assignment, self.results))}</b>"
        cards = (_card(result, in_full=alone or result is focus) for result in self.results)
        return f'<div class="{_NO_MATHS}">{title}{"".join(cards)}</div>'


def check_namespace(
    namespace: dict[str, Any], assignment: str, exercise: str | None, seconds: float = SECONDS
) -> Checked:
    pack = open_pack(kit_for(Path.cwd()), assignment)
    wanted, work = pack.select(exercise), LiveWork(namespace, pack.asked)
    with patch.object(os, "_exit", _refuse), patch.object(builtins, "input", _refuse):
        results = list(judge_all(pack, load_pack(pack.module), work, wanted, {}, seconds))
    return Checked(assignment, [result for result in results if result.name in wanted])


def show_checks(namespace: dict[str, Any], assignment: str, exercise: str | None) -> None:
    show = import_module("IPython.display").display if "get_ipython" in namespace else print
    try:
        show(check_namespace(namespace, assignment, exercise))
    except Problem as problem:
        print(problem)


def _refuse(*_: object) -> NoReturn:
    raise RuntimeError("code that is being checked can neither wait for input nor end Python")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_stub(value: Any) -> bool:
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]
    except (OSError, TypeError, SyntaxError):
        return False
    if not isinstance(definition, ast.FunctionDef):
        return False
    body = definition.body[ast.get_docstring(definition) is not None :]
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


def _card(result: Result, *, in_full: bool) -> str:
    colour = _COLOURS.get(result.status, "#d64545")
    label = f'<b style="color:{colour}">{report.label(result)}</b>'
    claim = f" fails the check “{escape(result.claim)}”" if result.claim else ""
    parts = [f"<div>{label} <code>{escape(result.name)}</code>{claim}</div>"]
    if in_full:
        if result.status == "unanswered":
            parts.append("<div>Write your answer, run its cell, then run this one again.</div>")
        for name, text in report.details(result):
            parts.append(
                f'<div style="display:flex"><span style="flex:0 0 6em;opacity:.7">{name}</span>'
                f'<pre style="margin:0;white-space:pre-wrap">{escape(text)}</pre></div>'
            )
        if result.diagnosis:
            parts.append(
                '<div style="margin:.4em 0;padding:.4em .6em;background:rgba(255,190,0,.18)">'
                f"<b>Diagnosis.</b> {escape(result.diagnosis)}</div>"
            )
        if result.status != "passed":
            # Each hint is inside the one before it, so they open in order.
            parts += [
                f'<details><summary style="cursor:pointer">Hint {number}</summary>{escape(text)}'
                for number, text in enumerate(result.hints, 1)
            ]
            parts.append("</details>" * len(result.hints))
        parts.append(f'<div style="opacity:.7">{escape(report.hidden_note(result))}</div>')
    style = f"border-left:4px solid {colour};padding:.2em .8em;margin:.2em 0;line-height:1.6"
    return f'<div style="{style}">{"".join(parts)}</div>'
