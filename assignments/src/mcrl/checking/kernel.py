"""What a notebook's kernel has run, which tells when it holds code that the cells no longer do."""

import ast
import os
import time
import traceback
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mcrl.submission import Cell, Unreadable, read_cells, syntax
from mcrl.submission.statements import Outline


class Binding(NamedTuple):
    """A top-level statement that gives a name its value."""

    code: str  # the same for two statements that differ only in layout and comments
    last_line: int
    is_definition: bool
    is_broken: bool


def bindings(cells: Iterable[Cell]) -> dict[str, Binding]:
    """For each name, the last statement that binds it. A stub never replaces an answer."""
    with warnings.catch_warnings(action="ignore"):
        outline = Outline(cells, ())
    found: dict[str, Binding] = {}
    for statement in outline.statements:
        node, offset = statement.node, outline.pieces[statement.filename].offset
        line = offset + (getattr(node, "end_lineno", None) or 1)
        binding = Binding(ast.dump(node), line, statement.is_definition, bool(statement.error))
        for name in statement.binds:
            if name not in found or statement.error or not syntax.is_stub(node):
                found[name] = binding
    return found


@dataclass(eq=False)
class Run:
    """One execution of a cell."""

    source: str
    cell_id: str | None = None  # not every front end sends one
    started: float = field(default_factory=time.time)
    error: str = ""
    error_line: int = 0  # 0 if nothing ran, as after a syntax error
    is_replaced: bool = False  # the cell has since been run again, or deleted

    @cached_property
    def bindings(self) -> dict[str, Binding]:
        return bindings([Cell("cell", self.source)])

    def failed_before(self, name: str) -> bool:
        binding = self.bindings[name]
        return binding.is_broken or (bool(self.error) and self.error_line <= binding.last_line)


class Saved(NamedTuple):
    """The notebook as it is on disk."""

    path: Path
    modified: float
    bindings: dict[str, Binding]


class RunHistory:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.runs = [Run(source) for source in shell.history_manager.input_hist_raw if source]
        shell.events.register("pre_run_cell", self._starting)
        shell.events.register("post_run_cell", self._finished)

    def _starting(self, info: Any) -> None:
        run = Run(info.raw_cell, getattr(info, "cell_id", None))
        request = getattr(self._shell, "parent_header", None) or {}
        gone = {run.cell_id, *(request.get("metadata", {}).get("deletedCells") or ())} - {None}
        for earlier in self.runs:
            earlier.is_replaced |= earlier.cell_id in gone
        self.runs.append(run)

    def _finished(self, result: Any) -> None:
        if (
            not result
            or not self.runs
            or self.runs[-1].source.strip() != result.info.raw_cell.strip()
        ):
            return
        run = self.runs[-1]
        run.cell_id = getattr(result.info, "cell_id", None)
        if error := result.error_before_exec:
            run.error = "has a syntax error"
        elif error := result.error_in_exec:
            run.error = f"stopped with {type(error).__name__}"
            frames = traceback.walk_tb(error.__traceback__)
            lines = (line for frame, line in frames if frame.f_globals is self._shell.user_ns)
            run.error_line = next(lines, 0)

    def last_run_of(self, name: str) -> Run | None:
        """The latest run that meant to bind `name`, preferring the cells as they stand."""
        runs = [run for run in self.runs if name in run.bindings]
        return max(reversed(runs), key=lambda run: not self._is_outdated(run), default=None)

    def _is_outdated(self, run: Run) -> bool:
        if run.cell_id:
            return run.is_replaced
        # Without ids, a later run that defines one of the same functions is the same cell.
        defined = {name for name, binding in run.bindings.items() if binding.is_definition}
        later = self.runs[self.runs.index(run) + 1 :]
        return any(defined & other.bindings.keys() for other in later)

    def why_stale(self, name: str, saved: Saved | None) -> str:
        """Why the kernel's value of `name` is not what the notebook's code gives, if it is not."""
        if not (run := self.last_run_of(name)):
            return ""
        if run.failed_before(name):
            return (
                f"The cell that defines `{name}` {run.error or 'has a syntax error'}, so it did "
                "not take effect. Put that cell right, and run it again."
            )
        newer = saved if saved and saved.modified > run.started else None
        is_gone = name not in newer.bindings if newer else self._is_outdated(run)
        if is_gone:
            return (
                f"Only the kernel still has `{name}`: no cell defines it now, so the grader would "
                "not find it. If you renamed it, use the new name. Then run the cells again."
            )
        if newer and newer.bindings[name].code != run.bindings[name].code:
            return f"`{name}` has changed in {newer.path.name} since its cell ran. Run that cell."
        return ""


@cache
def _history(shell: Any) -> RunHistory:
    return RunHistory(shell)


def history_of(namespace: dict[str, Any]) -> RunHistory | None:
    """None outside IPython."""
    shell = namespace["get_ipython"]() if "get_ipython" in namespace else None
    return _history(shell) if shell else None


def saved_path(namespace: dict[str, Any], assignment: str) -> Path | None:
    """The file of the running notebook, by what VS Code or Jupyter says, or else by its name."""
    told = [namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")]
    # Jupyter's path may be relative to its own folder, while the kernel starts in the notebook's.
    places = [Path(place) for path in told if path for place in (path, Path(path).name)]
    places.append(Path(f"{assignment}.ipynb"))
    return next((path for path in places if path.suffix == ".ipynb" and path.is_file()), None)


def read_saved(path: Path | None) -> Saved | None:
    if path:
        with suppress(OSError, Unreadable):
            modified = path.stat().st_mtime
            return Saved(path, modified, bindings(read_cells(path.name, path.read_bytes())))
    return None
