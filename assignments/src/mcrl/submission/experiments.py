"""Take the course's own experiments and checks out of a submission.

An experiment is a function under `@mcrl.experiment`. Files from release 0.1.0 have two other
forms, whose names share the student's namespace: a block under `if RUN_DEMOS:`, and top-level
statements that lead up to a figure from `mcrl.plots`.
"""

import ast
import builtins
from collections.abc import Collection, Iterator

from mcrl.submission import syntax
from mcrl.submission.parsing import Piece

_FIGURES = "mcrl.plots"
_NO_FIGURES = f"{_FIGURES}.support"
_CHECKS = ("check", "ready", "validate")


def without_experiments(
    pieces: list[Piece], exercises: Collection[str]
) -> tuple[list[Piece], set[str]]:
    """The pieces less our statements, and the names that went with those.

    What only sets an experiment up, such as an import, stays unless the student uses its name for
    something else: their code may have come to rely on it.
    """
    pieces = [piece._replace(body=[*filter(_may_run, piece.body)]) for piece in pieces]
    switched = {each for piece in pieces for node in piece.body for each in _switched(node)}
    pieces = [
        piece._replace(body=[each for node in piece.body for each in _switched(node) or [node]])
        for piece in pieces
    ]
    nodes = [node for piece in pieces for node in piece.body]
    plotting = {name: module for node in nodes for name, module in _plotting_imports(node)}
    if not switched and not plotting:
        return pieces, set()
    ours = {node for node in switched if not _is_an_answer(node, exercises)}
    ours |= set(_leading_to_figures(pieces, plotting, exercises))
    taken = {name for node in nodes if node not in ours for name in _bound(node)}
    costly = {*plotting, *exercises}
    dropped: set[ast.stmt] = set()
    for node in filter(ours.__contains__, nodes):
        if isinstance(node, syntax.IMPORTS):
            node.names = [each for each in node.names if (each.asname or each.name) not in taken]
            if not node.names:
                dropped.add(node)
        elif _read(node) & costly or _bound(node) & taken or not _bound(node):
            costly |= _bound(node)
            dropped.add(node)
    kept = [piece._replace(body=[n for n in piece.body if n not in dropped]) for piece in pieces]
    return kept, costly - taken - {*plotting, *exercises}


def _may_run(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(decorator_list=[ast.Attribute(ast.Name("mcrl"), "experiment")]):
            return False
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("mcrl"), name))):
            return name not in _CHECKS
        case ast.FunctionDef("_install_kit"):
            return False
    return True


def _switched(node: ast.stmt) -> list[ast.stmt]:
    match node:
        case ast.If(ast.Name("RUN_DEMOS"), body, []):
            return body
    return []


def _plotting_imports(node: ast.stmt) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.ImportFrom) and (module := node.module or "").startswith(_FIGURES):
        yield from ((name, module) for name in syntax.bound_names(node))


def _is_an_answer(node: ast.stmt, exercises: Collection[str]) -> bool:
    return isinstance(node, syntax.DEFINITIONS) or not _bound(node).isdisjoint(exercises)


def _leading_to_figures(
    pieces: list[Piece], plotting: dict[str, str], exercises: Collection[str]
) -> Iterator[ast.stmt]:
    """Each call for a figure and, back to the last answer in its cell, all that the call needs."""
    needed: set[str] = set()
    cell = None
    for piece in reversed(pieces):
        if piece.cell is not cell:
            cell, needed = piece.cell, set()
        for node in reversed(piece.body):
            if _is_an_answer(node, exercises):
                needed = set()
            elif (
                _draws(node, plotting)
                or any(_plotting_imports(node))
                or (needed and _prepares(node, needed, {*plotting, *exercises}))
            ):
                needed |= _read(node)
                yield node


def _prepares(node: ast.stmt, needed: set[str], costly: set[str]) -> bool:
    """Whether it sets what a figure needs, or runs something costly on that, as a loop does."""
    if _bound(node) & needed:
        return True
    read = set() if isinstance(node, syntax.ASSIGNMENTS) else _read(node)
    return bool(read & costly and (read - costly - vars(builtins).keys()) & needed)


def _draws(node: ast.stmt, plotting: dict[str, str]) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name)))):
            return plotting.get(name, _NO_FIGURES) != _NO_FIGURES
    return False


def _bound(node: ast.stmt) -> set[str]:
    return {name for inner, _ in syntax.flatten(node) for name in syntax.bound_names(inner)}


def _read(node: ast.stmt) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
