"""An MDP and its policies as arrays, which the solvers and the simulator share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mcrl.mdp import MDP, Policy, State, distribution_fault

Floats = NDArray[np.float64]
Indices = NDArray[np.signedinteger]
Flags = NDArray[np.bool_]


class ImproperPolicy(ValueError):
    """Some episodes never end, so the quantity asked for does not exist."""


class Tables:
    """One array entry for each possible outcome. States are numbered, and `n` is the end."""

    def __init__(self, mdp: MDP) -> None:
        self.states = mdp.states
        self.n = len(self.states)
        self.n_actions = mdp.n_actions
        self.gamma = float(mdp.gamma)
        number: dict[State | None, int] = {s: i for i, s in enumerate([*self.states, None])}
        rows = [
            (source, action, number[after], p, reward)
            for source, actions in enumerate(mdp.transitions.values())
            for action, outcomes in enumerate(actions)
            for p, after, reward in outcomes
            if p
        ]
        columns = list(zip(*rows, strict=True))
        self.source, self.action, self.after = np.array(columns[:3], dtype=np.intp)
        self.probability, self.reward = np.array(columns[3:], dtype=float)
        self.start = np.array([mdp.start.get(state, 0.0) for state in self.states], dtype=float)

    def policy(self, policy: Policy) -> Floats:
        return policy_array(policy, self.states, self.n_actions)

    def chance(self, policy: Floats) -> Floats:
        """Each outcome's probability given its state, under an array of action probabilities."""
        chance: Floats = policy[self.source, self.action] * self.probability
        return chance

    def total(self, weights: Floats) -> Floats:
        """The sum of `weights` over each state's outcomes."""
        return sums(self.source, weights, self.n)

    def matrix(self, weights: Floats) -> Floats:
        """The sum of `weights` over the outcomes from each state to each state."""
        cells = sums(self.source * (self.n + 1) + self.after, weights, self.n * (self.n + 1))
        return cells.reshape(self.n, self.n + 1)[:, :-1]

    def ahead(self, values: Floats, at_end: float = 0.0) -> Floats:
        """The entry of `values` for the state that each outcome leads to."""
        ahead: Floats = np.append(values, at_end)[self.after]
        return ahead

    def trapped(self, chance: Floats) -> Flags:
        """The states from which no episode ends."""
        ends = np.arange(self.n + 1) == self.n
        source, after = self.source[chance > 0], self.after[chance > 0]
        while len(found := source[ends[after] & ~ends[source]]):
            ends[found] = True
        trapped: Flags = ~ends[:-1]
        return trapped

    def require_ending(self, chance: Floats) -> None:
        if (trapped := self.trapped(chance)).any():
            state = self.states[trapped.argmax()]
            raise ImproperPolicy(f"under this policy an episode from {state!r} never ends")

    def has_loop(self, chance: Floats) -> bool:
        """Whether any state can occur twice in one episode."""
        source, after = self.source[chance > 0], self.after[chance > 0]
        while len(source):
            continues = np.bincount(source, minlength=self.n + 1)[after] > 0
            if continues.all():
                return True
            source, after = source[continues], after[continues]
        return False

    def label(self, values: Floats) -> dict[State, float]:
        return dict(zip(self.states, values.tolist(), strict=True))

    def label_rows(self, rows: Floats) -> dict[State, tuple[float, ...]]:
        return dict(zip(self.states, map(tuple, rows.tolist()), strict=True))


def policy_array(policy: Policy, states: Sequence[State], n_actions: int) -> Floats:
    """`policy` with one row for each of `states`, checked to be a distribution in each."""
    for state in states:
        if state not in policy:
            raise ValueError(f"the policy has no entry for state {state!r}")
        if len(policy[state]) != n_actions:
            raise ValueError(f"the policy needs {n_actions} probabilities in state {state!r}")
        if fault := distribution_fault(policy[state]):
            raise ValueError(f"in state {state!r} the policy's {fault}")
    return np.array([policy[state] for state in states], dtype=float).reshape(-1, n_actions)


def sums(groups: Indices, weights: Floats, size: int) -> Floats:
    """The sum of `weights` in each of `size` groups."""
    return np.bincount(groups, weights, size).astype(float, copy=False)


def divide(numerator: Floats, denominator: Floats | Indices) -> Floats:
    """The quotient, or 0 where the denominator is 0."""
    quotient: Floats = numerator / np.where(denominator == 0, np.inf, denominator)
    return quotient


def solve(matrix: Floats, source: Floats) -> Floats:
    """The x with x = source + matrix @ x."""
    return np.linalg.solve(np.eye(len(matrix)) - matrix, source).astype(float, copy=False)
