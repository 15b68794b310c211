"""Judging on-policy Monte Carlo control by the episodes that it played.

The episodes fix the Q that the learner held at every moment, and so the law of each of its
actions, up to the choice among ties. Nothing here depends on how it drew its random numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec

from mcrl.mdp import MDP, Episode, State
from mcrl_grader.api import Run, Student, Wrong, difference, show
from mcrl_grader.suites.shared.regrets import regret_of

TIE = 1e-4  # wider than rounding error, and than the tolerance of `numpy.isclose`
RATE_TESTS = 1


class Choice(msgspec.Struct, gc=False):
    """One action, with its state's Q and greedy actions as they stood. Counting starts at 0."""

    episode: int
    t: int
    state: State
    action: int
    values: tuple[float, ...]
    greedy: tuple[int, ...]


def first_returns(episode: Episode, gamma: float) -> dict[tuple[State, int], float]:
    """The return from each pair's first visit."""
    found, total = {}, 0.0
    for state, action, reward in reversed(episode):
        found[state, action] = total = reward + gamma * total
    return found


class Learner:
    """What first-visit sample means from Q = 0 make of some episodes."""

    def __init__(
        self, episodes: Sequence[Episode], n_actions: int, gamma: float, tie: float = TIE
    ) -> None:
        self.episodes, self.n_actions, self.gamma, self.tie = episodes, n_actions, gamma, tie

    @cached_property
    def q(self) -> dict[State, list[float]]:
        """Q after the last episode."""
        return self._learn(None)

    @cached_property
    def choices(self) -> list[Choice]:
        found: list[Choice] = []
        self.q = self._learn(found)
        return found

    def _learn(self, choices: list[Choice] | None) -> dict[State, list[float]]:
        """Listing the choices is most of the work, and most checks need only Q."""
        q: dict[State, list[float]] = defaultdict(lambda: [0.0] * self.n_actions)
        counts: dict[tuple[State, int], int] = defaultdict(int)
        for number, episode in enumerate(self.episodes):
            held: dict[State, tuple[tuple[float, ...], tuple[int, ...]]] = {}
            if choices is not None:
                for t, (state, action, _) in enumerate(episode):
                    if state not in held:
                        held[state] = tuple(q[state]), _greedy(q[state], self.tie)
                    choices.append(Choice(number, t, state, action, *held[state]))
            for pair, total in first_returns(episode, self.gamma).items():
                counts[pair] += 1
                row = q[pair[0]]
                row[pair[1]] += (total - row[pair[1]]) / counts[pair]
        return dict(q)


def _greedy(row: list[float], tie: float) -> tuple[int, ...]:
    floor = (best := max(row)) - tie * (1 + abs(best))
    return tuple([action for action, value in enumerate(row) if value >= floor])


def played(run: Run, n_episodes: int, *, slack: int = 0) -> list[Episode]:
    """The run's episodes, which must be whole and, give or take `slack`, as many as asked for."""
    if abs(len(run.episodes) - n_episodes) > slack or not run.episodes:
        raise Wrong(f"Of {n_episodes:,} episodes asked for, {len(run.episodes):,} were played.")
    for number, episode in enumerate(run.episodes, 1):
        if not episode.finished:
            raise Wrong(
                f"Episode {number} was left after {len(episode.steps)} steps, "
                "before it terminated or was truncated."
            )
    return [episode.steps for episode in run.episodes]


def expect_q(run: Run, learner: Learner) -> None:
    """The run returned the Q that its own episodes give."""
    if problem := difference(learner.q, run.value):
        steps = [episode.steps for episode in run.episodes]
        example = {"gamma": learner.gamma, "episodes": steps, "expected": learner.q}
        raise Wrong(
            f"Q is not what the episodes that you played give: {problem}.",
            example=example | {"got": run.value},
        )


def expect_greedy(choices: Iterable[Choice]) -> None:
    for choice in choices:
        if choice.action not in choice.greedy:
            raise Wrong(
                f"In episode {choice.episode + 1}, at t = {choice.t}, action {choice.action} was "
                f"taken in state {show(choice.state)}. It was not greedy: the episodes before "
                f"give that state the values {show(choice.values)}."
            )


def expect_exploration_rate(
    student: Student, choices: Sequence[Choice], epsilons: Sequence[float], when: str = ""
) -> None:
    """Non-greedy actions are as common as each episode's ε makes them. Makes `RATE_TESTS` tests."""
    expect_greedy(choice for choice in choices if not epsilons[choice.episode])
    student.expect_mean(
        f"The share of non-greedy actions{when}",
        [choice.action not in choice.greedy for choice in choices],
        [epsilons[c.episode] * (1 - len(c.greedy) / len(c.values)) for c in choices],
    )


def note_regret(student: Student, mdp: MDP, learner: Learner) -> None:
    """Say what the greedy policy of the final Q gives up. The run's γ must be the MDP's."""
    rows = {state: learner.q.get(state, [0.0]) for state in mdp.states}
    lost = regret_of(student, mdp, {state: row.index(max(row)) for state, row in rows.items()})
    student.note(
        f"After {len(learner.episodes):,} episodes in a test environment, the greedy "
        f"policy has an exact regret of {lost:.3f} an episode. This carries no marks."
    )
