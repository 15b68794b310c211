"""The checks of the ordinary, weighted and incremental estimators."""

from collections.abc import Callable

from mcrl_grader.api import (
    AnyState,
    Derived,
    Expected,
    Number,
    Real,
    Student,
    Wrong,
    check,
    difference,
    expect_answer,
    show,
)
from mcrl_grader.suites.shared import caps, strategies
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import estimators

from . import cases as own
from . import episodes as built

Values = dict[AnyState, Number]
Reference = Callable[..., Expected]
ONE_CHOICE = {"pi": Real(0, 1), "b": Real(0, 1), "G1": Real(), "G2": Real()}

ordinary = cases.to_rounding(estimators.ordinary_is)
weighted = cases.to_rounding(estimators.weighted_is)
batch_q = cases.to_rounding(estimators.weighted_is_q)
first_visit = cases.to_rounding(
    lambda episodes, _target, _behavior, gamma: estimators.first_visit_prediction(episodes, gamma)
)


def expect_means(student: Student, problems: list[own.Enumerated]) -> None:
    for problem in problems:
        mean = student.expectation(problem.outcomes, lambda v: v.get(cases.START, 0.0), Values)
        if found := difference(problem.mean, mean):
            size = len(problem.outcomes[0][1]["episodes"])
            raise Wrong(
                f"The start state's estimate, averaged exactly over all {len(problem.outcomes)} "
                f"possible batches of size {size} in a tiny MDP: {found}."
            )


def replay_zeros(student: Student, at_random: built.Generate, reference: Reference) -> None:
    """Random cases first, since they make the smallest examples."""
    student.replay(at_random, reference, cases=8, longest=16)
    student.replay(built.zero_ratios, reference, cases=2, longest=1)


def replay_extremes(student: Student, reference: Reference) -> None:
    """Each end of the inputs' range. Quadratic code makes a second long episode costly."""
    for generate in (built.light, built.heavy):
        student.replay(generate, reference, cases=2, longest=8)
    for gamma, steps in ((0.0, 3), (0.5, 40), (1.0, 260)):
        student.replay(built.long_walk(gamma), reference, cases=1, longest=steps)
    student.replay(built.crowd, reference, cases=1, longest=110)
    caps.replay(student, reference, caps.steady_episode, built.crowd)


@check("ordinary_is", points=1)
def test_ordinary_on_policy(student: Student) -> None:
    """With π = b, ordinary IS is on-policy first-visit prediction.

    Every weight is 1 here, so look at the returns, the first visits and the counts.
    """
    student.replay(cases.on_policy, first_visit, cases=6, longest=8)


@check("ordinary_is", points=2)
def test_ordinary(student: Student) -> None:
    """Each first-visit return is weighted by the ratio from that visit to the end.

    The action taken at the visit is in the weight, and earlier actions are not.
    """
    student.replay(cases.soft, ordinary, cases=10, longest=16)


@check("ordinary_is", points=1)
def test_ordinary_with_zeros(student: Student) -> None:
    """An episode of weight 0 still counts in the mean.

    A zero ratio does not end the work on an episode: its earlier states were visited too.
    """
    replay_zeros(student, cases.with_zeros, ordinary)


@check("ordinary_is", points=1)
def test_ordinary_is_unbiased(student: Student) -> None:
    """Ordinary IS is exactly unbiased.

    Divide by the number of episodes that visit the state.
    """
    expect_means(student, student.prepare(own.unbiased))


@check("ordinary_is", points=1)
def test_ordinary_extremes(student: Student) -> None:
    """Ordinary IS is right for weights from 1e-30 to 1e6, γ from 0 to 1, and long inputs.

    Use every step of every episode. Do not round or clip a weight, or treat a small one as 0.
    """
    replay_extremes(student, ordinary)


@check("weighted_is", points=0.5)
def test_weighted_after_one_episode(student: Student) -> None:
    """After one episode of positive weight, weighted IS equals the raw return.

    The same weight belongs above and below the line.
    """
    student.replay(strategies.one_soft_episode(), first_visit, cases=8)


@check("weighted_is", points=0.5)
def test_weighted_on_policy(student: Student) -> None:
    """With π = b, weighted IS is on-policy first-visit prediction.

    Every weight is 1 here, so look at the returns and the first visits.
    """
    student.replay(cases.on_policy, first_visit, cases=6, longest=8)


@check("weighted_is", points=0.5, supporting=True)
def test_weighted_stays_inside(student: Student) -> None:
    """With positive weights, weighted IS stays inside the observed returns.

    Each state is divided by the total of its own weights.
    """
    prepared = student.prepare(own.return_ranges)
    results = student.call_each([case for case, _ in prepared], Values)
    for (case, returns), values in zip(prepared, results, strict=True):
        for state, seen in returns.items():
            value = values.get(state, 0.0)
            if difference(min(max(value, min(seen)), max(seen)), value):
                raise Wrong(
                    f"At state {show(state)} the returns are {show(seen)}, but you gave {value:g}.",
                    example=case,
                )


@check("weighted_is", points=2)
def test_weighted(student: Student) -> None:
    """Each first-visit return counts in proportion to its ratio from that visit to the end.

    The action taken at the visit is in the weight, and earlier actions are not.
    """
    student.replay(cases.soft, weighted, cases=10, longest=16)


@check("weighted_is", points=1)
def test_weighted_with_zeros(student: Student) -> None:
    """A state's value is 0 while its total weight is 0.

    A first visit of weight 0 is still the first visit: a later one does not take its place.
    """
    replay_zeros(student, cases.with_zeros, weighted)


@check("weighted_is", points=0.5)
def test_weighted_bias(student: Student) -> None:
    """Weighted IS has exactly the predicted bias after one episode and after two.

    After one episode, its mean is the behavior's value.
    """
    expect_means(student, student.prepare(own.biased))


@check("weighted_is", points=1)
def test_weighted_extremes(student: Student) -> None:
    """Weighted IS is right for weights from 1e-30 to 1e6, γ from 0 to 1, and long inputs.

    A total weight of 1e-30 is not 0. Add nothing to it, and clip nothing.
    """
    replay_extremes(student, weighted)


@check("one_episode_mean", points=1)
def test_one_episode_mean(student: Student) -> None:
    """The mean of weighted IS after one episode is right.

    What is left of the weight, and which policy decides how often each return is seen?
    """
    expect_answer(student.value(), Derived("one_episode_weighted_mean"), ONE_CHOICE)


@check("weighted_limit", points=1)
def test_weighted_limit(student: Student) -> None:
    """The limit of weighted IS is right.

    Work out the means of the top and of the bottom separately, both under b.
    """
    expect_answer(student.value(), Derived("weighted_limit"), ONE_CHOICE)


@check("incremental_weighted_is", points=1)
def test_incremental_on_policy(student: Student) -> None:
    """With π = b, Q is the mean return over every visit to each pair.

    Every weight is 1 here. Raise the total weight before you divide by it.
    """
    student.replay(cases.on_policy, batch_q, cases=6, longest=8)


@check("incremental_weighted_is", points=2.5)
def test_incremental_equals_batch(student: Student) -> None:
    """The incremental Q equals the batch every-visit Q.

    A return's weight holds the ratios of the later steps only.
    """
    student.replay(cases.soft, batch_q, cases=10, longest=16)


@check("incremental_weighted_is", points=1.5)
def test_incremental_with_zeros(student: Student) -> None:
    """A pair that the target never takes is updated, and the steps before it are not.

    A pair's own ratio is not in its weight, even when that ratio is 0.
    """
    replay_zeros(student, cases.with_zeros, batch_q)


@check("incremental_weighted_is", points=1)
def test_incremental_extremes(student: Student) -> None:
    """Q is right for weights from 1e-30 to 1e6, γ from 0 to 1, and long inputs.

    Only a weight of exactly 0 has nothing to teach. Add nothing to the total, and clip nothing.
    """
    replay_extremes(student, batch_q)
