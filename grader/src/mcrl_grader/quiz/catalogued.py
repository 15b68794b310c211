"""An exercise's solution and its catalogued bugs, run in exact arithmetic."""

import ast
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.quiz.api import Mistake, Value

_Function = Callable[..., Any]


class Exercise:
    """A function of a built-in assignment. Given ints and Fractions, it returns them."""

    def __init__(self, assignment: str, name: str) -> None:
        self.assignment, self.name = assignment, name

    def __call__(self, *arguments: object) -> Any:
        return _solutions(self.assignment)[self.name](*arguments)

    def with_bug(self, bug: str) -> _Function:
        return _with_bug(self.assignment, self.name, bug)

    def mistakes(
        self, feedback: Mapping[str, str], answer_from: Callable[[_Function], Value]
    ) -> Iterator[Mistake]:
        """What `answer_from` gets from each bug that `feedback` names, with its sentence."""
        for bug, sentence in feedback.items():
            yield answer_from(self.with_bug(bug)), sentence


class _MakeExact(ast.NodeTransformer):
    """Rewrites the two sources of floats: literals, and the quotient of two ints."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, float):
            return node
        exact = Fraction(repr(node.value))
        top, bottom = ast.Constant(exact.numerator), ast.Constant(exact.denominator)
        return top if exact.denominator == 1 else _quotient(top, bottom)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return _quotient(node.left, node.right) if isinstance(node.op, ast.Div) else node


def _quotient(top: ast.expr, bottom: ast.expr) -> ast.Call:
    return ast.Call(ast.Name("Fraction", ast.Load()), [top, bottom], [])


@cache
def _source(assignment: str) -> source.Source:
    return source.read(Assignment.built_in(assignment))


@cache
def _bugs(assignment: str) -> dict[tuple[str, str], catalogue.Bug]:
    return {(b.exercise, b.name): b for b in catalogue.bugs(Assignment.built_in(assignment))}


@cache
def _solutions(assignment: str) -> dict[str, Any]:
    authored = _source(assignment)
    lines = authored.text.split("\n")
    functions = [each for each in authored.exercises.values() if each.is_function]
    return _defined([line for each in functions for line in lines[each.span]], {})


@cache
def _with_bug(assignment: str, exercise: str, bug: str) -> _Function:
    authored = _source(assignment)
    span = authored.exercises[exercise].span
    lines = catalogue.apply(_bugs(assignment)[exercise, bug], authored.text).split("\n")
    added = len(lines) - len(authored.text.split("\n"))
    definition = lines[span.start : span.stop + added]
    function: _Function = _defined(definition, _solutions(assignment))[exercise]
    return function


def _defined(lines: list[str], beside: Mapping[str, Any]) -> dict[str, Any]:
    tree = _MakeExact().visit(ast.parse("\n".join(["from __future__ import annotations", *lines])))
    namespace = {**beside, "Fraction": Fraction}
    exec(compile(ast.fix_missing_locations(tree), "<exact>", "exec"), namespace)
    return namespace
