"""The steps that need sympy. Expressions are built from trees, never from text."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import sympy

from mcrl.maths import parse
from mcrl.maths.tree import BINDERS, INFINITY, ONE, UNEVALUATED, ZERO, Node, Tree, node, operations
from mcrl_grader.maths.numeric import MAX_TERMS, TooLarge, Unknown, exact_power
from mcrl_grader.maths.question import Domain, Domains, Real, Whole, exact

Expr: TypeAlias = Any

# The domain of a sum's index: nothing is known of it but that it is an integer.
INDEX = Whole(-(10**9))
LARGEST_PRIME = 1000  # A larger factor stays whole, as factoring it could take long.

_CLASSES = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "exp": sympy.exp,
    "log": sympy.log,
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
}
_BUILDERS: dict[str, Callable[..., Expr]] = {
    **_CLASSES,
    "neg": lambda value: -value,
    "inv": lambda value: 1 / value,
    "inf": lambda: sympy.oo,
    "diff": sympy.diff,
    "limit": lambda term, index, point: sympy.limit(term, index, point, dir="+-"),
    "sum": lambda term, *extent: sympy.Sum(term, extent),
    "prod": lambda term, *extent: sympy.Product(term, extent),
}
# How sympy says that it cannot do something.
_GIVES_UP = (
    ArithmeticError,
    NotImplementedError,
    TypeError,
    ValueError,
    sympy.PoleError,
    sympy.PolynomialError,
)


def _symbol(name: str, domain: Domain) -> Expr:
    if isinstance(domain, Real):
        facts = ["real", "positive"] if domain.low >= 0 else ["real"]
    elif domain.low > 0:
        facts = ["integer", "positive"]
    else:
        facts = ["integer", "nonnegative"] if domain.low == 0 else ["integer"]
    return sympy.Symbol(name, **dict.fromkeys(facts, True))


def to_sympy(tree: Tree, domains: Mapping[str, Domain]) -> Expr:
    if isinstance(tree, str):
        return _symbol(tree, domains[tree])
    if isinstance(tree, Fraction):
        return sympy.Rational(tree.numerator, tree.denominator)
    inner = domains
    if tree.op in BINDERS:
        inner = {**domains, str(tree.args[1]): Real() if tree.op == "limit" else INDEX}
    args = [to_sympy(arg, inner if place < 2 else domains) for place, arg in enumerate(tree.args)]
    if tree.op == "pow" and args[0].is_Rational and args[1].is_Rational and args[0] != 0:
        exact_power(Fraction(args[0].p, args[0].q), int(args[1]))  # Refuses 9^9^9.
    return _BUILDERS[tree.op](*args)


def from_sympy(expression: Expr) -> Tree:
    if expression.is_Symbol:
        return str(expression.name)
    if expression.is_Rational:
        return Fraction(expression.p, expression.q)
    if expression in (sympy.oo, -sympy.oo):
        return INFINITY if expression > 0 else node("neg", INFINITY)
    if expression is sympy.E:
        return node("exp", ONE)
    if isinstance(expression, sympy.Sum | sympy.Product):
        op = "sum" if isinstance(expression, sympy.Sum) else "prod"
        tree = from_sympy(expression.function)
        for extent in expression.limits:
            tree = node(op, tree, *map(from_sympy, extent))
        return tree
    for op, kind in _CLASSES.items():
        if isinstance(expression, kind):
            return node(op, *map(from_sympy, expression.args))
    raise Unknown(f"{type(expression).__name__} is not part of the course's maths")


def _over_domain(expression: Expr, domains: Mapping[str, Domain]) -> Expr:
    """The expression in variables that range over the positives, where signs can be read off."""
    for name, domain in domains.items():
        if isinstance(domain, Real) and domain.above:
            floor = to_sympy(parse(domain.above, domains), domains)
            symbol = _symbol(name, domain)
            expression = expression.xreplace({symbol: floor + sympy.Dummy(positive=True)})
    moved = {}
    for symbol in expression.free_symbols:
        domain = domains.get(symbol.name, Real())
        if domain.low == -math.inf:
            if domain.high < math.inf:
                moved[symbol] = sympy.Rational(exact(domain.high)) - sympy.Dummy(nonnegative=True)
            continue
        low = sympy.Rational(exact(domain.low))
        if isinstance(domain, Whole):
            moved[symbol] = low + sympy.Dummy(integer=True, nonnegative=True)
        elif domain.high == math.inf:
            moved[symbol] = low + sympy.Dummy(positive=True)
        else:
            width = sympy.Rational(exact(domain.high)) - low
            moved[symbol] = low + width / (1 + sympy.Dummy(positive=True))
    return sympy.factor(expression.xreplace(moved))


def _settle(expression: Expr, domains: Mapping[str, Domain]) -> Expr:
    """Decide each abs, min, max and condition that comes out one way over the whole domain."""

    def settle(part: Expr) -> Expr:
        if isinstance(part, sympy.Abs):
            inside = _over_domain(part.args[0], domains)
            if inside.is_nonnegative:
                return part.args[0]
            return -part.args[0] if inside.is_nonpositive else part
        if isinstance(part, sympy.Min | sympy.Max):
            sign = 1 if isinstance(part, sympy.Max) else -1
            for arg in part.args:
                gaps = (_over_domain(sign * (arg - other), domains) for other in part.args)
                if all(gap.is_nonnegative for gap in gaps):
                    return arg
            return part
        decided = part.func(_over_domain(part.lhs - part.rhs, domains), 0)
        return decided if decided in (sympy.true, sympy.false) else part

    kinds = (sympy.Abs, sympy.Min, sympy.Max, sympy.Rel)
    return expression.replace(lambda part: isinstance(part, kinds), settle)


@lru_cache(maxsize=4096)
def worked_out(tree: Tree, domains: Domains) -> Tree:
    """An equal tree with no sum, product, derivative or limit. May raise Unknown or TooLarge."""
    if not operations(tree) & (UNEVALUATED | {"inf"}):
        return tree
    known = dict(domains)
    try:
        expression = to_sympy(tree, known)
        for series in expression.atoms(sympy.Sum, sympy.Product):
            _check_length(series, known)
        result = from_sympy(_settle(expression.doit(), known))
    except _GIVES_UP:
        raise Unknown from None
    if operations(result) & UNEVALUATED:
        raise Unknown
    return result


def _check_length(series: Expr, domains: Mapping[str, Domain]) -> None:
    """Refuse a sum or product that sympy would misread, or would write out term by term."""
    known = dict(domains)
    for index, low, high in reversed(series.limits):
        length = high - low + 1
        # To us a sum that ends before it starts is empty; sympy runs it backwards.
        if length != sympy.oo and not _over_domain(length, known).is_nonnegative:
            raise Unknown
        is_long = length.is_Integer and length > MAX_TERMS
        if is_long and not series.function.is_hypergeometric(index):
            raise TooLarge
        known[index.name] = Whole(int(low)) if low.is_Integer else INDEX


def _over_primes(expression: Expr) -> Expr:
    """Give each prime's power a symbol, so that 3.43^T and 7^(3T) / 100^T come out alike."""
    replacements = {}
    for power in expression.atoms(sympy.Pow):
        if power.base.is_Rational and power.base.p > 0 and power.exp.free_symbols:
            constant, terms = sympy.expand_mul(power.exp).as_coeff_add()
            factors = [power.base**constant]
            for coefficient, rest in (term.as_coeff_Mul() for term in terms):
                for prime, count in sympy.factorrat(power.base, limit=LARGEST_PRIME).items():
                    factors.append(_stand_in(prime, rest) ** (count * coefficient))
            replacements[power] = sympy.Mul(*factors)
    return expression.xreplace(replacements)


@lru_cache(maxsize=4096)
def _stand_in(prime: int, exponent: Expr) -> Expr:
    return sympy.Dummy(positive=True)


def _multiplies_out_to_zero(expression: Expr) -> bool:
    top, _ = _over_primes(expression).as_numer_denom()
    return bool(top == 0 or sympy.expand(top, power_base=False, power_exp=False, log=False) == 0)


def _as_exponentials(expression: Expr, domains: Mapping[str, Domain]) -> Expr:
    """Write a^x as exp(x log a) and split the logs, so that the laws of both come into play."""

    def has_varying_exponent(part: Expr) -> bool:
        if not part.is_Pow or part.exp.is_Rational:
            return False
        return bool(_over_domain(part.base, domains).is_positive)

    def exponential(power: Expr) -> Expr:
        return sympy.exp(power.exp * sympy.log(power.base))

    return sympy.expand_log(expression.replace(has_varying_exponent, exponential), factor=True)


def differences(left: Tree, right: Tree, domains: Mapping[str, Domain]) -> Iterator[Tree]:
    """Ever simpler and costlier forms of left − right, until sympy gives up. Zero is a proof."""
    with suppress(Unknown, *_GIVES_UP):
        gap = to_sympy(left, domains) - to_sympy(right, domains)
        if gap == 0 or _multiplies_out_to_zero(gap):
            yield ZERO
        gap = _settle(gap, domains)
        top, bottom = _as_exponentials(gap, domains).as_numer_denom()
        yield from_sympy(sympy.expand(top) / bottom)
        yield from_sympy(sympy.simplify(gap))


def is_multiplied_out(tree: Tree, domains: Mapping[str, Domain]) -> bool:
    """Whether a tree is a plain sum of products, with its like terms collected."""
    terms = tree.args if isinstance(tree, Node) and tree.op == "add" else (tree,)
    if any(operations(term) & (UNEVALUATED | {"add"}) for term in terms):
        return False
    return len(terms) == len(sympy.Add.make_args(to_sympy(tree, domains)))
