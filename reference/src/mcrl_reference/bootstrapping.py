"""Where batch Monte Carlo and batch TD(0) settle (Sutton & Barto, section 6.3), as fractions."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from mcrl.mdp import Episode, State
from mcrl_reference.rational import as_written


def batch_monte_carlo(episodes: Sequence[Episode], gamma: float) -> dict[State, Fraction]:
    """The mean of the returns from all visits."""
    returns = defaultdict(list)
    for episode in episodes:
        gain = Fraction()
        for state, _, reward in reversed(episode):
            gain = as_written(reward) + as_written(gamma) * gain
            returns[state].append(gain)
    return {state: sum(gains, Fraction()) / len(gains) for state, gains in returns.items()}


def batch_td(episodes: Sequence[Episode], gamma: float) -> dict[State, Fraction]:
    """The V for which each state's TD errors sum to 0."""
    states = list(dict.fromkeys(state for episode in episodes for state, _, _ in episode))
    index = {state: place for place, state in enumerate(states)}
    rows = [[Fraction()] * (len(states) + 1) for _ in states]
    for episode in episodes:
        for step, (state, _, reward) in enumerate(episode, 1):
            row = rows[index[state]]
            row[index[state]] += 1
            row[-1] += as_written(reward)
            if step < len(episode):
                row[index[episode[step][0]]] -= as_written(gamma)
    # Every state leads to an end, so this is a regular M-matrix, and no pivot is 0.
    for place in range(len(states)):
        pivot = rows[place] = [entry / rows[place][place] for entry in rows[place]]
        for row in rows:
            if row is not pivot and (factor := row[place]):
                row[:] = [entry - factor * other for entry, other in zip(row, pivot, strict=True)]
    return {state: row[-1] for state, row in zip(states, rows, strict=True)}
