"""Choose and order the top-level statements that one name depends on."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Iterator
from types import CodeType
from typing import NamedTuple

from mcrl.submission import syntax
from mcrl.submission.history import History, count_above
from mcrl.submission.names import compile_statement
from mcrl.submission.statements import Statement

_BUILTINS = frozenset(vars(builtins))
# Built-in names that `from numpy import *` or `from math import *` replaces.
_OFTEN_REPLACED = {"abs", "all", "any", "max", "min", "pow", "round", "sum"}

Version = tuple[str, int]  # a name, and an index into its writers


class Step(NamedTuple):
    statement: Statement
    code: CodeType | None  # None if it has a syntax error
    provides: set[str]  # the names that it is run for
    spares: set[str]  # other names that it binds, which must keep their values


class Plan:
    """The steps that define `name`, given values for the names in `supplied`.

    `settings` are statements that every plan runs, since they act on the interpreter itself.
    """

    def __init__(
        self, history: History, name: str, supplied: Collection[str], settings: list[Statement]
    ) -> None:
        self._history, self._supplied = history, supplied
        self.names: set[str] = set()
        self._provides: dict[Statement, set[str]] = defaultdict(set)
        self._after: dict[Statement, list[Statement]] = {}
        self._versions: set[Version] = set()
        self._pending: list[Statement] = []
        self._need(self._final(name))
        for statement in settings:
            self._include(statement)
        for statement in self._pending:
            self._follow(statement)
        self.statements = self._after.keys()
        self.steps = list(self._steps())

    @property
    def needs_star_imports(self) -> bool:
        return any(
            name not in self._history.bindings and name not in self._supplied
            for name in self.names - (_BUILTINS - _OFTEN_REPLACED)
        )

    def _writers(self, name: str) -> list[Statement]:
        self.names.add(name)
        return [] if name in self._supplied else self._history.writers(name)

    def _final(self, name: str) -> Version:
        return name, len(self._writers(name)) - 1

    def _as_seen_by(self, statement: Statement, name: str) -> Version:
        writers = self._writers(name)
        if writers and writers[0].position > statement.position and name not in _BUILTINS:
            # Cells were reordered: the name is only defined further down.
            return (name, 0) if statement in writers else self._final(name)
        return name, count_above(writers, statement.position) - 1

    def _include(self, statement: Statement) -> None:
        if statement not in self._after:
            self._after[statement] = []
            self._pending.append(statement)

    def _need(self, version: Version) -> list[Statement]:
        """Include the writer of this version, and the earlier ones that it builds on."""
        name, last = version
        writers = self._writers(name)
        for index in range(last, -1, -1):
            if (name, index) in self._versions:
                break
            self._versions.add((name, index))
            statement = writers[index]
            self._include(statement)
            self._provides[statement].add(name)
            if not index or _replaces(statement, name):
                break
            self._after[statement].append(writers[index - 1])
        return writers[last : last + 1] if last >= 0 else []

    def _need_later_changes(self, version: Version) -> None:
        name, index = version
        writers = self._writers(name)
        while 0 <= index < len(writers) - 1 and name not in writers[index + 1].binds:
            index += 1
        self._need((name, index))

    def _follow(self, statement: Statement) -> None:
        if statement.parent:
            self._include(statement.parent)
        for probe in statement.probes:
            if self._is_cheap(probe):
                self._include(probe)
        for name in sorted(statement.reads.later):
            writers = self._writers(name)
            # An experiment's `sum = 0` further down is not the `sum` that a function calls.
            if name in _BUILTINS and writers and not _defines(writers[0]):
                self._need(self._as_seen_by(statement, name))
            else:
                self._need(self._final(name))
        for name in sorted(statement.reads.reused):
            # A loop may set a name only on some turns, and start from a constant.
            writers = self._writers(name)
            above = count_above(writers, statement.position)
            if above and _replaces(writers[above - 1], name) and not writers[above - 1].reads.now:
                self._need((name, above - 1))
        if _keeps_what_it_reads(statement):
            for name in sorted(statement.reads.now):
                self._need_later_changes(self._as_seen_by(statement, name))
        # Whatever is used now may be called now, and then it needs its own globals now.
        pending = sorted(statement.reads.now)
        seen = set(pending)
        for name in pending:
            for writer in self._need(self._as_seen_by(statement, name)):
                self._after[statement].append(writer)
                fresh = self._called_through(writer) - seen
                seen |= fresh
                pending += sorted(fresh)

    def _called_through(self, writer: Statement) -> set[str]:
        """What calling the writer's value may read: an alias or instance leads on to its code."""
        bindings = self._history.bindings
        names = set(writer.reads.later)
        for name in writer.reads.now:
            if name in bindings and bindings[name][0].is_definition:
                names |= {name, *bindings[name][0].reads.later}
        return names

    def _is_cheap(self, statement: Statement) -> bool:
        return not (
            isinstance(statement.node, syntax.LOOPS)
            or self._history.calls_own_code(statement)
            or self._history.exercises_run_by(statement)
        )

    def _steps(self) -> Iterator[Step]:
        """File order, except that a statement waits for what it needs."""
        groups: dict[Statement, list[Statement]] = defaultdict(list)
        for statement in sorted(self._after, key=lambda each: each.position):
            groups[statement.top].append(statement)
        entered: set[Statement] = set()
        pending = [(top, False) for top in reversed(groups)]
        while pending:
            top, ready = pending.pop()
            if ready:
                yield self._step(top, groups[top])
            elif top not in entered:
                entered.add(top)
                before = {other.top for each in groups[top] for other in self._after[each]}
                pending.append((top, True))
                pending += [(each, False) for each in sorted(before, key=lambda s: -s.position)]

    def _step(self, top: Statement, members: list[Statement]) -> Step:
        provides = {name for each in members for name in self._provides[each]}
        spares = {name for each in members for name in each.binds} - provides
        if broken := [each for each in members if each.code is None]:
            return Step(broken[0], None, provides, spares)
        if len(members) == 1:
            return Step(top, top.code, provides, spares)
        node = top.keeping({each.node for each in members})
        return Step(top, compile_statement(node, top.filename), provides, spares)


def _defines(statement: Statement) -> bool:
    return statement.is_definition or isinstance(statement.node, syntax.IMPORTS)


def _keeps_what_it_reads(statement: Statement) -> bool:
    """A default argument, an alias or a partial sees an object that is filled in further down."""
    return (
        statement.is_definition
        or isinstance(getattr(statement.node, "value", None), ast.Name)
        or syntax.called_name(statement.node) == "partial"
    )


def _replaces(statement: Statement, name: str) -> bool:
    """Whether the name's earlier value is certainly gone. An import may fail or add a submodule."""
    if statement.error:
        return True
    return (
        name in statement.binds
        and statement.parent is None
        and isinstance(statement.node, (*syntax.DEFINITIONS, *syntax.ASSIGNMENTS, ast.With))
    )
