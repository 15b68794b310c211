"""The exact law of each start and action of a learner, in runs short enough to walk whole.

Only a whole run will do, since a learner may draw for a step long before it takes it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, product

import numpy as np

from mcrl.mdp import MDP, Outcome, State
from mcrl_grader.api import RNG, Decision, Env, Event, Run, Student, Wrong, outcomes
from mcrl_grader.suites.shared import learner_runs as runs
from mcrl_grader.suites.shared import learner_trace as trace
from mcrl_grader.suites.shared.worlds import CELLS, arcade


def _certain(states: Sequence[State], prizes: Sequence[float], steps: int = 1) -> Env:
    """Each action pays its prize. An episode of several steps stays where it began."""
    transitions: dict[State, tuple[tuple[Outcome, ...], ...]] = {
        state: tuple((Outcome(1.0, state if steps > 1 else None, prize),) for prize in prizes)
        for state in states
    }
    return Env(MDP(transitions, {states[0]: 1.0}), steps if steps > 1 else None)


# A world, and each episode's ε. Where ε is constant, it is the last of these.
_SOFT_RUNS = [
    (_certain("A", (-1, 2, 0.5)), (0.85, 1 / 3)),
    (_certain("A", (1, -0.5), steps=2), (0.6, 0.2371)),
    (_certain("A", (-1, 2)), (0.07, 0.5, 0.0004)),
    (_certain("A", (1, -2)), (0.013, 0.9973)),
]
_START_RUNS = [
    (_certain(CELLS[:3], (1, -1)), 1),
    (_certain("A", (-1, 2, 0.5)), 1),
    (_certain("AB", (-1, 2)), 2),
]
# Each ε for code that cannot be followed, and the effect to look for. The first shows a floor.
_SAMPLED = ((0.0004, 0.001), (2 / 3, 0.01))
_LATE = 1100  # episodes: a decay that sets in after a few may take this long to show
_GREEDY_RUN = _certain("A", (1, -0.5), steps=2)
SOFT_TESTS, START_TESTS, GREEDY_TESTS = len(_SOFT_RUNS) + 2, len(_START_RUNS) + 2, 1


def expect_epsilon_greedy(student: Student, *, scheduled: bool) -> None:
    for env, schedule in _SOFT_RUNS:
        epsilons = list(schedule) if scheduled else [schedule[-1]] * len(schedule)
        setting = runs.setting(len(epsilons), 0.0, epsilons if scheduled else epsilons[0])
        read = partial(_action_decisions, env.mdp.n_actions, epsilons)
        if not student.follow({"env": env, **setting, "rng": RNG}, read):
            for epsilon, effect in _SAMPLED:
                sample = partial(_action_events, student, scheduled, epsilon)
                student.expect_events(sample, effect=effect, one_run=True)
            return


def expect_never_exploring(student: Student, epsilon: runs.Exploring) -> None:
    """At ε = 0, or after an exploring start, even a rare action that is not greedy is wrong."""
    case = {"env": _GREEDY_RUN, **runs.setting(2, 0.0, epsilon), "rng": RNG}
    first = 1 if epsilon is None else 0
    if not student.follow(case, partial(_action_decisions, 2, [0.0, 0.0], first=first)):
        learning = runs.learn(
            student, lambda d: arcade(d, {0: 0}, 6, stop=1 / 25), 60, 0.0, epsilon
        )
        trace.expect_greedy(choice for choice in learning.learner.choices if choice.t >= first)


def expect_lasting(student: Student, size: int, *, scheduled: bool) -> None:
    """At ε = 1 with many actions a greedy one is rare, so a surplus late in a run stands out."""
    size = max(size, _LATE)
    count = size + student.samples(100)
    epsilon: runs.Exploring = (lambda count: [1.0] * count) if scheduled else 1.0
    learning = runs.learn(student, lambda d: arcade(d, {0: None}, 16), count, 0.0, epsilon)
    late = learning.learner.choices[size:]
    when = f" after {size:,} episodes at ε = 1"
    trace.expect_exploration_rate(student, late, [1.0] * (count + 1), when)


def expect_uniform_starts(student: Student) -> None:
    _expect_no_cycle(student)
    for env, n_episodes in _START_RUNS:
        case = {"env": env, "n_episodes": n_episodes, "gamma": 1.0, "rng": RNG}
        if not student.follow(case, partial(_start_decisions, _pair_law(env.mdp), n_episodes)):
            student.expect_events(partial(_start_events, student), one_run=True)
            return


def _expect_no_cycle(student: Student) -> None:
    """A fresh sweep of four pairs may have just four orders, if each start is to be uniform.

    Even then, 25 sweeps are all alike with a chance of only 4 ** -24.
    """
    learning = runs.learn(student, lambda d: arcade(d, dict.fromkeys("AB"), 2), 101, 1.0, None)
    starts = [episode[0][:2] for episode in learning.episodes]
    if starts[4:] == starts[:-4]:
        raise Wrong(
            f"All {len(starts)} episodes took the starts {starts[:4]} in turn. Draw the state and "
            "the action afresh for each episode."
        )


def _action_decisions(
    n_actions: int, epsilons: list[float], run: Run, first: int = 0
) -> Iterator[Decision]:
    """`first` is the first step that the policy decides, which is 1 after an exploring start."""
    if sum(episode.finished for episode in run.episodes[: len(epsilons)]) < len(epsilons):
        return  # part of a run clears nothing
    episodes = [episode.steps for episode in run.episodes[: len(epsilons)]]
    taken: list[int] = []
    if not first:
        for number, episode in enumerate(run.episodes, 1):
            how = "chosen" if episode.start_was_chosen else "left to `env.reset()`"
            yield Decision(f"The start of episode {number}", how, {"left to `env.reset()`": 1.0})
    for choice in trace.Learner(episodes, n_actions, 0.0).choices:
        epsilon = epsilons[choice.episode]
        floor = dict.fromkeys(range(n_actions), epsilon / n_actions)
        ceiling = floor | dict.fromkeys(choice.greedy, 1 - epsilon + epsilon / n_actions)
        what = (
            f"In episode {choice.episode + 1} at t = {choice.t}, with ε = {epsilon:.4g} and "
            f"Q = {list(choice.values)}{f' after the actions {taken}' if taken else ''}, the action"
        )
        if choice.t >= first:
            yield Decision(
                what, choice.action, floor if len(choice.greedy) > 1 else ceiling, ceiling
            )
        taken.append(choice.action)


def _action_events(student: Student, scheduled: bool, epsilon: float, size: int) -> list[Event]:
    choices = runs.learn(
        student,
        lambda draw: arcade(draw, {0: 0}, 3, stop=1 / 3),
        size * 2 // 5,  # at most as many steps as one reply can hold
        0.0,
        (lambda count: [epsilon] * count) if scheduled else epsilon,
    ).learner.choices
    rows = [(c.t, c.action, c.greedy[0]) for c in choices if len(c.greedy) == 1]
    t, actions, best = np.array(rows, dtype=int).reshape(-1, 3).T
    explores, chance = actions != best, epsilon * 2 / 3
    steps = {
        "An action": t >= 0,
        "A first action": t == 0,
        "An action in the second half of a run": np.arange(len(t)) > len(t) / 2,
        "The action after a non-greedy one": np.append(False, explores)[:-1],
    }
    return [
        *(Event(f"{what} is not greedy", explores[at], chance) for what, at in steps.items()),
        *(
            Event(f"Action {a} is taken when not greedy", actions[best != a] == a, epsilon / 3)
            for a in range(3)
        ),
    ]


def _pair_law(mdp: MDP) -> dict[tuple[State, int], float]:
    pairs = list(product(mdp.states, range(mdp.n_actions)))
    return dict.fromkeys(pairs, 1 / len(pairs))


def _start_decisions(
    law: dict[tuple[State, int], float], n_episodes: int, run: Run
) -> Iterator[Decision]:
    if len(run.episodes) < n_episodes:
        return
    starts = [episode.steps[0][:2] for episode in run.episodes]
    for number, start in enumerate(starts, 1):
        yield Decision(f"The first (state, action) of episode {number}", start, law)
    # Only a ceiling, so that shuffled sweeps through the pairs pass too.
    for first, second in pairwise(starts[:2]):
        ceiling = {"the same": 1 / len(law), "another": 1.0}
        outcome = "the same" if second == first else "another"
        yield Decision("After one start, the next", outcome, {}, ceiling)


def _start_events(student: Student, size: int) -> list[Event]:
    mdp, _, episodes, _ = runs.learn(
        student, lambda draw: arcade(draw, dict.fromkeys("ABC"), 3), size, 1.0, None
    )
    starts = [episode[0][:2] for episode in episodes]
    states, actions = zip(*starts, strict=True)
    return [
        *outcomes("The first (state, action)", starts, _pair_law(mdp)),
        *outcomes("The first state", states, dict.fromkeys(mdp.states, 1 / 3)),
        *outcomes("The first action", actions, dict.fromkeys(range(3), 1 / 3)),
        Event("A start repeats the one before", [a == b for a, b in pairwise(starts)], 0, 1 / 9),
    ]
