"""Exact values for the figures of `investigations`."""

from typing import Any

from mcrl.envs import uniform_policy
from mcrl.envs.puzzles import random_walk
from mcrl_reference.exact import state_values


def exact() -> dict[str, Any]:
    walk = random_walk()
    return {"random_walk": state_values(walk, uniform_policy(walk))}
