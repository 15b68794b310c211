"""The checks of weight degeneracy, repeated runs and second moments."""

from fractions import Fraction

from mcrl_grader.api import Derived, Real, Student, Whole, check, expect_answer
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import estimators

from . import cases as own
from .test_estimators import replay_extremes, replay_zeros

Symbols = dict[str, Real | Whole]
CHANCE = Real(0, 1)
ONE_STEP: Symbols = {"eps": CHANCE, "n": Whole(2)}
LOOP: Symbols = {"p": CHANCE, "b": CHANCE, "k": Whole(0)}


@check("effective_sample_size", points=1)
def test_effective_sample_size(student: Student) -> None:
    """The effective sample size is right for positive weights.

    Try equal weights: the result is then their number.
    """
    student.replay(own.weights_of(10), estimators.effective_sample_size, cases=8)
    caps.replay_summary(student, estimators.effective_sample_size, own.many_weights)


@check("effective_sample_size", points=1)
def test_effective_sample_size_extremes(student: Student) -> None:
    """It is 0 when all the weights are 0, and right for weights from 1e-30 to 1e6.

    Scaling all the weights changes nothing, so tiny weights are not zeros.
    """
    for weights, count in (
        (own.weights_of(0), 2),
        (own.weights_of(1e-29), 4),
        (own.wild_weights, 24),
    ):
        student.replay(weights, estimators.effective_sample_size, cases=count, longest=12)


@check("weight_summary", points=1.5)
def test_weight_summary(student: Student) -> None:
    """The median, the largest weight and the two fractions are right.

    Try an even count, a tie, a weight equal to the threshold, and weights that are all 0.
    """
    for weights, count, longest in (
        (own.weights_of(10), 24, 200),
        (own.weights_of(0), 2, 12),
        (own.weights_of(1e-29), 2, 12),
        (own.wild_weights, 16, 12),
    ):
        student.replay(own.summarised(weights), own.summary, cases=count, longest=longest)
    student.replay(own.split_tie, own.summary, cases=2, longest=12)
    caps.replay_summary(student, own.summary, own.many_summarised)


@check("running_estimates", points=1)
def test_running_estimates(student: Student) -> None:
    """Pair i holds both estimates from the episodes up to and including i.

    Each episode gives one weight and one return, both from its first step.
    """
    student.replay(own.one_start(cases.soft), own.running, cases=8, longest=8)


@check("running_estimates", points=1)
def test_running_estimates_with_zeros(student: Student) -> None:
    """Every episode gets its pair, whether its weight is 0, tiny or huge, and however long it is.

    The weighted estimate is 0 only while the total weight is exactly 0.
    """
    replay_zeros(student, own.one_start(cases.with_zeros), own.running)
    replay_extremes(student, own.running)


@check("spread_table", points=1.5)
def test_spread_table(student: Student) -> None:
    """Each row holds the two standard deviations across the runs after that many episodes.

    A run's first pair is the one after 1 episode. Divide by the number of runs.
    """
    student.replay(own.runs_case, own.spreads, cases=16, longest=12)
    caps.replay_summary(student, own.spreads, own.many_runs, own.long_runs)


@check("step_mean", points=0.5)
def test_step_mean(student: Student) -> None:
    """The mean of one step's ratio is right.

    Weight each ratio by how often the behavior takes its action.
    """
    expect_answer(student.value(), Derived("step_mean"), ONE_STEP)


@check("step_second_moment", points=2)
def test_step_second_moment(student: Student) -> None:
    """The second moment of one step's ratio is right for every ε and n.

    One action is greedy and n − 1 are not. Try ε = 1, where the two policies are the same.
    """
    expect_answer(student.value(), Derived("step_second_moment"), ONE_STEP)


@check("step_moment_value", points=0.5)
def test_step_moment_value(student: Student) -> None:
    """The second moment of one step's ratio is right for your numbers.

    `mcrl variant ID` shows your numbers. Do not round.
    """
    mine = student.variant
    expect_answer(
        student.value(), Derived("step_second_moment", eps=mine.eps, n=mine.n_actions), {}
    )


@check("horizon_second_moment", points=2)
def test_horizon_second_moment(student: Student) -> None:
    """The second moment of the weight over T steps is right for your numbers.

    The steps' ratios are independent. `mcrl variant ID` shows your numbers.
    """
    mine = student.variant
    expected = Derived("horizon_second_moment", eps=mine.eps, n=mine.n_actions)
    expect_answer(student.value(), expected, {"T": Whole(1)})


@check("largest_weight", points=1)
def test_largest_weight(student: Student) -> None:
    """The wall grid's largest weight is right.

    Does a detour, with the step that undoes it, raise the weight or lower it? Do not round.
    """
    expected = Derived("largest_weight", eps=Fraction(1, 10), n=4, distance=6)
    expect_answer(student.value(), expected, {})


@check("why_not_exponential", points=1.5)
def test_why_not_exponential(student: Student) -> None:
    """You explain why the fixed-horizon formula does not hold on the wall grid."""
    student.review(
        items={
            "The formula needs a fixed length, but here the length depends on the actions.": 1 / 2,
            "Preferred moves end the episode quickly, so long episodes have many small "
            "ratios, and the huge weights that make up the formula's value cannot occur.": 1 / 2,
        },
    )


@check("loop_term", points=2)
def test_loop_term(student: Student) -> None:
    """What the episodes with k loops add to the second moment is right for your numbers.

    Count the actions in such an episode, and remember that the ratio is squared but the
    probability is not. `mcrl variant ID` shows your numbers.
    """
    mine = student.variant
    expected = Derived("loop_term", p=mine.loop_probability, b=mine.behavior_left)
    expect_answer(student.value(), expected, {"k": Whole(0)})


@check("loop_growth", points=0.5)
def test_loop_growth(student: Student) -> None:
    """The ratio of one term to the one before is right for every p and b.

    What does one more loop do to the episode's probability, and to its squared weight?
    """
    expect_answer(student.value(), Derived("loop_growth"), LOOP)


@check("weighted_loop_estimate", points=0.5)
def test_weighted_loop_estimate(student: Student) -> None:
    """The weighted estimate after the first episode of positive weight is right.

    Which return can an episode of positive weight have?
    """
    expect_answer(student.value(), Derived("one_episode_weighted", G=1), LOOP)
