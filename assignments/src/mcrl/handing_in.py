"""A notebook's last cell: is the file on disk, which is what gets graded, ready to hand in?"""

import sys
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from mcrl import cli
from mcrl.checking import kernel, report
from mcrl.checking.live import plain_messages, reached, show
from mcrl.checking.notebook import check_namespace
from mcrl.checking.results import SECONDS


class Verdict(NamedTuple):
    is_ready: bool
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        colour = "rgba(46,158,79,.2)" if self.is_ready else "rgba(255,190,0,.2)"
        return f'<div style="padding:.6em;background:{colour}"><b>{escape(self.text)}</b></div>'


def show_readiness(namespace: dict[str, Any], assignment: str, file: str | None) -> None:
    with plain_messages(namespace, "check"):
        checked = check_namespace(namespace, assignment, None)
        show(namespace, checked)
        path = Path(file) if file else kernel.saved_path(namespace, assignment)
        show(namespace, _verdict(namespace, assignment, path, [r.name for r in checked.results]))


def _verdict(
    namespace: dict[str, Any], assignment: str, path: Path | None, exercises: list[str]
) -> Verdict:
    if path is None:
        return Verdict(
            False,
            f"The saved file was not checked, as there is no {assignment}.ipynb in this folder. On "
            "Colab, choose File > Download > Download .ipynb, drag that file into the Files pane, "
            f'and run this cell again. For another name: mcrl.ready("{assignment}", "NAME.ipynb").',
        )
    if unsaved := _unsaved(namespace, path, exercises):
        return Verdict(
            False,
            f"Not ready: the saved {path.name} lacks your latest {', '.join(unsaved)}. "
            "Save the notebook (Ctrl+S or Cmd+S), and run this cell again.",
        )
    if cli.ready(path.relative_to(Path.cwd()) if path.parent == Path.cwd() else path, SECONDS):
        return Verdict(True, f"The saved {path.name} is ready. Hand in that one file.")
    return Verdict(False, f"The saved {path.name} is not finished: see the list above.")


def _unsaved(namespace: dict[str, Any], path: Path, exercises: list[str]) -> list[str]:
    """The answers and helpers that were run after the last save, and are not in it."""
    history, saved = kernel.history_of(namespace), kernel.read_saved(path)
    if not history or not saved:
        return []
    return [
        name
        for name in reached(namespace, exercises)
        if (run := history.last_run_of(name))
        and run.started > saved.modified
        and (name not in saved.bindings or saved.bindings[name].code != run.bindings[name].code)
    ]


def validate(namespace: dict[str, Any], assignment: str) -> None:
    with plain_messages(namespace, "check"):
        results = check_namespace(namespace, assignment, None).results
        if unfinished := report.focus(results):
            told = f"{report.tally(assignment, results)}\n\n{report.explanation(unfinished)}"
            print(told, file=sys.stderr)
        else:
            print(report.tally(assignment, results))
