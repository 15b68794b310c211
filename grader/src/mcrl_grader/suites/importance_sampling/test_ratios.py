"""The checks of coverage and of the importance ratio."""

from mcrl.precision import TOLERANCE
from mcrl_grader.api import (
    Derived,
    Number,
    Real,
    Student,
    Wrong,
    check,
    expect_answer,
    expect_working,
)
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import estimators

from . import cases as own
from . import episodes as built

CHANCE = Real(0, 1)
LEAST_BIAS = 0.1


@check("covers", points=1.5)
def test_covers_finds_a_gap(student: Student) -> None:
    """One action that only the target can take breaks coverage.

    Look at every action of every state before you answer True.
    """
    student.replay(own.one_gap, estimators.covers, cases=48, longest=12)


@check("covers", points=1.5)
def test_covers_with_zeros(student: Student) -> None:
    """An action that the target never takes needs no cover, and any positive chance counts.

    Compare with 0 itself, and pair the two policies' rows by state rather than by position.
    """
    student.replay(own.subtle_gap, estimators.covers, cases=64, longest=30)


@check("importance_ratios", points=2)
def test_ratios(student: Student) -> None:
    """Entry t is the product of π/b from step t to the end.

    Start with the last entry, which has a single factor.
    """
    student.replay(own.one_episode(cases.single), own.ratios, cases=12, longest=12)


@check("importance_ratios", points=1)
def test_ratios_with_zeros(student: Student) -> None:
    """A zero ratio makes its own entry and all earlier ones 0, and leaves the later ones alone.

    Keep one entry for every step, and divide only by the chance of an action that was taken.
    """
    student.replay(own.one_episode(cases.with_zeros), own.ratios, cases=24, longest=20)
    student.replay(own.each_zero, own.ratios, cases=6, longest=6)


@check("importance_ratios", points=1)
def test_extreme_ratios(student: Student) -> None:
    """Ratios from 1e-30 to 1e6 stay accurate over hundreds of steps.

    Do not round or clip a ratio, or add a small number to a probability.
    """
    for generate, longest in ((built.light, 100), (built.heavy, 40), (built.long_walk(1.0), 300)):
        student.replay(own.one_episode(generate), own.ratios, cases=2, longest=longest)
    caps.replay(student, own.ratios, own.one_episode(caps.steady_episode))


@check("ratio_working", points=1)
def test_dynamics_cancel(student: Student) -> None:
    """The environment's probabilities cancel from the ratio.

    An episode's probability has one factor for each action and one for each move.
    """
    symbols = dict.fromkeys(["pi1", "pi2", "b1", "b2", "p1", "p2"], CHANCE)
    start = "(pi1*p1*pi2*p2) / (b1*p1*b2*p2)"
    expect_working(student.value(), start, Derived("two_step_ratio"), symbols)


@check("coverage_bias", points=1)
def test_coverage_bias(student: Student) -> None:
    """The bias without coverage is right.

    Write out both sums. Which actions does the one under b run over?
    """
    symbols = dict.fromkeys(["pi1", "pi2", "b1"], Real(0, 0.5)) | dict.fromkeys(
        ["pi3", "b2"], CHANCE
    )
    symbols |= dict.fromkeys(["G1", "G2", "G3"], Real())
    given = {"pi3": "1 - pi1 - pi2", "b2": "1 - b1"}
    expect_answer(student.value(), Derived("uncovered_bias"), symbols, given=given)


@check("coverage_witness", points=2)
def test_coverage_witness(student: Student) -> None:
    """Under your two policies, ordinary IS misses the target's value by at least 0.1.

    List the episodes that the target can produce and the behavior cannot. What are they worth?
    """
    witness = student.value(dict[str, dict[str, list[Number]]])
    target, behavior = (own.fork_policy(witness, name) for name in ("target", "behavior"))
    if estimators.covers(target, behavior):
        raise Wrong("Your behavior covers your target, so the estimate has no bias.")
    if (bias := abs(own.fork_bias(target, behavior))) < LEAST_BIAS - TOLERANCE:
        raise Wrong(f"Coverage fails, but the size of the bias is only {bias:.9g}.")


@check("why_soft_behavior", points=1.5)
def test_why_soft_behavior(student: Student) -> None:
    """You explain why the behavior must be soft while the target need not be."""
    student.review(
        items={
            "A zero in the target only gives a weight of 0, which is harmless.": 1 / 3,
            "$π(a|s)/b(a|s)$ is undefined where $b$ is 0 and $π$ is not.": 1 / 3,
            "Such an action is never sampled, so no error appears and the estimate is "
            "silently biased.": 1 / 3,
        },
    )
