"""The syntax tree: exact numbers, symbols' names, and operations on them."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias


class Node(NamedTuple):
    """An operation and its arguments.

    add, mul, min, max: any number. neg, inv, exp, log, abs: one. pow: (base, exponent). inf: none.
    sum, prod: (term, index, low, high). limit: (term, index, point). diff: (term, variable).
    """

    op: str
    args: tuple["Tree", ...] = ()


Tree: TypeAlias = Fraction | str | Node

ZERO, ONE = Fraction(0), Fraction(1)
INFINITY = Node("inf")
BINDERS = frozenset({"sum", "prod", "limit"})
UNEVALUATED = BINDERS | {"diff"}
NOUNS = {"sum": "sum", "prod": "product", "diff": "derivative", "limit": "limit"}


def node(op: str, *args: Tree) -> Tree:
    """An operation, with nested additions or multiplications flattened."""
    if op not in ("add", "mul"):
        return Node(op, args)
    flat: list[Tree] = []
    for arg in args:
        flat.extend(arg.args if isinstance(arg, Node) and arg.op == op else [arg])
    return flat[0] if len(flat) == 1 else Node(op, tuple(flat))


def minus(left: Tree, right: Tree) -> Tree:
    return node("add", left, node("neg", right))


def over(top: Tree, bottom: Tree) -> Tree:
    return node("mul", top, node("inv", bottom))


def walk(tree: Tree) -> Iterator[Tree]:
    """The tree and everything in it."""
    pending = [tree]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Node):
            pending.extend(part.args)


def operations(tree: Tree) -> set[str]:
    return {part.op for part in walk(tree) if isinstance(part, Node)}


def free_names(tree: Tree) -> set[str]:
    """The symbols in a tree, leaving out the indices of its sums."""
    if not isinstance(tree, Node):
        return {tree} if isinstance(tree, str) else set()
    if tree.op in BINDERS:
        term, index, *bounds = tree.args
        return (free_names(term) - {index}).union(*map(free_names, bounds))
    return set().union(*map(free_names, tree.args))


def substitute(tree: Tree, values: Mapping[str, Tree]) -> Tree:
    """Replace free symbols."""
    if not isinstance(tree, Node):
        return values.get(tree, tree) if isinstance(tree, str) else tree
    if tree.op in BINDERS:
        term, index, *bounds = tree.args
        taken = (free_names(term) - {index}).union(*map(free_names, values.values()))
        fresh = str(index)
        while fresh in taken:
            fresh += "'"
        term = substitute(term, {**values, str(index): fresh})
        return Node(tree.op, (term, fresh, *(substitute(bound, values) for bound in bounds)))
    return Node(tree.op, tuple(substitute(arg, values) for arg in tree.args))
