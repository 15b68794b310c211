"""Turn comparisons into marks and messages, for a final answer and for lines of working."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from mcrl.maths import Line, parse
from mcrl.maths.display import as_text
from mcrl.maths.tree import (
    BINDERS,
    NOUNS,
    UNEVALUATED,
    Node,
    Tree,
    free_names,
    node,
    operations,
    substitute,
    walk,
)
from mcrl.maths.working import Chain, chains, shows_a_step
from mcrl_grader.maths import symbolic
from mcrl_grader.maths.compare import EQUAL, UNDECIDED, Verdict, compare
from mcrl_grader.maths.question import Derived, Domains, Mark, Question
from mcrl_grader.maths.rounding import is_right_but_rounded, is_right_to_six_places
from mcrl_grader.maths.symbolic import is_multiplied_out
from mcrl_reference import derivations

UNFINISHED_CREDIT = 0.75
RESULT_ONLY_CREDIT = 0.5
ROUNDED_CREDIT = 0.75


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

    def with_given(self, tree: Tree) -> Tree:
        return substitute(tree, self.given) if self.given else tree

    def compare(self, answer: Tree, expected: Tree) -> Verdict:
        pair = self.with_given(answer), self.with_given(expected)
        verdict = compare(*pair, self.question.domains)
        if verdict != EQUAL and is_right_to_six_places(*pair, self.question.domains):
            return EQUAL
        if verdict.detail and (defined := sorted(free_names(answer) & self.given.keys())):
            definitions = ", ".join(f"{name} = {as_text(self.given[name])}" for name in defined)
            return verdict._replace(detail=f"{verdict.detail} In this task, {definitions}.")
        return verdict

    def mark(self, lines: Sequence[Line]) -> Mark:
        if self.question.start is not None:
            return self.working(lines)
        assert lines[0].tree is not None
        return self.answer(lines[0].tree)._replace(about=(lines[0],))

    def answer(self, answer: Tree) -> Mark:
        if self.question.closed_form and (left := _still_holds(answer, ())):
            return Mark("wrong", f"A closed form is asked for, and your answer still has {left}.")
        verdict = self.compare(answer, self.result)
        if verdict == EQUAL:
            return Mark("right", credit=1)
        if verdict == UNDECIDED:
            return Mark("review", "Your answer could be neither proved nor refuted automatically.")
        pair = self.with_given(answer), self.with_given(self.result)
        credit = ROUNDED_CREDIT if is_right_but_rounded(*pair, self.question.domains) else 0
        return Mark("wrong", f"Your answer is not right: {verdict.detail}", credit)

    def working(self, lines: Sequence[Line]) -> Mark:
        steps, side_lines, fault = self.follow(lines)
        if fault and fault.outcome == "review":
            return fault
        least_left = min(map(self.work_left, [self.start, *steps]))
        credit = UNFINISHED_CREDIT * (1 - least_left / self.work_left(self.start))
        given_start = self.start if self.question.start_is_given else None
        has_step = bool(steps) and shows_a_step(steps, side_lines, self.without, given_start)
        credit = round(credit if has_step else min(credit, RESULT_ONLY_CREDIT), 3)
        if fault:
            return fault._replace(credit=credit)
        if self.work_left(steps[-1]):
            left = _still_holds(steps[-1], self.without)
            reason = f"still has {left}" if left else "can be made much simpler"
            message = f"No line is wrong, but the working stops early: the last line {reason}."
            return Mark("wrong", message, credit, (lines[-1],))
        if not has_step:
            message = "The result is right, but no step leads to it. Show how you reach it."
            return Mark("wrong", message, RESULT_ONLY_CREDIT, (lines[-1],))
        return Mark("right", credit=1)

    def follow(self, lines: Sequence[Line]) -> tuple[list[Tree], list[Tree], Mark | None]:
        """The right steps and side lines up to the first fault, and that fault."""
        steps: list[Tree] = []
        side_lines: list[Tree] = []
        last_step = None
        every_chain = chains(lines)
        for chain in every_chain:
            is_side = chain is not every_chain[-1] and self.is_side_calculation(chain)
            before = None if is_side else last_step
            for line in chain.lines:
                if line.tree is None:
                    if chain.stands_apart:
                        break
                    message = f"Line {line.number} cannot be read:\n{line.problem}"
                    return steps, side_lines, Mark("wrong", message)
                if fault := self.fault(line, before, is_side):
                    return steps, side_lines, fault
                (side_lines if is_side else steps).append(line.tree)
                before = line
            if not is_side:
                last_step = before
        return steps, side_lines, None

    def is_side_calculation(self, chain: Chain) -> bool:
        """Whether a chain works out something else: a named value, or a part of the start."""
        first = chain.lines[0].tree
        if first is None or self.compare(first, self.result).kind != "unequal":
            return False
        if chain.stands_apart:
            return True
        return any(self.compare(first, part) == EQUAL for part in _parts(self.start))

    def fault(self, line: Line, before: Line | None, is_side: bool) -> Mark | None:
        """What is wrong with a line that should equal the one `before`, or else the start."""
        assert line.tree is not None
        if is_side and before is None:
            return None
        # Every step so far equals the result, and comparing with that is cheapest.
        verdict = UNDECIDED if is_side else self.compare(line.tree, self.result)
        if verdict == UNDECIDED:
            earlier = self.start if before is None or before.tree is None else before.tree
            verdict = self.compare(line.tree, earlier)
        if verdict == EQUAL:
            return None
        if verdict == UNDECIDED:
            message = f"Line {line.number} could be neither proved nor refuted."
            return Mark("review", message, about=(line,))
        if before is None:
            other = "the starting expression"
        else:
            other = "its own left side" if before.number == line.number else f"line {before.number}"
        message = f"Line {line.number} does not equal {other}: {verdict.detail}"
        return Mark("wrong", message, about=(line,))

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


def _parts(start: Tree) -> Iterator[Tree]:
    """What one might work out on the side: the start's inner expressions and its numerators."""
    for part in walk(start):
        if not isinstance(part, Node) or part.op in ("inv", "neg") or len(free_names(part)) < 2:
            continue
        yield part
        if part.op == "mul":
            top = [arg for arg in part.args if not (isinstance(arg, Node) and arg.op == "inv")]
            if 1 < len(top) < len(part.args):
                yield node("mul", *top)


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
    constants = 1 if len(varying) < len(tree.args) else 0
    return sum(map(_size, varying)) + constants


def _unfinished(tree: Tree, without: Collection[str]) -> int:
    """The size of all that is still unevaluated, plus each use of a symbol that should be gone."""
    if not isinstance(tree, Node):
        return 1 if tree in without else 0
    if tree.op in UNEVALUATED:
        return 1 + _size(tree.args[0])
    return sum(_unfinished(arg, without) for arg in tree.args)
