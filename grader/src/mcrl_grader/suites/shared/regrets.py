"""What a learned policy gives up. Luck and ties decide that, so it is shown and never marked."""

from collections.abc import Mapping
from functools import cache, partial

from mcrl.envs import deterministic_policy
from mcrl.mdp import MDP, State
from mcrl_grader.api import Student
from mcrl_reference.exact import regret


def regret_of(student: Student, mdp: MDP, actions: Mapping[State, int]) -> float:
    """A class ends at only a few policies, so each is solved once. A check must keep to one MDP."""
    solve = student.prepare(lambda _: cache(partial(_solve, mdp)))
    return solve(tuple(actions.items()))


def _solve(mdp: MDP, actions: tuple[tuple[State, int], ...]) -> float:
    return regret(mdp, deterministic_policy(dict(actions), mdp.n_actions))
