"""Inputs that outlast any cap on steps or episodes that a student's code names."""

from collections.abc import Callable, Collection
from typing import Any

from mcrl.precision import numbers_in
from mcrl_grader.api import Case, Draw, Expected, Student
from mcrl_grader.suites.shared.extremes import LONG_LOG

Reference = Callable[..., Any]
_SLACK = 10  # rounding error adds up over thousands of terms


def replay(
    student: Student,
    reference: Reference,
    *generators: Callable[[Draw], Case],
    outlasted: int = LONG_LOG,
    in_the_task: Collection[int] = (),
) -> None:
    """One case from each generator, whose `draw.size` is past the cap.

    Other inputs of the exercise must have `outlasted` this length in each of those ways.
    """

    def outlast(student: Student, size: int) -> None:
        for generate in generators:
            student.replay(generate, reference, cases=1, longest=size)

    student.past_caps(outlast, outlasted=outlasted, in_the_task=in_the_task)


def replay_summary(
    student: Student,
    reference: Reference,
    *generators: Callable[[Draw], Case],
    in_the_task: Collection[int] = (),
) -> None:
    """For `rising` data, where a cap has so large an effect that the tolerance can be wide."""

    def loosely(*arguments: Any) -> Expected:
        found = reference(*arguments)
        expected = found if isinstance(found, Expected) else Expected(found)
        size = max([expected.scale or 1.0, *map(abs, numbers_in(expected.value))])
        return Expected(expected.value, scale=_SLACK * size)

    replay(student, loosely, *generators, outlasted=0, in_the_task=in_the_task)


def rising(draw: Draw) -> list[float]:
    """`size` values that go up by 8 in all, so that leaving out either end moves their mean."""
    low = draw.integer(1, 3)
    return [low + round(512 * n / draw.size) / 64 for n in range(draw.size)]


def rising_episode(draw: Draw) -> list[tuple[str, int, float]]:
    return [("A", 0, reward) for reward in rising(draw)]


def steady_episode(draw: Draw) -> Case:
    """Off-policy steps so likely that no product of `size` probabilities underflows."""
    path = ["A"] * (draw.size - 2) + ["B", "A"]
    return {
        "episodes": [[(state, 0, float(draw.integer(1, 9))) for state in path]],
        "target": {"A": (0.9995, 0.0005), "B": (0.3, 0.7)},
        "behavior": {"A": (0.9993, 0.0007), "B": (0.6, 0.4)},
        "gamma": 0.9999,
    }
