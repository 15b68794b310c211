"""A submission's top-level statements, each of which can be run or left out."""

import ast
import copy
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType
from typing import Any

from mcrl.submission import syntax
from mcrl.submission.cells import Cell
from mcrl.submission.experiments import without_experiments
from mcrl.submission.names import Reads, compile_statement, global_reads
from mcrl.submission.parsing import SYNTAX_ERRORS, Piece, parse
from mcrl.submission.passages import recovered

FILENAME_START = "<submission "
_BRANCHES = (ast.If, ast.With, ast.Try)
_MAX_BRANCH_DEPTH = 100  # each elif counts as one level
_DEFINED = re.compile(r"^([ \t]*+)(?:async +)?(?i:def|class)\s++(\w+)", re.MULTILINE)
_ASSIGNED = re.compile(r"[ \t]*+(\w++)[ ]*+(?::[^=\n]*+)?=(?!=)")
_RETURN = re.compile(r"^[ \t]*+return\b", re.MULTILINE)


@dataclass(eq=False)
class Statement:
    """A simple statement, a definition, a whole loop, or the header of an if, with or try."""

    node: ast.stmt
    filename: str  # its piece's key in Outline.pieces
    position: int
    binds: list[str]
    parent: "Statement | None" = None  # the header that it stands under
    depth: int = 0
    in_main_guard: bool = False
    error: Exception | None = None  # why it does not parse or compile
    # In a try block, the statements whose failure picks the handler.
    probes: list["Statement"] = field(default_factory=list)

    @cached_property
    def code(self) -> CodeType | None:
        if self.error is None:
            try:
                return compile_statement(self.keeping(()), self.filename)
            except SYNTAX_ERRORS as error:
                self.error = error
        return None

    @cached_property
    def reads(self) -> Reads:
        if isinstance(self.node, syntax.IMPORTS) or self.code is None:
            return Reads(set(), set(), set())
        reads = global_reads(self.code)
        if not self.is_definition:
            reads.later.difference_update(self.binds)
            reads.now.update(reads.later)
        return reads

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, syntax.DEFINITIONS) or isinstance(
            getattr(self.node, "value", None), ast.Lambda
        )

    @property
    def top(self) -> "Statement":
        statement = self
        while statement.parent:
            statement = statement.parent
        return statement

    def keeping(self, kept: Collection[ast.stmt]) -> ast.stmt:
        """This statement, with only the `kept` statements left in its branches."""
        return _prune(self.node, kept) if isinstance(self.node, _BRANCHES) else self.node


def _prune(node: Any, kept: Collection[ast.stmt]) -> Any:
    pruned = copy.copy(node)
    for block in syntax.BLOCKS:
        if children := getattr(node, block, None):
            remaining = [
                _prune(child, kept) if isinstance(child, (*_BRANCHES, ast.ExceptHandler)) else child
                for child in children
                if block == "handlers" or child in kept
            ]
            setattr(pruned, block, remaining or [ast.copy_location(ast.Pass(), node)])
    return pruned


class Outline:
    """The student's statements in all the cells, in order."""

    def __init__(self, cells: Iterable[Cell], exercises: Collection[str]) -> None:
        self.statements: list[Statement] = []
        self.pieces: dict[str, Piece] = {}
        self._exercises = exercises
        self._lines: dict[Cell, list[str]] = {}
        self._open_function: Statement | None = None
        cells = list(cells)
        parsed = [piece for cell in cells if not cell.is_text for piece in parse(cell)]
        pieces, self.experiment_names = without_experiments(parsed, exercises)
        self._add_pieces(pieces)
        self.recovered: set[str] = set()  # the exercises that were found in comments or text
        if missing := set(exercises) - self._answered():
            taken = {name for each in self.statements for name in each.binds}
            self._add_pieces(recovered(cells, missing, taken))
            self.recovered = missing & self._answered()

    def lines(self, cell: Cell) -> list[str]:
        if cell not in self._lines:
            self._lines[cell] = cell.source.split("\n")
        return self._lines[cell]

    def _answered(self) -> set[str]:
        filled = (each for each in self.statements if not syntax.is_stub(each.node))
        return {name for each in filled for name in each.binds}

    def _add_pieces(self, pieces: Iterable[Piece]) -> None:
        cell = None
        for piece in pieces:
            if piece.cell is not cell:
                cell, self._open_function = piece.cell, None
            self._filename = f"{FILENAME_START}{len(self.pieces)}>"
            self._has_walrus = ":=" in piece.text
            self.pieces[self._filename] = piece
            if piece.error:
                self._add_broken(piece.text, piece.error)
            for node in piece.body:
                self._add_top(node, piece.text)

    def _add_top(self, node: ast.stmt, text: str) -> None:
        if self._open_function and not isinstance(node, syntax.DEFINITIONS):
            for inner, _ in syntax.flatten(node):
                if isinstance(inner, ast.Return):
                    place = (self._filename, inner.lineno, 0, text)
                    self._break_open_function(SyntaxError("'return' outside function", place))
        self._add(node, None, in_main_guard=False)
        if isinstance(node, syntax.FUNCTIONS):
            finished = isinstance(node.body[-1], ast.Return)
            self._open_function = None if finished else self.statements[-1]

    def _break_open_function(self, error: Exception) -> None:
        """A stray `return` shows that the function above lost its end to bad indentation."""
        if self._open_function:
            self._append(ast.Pass(), self._open_function.binds).error = error
            self._open_function = None

    def _add_broken(self, text: str, error: Exception) -> None:
        defined = _DEFINED.findall(text)
        names = [name for indent, name in defined if not indent or name in self._exercises]
        if assigned := _ASSIGNED.match(text):
            names.append(assigned[1])
        if defined:
            self._open_function = None
            names = names or [defined[0][1]]
        elif _RETURN.search(text):
            self._break_open_function(error)
        self._append(ast.Pass(), names).error = error

    def _append(self, node: ast.stmt, binds: list[str]) -> Statement:
        self.statements.append(Statement(node, self._filename, len(self.statements), binds))
        return self.statements[-1]

    def _add(self, node: ast.stmt, parent: Statement | None, in_main_guard: bool) -> None:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.If) and not parent and syntax.is_main_guard(node):
            for child in node.body:
                self._add(child, None, in_main_guard=True)
            for child in node.orelse:
                self._add(child, None, in_main_guard)
            return
        if isinstance(node, syntax.IMPORTS) and not parent and len(node.names) > 1:
            # One import to a statement, so that one that fails costs the others nothing.
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                self._add(single, None, in_main_guard)
            return
        statement = self._append(node, self._binds(node))
        statement.parent, statement.in_main_guard = parent, in_main_guard
        statement.depth = parent.depth + 1 if parent else 0
        if statement.depth > _MAX_BRANCH_DEPTH:
            statement.error = RecursionError()
            statement.binds = [
                n for each, _ in syntax.flatten(node) for n in syntax.bound_names(each)
            ]
        elif isinstance(node, _BRANCHES):
            self._add_branches(node, statement)

    def _add_branches(self, node: ast.If | ast.With | ast.Try, header: Statement) -> None:
        for child in node.body:
            self._add(child, header, header.in_main_guard)
        if isinstance(node, ast.Try):
            header.probes = self.statements[header.position + 1 :]
        handled = [child for handler in getattr(node, "handlers", ()) for child in handler.body]
        for child in [*handled, *getattr(node, "orelse", ()), *getattr(node, "finalbody", ())]:
            self._add(child, header, header.in_main_guard)

    def _binds(self, node: ast.stmt) -> list[str]:
        if isinstance(node, _BRANCHES):
            node = _prune(node, ())
        names = [name for inner, _ in syntax.flatten(node) for name in syntax.bound_names(inner)]
        if self._has_walrus and not isinstance(node, syntax.DEFINITIONS):
            names += [each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr)]
        return list(dict.fromkeys(names))
