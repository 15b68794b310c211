"""The course's formulas, each derived in sympy from its model.

Every parameter is an exact number or a sympy expression, and defaults to the symbol of its own
name. A general form is derived once, and a student's numbers are then put into it.
"""

from collections.abc import Callable
from functools import cache, wraps
from inspect import signature
from itertools import product
from typing import Any, TypeAlias

import sympy
from sympy import Symbol

Expr: TypeAlias = Any


def _derivation(derive: Callable[..., Expr]) -> Callable[..., Expr]:
    symbols = {name: Symbol(name) for name in signature(derive).parameters}
    general = cache(lambda: derive(**symbols))

    @wraps(derive)
    def specialised(*args: Expr, **kwargs: Expr) -> Expr:
        given = signature(derive).bind_partial(*args, **kwargs).arguments
        values = {symbols[name]: sympy.sympify(value, strict=True) for name, value in given.items()}
        return general().xreplace(values)

    return specialised


def _epsilon_greedy(eps: Expr, n: Expr) -> tuple[Expr, Expr]:
    """The probability of the greedy action, and of each other one."""
    other = eps / n
    return 1 - (n - 1) * other, other


def _step_moment(order: int, eps: Expr, n: Expr) -> Expr:
    greedy, other = _epsilon_greedy(eps, n)
    b = 1 / n
    return sympy.expand(b * (greedy / b) ** order + (n - 1) * b * (other / b) ** order)


@_derivation
def step_mean(eps: Expr, n: Expr) -> Expr:
    """E_b[ρ] for one step: an ε-greedy target and uniform behavior over n actions."""
    return _step_moment(1, eps, n)


@_derivation
def step_second_moment(eps: Expr, n: Expr) -> Expr:
    """E_b[ρ²] for the same step."""
    return _step_moment(2, eps, n)


@_derivation
def horizon_second_moment(eps: Expr, n: Expr, T: Expr) -> Expr:
    """E_b[W²] over exactly T steps, whose ratios are independent."""
    return step_second_moment(eps, n) ** T


@_derivation
def largest_weight(eps: Expr, n: Expr, distance: Expr) -> Expr:
    """The weight of `distance` greedy steps: the wall grid's largest, with 6 from its start.

    A detour adds at most one greedy step for each other step, so it lowers the weight as long as
    the two ratios multiply to less than 1.
    """
    return sympy.expand(_epsilon_greedy(eps, n)[0] * n) ** distance


@_derivation
def loop_term(p: Expr, b: Expr, k: Expr) -> Expr:
    """What episodes with k self-loops add to E_b[(ρG)²] in `infinite_variance`.

    Left loops with probability p, and otherwise ends with reward 1. b is the chance of left.
    """
    loop, end, ratio = b * p, b * (1 - p), 1 / b
    return end * ratio**2 * (loop * ratio**2) ** k


@_derivation
def loop_growth(p: Expr, b: Expr) -> Expr:
    """Each term of that series over the one before. It diverges unless this is below 1."""
    return loop_term(p, b, 1) / loop_term(p, b, 0)


@_derivation
def loop_partial_sum(p: Expr, b: Expr, n: Expr) -> Expr:
    """The terms k = 0 to n of that series, when p ≠ b."""
    return (loop_term(p, b, n + 1) - loop_term(p, b, 0)) / (loop_growth(p, b) - 1)


@_derivation
def self_loop_value(p: Expr, r: Expr, r_end: Expr) -> Expr:
    """Of a state that loops with probability p and reward r, or ends with r_end; γ = 1."""
    value = sympy.Dummy()
    bellman = p * (r + value) + (1 - p) * r_end - value
    return -bellman.subs(value, 0) / bellman.diff(value)


@_derivation
def every_visit_expectation(p: Expr, r: Expr, n: Expr, r_end: Expr) -> Expr:
    """The mean of the every-visit estimate of that state after n episodes.

    An episode with K loops has K + 1 returns, which add up to (K + 1)(r_end + rK/2). Given S loops
    in all, every way to share them among the episodes is equally likely, which fixes the moments
    of K. The estimate's mean given S is then linear in S.
    """
    loops = sympy.Dummy()
    mean = loops / n
    pairs = 2 * loops * (loops - 1) / (n * (n + 1))  # E[K(K − 1) | S]
    given_loops = r_end + r * sympy.cancel(n * (pairs + 2 * mean) / 2 / (loops + n))
    return given_loops.subs(loops, n * self_loop_value(p, 1, 0))


@_derivation
def every_visit_bias(p: Expr, r: Expr, n: Expr) -> Expr:
    """That mean less the true value. The final reward drops out."""
    return sympy.factor(every_visit_expectation(p, r, n, 0) - self_loop_value(p, r, 0))


@_derivation
def gradient_step(V: Expr, G: Expr, alpha: Expr) -> Expr:
    """V after one step of gradient descent on half the squared error."""
    return V - alpha * sympy.diff((G - V) ** 2 / 2, V)


@_derivation
def two_step_ratio(pi1: Expr, pi2: Expr, b1: Expr, b2: Expr) -> Expr:
    """A two-step trajectory's probability under π over that under b."""
    p1, p2 = sympy.Dummy(), sympy.Dummy()
    return (pi1 * p1 * pi2 * p2) / (b1 * p1 * b2 * p2)


@_derivation
def uncovered_bias(pi3: Expr, G3: Expr) -> Expr:
    """E_b[ρG] − V^π for one choice of three actions, when b never takes the third."""
    covered = [(sympy.Dummy(), sympy.Dummy(), sympy.Dummy()) for _ in range(2)]
    value = sum(pi * G for pi, _, G in covered) + pi3 * G3
    return sum(b * (pi / b) * G for pi, b, G in covered) - value


@_derivation
def one_episode_weighted(rho: Expr, G: Expr) -> Expr:
    """Weighted IS after one episode of positive weight."""
    return rho * G / rho


@_derivation
def one_episode_weighted_mean(b: Expr, G1: Expr, G2: Expr) -> Expr:
    """Its mean for one choice: return G1 with probability b, else G2. The target allows both."""
    return b * one_episode_weighted(G=G1) + (1 - b) * one_episode_weighted(G=G2)


@_derivation
def weighted_limit(pi: Expr, b: Expr, G1: Expr, G2: Expr) -> Expr:
    """Its limit, E_b[ρG] / E_b[ρ], when the target takes the first action with probability pi."""
    weights = b * (pi / b), (1 - b) * ((1 - pi) / (1 - b))
    return (weights[0] * G1 + weights[1] * G2) / sum(weights)


@_derivation
def convex_weight(pi: Expr, eps: Expr, n: Expr) -> Expr:
    """In the ε-greedy proof, an action's share of the probability above the floor ε/n."""
    floor = _epsilon_greedy(eps, n)[1]
    return (pi - floor) / (1 - n * floor)


@_derivation
def improvement_gain(eps: Expr, w: Expr, q1: Expr, q2: Expr) -> Expr:
    """One ε-greedy step's gain over an ε-soft policy whose better action, of two, has weight w."""
    greedy, floor = _epsilon_greedy(eps, 2)
    soft = floor + (1 - 2 * floor) * w
    return sympy.factor(greedy * q1 + floor * q2 - (soft * q1 + (1 - soft) * q2))


@_derivation
def later_ratio_mean(pi: Expr, b: Expr) -> Expr:
    """E_b of a later step's ratio, whatever came before, with two actions."""
    return sum(chance * (target / chance) for target, chance in ((pi, b), (1 - pi, 1 - b)))


@_derivation
def cut_short_mean(pi1: Expr, b1: Expr, pi2: Expr, b2: Expr, R1: Expr, R2: Expr) -> Expr:
    """E_b[ρ_0 ρ_1 R] over two steps of two actions; the first step's actions pay R1 and R2."""
    first = ((pi1, b1, R1), (1 - pi1, 1 - b1, R2))
    second = ((pi2, b2), (1 - pi2, 1 - b2))
    return sympy.expand(
        sum(
            b * later_b * (pi / b) * (later_pi / later_b) * reward
            for (pi, b, reward), (later_pi, later_b) in product(first, second)
        )
    )


@_derivation
def expected_updates(eps: Expr, n: Expr, T: Expr) -> Expr:
    """Off-policy control's mean number of updates in T steps of ε-greedy behavior.

    The last step is always updated, and the others only if it is greedy: u(T) = 1 + g·u(T − 1),
    with u(0) = 0. The gap to that map's fixed point shrinks by g at each step.
    """
    greedy = _epsilon_greedy(eps, n)[0]
    limit = 1 / (1 - greedy)
    return limit - limit * greedy**T
