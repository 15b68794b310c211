"""Telling a lesson's experiments from its other code, and keeping their names to themselves.

An experiment is handed out as one function under `@mcrl.experiment`. An author may write that, or
plain code, which is then wrapped.
"""

import ast
import dis
import symtable
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

DECORATOR = "mcrl.experiment"


class Names(NamedTuple):
    bound: frozenset[str]
    needed: frozenset[str]  # read before the code itself has bound them


@lru_cache(maxsize=512)
def names_in(code: str) -> Names:
    """The globals of a cell."""
    top = symtable.symtable(code, "<cell>", "exec")
    bound = {name.get_name() for name in top.get_symbols() if name.is_local()}
    used, tables = set(), [top]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    first_use: dict[str, str] = {}
    for step in dis.get_instructions(compile(code, "<cell>", "exec", dont_inherit=True)):
        if step.opname in ("LOAD_NAME", "STORE_NAME"):
            first_use.setdefault(step.argval, step.opname)
    read_first = {name for name, use in first_use.items() if use == "LOAD_NAME"}
    return Names(frozenset(bound), frozenset((used - bound) | read_first))


def is_wrapped(code: str) -> bool:
    return any(line.rstrip() == f"@{DECORATOR}" for line in code.split("\n"))


def runs(code: str, exercises: Collection[str]) -> bool:
    """Whether a cell shows something or uses an exercise, rather than only setting names up."""
    for node in ast.parse(code).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            continue
        for part in ast.walk(node):
            is_statement = isinstance(part, ast.Expr) and not isinstance(part.value, ast.Constant)
            if is_statement or isinstance(part, ast.For | ast.While):
                return True
            if isinstance(part, ast.Name) and part.id in exercises:
                return True
    return False


def wrap(code: str, takes: Collection[str], keeps: Collection[str]) -> str:
    """Plain code as an experiment. It `takes` names as parameters, and `keeps` some for later."""
    tree = ast.parse(code)
    lines, outside = code.split("\n"), []
    for node in tree.body:
        # Python allows a star import only at the top level.
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            outside.append(f"{ast.unparse(node)}\n\n\n")
            lines[node.lineno - 1] = ""
    keep = [f"mcrl.keep({', '.join(f'{name}={name}' for name in sorted(keeps))})"] if keeps else []
    last = tree.body[-1]
    if _is_displayed(last):
        returned = "".join(f"{line}\n    " for line in keep) + "return "
        lines[last.lineno - 1] = returned + lines[last.lineno - 1]
    else:
        lines += keep
    in_text = _lines_inside_strings(tree)
    body = [line if n in in_text or not line else f"    {line}" for n, line in enumerate(lines, 1)]
    shared = {name for n in ast.walk(tree) if isinstance(n, ast.Global) for name in n.names}
    if shared:
        body.insert(0, f"    global {', '.join(sorted(shared))}")
    header = f"@{DECORATOR}\ndef _experiment({', '.join(sorted(set(takes) - shared))}):"
    return "".join(outside) + "\n".join([header, *body])


def wrap_all(cells: Sequence[str], given: Collection[str]) -> list[str]:
    """A lesson's experiments, in order. `given` are the names that its other cells bind."""
    wrapped: list[str] = []
    made: set[str] = set()
    for place, code in enumerate(cells):
        if is_wrapped(code):
            wrapped.append(code)
            continue
        bound, needed = names_in(code)
        later = {name for other in cells[place + 1 :] for name in names_in(other).needed}
        wrapped.append(wrap(code, needed & (made | bound.intersection(given)), bound & later))
        made |= bound
    return wrapped


def _is_displayed(last: ast.stmt) -> bool:
    """Whether a notebook would show the value of a cell's last statement."""
    if not isinstance(last, ast.Expr) or last.col_offset:
        return False
    return not ast.unparse(last).startswith(("print(", "plt."))


def _lines_inside_strings(tree: ast.Module) -> set[int]:
    return {
        line
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
