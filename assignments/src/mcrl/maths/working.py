"""The form of working, which the kit and the grader must judge alike. No answer is needed."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from mcrl.maths.reading import Line
from mcrl.maths.tree import ONE, ZERO, Node, Tree, free_names


class Chain(NamedTuple):
    """Lines joined by "=".

    One that `stands_apart` may be a side calculation: it is an equation of its own, or has a label
    that the last chain does not. The last chain never does, so nobody can offer several results.
    """

    lines: list[Line]
    stands_apart: bool


def chains(lines: Sequence[Line]) -> list[Chain]:
    groups: list[list[Line]] = []
    for line in lines:
        if line.continues and groups:
            groups[-1].append(line)
        else:
            groups.append([line])
    *earlier, last = groups

    def stands_apart(group: list[Line]) -> bool:
        if group[0].label:
            return _bare(group[0].label) != _bare(last[0].label)
        return len(group) > 1 and group[0].number == group[1].number

    return [*(Chain(group, stands_apart(group)) for group in earlier), Chain(last, False)]


def shows_a_step(
    steps: Sequence[Tree],
    side_lines: Sequence[Tree],
    without: Collection[str],
    given_start: Tree | None = None,
) -> bool:
    """Whether something leads to the last step: an earlier one, or enough work on the side.

    To restate the last step is none, and neither is to copy a start that the task gives.
    """
    *earlier, last = steps
    copies = {_shape(tree) for tree in (last, given_start) if tree is not None}
    fewest_symbols = min(2, len(free_names(last)))
    if any(len(free_names(t)) >= fewest_symbols and _shape(t) not in copies for t in earlier):
        return True
    # Any side line is true by definition, so only its symbols tell that it bears on the task.
    used = set().union(*map(free_names, side_lines))
    involved = free_names(last).union(without)
    if not involved:
        return bool(side_lines)
    return 2 * len(used & involved) > len(involved) and not (without and used.isdisjoint(without))


def _bare(label: str) -> str:
    return re.sub(r"[\s\\{}]", "", label)


def _shape(tree: Tree) -> Hashable:
    """A tree less its order, brackets and plain numbers' arithmetic: 2(b*a)/2 + 0 is a*b."""
    if not isinstance(tree, Node):
        return tree
    if tree.op == "add":
        terms = [shape for shape in map(_shape, tree.args) if shape != ZERO]
        return terms[0] if len(terms) == 1 else ("add", frozenset(Counter(terms).items()))
    if tree.op not in ("mul", "inv", "neg"):
        return tree.op, *map(_shape, tree.args)
    number, factors = ONE, []
    for factor, power in _factors(tree, 1):
        shape = _shape(factor)
        if isinstance(shape, Fraction) and (shape or power > 0):
            number *= shape**power
        else:
            factors.append((shape, power))
    if number == 0 or not factors:
        return number
    if number == 1 and len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    return number, frozenset(Counter(factors).items())


def _factors(tree: Tree, power: int) -> Iterator[tuple[Tree, int]]:
    """Each factor, with 1 if it multiplies and -1 if it divides."""
    if not isinstance(tree, Node) or tree.op not in ("mul", "inv", "neg"):
        yield tree, power
        return
    if tree.op == "neg":
        yield -ONE, 1
    for arg in tree.args:
        yield from _factors(arg, -power if tree.op == "inv" else power)
