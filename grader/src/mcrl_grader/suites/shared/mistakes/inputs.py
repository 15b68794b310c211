"""Inputs that tell mistakes apart, beyond those of the hidden checks."""

from random import Random
from typing import Any

from mcrl_grader.api import Case

_EVEN = {"A": (0.5, 0.5), "B": (0.5, 0.5)}
DECADES = [0.3 * 10.0**-k for k in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20)]


def at_every_scale() -> list[Case]:
    """One weight in each decade: a floor, a threshold and a small number added all differ there."""
    episodes = [[("A", 0, 2.0), ("B", 0, 4.0)], [("A", 0, 1.0), ("B", 0, 3.0)]]
    rare = [_EVEN | {"B": (small, 1 - small)} for small in DECADES]
    pairs = [(policy, _EVEN) for policy in rare] + [(_EVEN, policy) for policy in rare[:6]]
    return [{"episodes": episodes, "target": pi, "behavior": b, "gamma": 0.5} for pi, b in pairs]


def looping_logs(count: int = 24) -> list[Case]:
    """Short episodes over two states, in which updates keep changing the greedy action."""
    random = Random(0)

    def episode() -> list[Any]:
        steps = range(random.randint(2, 7))
        return [(random.choice("AB"), random.randrange(2), random.uniform(-5, 6)) for _ in steps]

    behavior = {"A": (0.3, 0.7), "B": (0.6, 0.4)}
    return [
        {"episodes": [episode() for _ in range(1 + n % 4)], "behavior": behavior, "gamma": 0.6}
        for n in range(count)
    ]
