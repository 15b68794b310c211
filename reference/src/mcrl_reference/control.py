"""Off-policy Monte Carlo control, with each Q a quotient of two sums rather than a running mean."""

from collections import defaultdict
from collections.abc import Sequence

from mcrl.mdp import Episode, Policy, State


class GreedyLearner:
    """Q(s, a) = Σ W·G / Σ W over the steps that it has read, or `q0` before the first."""

    def __init__(self, behavior: Policy, gamma: float, q0: float) -> None:
        self.behavior, self.gamma, self.q0 = behavior, gamma, q0
        self._sums: dict[State, dict[int, tuple[float, float]]] = defaultdict(dict)
        self.begin_episode()

    def begin_episode(self) -> None:
        self._gain = 0.0
        self._tail_chance = 1.0  # of the actions read so far, under the behavior

    def read(self, state: State, action: int, reward: float) -> bool:
        """Learn from the step before those read so far. True if its action is then greedy."""
        weighted, total = self._sums[state].get(action, (0.0, 0.0))
        self._gain = reward + self.gamma * self._gain
        weight = 1 / self._tail_chance
        self._sums[state][action] = weighted + weight * self._gain, total + weight
        self._tail_chance *= self.behavior[state][action]
        return self.row(state)[action] >= self.rival(state, action)

    def learn(self, episodes: Sequence[Episode]) -> None:
        """Read each episode from its end, as far back as its first action that is not greedy."""
        for episode in episodes:
            self.begin_episode()
            for step in reversed(episode):
                if not self.read(*step):
                    break

    def reward_for(self, state: State, action: int, value: float) -> float:
        """The reward with which reading this step would leave Q(state, action) at `value`."""
        weighted, total = self._sums[state].get(action, (0.0, 0.0))
        return value + (value * total - weighted) * self._tail_chance - self.gamma * self._gain

    def rival(self, state: State, action: int) -> float:
        """The best value among the state's other actions."""
        row = self.row(state)
        return max(row[:action] + row[action + 1 :], default=-float("inf"))

    def row(self, state: State) -> list[float]:
        row = [self.q0] * len(self.behavior[state])
        for action, (weighted, total) in self._sums[state].items():
            row[action] = weighted / total
        return row


def off_policy_control(
    episodes: Sequence[Episode], behavior: Policy, gamma: float, q0: float
) -> dict[State, list[float]]:
    """Q for every state of `behavior`. An action that ties for the best counts as greedy."""
    learner = GreedyLearner(behavior, gamma, q0)
    learner.learn(episodes)
    return {state: learner.row(state) for state in behavior}
