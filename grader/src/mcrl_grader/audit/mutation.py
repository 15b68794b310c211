"""Every mutant of an authored source: one small change to what lies between solution markers."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any, NamedTuple

from mcrl_grader.audit.independence import independent
from mcrl_grader.audit.operators import maths_replacements, replacements
from mcrl_grader.course.lesson import MARKER
from mcrl_grader.course.source import Source

_NEVER_MUTATED = {"annotation", "returns", "decorator_list", "type_params"}


class Identity(NamedTuple):
    """It holds no line number, so it outlasts edits elsewhere and reformatting."""

    exercise: str
    original: str
    mutated: str
    occurrence: int  # among the exercise's mutants that read the same


@dataclass(frozen=True)
class Mutant:
    identity: Identity
    exercises: tuple[str, ...]  # those that it is graded on: several, for a shared helper
    statement: ast.stmt  # the top-level one that `code` replaces
    code: str
    is_harmless_swap: bool

    def applied_to(self, source: Source) -> str:
        lines = source.text.split("\n")
        parts = [self.statement, *getattr(self.statement, "decorator_list", ())]
        lines[min(part.lineno for part in parts) - 1 : self.statement.end_lineno] = [self.code]
        return "\n".join(lines)

    def is_plainly_equivalent(self) -> bool:
        return self.is_harmless_swap or _bytecode(self.code) == _bytecode(
            ast.unparse(self.statement)
        )


class _Change(NamedTuple):
    original: str
    mutated: str
    is_harmless_swap: bool = False


def mutants_of(source: Source) -> list[Mutant]:
    statements = ast.parse(source.text).body
    lines = enumerate(source.text.split("\n"), 1)
    markers = [number for number, line in lines if MARKER.match(line)]
    hidden = {n for a, b in zip(markers[::2], markers[1::2], strict=True) for n in range(a, b)}
    mutants = []
    seen: Counter[tuple[str, str, str]] = Counter()
    for statement, exercises in _solving(source, statements, hidden):
        codes = {ast.unparse(statement)}
        for change in _Mutator(statement, hidden).changes():
            code = ast.unparse(statement)
            if code not in codes:
                codes.add(code)
                key = exercises[0], change.original, change.mutated
                seen[key] += 1
                identity = Identity(*key, seen[key])
                mutants.append(
                    Mutant(identity, exercises, statement, code, change.is_harmless_swap)
                )
    return mutants


def _solving(
    source: Source, statements: list[ast.stmt], hidden: set[int]
) -> Iterator[tuple[ast.stmt, tuple[str, ...]]]:
    """Each exercise's definition, and each hidden helper with the exercises that use it."""
    definitions = {
        statement: name
        for name, found in source.exercises.items()
        for statement in statements
        if found.first_line <= statement.lineno <= found.last_line
    }
    helpers = [each for each in statements if each.lineno in hidden and each not in definitions]
    users: dict[ast.stmt, list[str]] = {helper: [] for helper in helpers}
    for definition, name in definitions.items():
        yield definition, (name,)
        reached = [definition]
        for statement in reached:
            used = _names(statement, ast.Load)
            reached += [each for each in helpers if each not in reached and _bound(each) & used]
        for helper in reached[1:]:
            users[helper].append(name)
    yield from ((helper, tuple(names)) for helper, names in users.items() if names)


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return _names(statement, ast.Store)


class _Mutator:
    """Changes a statement in place. Each change stands while it is yielded, and is then undone."""

    def __init__(self, top: ast.stmt, hidden: set[int]) -> None:
        self._top, self._hidden = top, hidden
        self._holds_maths = isinstance(top, ast.Assign | ast.AnnAssign)

    def changes(self) -> Iterator[_Change]:
        return self._inside(self._top, self._top)

    def _inside(self, node: ast.AST, statement: ast.stmt) -> Iterator[_Change]:
        for field, value in ast.iter_fields(node):
            if field in _NEVER_MUTATED or (isinstance(node, ast.Dict) and field == "keys"):
                continue
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                yield from self._block(value)
            elif statement.lineno not in self._hidden:
                continue
            elif isinstance(value, list):
                for place in range(len(value)):
                    yield from self._slot(value, place, statement)
            else:
                yield from self._slot(vars(node), field, statement)

    def _slot(self, holder: Any, key: int | str, statement: ast.stmt) -> Iterator[_Change]:
        node = holder[key]
        if not isinstance(node, ast.AST):
            return
        others = list(replacements(node))
        if self._holds_maths and isinstance(node, ast.Constant) and isinstance(node.value, str):
            others += maths_replacements(node.value)
        original = _headline(statement) if others else ""
        for other in others:
            holder[key] = other
            yield _Change(original, _headline(statement))
        holder[key] = node
        yield from self._inside(node, statement)

    def _block(self, block: list[ast.stmt]) -> Iterator[_Change]:
        for place, statement in enumerate(list(block)):
            if not self._is_mutable(statement):
                if statement.lineno not in self._hidden:  # such as a method with markers in it
                    yield from self._inside(statement, statement)
                continue
            line = _headline(statement)
            for other in (ast.Pass(), *replacements(statement)):
                assert isinstance(other, ast.stmt)
                block[place] = other
                yield _Change(line, _headline(other))
            block[place] = statement
            if place + 1 < len(block) and self._is_mutable(later := block[place + 1]):
                harmless, next_line = self._are_independent(statement, later), _headline(later)
                block[place : place + 2] = later, statement
                yield _Change(f"{line}; {next_line}", f"{next_line}; {line}", harmless)
                block[place : place + 2] = statement, later
            yield from self._inside(statement, statement)

    def _are_independent(self, first: ast.stmt, second: ast.stmt) -> bool:
        scopes = self._top.body if isinstance(self._top, ast.ClassDef) else [self._top]
        return independent(first, second, next(s for s in scopes if first in ast.walk(s)))

    def _is_mutable(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None) | ast.Pass():
                return False
        return statement.lineno in self._hidden


def _headline(statement: ast.stmt) -> str:
    return ast.unparse(statement).split("\n")[0]


def _bytecode(code: str) -> object:
    def essence(item: object) -> object:
        if not isinstance(item, CodeType):
            return repr(item)
        return item.co_code, item.co_names, item.co_varnames, [*map(essence, item.co_consts)]

    with warnings.catch_warnings(action="ignore"):
        try:
            return essence(compile(code, "<mutant>", "exec"))
        except SyntaxError:
            return None
