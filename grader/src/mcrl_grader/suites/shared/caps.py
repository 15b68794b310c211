"""Inputs that outlast any cap on steps or episodes that a student's code names."""

from collections.abc import Callable
from typing import Any

from mcrl_grader.api import Case, Draw, Student


def replay(
    student: Student, reference: Callable[..., Any], *generators: Callable[[Draw], Case]
) -> None:
    """One case from each generator, whose `draw.size` is past the cap."""

    def outlast(student: Student, size: int) -> None:
        for generate in generators:
            student.replay(generate, reference, cases=1, longest=size)

    student.past_caps(outlast)


def steady_episode(draw: Draw) -> Case:
    """Off-policy steps so likely that no product of `size` probabilities underflows."""
    path = ["A"] * (draw.size - 2) + ["B", "A"]
    return {
        "episodes": [[(state, 0, float(draw.integer(1, 9))) for state in path]],
        "target": {"A": (0.9995, 0.0005), "B": (0.3, 0.7)},
        "behavior": {"A": (0.9993, 0.0007), "B": (0.6, 0.4)},
        "gamma": 0.9999,
    }
