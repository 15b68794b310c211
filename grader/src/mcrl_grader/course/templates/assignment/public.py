"""The checks and hints that students get. Expected values come from running the solution."""

import numpy as np

from mcrl.public import Call, Exercise, Maths, Probe


def certain_flips(flip):
    rng = np.random.default_rng(0)
    return [flip(0.0, rng), flip(1.0, rng)]


EXERCISES = [
    Exercise(
        "average",
        probes=[Call("Three values average", values=[1, 2, 7])],
        hints=("Every value counts equally.", "mean = (x_1 + ... + x_n) / n"),
        hidden="long lists, and negative values",
    ),
    Exercise(
        "flip",
        probes=[Probe("Chances 0 and 1 are certain", certain_flips, shows="one flip of each")],
        hints=("Start from a uniform draw U.", "P(U < p) = p"),
        hidden="how often a 1 comes up",
    ),
    Maths("flip_variance", symbols=("p",), hints=("A flip is its own square.",)),
]
