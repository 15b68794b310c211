"""Tell a right formula with rounded decimals, or a float's noise, from a wrong one."""

from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction

from mcrl.maths.tree import Node, Tree
from mcrl.precision import FREE_PLACES
from mcrl_grader.maths.numeric import NO_VALUE, Undefined, approximate, differ, value_at
from mcrl_grader.maths.points import sample_points
from mcrl_grader.maths.question import Domains

SINGLE_PRECISION = Fraction(1, 2**22)


def is_right_to_six_places(answer: Tree, expected: Tree, domains: Domains) -> bool:
    """Whether the decimals could be the right numbers to six places, or in single precision."""

    def slack(number: Fraction, digits: int, places: int) -> Fraction:
        if digits < 4:
            return Fraction(0)
        return max(_half_unit(max(places, FREE_PLACES)), number * SINGLE_PRECISION)

    return _agrees(answer, expected, domains, slack, within=1e-3)


def is_right_but_rounded(answer: Tree, expected: Tree, domains: Domains) -> bool:
    """Whether the decimals could be the right numbers, rounded at their own last place."""

    def slack(_number: Fraction, digits: int, places: int) -> Fraction:
        # A number as short as 0.9 or 3.43 is far more often exact than rounded.
        looks_rounded = digits >= 4 or (digits == 3 and places >= 3)
        return _half_unit(places) if looks_rounded else Fraction(0)

    return _agrees(answer, expected, domains, slack, within=0.1)


def _half_unit(places: int) -> Fraction:
    return Fraction(1, 2 * 10**places)


Slack = Callable[[Fraction, int, int], Fraction]


def _agrees(answer: Tree, expected: Tree, domains: Domains, slack: Slack, within: float) -> bool:
    """Whether, with each decimal widened by its slack, the answer covers the right values.

    The answer must also be `within` that share of them as it stands, since a formula can be made
    to magnify its slack until it covers anything.
    """
    widened = _widened(answer, slack)
    if widened == answer:
        return False
    for point in sample_points(domains):
        try:
            right = value_at(expected, point)
        except Undefined:
            continue
        except NO_VALUE:
            return False
        try:
            error = abs(approximate(value_at(answer, point)) - approximate(right))
            if differ(value_at(widened, point), right):
                return False
        except NO_VALUE:
            return False
        if error > within * abs(approximate(right)) + 10**-FREE_PLACES:
            return False
    return True


def _widened(tree: Tree, slack: Slack) -> Tree:
    if isinstance(tree, Node):
        return Node(tree.op, tuple(_widened(arg, slack) for arg in tree.args))
    if isinstance(tree, str) or tree.denominator == 1:
        return tree
    with localcontext(prec=40):
        _, digits, exponent = (Decimal(tree.numerator) / tree.denominator).as_tuple()
    margin = slack(abs(tree), len(digits), max(0, -int(exponent)))
    return Node("between", (tree - margin, tree + margin)) if margin else tree
