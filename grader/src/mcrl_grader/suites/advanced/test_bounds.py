"""The checks of the confidence bounds and of safe improvement."""

from mcrl_grader.api import Number, Student, Wrong, check
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import advanced

from . import bound_cases as bounds
from . import cases as own

BERNSTEIN = (7,)  # in the inequality's last term
LONG = (bounds.long_log, bounds.long_episode)


@check("lower_bound", points=1)
def test_bound_without_variance(student: Student) -> None:
    """When all the samples are equal, the bound is their value less the last term.

    That term uses the cap, n − 1 and the natural logarithm of 2/δ.
    """
    student.replay(bounds.equal_samples, bounds.lower_bound, cases=12, longest=40)


@check("lower_bound", points=1.5)
def test_bound_with_variance(student: Student) -> None:
    """Samples that vary lower the bound by the square-root term.

    The variance divides by n − 1, and samples of 0 count like any other.
    """
    student.replay(bounds.spread_samples, bounds.lower_bound, cases=12, longest=40)
    caps.replay_summary(student, bounds.lower_bound, bounds.many_samples, in_the_task=BERNSTEIN)


@check("lower_bound", points=1.5)
def test_bound_with_cap(student: Student) -> None:
    """A sample above the cap counts as the cap.

    Keep it among the samples, and take both the mean and the variance after capping.
    """
    student.replay(bounds.heavy_samples, bounds.lower_bound, cases=12, longest=200)


@check("lower_bound", points=0.5, supporting=True)
def test_coverage(student: Student) -> None:
    """The bound is above the true mean with probability at most δ.

    Both terms are subtracted from the mean.
    """
    for coin in student.prepare(bounds.coins):
        missed = student.expectation(coin.outcomes, coin.mean.__lt__, Number)
        if missed > coin.delta:
            raise Wrong(
                f"Over all possible batches of two-valued samples, your bound is above the true "
                f"mean with probability {missed:.3g}, although δ is {coin.delta}."
            )


@check("lower_bound", points=0.5, supporting=True)
def test_tightness(student: Student) -> None:
    """The bound is no wider than the inequality requires.

    Check what stands under the square root, and what each term is divided by.
    """
    for coin in student.prepare(bounds.coins):
        if (average := student.expectation(coin.outcomes, float, Number)) < coin.least:
            raise Wrong(
                f"Over all possible batches of two-valued samples with the mean {coin.mean:.4g}, "
                f"your bound averages {average:.4g}. It should reach at least {coin.least:.4g}."
            )


@check("value_bound", points=1.5)
def test_value_bound(student: Student) -> None:
    """Each episode gives one sample: its weight times its return above the floor.

    Subtract the floor before you weight the return, and add it back to the bound.
    """
    uncapped = bounds.bounded(cases.soft, capped=False)
    student.replay(uncapped, bounds.value_bound, cases=16, longest=12)
    caps.replay_summary(student, bounds.value_bound, *LONG, in_the_task=BERNSTEIN)


@check("value_bound", points=1.5)
def test_value_bound_with_cap(student: Student) -> None:
    """The cap applies to whole samples, and an episode of weight 0 is a sample of 0.

    Do not cap the weight on its own, and do not drop any episode.
    """
    zero, many, extreme = (
        bounds.bounded(generate, capped=True)
        for generate in (own.late_zero, cases.many, own.extreme)
    )
    student.replay(zero, bounds.value_bound, cases=6, longest=2)
    student.replay(many, bounds.value_bound, cases=12, longest=12)
    student.replay(extreme, bounds.value_bound, **own.EACH_EXTREME)
    # Here a weight is above the cap, and its sample below it.
    small = bounds.in_thousandths(bounds.bounded(own.one_rare_action, capped=False))
    student.replay(small, bounds.value_bound, cases=2, longest=1)


def expect_decisions(student: Student, *kinds: own.Generate) -> None:
    for generate in kinds:
        student.replay(generate, advanced.safe_improvement, cases=10, longest=6)


@check("safe_improvement", points=1)
def test_one_candidate(student: Student) -> None:
    """A lone candidate is chosen just when its bound is above the baseline.

    Compare the bound, not the estimate. The index 0 is an answer too.
    """
    expect_decisions(student, bounds.in_thousandths(bounds.decision(1, -2)), bounds.decision(1, 2))
    close_calls = (bounds.close_call(generate, side) for generate in LONG for side in (-1, 1))
    caps.replay(
        student, advanced.safe_improvement, *close_calls, outlasted=0, in_the_task=BERNSTEIN
    )


@check("safe_improvement", points=1)
def test_best_candidate(student: Student) -> None:
    """Of several safe candidates, the one with the highest bound is chosen.

    Work out all the bounds before you choose.
    """
    expect_decisions(student, bounds.decision(4, -2000), bounds.decision(3, 2000))


@check("safe_improvement", points=1)
def test_shared_delta(student: Student) -> None:
    """The candidates share δ equally.

    With m candidates, each bound is worked out at δ/m.
    """
    expect_decisions(student, bounds.decision(3, 2), bounds.decision(2, -2))
