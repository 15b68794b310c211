"""Many episodes as flat arrays, with the returns and ratios of every step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcrl.mdp import Episode, Policy, State
from mcrl_reference.tables import Flags, Floats, Indices, policy_array


@dataclass(frozen=True, eq=False)
class Batch:
    """One array entry for each step. Episodes may interleave, but each is in time order."""

    states: list[State]
    n_episodes: int
    episode: Indices
    state: Indices  # an index into `states`
    action: Indices
    reward: Floats
    following: Indices  # the index of the episode's next step, or -1 after its last
    waves: Sequence[slice] = ()  # if given, consecutive slices in which no episode occurs twice
    may_repeat: bool = True  # False promises that no state occurs twice in an episode

    @classmethod
    def from_episodes(cls, episodes: Sequence[Episode]) -> "Batch":
        numbers: dict[State, int] = {}
        steps = [step for episode in episodes for step in episode]
        state = [numbers.setdefault(step[0], len(numbers)) for step in steps]
        lengths = np.array([len(episode) for episode in episodes], dtype=np.intp)
        if not lengths.all():
            raise ValueError("an episode needs at least one step")
        following = np.arange(1, len(steps) + 1)
        following[lengths.cumsum() - 1] = -1
        return cls(
            states=list(numbers),
            n_episodes=len(episodes),
            episode=np.arange(len(episodes)).repeat(lengths),
            state=np.array(state, dtype=np.intp),
            action=np.array([step[1] for step in steps], dtype=np.intp),
            reward=np.array([step[2] for step in steps], dtype=float),
            following=following,
        )

    def to_episodes(self) -> list[Episode]:
        episodes: list[Episode] = [[] for _ in range(self.n_episodes)]
        states = [self.states[i] for i in self.state.tolist()]
        steps = zip(states, self.action.tolist(), self.reward.tolist(), strict=True)
        for episode, step in zip(self.episode.tolist(), steps, strict=True):
            episodes[episode].append(step)
        return episodes

    @cached_property
    def first_visits(self) -> Flags | slice:
        """Selects the steps at which an episode is in a state for the first time."""
        if not self.may_repeat:
            return slice(None)
        size, cells = len(self.state), self.n_episodes * len(self.states)
        visit = self.episode.astype(np.intp) * len(self.states) + self.state
        if cells > 8 * size:  # too sparse for a table of episodes by states
            visit, cells = np.unique(visit, return_inverse=True)[1], size
        position = np.arange(size)
        earliest = np.full(cells, size)
        np.minimum.at(earliest, visit, position)
        first: Flags = earliest[visit] == position
        return first

    def returns(self, gamma: float) -> Floats:
        """G_t = R_{t+1} + γ G_{t+1}."""
        return self._backward(self.reward, gamma)

    def step_ratios(self, target: Policy, behavior: Policy) -> Floats:
        """ρ_t = π(A_t | S_t) / b(A_t | S_t)."""
        n_actions = len(next(iter(behavior.values()), (1.0,)))
        pi, b = (
            policy_array(policy, self.states, n_actions)[self.state, self.action]
            for policy in (target, behavior)
        )
        if not b.all():
            step = b.argmin()
            raise ValueError(
                f"the behavior policy never takes action {self.action[step]} in state "
                f"{self.states[self.state[step]]!r}, but an episode does"
            )
        ratios: Floats = pi / b
        return ratios

    def ratios(self, target: Policy, behavior: Policy) -> Floats:
        """ρ_{t:T−1}."""
        step_ratios = self.step_ratios(target, behavior)
        return self._backward(step_ratios * (self.following < 0), step_ratios)

    def per_decision_returns(self, target: Policy, behavior: Policy, gamma: float) -> Floats:
        """Σ_k γ^k ρ_{t:t+k} R_{t+k+1}."""
        step_ratios = self.step_ratios(target, behavior)
        return self._backward(step_ratios * self.reward, step_ratios * gamma)

    def _backward(self, term: Floats, factor: Floats | float) -> Floats:
        """x_t = term_t + factor_t · x_{t+1}, with x_T = 0, in each episode on its own."""
        factors = factor if isinstance(factor, np.ndarray) else np.broadcast_to(factor, len(term))
        if self.waves:
            x = np.zeros(len(term) + 1)
            for wave in reversed(self.waves):
                x[wave] = term[wave] + factors[wave] * x.take(self.following[wave])
            return x[:-1]
        # With few episodes a numpy call for each time step would cost more than this loop.
        values, scale, following = [*term.tolist(), 0.0], factors.tolist(), self.following.tolist()
        for step in reversed(range(len(term))):
            values[step] += scale[step] * values[following[step]]
        return np.array(values[:-1])
