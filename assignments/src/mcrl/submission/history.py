"""For each global name, the statements that give it its value, with experiments left out."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from mcrl.submission import syntax
from mcrl.submission.effects import Effects
from mcrl.submission.names import mentioned_names
from mcrl.submission.statements import Outline, Statement


class History:
    """Worked out one name at a time, so statements that nothing needs are never compiled."""

    def __init__(self, outline: Outline, exercises: Collection[str]) -> None:
        self._statements = outline.statements
        self._text = "\n".join(piece.text for piece in outline.pieces.values())
        self.has_global = "global" in self._text
        self._exercises = frozenset(exercises)
        self._writers: dict[str, list[Statement]] = {}
        self._reached: dict[str, set[str]] = {}
        self._constants: dict[str, list[Statement]] = {}
        self.bindings: dict[str, list[Statement]] = {}
        for statement in self._statements:
            for name in statement.binds:
                self.bindings.setdefault(name, []).append(statement)

    def writers(self, name: str) -> list[Statement]:
        """The statements that bind or change `name`, in the order in which they take effect."""
        if name not in self._writers:
            bindings = self._chosen_bindings(name)
            changes = []
            if self._may_change(name, bindings):
                changes = [
                    statement
                    for statement in self._changes.get(name, ())
                    if name not in statement.binds and not self._tries_out(statement, name)
                ]
            # A change above the first binding comes from a cell that was moved.
            rest = sorted(bindings[1:] + changes, key=lambda statement: statement.position)
            self._writers[name] = bindings[:1] + rest
        return self._writers[name]

    def _may_change(self, name: str, bindings: list[Statement]) -> bool:
        """Most names plainly cannot, which spares most files the search for changes."""
        # Modules are shared by every load, so top-level code is never allowed to patch one.
        if bindings and isinstance(bindings[-1].node, syntax.IMPORTS):
            return False
        if self.has_global:
            return True
        if all(isinstance(each.node, syntax.FUNCTIONS) for each in bindings):
            return bool(bindings) and (f"{name}." in self._text or "setattr" in self._text)
        return not all(syntax.is_literal(each.node) for each in bindings)

    def _chosen_bindings(self, name: str) -> list[Statement]:
        bindings = self.bindings.get(name, [])
        if len(bindings) < 2:
            return bindings
        if name in self._exercises or any(each.is_definition for each in bindings):
            bindings = [each for each in bindings if not syntax.is_stub(each.node)] or bindings
        has_function = any(each.is_definition for each in bindings)
        firm = [each for each in bindings if not self._is_incidental(each, name, has_function)]
        if any(not syntax.is_placeholder(each.node) for each in firm):
            return firm
        return [each for each in bindings if not self._tries_out(each, name)] or bindings

    def _is_incidental(self, statement: Statement, name: str, has_function: bool) -> bool:
        """Whether this binding only reuses the name, so that any proper one is preferred."""
        node = statement.node
        if statement.error:
            return name not in self._exercises and not has_function
        if statement.in_main_guard:
            return True
        if statement.is_definition or isinstance(node, syntax.IMPORTS):
            return False
        if any(
            isinstance(inner, ast.For) and name in syntax.bound_names(inner)
            for inner, _ in syntax.flatten(node)
        ):
            return True
        if "input" in statement.reads.now or (has_function and syntax.called_name(node) == name):
            return True
        if name in self._exercises:
            return has_function and syntax.is_literal(node)
        if name in statement.reads.now:
            return self._tries_out(statement, name)
        return bool(self.exercises_run_by(statement))

    def _tries_out(self, statement: Statement, name: str) -> bool:
        """Whether the statement runs an exercise that needs `name`, and so cannot be its set-up.

        DECK = [1, 2, 3]                # `draw_card` needs DECK, and this prepares it
        DECK.append(draw_card(rng))     # this only tries `draw_card` out
        """
        return any(
            name in self._reached_from(exercise)
            for exercise in self.exercises_run_by(statement) - {name}
        ) and not self._only_stores_functions(statement, name)

    def _only_stores_functions(self, statement: Statement, name: str) -> bool:
        """As in `TABLE["mean"] = mean`, which names an exercise without running it."""
        others = (self.bindings.get(read) for read in statement.reads.now - {name})
        return all(found and found[0].is_definition for found in others) and not any(
            isinstance(node, ast.Call) for node in ast.walk(statement.node)
        )

    def exercises_run_by(self, statement: Statement) -> set[str]:
        if statement.is_definition:
            return set()
        reached = self._reach(statement.reads.now, statement.position)
        return {
            name
            for name in reached & self._exercises
            if any(each.is_definition or each.reads.now for each in self.bindings.get(name, ()))
        }

    def _reached_from(self, exercise: str) -> set[str]:
        if exercise not in self._reached:
            self._reached[exercise] = self._reach([exercise], None)
        return self._reached[exercise]

    def _reach(self, names: Iterable[str], position: int | None) -> set[str]:
        """The names behind these: through functions, and through variables set above `position`."""
        reached = set(names)
        pending = list(reached)
        for name in pending:
            for statement in self._sources(name, position):
                fresh = (statement.reads.now | statement.reads.later) - reached
                reached |= fresh
                pending += fresh
        return reached

    def _sources(self, name: str, position: int | None) -> list[Statement]:
        bindings = self.bindings.get(name, [])
        if not bindings or bindings[0].is_definition or name in self._exercises:
            return bindings
        if position is None:
            return bindings[:1]
        if name not in self._constants:
            self._constants[name] = [each for each in bindings if self._is_constant(each)][:1]
        # An experiment that reuses a constant's name does not make its readers experiments.
        above = count_above(bindings, position)
        return self._constants[name] or (bindings[above - 1 : above] if above else [])

    def _is_constant(self, statement: Statement) -> bool:
        return isinstance(statement.node, syntax.ASSIGNMENTS) and not self.calls_own_code(statement)

    def calls_own_code(self, statement: Statement) -> bool:
        return any(
            name in self.bindings and self.bindings[name][0].is_definition
            for name in statement.reads.now
        )

    @cached_property
    def _changes(self) -> dict[str, list[Statement]]:
        shared = set().union(*map(self._reached_from, self._exercises))
        for statement in [each for name in shared for each in self.bindings.get(name, ())]:
            if isinstance(statement.node, syntax.FUNCTIONS) and statement.code:
                shared |= mentioned_names(statement.code)  # for the methods that it calls
        effects = Effects((statement.node for statement in self._statements), shared)
        changes = defaultdict(list)
        for statement in self._statements:
            for name in effects.changed_by(statement.keeping(())):
                changes[name].append(statement)
        return changes


def count_above(statements: list[Statement], position: int) -> int:
    """How many of a name's writers come before `position`. The first may be out of order."""
    if not statements or statements[0].position >= position:
        return 0
    return bisect_left(statements, position, 1, key=lambda statement: statement.position)
