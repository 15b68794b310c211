"""Turn comparisons into marks and messages, for a final answer and for lines of working."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from mcrl.maths import parse
from mcrl.maths.tree import (
    BINDERS,
    UNEVALUATED,
    Node,
    Tree,
    free_names,
    operations,
    substitute,
)
from mcrl_grader.maths import symbolic
from mcrl_grader.maths.compare import EQUAL, UNDECIDED, Verdict, compare
from mcrl_grader.maths.question import Derived, Domains, Line, Mark, Question
from mcrl_grader.maths.symbolic import is_multiplied_out
from mcrl_reference import derivations

UNFINISHED_CREDIT = 0.75
NOUNS = {"sum": "sum", "prod": "product", "diff": "derivative", "limit": "limit"}


@lru_cache(maxsize=1024)
def marker(question: Question) -> "Marker":
    return Marker(question)


class Marker:
    """One question, ready to mark. Building it raises if the question itself is at fault."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.given: dict[str, Tree] = {}
        for name, definition in question.given:
            value = substitute(_resolve(definition, question.domains), self.given)
            self.given = {key: substitute(old, {name: value}) for key, old in self.given.items()}
            self.given[name] = value
        self.result = _resolve(question.result, question.domains)
        if question.start is None:
            return
        self.start = _resolve(question.start, question.domains)
        cancelled = free_names(self.start) - free_names(self.result)
        self.without = cancelled if question.without is None else set(question.without)
        self.only_shortens = not _unfinished(self.start, self.without)
        if self.compare(self.start, self.result) != EQUAL:
            raise ValueError(f"The start cannot be shown to equal the result in {question}")
        if not self.work_left(self.start) or self.work_left(self.result):
            raise ValueError(f"The start must need work, and the result none, in {question}")

    def compare(self, answer: Tree, expected: Tree) -> Verdict:
        if self.given:
            answer, expected = substitute(answer, self.given), substitute(expected, self.given)
        return compare(answer, expected, self.question.domains)

    def mark(self, lines: Sequence[Line]) -> Mark:
        if self.question.start is not None:
            return self.working(lines)
        assert lines[0].tree is not None
        return self.answer(lines[0].tree)

    def answer(self, answer: Tree) -> Mark:
        if self.question.closed_form and (left := _still_holds(answer, ())):
            return Mark("wrong", f"A closed form is asked for, and your answer still has {left}.")
        verdict = self.compare(answer, self.result)
        if verdict == UNDECIDED:
            return Mark("review", "Your answer could be neither proved nor refuted automatically.")
        if verdict != EQUAL:
            return Mark("wrong", f"Your answer is not right: {verdict.detail}")
        return Mark("right", credit=1)

    def working(self, lines: Sequence[Line]) -> Mark:
        at_start = least_left = self.work_left(self.start)
        before, name_before = self.start, "the starting expression"
        for number, line, unreadable in lines:
            if line is None:
                message = f"Line {number} cannot be read:\n{unreadable}"
                break
            # All lines so far equal the result, and comparing with that is cheapest.
            verdict = self.compare(line, self.result)
            if verdict == UNDECIDED:
                verdict = self.compare(line, before)
            if verdict == UNDECIDED:
                return Mark("review", f"Line {number} could be neither proved nor refuted.")
            if verdict != EQUAL:
                message = f"Line {number} does not equal {name_before}: {verdict.detail}"
                break
            least_left = min(least_left, self.work_left(line))
            before, name_before = line, f"line {number}"
        else:
            if not self.work_left(before):
                return Mark("right", credit=1)
            left = _still_holds(before, self.without)
            reason = f"still has {left}" if left else "can be made much simpler"
            message = f"No line is wrong, but the working stops early: the last line {reason}."
        return Mark("wrong", message, round(UNFINISHED_CREDIT * (1 - least_left / at_start), 3))

    def work_left(self, line: Tree) -> float:
        """How far a line is from the final form. Padding a line never lowers this."""
        left = _unfinished(line, self.without)
        if not self.only_shortens:
            return left
        domains = dict(self.question.domains)
        if is_multiplied_out(line, domains) and not is_multiplied_out(self.start, domains):
            return left
        return left + max(0, _size(line) - (_size(self.start) + _size(self.result)) / 2)


def _resolve(source: object, domains: Domains) -> Tree:
    known = dict(domains)
    if isinstance(source, str):
        return parse(source, known)
    if isinstance(source, Derived):
        arguments = {
            name: symbolic.to_sympy(parse(value, known), known) for name, value in source.arguments
        }
        source = getattr(derivations, source.name)(**arguments)
    tree = symbolic.from_sympy(source)
    if undeclared := free_names(tree).difference(known):
        raise ValueError(f"No domain is given for {', '.join(sorted(undeclared))}")
    return tree


def _still_holds(line: Tree, without: Collection[str]) -> str:
    if unevaluated := sorted(operations(line) & UNEVALUATED):
        return f"an unevaluated {NOUNS[unevaluated[0]]}"
    return ", ".join(sorted(free_names(line).intersection(without)))


def _size(tree: Tree) -> int:
    """Symbols and constants. Constants side by side count once, so 1/2 is no longer than 0.5."""
    if not isinstance(tree, Node) or not (free_names(tree) or operations(tree) & BINDERS):
        return 1
    if tree.op in UNEVALUATED:
        return 1 + _size(tree.args[0])
    varying = [arg for arg in tree.args if free_names(arg) or operations(arg) & BINDERS]
    return sum(map(_size, varying)) + (len(varying) < len(tree.args))


def _unfinished(tree: Tree, without: Collection[str]) -> int:
    """The size of all that is still unevaluated, plus each use of a symbol that should be gone."""
    if not isinstance(tree, Node):
        return isinstance(tree, str) and tree in without
    if tree.op in UNEVALUATED:
        return 1 + _size(tree.args[0])
    return sum(_unfinished(arg, without) for arg in tree.args)
