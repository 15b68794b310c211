"""The runs on which the on-policy control algorithms are judged."""

from collections.abc import Callable
from typing import NamedTuple

from mcrl.mdp import MDP, Episode, Outcome, State
from mcrl_grader.api import RNG, Case, Draw, Env, Run, Student
from mcrl_grader.suites.shared import learner_trace as trace
from mcrl_grader.suites.shared.worlds import (
    CELLS,
    COSTS,
    LETTERS,
    MIXED,
    NEAR,
    NUMBERS,
    SIGNS,
    SLIGHT,
    SMALL,
    WIDE,
    arcade,
    world,
)

UNNAMED_CAP = 60  # episodes or steps: `past_caps` looks after any cap from about here

# One ε, a schedule of them for a number of episodes, or None for exploring starts.
Exploring = float | Callable[[int], list[float]] | None


class Learning(NamedTuple):
    mdp: MDP
    run: Run
    episodes: list[Episode]
    learner: trace.Learner


def setting(n_episodes: int, gamma: float, epsilon: Exploring | list[float]) -> Case:
    """A learner's arguments between `env` and `rng`."""
    if callable(epsilon):
        return {"epsilons": epsilon(n_episodes), "gamma": gamma}
    if isinstance(epsilon, list):
        return {"epsilons": epsilon, "gamma": gamma}
    plain = {"n_episodes": n_episodes, "gamma": gamma}
    return plain if epsilon is None else plain | {"epsilon": epsilon}


def learn(
    student: Student,
    make: Callable[[Draw], MDP],
    n_episodes: int,
    gamma: float,
    epsilon: Exploring,
    *,
    max_steps: int | None = None,
    slack: int = 1,
) -> Learning:
    """One call, never several pooled: a function that seeds its own generator repeats itself.

    The slack leaves an episode too few or too many to the one check that counts them.
    """
    env = student.prepare(lambda draw: Env(make(draw), max_steps))
    (run,) = student.drive(1, env=env, **setting(n_episodes, gamma, epsilon), rng=RNG)
    episodes = trace.played(run, n_episodes, slack=slack)
    return Learning(env.mdp, run, episodes, trace.Learner(episodes, env.mdp.n_actions, gamma))


def _expect_q(learning: Learning) -> None:
    trace.expect_q(learning.run, learning.learner)


def _past_every_cap(student: Student, play: Callable[[Student, int], None]) -> None:
    play(student, UNNAMED_CAP)
    student.past_caps(play, outlasted=UNNAMED_CAP)


def sample_means(student: Student, epsilon: Exploring) -> None:
    """No state repeats and nothing is discounted. The states come back in a later call."""
    _expect_q(learn(student, lambda draw: world(draw, LETTERS[:2], 2, COSTS), 3, 1.0, epsilon))
    _expect_q(learn(student, lambda draw: world(draw, LETTERS[:2], 2, SIGNS), 24, 1.0, epsilon))


def many_visits(student: Student, epsilon: Exploring) -> None:
    """One pair gets most of the returns, which shows a cap, a window or a least step size."""

    def play(student: Student, visits: int) -> None:
        count = 2 * visits if epsilon is None else visits  # exploring starts share them out
        _expect_q(learn(student, lambda draw: arcade(draw, {"A": None}, 2), count, 1.0, epsilon))

    _past_every_cap(student, play)


def discounting(student: Student, epsilon: Exploring) -> None:
    _expect_q(learn(student, lambda d: world(d, CELLS[:3], 3, WIDE, stop=0), 6, 0.5, epsilon))
    _expect_q(learn(student, lambda d: world(d, CELLS[:2], 2, MIXED, stop=0), 8, 0.0, epsilon))


def circling(draw: Draw) -> MDP:
    """Two states that keep coming back, whatever the policy."""
    return world(draw, NUMBERS[:2], 3, COSTS, stop=0.125, loops=True)


def first_visits(student: Student, epsilon: Exploring) -> None:
    _expect_q(learn(student, circling, 12, 1.0, epsilon))


def truncation(student: Student, epsilon: Exploring) -> None:
    def endless(draw: Draw) -> MDP:
        return world(draw, CELLS[:2], 2, COSTS, stop=0, loops=True)

    _expect_q(learn(student, endless, 6, 1.0, epsilon, max_steps=2))

    def play(student: Student, steps: int) -> None:
        _expect_q(learn(student, endless, 1, 0.9999, epsilon, max_steps=steps))

    _past_every_cap(student, play)


def episode_count(student: Student, epsilon: Exploring) -> None:
    learn(student, lambda draw: arcade(draw, {0: None}, 2), 7, 1.0, epsilon, slack=0)


def greedy_runs(student: Student, epsilon: Exploring) -> list[Learning]:
    """Runs in which the greedy action changes often: with costs alone, and with small rewards."""
    return [
        learn(student, lambda draw: world(draw, NUMBERS[:3], 4, COSTS, stop=0), 24, 1.0, epsilon),
        learn(student, lambda draw: world(draw, CELLS[:3], 3, SMALL, stop=0), 16, 1.0, epsilon),
    ]


def near_ties(student: Student, epsilon: Exploring) -> None:
    """Rewards are certain and γ is 0, so Q has no rounding error and the slightest gap counts."""

    def ring(_: Draw) -> MDP:
        prizes = [(-SLIGHT, SLIGHT), (SLIGHT, -SLIGHT), (-1 - NEAR, -1.0), (-1.0, -1 - NEAR)]
        transitions: dict[State, tuple[tuple[Outcome, ...], ...]] = {
            state: tuple((Outcome(1.0, LETTERS[place - 1], prize),) for prize in prizes[place])
            for place, state in enumerate(LETTERS)
        }
        return MDP(transitions, {"A": 1.0})

    episodes = learn(student, ring, 5, 0.0, epsilon, max_steps=12).episodes
    choices = trace.Learner(episodes, 2, 0.0, tie=SLIGHT / 2).choices
    trace.expect_greedy(choice for choice in choices if choice.t or epsilon is not None)
