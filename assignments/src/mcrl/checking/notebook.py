"""The public checks in a notebook cell, on the definitions that the kernel holds now."""

import builtins
import os
from collections.abc import Collection
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

from mcrl.checking import kernel, report
from mcrl.checking.judging import judge_all
from mcrl.checking.live import LiveWork, plain_messages, show
from mcrl.checking.misplaced import with_misplaced_answers
from mcrl.checking.packs import kit_for, open_pack, read_work
from mcrl.checking.results import SECONDS, Result

_COLOURS = {"passes": "#2e9e4f", "readable": "#3b82c4", "waiting": "#d08b00", "to do": "#888"}
# MathJax would take a student's dollar signs for a formula.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"
_WRAPPED = "margin:0;white-space:pre-wrap;word-break:normal"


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


class ReadBack:
    """Typed maths as it was read. It is an output of its own, as Colab typesets no HTML."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def __repr__(self) -> str:
        return f"Your answer was read as:\n{report.read_as(self._result)}"

    def _repr_latex_(self) -> str:
        rows = [rf"({number}) & \displaystyle {latex}" for number, _, latex in self._result.read_as]
        lines = r" \\[1ex] ".join(rows)
        return rf"$\text{{Read as:}} \quad \begin{{array}}{{rl}} {lines} \end{{array}}$"


def check_namespace(
    namespace: dict[str, Any], assignment: str, exercise: str | None, seconds: float = SECONDS
) -> Checked:
    pack = open_pack(kit_for(Path.cwd(), assignment), assignment)
    history = kernel.history_of(namespace)
    saved = kernel.read_saved(kernel.saved_path(namespace, assignment)) if history else None
    why_stale = cache(lambda name: history.why_stale(name, saved) if history else "")
    wanted, work = pack.select(exercise), LiveWork(namespace, pack.asked, why_stale)
    with patch.object(os, "_exit", _refuse), patch.object(builtins, "input", _refuse):
        results = list(judge_all(pack, pack.exercises(), work, wanted, {}, seconds))
    results = [_as_waiting(result, work.to_run) for result in results if result.name in wanted]
    if saved:
        # The kernel never sees a text cell, so those are looked for in the saved file.
        results = with_misplaced_answers(
            pack,
            results,
            lambda: read_work(saved.path),
            lambda result: namespace.get(result.name) is None or result.status == "unanswered",
        )
    return Checked(assignment, results)


def _as_waiting(result: Result, to_run: Collection[str]) -> Result:
    """An answer that the kernel does not hold has not been judged, so it is not called broken."""
    return result._replace(status="waiting") if result.name in to_run else result


def show_checks(namespace: dict[str, Any], assignment: str, exercise: str | None) -> None:
    with plain_messages(namespace, "check"):
        checked = check_namespace(namespace, assignment, exercise)
        if exercise and checked.results[0].read_as and "get_ipython" in namespace:
            show(namespace, ReadBack(checked.results[0]))
        show(namespace, checked)


def _refuse(*_: object) -> NoReturn:
    raise RuntimeError("code that is being checked can neither wait for input nor end Python")


def _card(result: Result, *, in_full: bool) -> str:
    label = report.label(result)
    colour = _COLOURS.get(label, "#d64545")
    claim = f" fails the check “{escape(result.claim)}”" if result.claim else ""
    heading = f'<b style="color:{colour}">{label}</b> <code>{escape(result.name)}</code>{claim}'
    body = "".join(_explanation(result)) if in_full else ""
    style = f"border-left:4px solid {colour};padding:.2em .8em;margin:.2em 0;line-height:1.6"
    return f'<div style="{style}"><div>{heading}</div>{body}</div>'


def _explanation(result: Result) -> list[str]:
    parts = []
    if result.status == "unanswered":
        parts.append("<div>Write your answer, run its cell, then run this one again.</div>")
    if report.label(result) == "readable":
        parts.append("<div>This does not say that it is right: only that it can be marked.</div>")
    parts += [f"<div>{escape(text)}</div>" for text in (result.caution, *result.warnings) if text]
    for name, text in report.details(result):
        parts.append(
            f'<div style="display:flex"><span style="flex:0 0 6em;opacity:.7">{name}</span>'
            f'<pre style="{_WRAPPED}">{escape(text)}</pre></div>'
        )
    if result.diagnosis:
        parts.append(
            '<div style="margin:.4em 0;padding:.4em .6em;background:rgba(255,190,0,.18)">'
            f"<b>Diagnosis.</b> {escape(result.diagnosis)}</div>"
        )
    # Each hint is inside the one before it, so they open in order.
    parts += [
        f'<details><summary style="cursor:pointer">Hint {number}</summary>{escape(text)}'
        for number, text in enumerate(result.hints, 1)
    ]
    parts.append("</details>" * len(result.hints))
    return [*parts, f'<div style="opacity:.7">{escape(report.hidden_note(result))}</div>']
