"""Checks of the answers that belong to a student's own puzzle."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mcrl.envs.puzzles import Puzzle, puzzle
from mcrl.envs.witnesses import Unusable
from mcrl_grader.api import Student, Wrong, check

from . import judges


def _judge(student: Student, judge: Callable[[Any, Puzzle], None]) -> None:
    answer, number = student.value(), student.variant.puzzle
    try:
        judge(answer, puzzle(number))
    except (Unusable, Wrong) as fault:
        whose = f" This was judged on your own puzzle, number {number}." if number else ""
        if number and _is_right(answer, judge, puzzle(0)):
            whose += f" It is right for puzzle 0, so set PUZZLE = {number} and work it out again."
        raise Wrong(f"{fault}{whose}", credit=getattr(fault, "credit", 0)) from fault


def _is_right(answer: Any, judge: Callable[[Any, Puzzle], None], other: Puzzle) -> bool:
    try:
        judge(answer, other)
    except (Unusable, Wrong):
        return False
    return True


@check("prediction_witness", points=3)
def test_prediction_witness(student: Student) -> None:
    """The episodes expose `suspect_prediction`, in the fewest steps possible.

    Say in words which return each state gets from an episode, and when that is the wrong one.
    """
    _judge(student, partial(judges.bug_witness, "prediction_witness"))


@check("ordinary_witness", points=3)
def test_ordinary_witness(student: Student) -> None:
    """The episodes expose `suspect_ordinary`, in the fewest steps possible.

    Look at the top and at the bottom of the fraction in turn.
    """
    _judge(student, partial(judges.bug_witness, "ordinary_witness"))


@check("weighted_witness", points=4)
def test_weighted_witness(student: Student) -> None:
    """The episodes expose `suspect_weighted`, in the fewest steps possible.

    A factor that all of a state's weights share cancels. So do any weights, if the returns agree.
    """
    _judge(student, partial(judges.bug_witness, "weighted_witness"))


@check("good_behavior", points=6)
def test_good_behavior(student: Student) -> None:
    """The variance of ρG is at most 1.02 times the least possible.

    The mean is the same for every behavior, so make the second moment small. Begin at the tables.
    """
    _judge(student, judges.good_behavior)


@check("ordinary_wins", points=4)
def test_ordinary_wins(student: Student) -> None:
    """The world has your value, and ordinary IS has at most a tenth of weighted IS's error.

    Ask for which returns each of the two estimators would never vary.
    """
    _judge(student, judges.ordinary_wins)


@check("per_decision_loses", points=5)
def test_per_decision_loses(student: Student) -> None:
    """The world has your value and no negative reward, and per-decision IS varies ten times more.

    The two differ only in the weight of a reward that comes before the last step.
    """
    _judge(student, judges.per_decision_loses)


@check("episodes_for_casino", points=2)
def test_episodes_for_casino(student: Student) -> None:
    """This is the least n for which the root mean squared error is at most 0.1.

    Find the exact variance of ρG under the uniform behavior, and round only at the very end.
    """
    _judge(student, judges.episodes_for_casino)


@check("episodes_for_loop", points=3)
def test_episodes_for_loop(student: Student) -> None:
    """This is the least n for which an error above 0.1 has a probability of at most 0.001.

    List the values that the estimate can take. An episode may loop any number of times.
    """
    _judge(student, judges.episodes_for_loop)


@check("td_closer", points=2)
def test_td_closer(student: Student) -> None:
    """On these episodes TD is within 0.05 of V(A), and Monte Carlo is off by 0.5 or more.

    Which of the episodes does each method use for A?
    """
    _judge(student, partial(judges.closer, "TD"))


@check("monte_carlo_closer", points=2)
def test_monte_carlo_closer(student: Student) -> None:
    """On these episodes Monte Carlo is within 0.05 of V(A), and TD is off by 0.5 or more.

    Which of the episodes does each method use for A?
    """
    _judge(student, partial(judges.closer, "Monte Carlo"))
