"""Stepping through one episode, from its end, with the numbers that a student's function gave."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from mcrl.mdp import Episode, Policy


class Steps(NamedTuple):
    """In a notebook, each click opens one more step. Anywhere else they are all printed."""

    title: str
    steps: list[tuple[str, str]]  # what happened, and the arithmetic

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"{event}\n    {sums}" for event, sums in self.steps)])

    def _repr_html_(self) -> str:
        opened = "".join(
            f'<details><summary style="cursor:pointer">{escape(event)}</summary>'
            f'<pre style="margin:.2em 0 .5em 1.5em">{escape(sums)}</pre>'
            for event, sums in self.steps
        )
        closed = "</details>" * len(self.steps)
        heading = f"<b>{escape(self.title)}</b> Click a step to work it out."
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{opened}{closed}</div>'


def returns(episode: Episode, gamma: float, yours: Sequence[float]) -> Steps:
    """Each of `yours`, beside what the reward and your next return make it."""
    values, steps = [*_one_each(episode, yours), 0.0], []
    for t, (_, _, reward) in reversed(list(enumerate(episode))):
        sums = f"G_{t} = R_{t + 1} + γ G_{t + 1} = {reward:g} + {gamma:g} × {values[t + 1]:g}"
        steps.append(
            (_event(episode, t), _compare(sums, reward + gamma * values[t + 1], values[t]))
        )
    return Steps(f"Your returns with γ = {gamma:g}, from the last step back.", steps)


def weights(episode: Episode, target: Policy, behavior: Policy, yours: Sequence[float]) -> Steps:
    """Each of `yours`, beside what the step's ratio and your next weight make it."""
    values, steps = [*_one_each(episode, yours), 1.0], []
    for t, (state, action, _) in reversed(list(enumerate(episode))):
        pi, b = target[state][action], behavior[state][action]
        sums = f"π / b × the weight of the later steps = {pi:g} / {b:g} × {values[t + 1]:g}"
        steps.append((_event(episode, t), _compare(sums, pi / b * values[t + 1], values[t])))
    return Steps("Your weights, from the last step back.", steps)


def _one_each(episode: Episode, yours: Sequence[float]) -> list[float]:
    values = [float(value) for value in yours]
    if len(values) != len(episode):
        raise ValueError(
            f"the episode has {len(episode)} steps, but you gave {len(values)} numbers"
        )
    return values


def _event(episode: Episode, t: int) -> str:
    state, action, reward = episode[t]
    return f"t = {t}: state {state!r}, action {action}, reward {reward:g}"


def _compare(sums: str, result: float, yours: float) -> str:
    if math.isclose(result, yours, rel_tol=1e-5, abs_tol=1e-6):
        return f"{sums} = {result:g}, as you have it."
    return f"{sums} = {result:g}, but YOURS IS {yours:g}."
