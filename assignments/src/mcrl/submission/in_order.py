"""The plain ways to read a file, for when running only what seems needed has failed."""

import ast
import builtins
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import cache, cached_property
from types import CodeType, FrameType
from typing import Any

from mcrl.submission import syntax
from mcrl.submission.history import History
from mcrl.submission.names import compile_statement, mentioned_names
from mcrl.submission.parsing import SYNTAX_ERRORS
from mcrl.submission.plan import Plan
from mcrl.submission.statements import FILENAME_START, Statement

# Lines, not seconds, so that the kit and the grader stop an experiment at the same place.
_LINES_FOR_SET_UP, _LINES_FOR_AN_EXPERIMENT = 2_000_000, 20_000
_CAN_CHANGE_ANYTHING = {"exec", "eval", "globals", "locals", "vars", "setattr", "builtins"}


class Reading(StrEnum):
    NEEDED = "needed"  # only the statements that the exercise is seen to depend on
    ABOVE = "above"  # all down to its definition, then only what it still lacks
    AS_DEFINED = "as defined"  # all, and then the names go back to what they were at its definition
    WHOLE = "whole"  # all


class _OutOfLines(BaseException):
    pass


class InOrder:
    def __init__(
        self, statements: list[Statement], history: History, exercises: Collection[str]
    ) -> None:
        self._statements, self._history, self._exercises = statements, history, exercises
        self._too_long: set[Statement] = set()
        self._whole_code = cache(_whole_code)
        self._suspects = cache(self._find_suspects)

    def readings(self, name: str, plan: Plan) -> list[Reading]:
        """Those that could give another result than `plan`, the likeliest first."""
        place, suspects = self._place(name), self._suspects(name, plan)
        early = self._bound_by(place, plan)
        later = [each for used in early for each in self._history.writers(used)]
        later = [each for each in (*later, *suspects) if each.top.position > place]
        found = []
        if any(each.top.position <= place for each in suspects) or any(
            each in plan.statements or early & set(each.binds) for each in later
        ):
            found.append(Reading.ABOVE)
        if suspects and any(each.top.position > place for each in (*suspects, *plan.statements)):
            # A later statement that only binds an early name afresh is the case above.
            rebinding = [each for each in later if early & set(each.binds)]
            if any(each not in rebinding and not syntax.is_literal(each.node) for each in suspects):
                found += [Reading.AS_DEFINED, Reading.WHOLE] if rebinding else [Reading.WHOLE]
            elif any(each.top.position > place for each in suspects):
                found.append(Reading.WHOLE)
        return found

    def run(
        self,
        name: str,
        plan: Plan,
        reading: Reading,
        namespace: dict[str, Any],
        fixed: Mapping[str, object],
        execute: Callable[[CodeType, dict[str, Any]], None],
    ) -> None:
        """Fill `namespace`, in which the `fixed` names keep their values throughout."""
        place, planned = self._place(name), {each.top for each in plan.statements}
        suspects = {each.top for each in self._suspects(name, plan)}

        def run_each(statements: Iterable[Statement]) -> None:
            for statement in statements:
                if statement not in self._too_long and (code := self._whole_code(statement)):
                    lines = None if statement in planned else self._lines_for(statement, suspects)
                    try:
                        with suppress(Exception, SystemExit), _at_most(lines):
                            execute(code, namespace)
                    except _OutOfLines:
                        self._too_long.add(statement)
                    namespace.update(fixed)

        tops = [s for s in self._statements if not s.parent and not self._is_left_from_the_stub(s)]
        run_each(each for each in tops if each.position <= place)
        as_defined = dict(namespace)
        below = [each for each in tops if each.position > place]
        if reading is Reading.ABOVE:
            lacking = plan.names - as_defined.keys()
            providing = {each.top for used in lacking for each in self._history.writers(used)}
            below = [each for each in below if each in planned and each in providing]
        run_each(below)
        for reused in vars(builtins).keys() & namespace.keys() - as_defined.keys():
            if not callable(namespace[reused]):
                del namespace[reused]  # an experiment's `sum = 0`
        if reading is not Reading.WHOLE:
            namespace.update(as_defined)
        elif callable(as_defined.get(name)):
            namespace[name] = as_defined[name]

    def _place(self, name: str) -> int:
        """The position of the definition that counts, or -1 if none is to be seen."""
        binders = [each for each in self._history.writers(name) if name in each.binds]
        return binders[-1].top.position if binders and not syntax.is_stub(binders[-1].node) else -1

    def _bound_by(self, place: int, plan: Plan) -> set[str]:
        bindings = self._history.bindings
        return {n for n in plan.names if n in bindings and bindings[n][0].top.position <= place}

    def _is_left_from_the_stub(self, statement: Statement) -> bool:
        return syntax.is_stub(statement.node) and any(n in self._exercises for n in statement.binds)

    def _lines_for(self, statement: Statement, suspects: set[Statement]) -> int:
        is_experiment = statement not in suspects and statement in self._running_exercises
        return _LINES_FOR_AN_EXPERIMENT if is_experiment else _LINES_FOR_SET_UP

    def _find_suspects(self, name: str, plan: Plan) -> list[Statement]:
        """The statements that `plan` leaves out, though they could bind or change what it reads."""
        changeable = {used for used in plan.names if self._is_changeable(used, name)}
        touching = self._reaching(changeable | _CAN_CHANGE_ANYTHING)
        shared = plan.names - set(self._exercises)
        return [
            each
            for each in self._statements
            if each not in plan.statements
            and not each.error
            and (
                not shared.isdisjoint(each.binds)
                or (each in touching and not _only_defines(each.node))
                or self._patches_a_module(each)
            )
        ]

    def _is_changeable(self, used: str, name: str) -> bool:
        if used in self._exercises and used != name:
            return False
        bindings = self._history.bindings.get(used)
        if not bindings:
            return used not in vars(builtins)
        if all(syntax.is_literal(each.node) for each in bindings):
            return self._history.has_global
        return not all(
            isinstance(node := each.node, syntax.IMPORTS)
            or (isinstance(node, syntax.FUNCTIONS) and (used == name or _is_stateless(node)))
            for each in bindings
        )

    def _patches_a_module(self, statement: Statement) -> bool:
        """As in `decimal.getcontext().prec = 50`."""
        return any(
            isinstance(part, ast.Name) and isinstance(binding.node, syntax.IMPORTS)
            for target in syntax.targets(statement.node)
            if isinstance(target, ast.Attribute)
            for part in ast.walk(target)
            for binding in self._history.bindings.get(getattr(part, "id", ""), ())
        )

    def _reaching(self, names: Iterable[str]) -> set[Statement]:
        """The statements that mention these names, or a helper or a variable that does."""
        pending, found = list(names), set()
        seen = {*pending, *self._exercises}
        for name in pending:
            for statement in self._mentions.get(name, ()):
                found.add(statement)
                fresh = set(statement.binds) - seen
                seen |= fresh
                pending += fresh
        return found

    @cached_property
    def _running_exercises(self) -> set[Statement]:
        return {each.top for each in self._reaching(self._exercises)}

    @cached_property
    def _mentions(self) -> dict[str, list[Statement]]:
        mentions = defaultdict(list)
        for statement in self._statements:
            node = statement.node
            is_exercise = isinstance(node, syntax.FUNCTIONS) and node.name in self._exercises
            is_inert = isinstance(node, syntax.IMPORTS) or syntax.is_literal(node)
            if not is_inert and not (is_exercise and _only_defines(node)) and statement.code:
                for name in mentioned_names(statement.code):
                    mentions[name].append(statement)
        return mentions


def _only_defines(node: ast.stmt) -> bool:
    return isinstance(node, syntax.FUNCTIONS) and _is_stateless(node)


def _is_stateless(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
    return not function.decorator_list and all(isinstance(each, ast.Constant) for each in defaults)


def _whole_code(statement: Statement) -> CodeType | None:
    """With all the branches of an `if`, a `with` or a `try`."""
    with suppress(*SYNTAX_ERRORS):
        return None if statement.error else compile_statement(statement.node, statement.filename)
    return None


@contextmanager
def _at_most(lines: int | None) -> Iterator[None]:
    """Raise `_OutOfLines` in the student's code once it has run this many."""
    if lines is None:
        yield
        return
    left, before = lines, sys.gettrace()

    def count(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal left
        if event == "call" and not frame.f_code.co_filename.startswith(FILENAME_START):
            return None
        left -= 1
        if left < 0:
            raise _OutOfLines
        return count

    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(before)
