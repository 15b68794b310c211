"""The checks of the tails, the four estimators and their errors."""

from collections.abc import Callable

from mcrl_grader.api import AnyState, Draw, Number, Student, Wrong, check, difference
from mcrl_grader.suites.shared import caps, extremes
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import advanced, estimators

from . import cases as own

per_step = cases.to_rounding(advanced.weighted_per_decision_is)
aware = cases.to_rounding(advanced.discounting_aware_is)
weighted_aware = cases.to_rounding(advanced.weighted_discounting_aware_is)
ordinary = cases.to_rounding(estimators.ordinary_is)
weighted = cases.to_rounding(estimators.weighted_is)


def expect_unbiased(student: Student, make: Callable[[Draw], tuple[own.Outcomes, float]]) -> None:
    outcomes, value = student.prepare(make)
    mean = student.expectation(outcomes, lambda v: v.get(cases.START, 0.0), dict[AnyState, Number])
    if found := difference(value, mean):
        raise Wrong(
            f"The start state's estimate, averaged exactly over all {len(outcomes)} possible "
            f"episodes of a tiny MDP: {found}."
        )


@check("first_visit_tails", points=1)
def test_tails_of_one_episode(student: Student) -> None:
    """A state's tail runs from its first visit to the end of the episode.

    It includes the step that is taken in the state, and later visits start no new tail.
    """
    student.replay(
        own.only(cases.single, "episodes"), advanced.first_visit_tails, cases=8, longest=8
    )


@check("first_visit_tails", points=1)
def test_tails_of_many_episodes(student: Student) -> None:
    """Every episode that visits a state gives it one tail, in order.

    Forget the visited states between episodes, and keep tails that happen to be equal.
    """
    tails = advanced.first_visit_tails
    student.replay(own.only(cases.many, "episodes"), tails, cases=8, longest=6)
    student.replay(own.only(own.extreme, "episodes"), tails, **own.EACH_EXTREME)
    caps.replay(student, tails, *(own.only(each, "episodes") for each in own.PAST_CAPS))


@check("weighted_per_decision_is", points=1)
def test_per_step_single(student: Student) -> None:
    """After one episode of positive weight, the estimate is the plain discounted return.

    Each weight cancels. Count the time steps from the state's first visit.
    """
    student.replay(cases.single, weighted, cases=12, longest=12)


@check("weighted_per_decision_is", points=2)
def test_per_step_means(student: Student) -> None:
    """Each time step has its own weighted mean of rewards.

    A reward's weight holds the ratios up to and including its own step's.
    """
    student.replay(own.discounted(own.equal_lengths), per_step, cases=16, longest=4)


@check("weighted_per_decision_is", points=2)
def test_finished_tails(student: Student) -> None:
    """A tail that has ended keeps its last weight in every later denominator.

    Treat it as going on with the ratio 1 and the reward 0.
    """
    student.replay(own.unequal_lengths, per_step, cases=12, longest=10)


@check("weighted_per_decision_is", points=1)
def test_per_step_extremes(student: Student) -> None:
    """The estimate is right with zero ratios, tiny weights and hundreds of steps.

    A step whose total weight is 0 adds 0, but a small total is not 0.
    """
    student.replay(own.late_zero, per_step, cases=6, longest=2)
    student.replay(cases.with_zeros, per_step, cases=12, longest=8)
    student.replay(cases.many, per_step, cases=8, longest=12)
    student.replay(own.extreme, per_step, **own.EACH_EXTREME)
    caps.replay(student, per_step, *own.PAST_CAPS)
    student.replay(own.at_gamma(cases.light, 1.0, 0.99), per_step, cases=2, longest=12)


@check("flat_sums", points=1)
def test_flat_sums_at_the_ends(student: Student) -> None:
    """At γ = 0 only the first step has a share, and at γ = 1 only the whole tail.

    The last share has no factor 1 − γ.
    """
    for gamma in (0.0, 1.0):
        generate = own.one_tail(own.at_gamma(cases.single, gamma))
        student.replay(generate, own.flat_sums, cases=8, longest=6)


@check("flat_sums", points=2)
def test_flat_sums(student: Student) -> None:
    """Each flat sum counts with its share, and with the ratios of its own steps.

    The rewards in a flat sum are not discounted. A zero ratio spares the shorter sums.
    """
    student.replay(own.one_tail(own.discounted(cases.single)), own.flat_sums, cases=12, longest=12)
    student.replay(own.one_tail(own.late_zero), own.flat_sums, cases=6, longest=2)
    student.replay(own.one_tail(own.at_gamma(cases.light, 1.0)), own.flat_sums, cases=3, longest=12)
    student.replay(own.one_tail(own.extreme), own.flat_sums, **own.EACH_EXTREME)
    caps.replay(student, own.flat_sums, *(own.one_tail(each) for each in own.PAST_CAPS))


@check("discounting_aware_is", points=0.5)
def test_aware_undiscounted(student: Student) -> None:
    """At γ = 1 the estimate is ordinary IS.

    Divide by the number of the state's tails, those of weight 0 included, and do not round.
    """
    student.replay(own.at_gamma(cases.many, 1.0), ordinary, cases=12, longest=12)
    student.replay(own.at_gamma(cases.light, 1.0), ordinary, cases=2, longest=6)


@check("discounting_aware_is", points=2)
def test_aware(student: Student) -> None:
    """The estimate is the mean of N over each state's tails.

    Count the shares and the ratios from the state's first visit, and put no cap on anything.
    """
    student.replay(own.discounted(cases.soft), aware, cases=12, longest=10)
    student.replay(own.late_zero, aware, cases=6, longest=2)
    student.replay(cases.with_zeros, aware, cases=12, longest=10)
    student.replay(own.extreme, aware, **own.EACH_EXTREME)
    caps.replay(student, aware, *own.PAST_CAPS)


@check("discounting_aware_is", points=0.5)
def test_aware_is_unbiased(student: Student) -> None:
    """Ordinary discounting-aware IS is exactly unbiased.

    The shares must add up to 1, and D plays no part.
    """
    expect_unbiased(student, own.every_episode)


@check("weighted_discounting_aware_is", points=1)
def test_weighted_aware_undiscounted(student: Student) -> None:
    """At γ = 1 the estimate is weighted IS.

    Add up N and D over the tails, and divide once. A small total is not 0.
    """
    student.replay(own.at_gamma(own.late_zero, 1.0), weighted, cases=4, longest=2)
    student.replay(own.at_gamma(cases.with_zeros, 1.0), weighted, cases=12, longest=10)
    student.replay(own.at_gamma(cases.light, 1.0), weighted, cases=3, longest=12)


@check("weighted_discounting_aware_is", points=2)
def test_weighted_aware(student: Student) -> None:
    """The estimate is the total of N over the total of D, or 0 if that is 0.

    The denominator has the same shares and the same shortened weights as the numerator.
    """
    student.replay(own.discounted(cases.soft), weighted_aware, cases=12, longest=10)
    student.replay(own.late_zero, weighted_aware, cases=6, longest=2)
    student.replay(cases.many, weighted_aware, cases=12, longest=12)
    student.replay(own.extreme, weighted_aware, **own.EACH_EXTREME)
    caps.replay(student, weighted_aware, *own.PAST_CAPS)


@check("doubly_robust", points=1)
def test_zero_model(student: Student) -> None:
    """With a model of zeros, the estimate is per-decision IS.

    A step's ratio multiplies its reward and all that follows it.
    """
    student.replay(own.with_zero_model(cases.soft), own.per_decision, cases=12, longest=10)
    light = own.with_zero_model(extremes.late_and_light)
    student.replay(light, own.per_decision_to_own_size, cases=2, longest=6)


@check("doubly_robust", points=2.5)
def test_doubly_robust(student: Student) -> None:
    """The model's value is corrected by each step's weighted error.

    V̂ averages the model under the target, and stands outside the ratio. After the end, X is 0.
    """
    student.replay(
        own.with_model(own.discounted(cases.soft)), own.doubly_robust, cases=12, longest=10
    )


@check("doubly_robust", points=1.5)
def test_doubly_robust_extremes(student: Student) -> None:
    """The estimate is right with zero ratios, large weights and hundreds of steps.

    A step whose ratio is 0 still has the value V̂, and its episode still counts.
    """
    student.replay(own.with_model(own.late_zero), own.doubly_robust, cases=6, longest=2)
    student.replay(own.with_model(cases.many), own.doubly_robust, cases=12, longest=12)
    student.replay(own.with_model(own.extreme), own.doubly_robust, **own.EACH_EXTREME)
    caps.replay(student, own.doubly_robust, *(own.with_model(each) for each in own.PAST_CAPS))


@check("doubly_robust", points=1)
def test_unbiased_for_any_model(student: Student) -> None:
    """The estimate is exactly unbiased, however wrong the model is.

    What you add for the model must equal, on average, what you subtract.
    """
    for _ in range(2):
        expect_unbiased(student, own.every_episode_with_model)


@check("error_split", points=2)
def test_error_split(student: Student) -> None:
    """Bias, variance and MSE are right, so that MSE = bias² + variance.

    The bias has a sign, and both means of squares divide by the number of estimates.
    """
    student.replay(own.estimates, own.error_split, cases=16, longest=40)
    student.replay(own.small_estimates, own.error_split, cases=4, longest=130)
    caps.replay_summary(student, own.error_split, own.many_estimates)
