"""Checks of `prediction`'s snapshots, witnesses and written answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from mcrl.mdp import Episode
from mcrl_grader.api import (
    AnyState,
    Derived,
    Real,
    Student,
    Whole,
    Wrong,
    check,
    expect_answer,
    expect_working,
    show,
)
from mcrl_grader.suites.shared import caps
from mcrl_reference import estimators

from . import cases, witnesses


def _snapshots(episodes: list[Episode], gamma: float, checkpoints: Sequence[int]) -> list[Any]:
    return [
        (
            estimators.first_visit_prediction(episodes[:n], gamma),
            dict(Counter(s for steps in episodes[:n] for s in dict.fromkeys(x[0] for x in steps))),
        )
        for n in checkpoints
    ]


@check("value_snapshots", points=1)
def test_one_snapshot(student: Student) -> None:
    """A checkpoint at the end gives the first-visit V, and how many episodes contain each state.

    The result is a list of (V, N) pairs. A state counts once in an episode.
    """
    generate = cases.with_checkpoints(cases.with_repeats, several=False)
    student.replay(generate, _snapshots, cases=12, longest=6)


@check("value_snapshots", points=2)
def test_several_snapshots(student: Student) -> None:
    """Each checkpoint n shows the first n episodes: all of them, and no later one.

    Store copies of tables that you go on updating.
    """
    for inner, longest in ((cases.with_repeats, 6), (cases.many_episodes, 40)):
        generate = cases.with_checkpoints(inner, several=True)
        student.replay(generate, _snapshots, cases=12, longest=longest)
    long = (cases.many_episodes, cases.long_episode(1.0))
    at_the_end = (cases.with_checkpoints(each, several=False) for each in long)
    caps.replay(student, _snapshots, *at_the_end, outlasted=0)


@check("poor_state", points=2)
def test_poor_state(student: Student) -> None:
    """In this state, the best play is worth at least 1 more than sticking on 20.

    A low value is not enough. Look for a good hand that the policy throws away.
    """
    state = student.value(returns=AnyState)
    gap = witnesses.gaps().get(state)
    if gap is None:
        raise Wrong(f"{show(state)} is not a state (12 to 21, 1 to 10, usable ace).")
    if gap < witnesses.SMALLEST_GAP:
        raise Wrong(f"In {show(state)} the best play gains only {abs(gap):.3f}.")


@check("what_v_evaluates", points=2)
def test_what_v_evaluates(student: Student) -> None:
    """The answer says what V^π measures, and why it is low from 12 to 19."""
    student.review(
        items={
            "$V^π$ is the expected return when this fixed policy makes all later "
            "decisions, not the value of the best play.": 0.5,
            "The policy keeps hitting below 20, and usually busts.": 0.25,
            "More episodes only sharpen the estimate: raising the values takes another "
            "policy.": 0.25,
        },
    )


@check("every_visit_witness", points=2)
def test_witness_is_biased(student: Student) -> None:
    """After one episode in this world, the every-visit estimate is biased by 0.1 or more.

    The state must be able to recur, and the returns from its visits must differ.
    """
    witnesses.noticeable_bias(student.value())


@check("every_visit_witness", points=1)
def test_witness_direction(student: Student) -> None:
    """The bias has the stated direction.

    The first visit's return is unbiased. Are the later visits' returns above it, or below?
    """
    bias, claimed = witnesses.noticeable_bias(student.value())
    if (bias > 0) != (claimed == "high"):
        raise Wrong(f"In this world the every-visit estimate is not too {claimed} on average.")


@check("every_visit_bias", points=2)
def test_every_visit_bias(student: Student) -> None:
    """The formula is the every-visit bias on the self-loop after n episodes.

    Find the estimate's mean given S, average over S, and subtract the true value.
    """
    symbols: dict[str, Real | Whole] = {"p": Real(0, 1), "r": Real(), "n": Whole(1)}
    expect_answer(student.value(), Derived("every_visit_bias"), symbols)


@check("gradient_step", points=2)
def test_gradient_step(student: Student) -> None:
    """Each line equals the gradient step, and the last has no derivative left.

    The chain rule brings out the derivative of what is inside each square, with its sign.
    """
    expect_working(
        student.value(),
        "V - alpha * diff((p * (G1 - V)^2 + (1 - p) * (G2 - V)^2) / 2, V)",
        Derived("gradient_step", G="p * G1 + (1 - p) * G2"),
        {"V": Real(), "alpha": Real(0, 1), "p": Real(0, 1), "G1": Real(), "G2": Real()},
    )
