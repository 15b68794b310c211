"""Write a tree back for its author, so that its grouping cannot be mistaken."""

import re
from collections.abc import Iterator
from decimal import Decimal, localcontext
from fractions import Fraction

from mcrl.maths.tokens import GREEK, MAX_LENGTH
from mcrl.maths.tree import ONE, Node, Tree, node

_OPERATORS = frozenset({"add", "mul", "neg", "inv", "pow"})


def as_text(tree: Tree) -> str:
    """Text that parses to the same value, with brackets wherever its grouping could be misread."""
    match tree:
        case Node("add", (first, *rest)):
            signed = (f" {sign} {_term(term)}" for sign, term in map(_sign_of, rest))
            return _term(first) + "".join(signed)
        case Node("mul" | "inv"):
            parts = list(_quotients(tree))
            if len(parts) > 1:
                return "*".join(_bracketed(_joined(top, bottoms)) for top, bottoms in parts)
            top, bottoms = parts[0]
            if not bottoms:
                return "*".join(map(_bracketed, top))
            return f"{_bracketed(_joined(top, bottoms[:-1]))}/{_bracketed(bottoms[-1])}"
        case Node("neg", (value,)):
            return f"-{_bracketed(value)}"
        case Node("pow", (base, exponent)):
            return f"{_bracketed(base)}^{_bracketed(exponent)}"
        case Node(op, args):
            return f"{op}({', '.join(map(as_text, args))})" if args else op
    return tree if isinstance(tree, str) else _decimal(tree)


def as_latex(tree: Tree) -> str:
    match tree:
        case Node("add", (first, *rest)):
            signed = (f" {sign} {_grouped(term, 'add neg')}" for sign, term in map(_sign_of, rest))
            return as_latex(first) + "".join(signed)
        case Node("mul" | "inv"):
            return r" \cdot ".join(_fraction(top, bottoms) for top, bottoms in _quotients(tree))
        case Node("neg", (value,)):
            return f"-{_grouped(value, 'add neg')}"
        case Node("pow", (base, exponent)):
            return f"{{{_grouped(base, 'add neg mul inv pow exp')}}}^{{{as_latex(exponent)}}}"
        case Node("abs", (value,)):
            return rf"\left|{as_latex(value)}\right|"
        case Node("sum" | "prod" as op, (term, index, low, high)):
            extent = f"_{{{as_latex(index)}={as_latex(low)}}}^{{{as_latex(high)}}}"
            return rf"\left[\{op}{extent} {_grouped(term, 'add neg')}\right]"
        case Node("limit", (term, index, point)):
            extent = rf"_{{{as_latex(index)} \to {as_latex(point)}}}"
            return rf"\left[\lim{extent} {_grouped(term, 'add neg')}\right]"
        case Node("diff", (term, variable)):
            return (
                rf"\left[\frac{{d}}{{d {as_latex(variable)}}} \left({as_latex(term)}\right)\right]"
            )
        case Node("inf"):
            return r"\infty"
        case Node(op, args):
            return rf"\{op}\left({', '.join(map(as_latex, args))}\right)"
    if isinstance(tree, str):
        return _symbol(tree)
    return re.sub(r"(.*)e\+?(.*)", r"\\left(\1 \\cdot 10^{\2}\\right)", _decimal(tree))


def _quotients(product: Node) -> Iterator[tuple[list[Tree], list[Tree]]]:
    """A product in the order typed: a*b/c/d*e is ([a, b], [c, d]) and then ([e], [])."""
    top: list[Tree] = []
    bottoms: list[Tree] = []
    for factor in product.args if product.op == "mul" else [product]:
        if isinstance(factor, Node) and factor.op == "inv":
            bottoms.append(factor.args[0])
        elif bottoms:
            yield top or [ONE], bottoms
            top, bottoms = [factor], []
        else:
            top.append(factor)
    yield top or [ONE], bottoms


def _joined(top: list[Tree], bottoms: list[Tree]) -> Tree:
    if len(bottoms) > 2:  # Keeps a long run of divisions shallow.
        bottoms = [node("mul", *bottoms)]
    return node("mul", *top, *(node("inv", bottom) for bottom in bottoms))


def _fraction(top: list[Tree], bottoms: list[Tree]) -> str:
    if not bottoms:
        return r" \cdot ".join(_grouped(factor, "add neg") for factor in top)
    return rf"\frac{{{as_latex(node('mul', *top))}}}{{{as_latex(node('mul', *bottoms))}}}"


def _sign_of(term: Tree) -> tuple[str, Tree]:
    if isinstance(term, Node) and term.op == "neg":
        return "-", term.args[0]
    return "+", term


def _term(tree: Tree) -> str:
    """Nobody misreads a*b + c, as they do a/b + c and a^b + c."""
    match tree:
        case Node("mul") if not any(bottoms for _, bottoms in _quotients(tree)):
            return as_text(tree)
    return _bracketed(tree)


def _bracketed(tree: Tree) -> str:
    is_operation = isinstance(tree, Node) and tree.op in _OPERATORS
    return f"({as_text(tree)})" if is_operation else as_text(tree)


def _grouped(tree: Tree, looser_operations: str) -> str:
    if isinstance(tree, Node) and tree.op in looser_operations.split():
        return rf"\left({as_latex(tree)}\right)"
    return as_latex(tree)


def _decimal(number: Fraction) -> str:
    with localcontext(prec=MAX_LENGTH):
        value = (Decimal(number.numerator) / number.denominator).normalize()
    return f"{value:f}" if -7 < value.adjusted() < 21 else f"{value:e}"


def _symbol(name: str) -> str:
    stem, subscript = re.split(r"_|(?=[0-9])|$", name, maxsplit=1)
    if stem in GREEK:
        stem = r"\varepsilon" if stem == "eps" else f"\\{stem}"
    elif len(stem) > 1:
        stem = rf"\mathrm{{{stem}}}"
    return f"{stem}_{{{subscript}}}" if subscript else stem
