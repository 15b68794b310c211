"""Probes of on-policy learners, which `control` and `advanced` share.

A right learner may break ties and use randomness as it likes, so these run it in tiny environments
and say in words what it did there.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from mcrl.mdp import MDP, Outcome, State
from mcrl.public import Probe
from mcrl.values import difference, plain

Function = Callable[..., Any]
Moves = list[tuple[int, float]]  # an episode's actions and rewards


def paying(*rewards: float, then: State | None = None) -> tuple[tuple[Outcome, ...], ...]:
    """One action for each reward, all of which lead to `then`."""
    return tuple((Outcome(1.0, then, reward),) for reward in rewards)


CORRIDOR = MDP({"A": paying(1, 1, then="B"), "B": paying(4, 4)}, {"A": 1.0})
TREADMILL = MDP({"A": paying(1, 1, then="A")}, {"A": 1.0})
TOLLS = MDP({"A": paying(-3, -1, -2, then="A")}, {"A": 1.0})
TWO_DOORS = MDP({"A": paying(-1, 1), "B": paying(-1, 1)}, {"A": 0.9, "B": 0.1})
ONE_ENTRANCE = MDP({"A": paying(-1, 1), "B": paying(-1, 1)}, {"B": 1.0})
LOTTERY = MDP({"A": (tuple(Outcome(0.25, None, r) for r in (1, 2, 5, 11)),) * 2}, {"A": 1.0})


def play(
    learn: Function,
    mdp: MDP,
    n_episodes: int,
    gamma: float,
    *epsilon: float,
    max_steps: int | None = None,
    seed: int = 0,
) -> tuple[Any, list[tuple[State, Moves]]]:
    """The Q that comes back, and the first state and the moves of each episode played."""
    import numpy as np

    from mcrl.envs import RecordingEnv

    env = RecordingEnv(mdp, max_steps, seed)
    q = plain(learn(env, n_episodes, gamma, *epsilon, np.random.default_rng(seed)))
    return q, [(start, [move[:2] for move in moves]) for start, _, moves in env.trace if moves]


def explanation(q: Any, seen: Sequence[Sequence[float]], rules: dict[str, Function]) -> list[str]:
    """The rules that turn the numbers seen for each action into state A's row of `q`."""
    return [
        name
        for name, rule in rules.items()
        if not difference({"A": [rule(numbers) if numbers else 0.0 for numbers in seen]}, q)
    ]


def mean(numbers: Sequence[float]) -> float:
    return sum(numbers) / len(numbers)


def averaging(learn: Function, *epsilon: float) -> str:
    q, episodes = play(learn, LOTTERY, 30, 1.0, *epsilon)
    seen = [[moves[0][1] for _, moves in episodes if moves[0][0] == action] for action in (0, 1)]
    rules: dict[str, Function] = {
        "the mean of its rewards": mean,
        "its latest reward": lambda rewards: rewards[-1],
        "the sum of its rewards": sum,
    }
    return [*explanation(q, seen, rules), "something else"][0]


def luck(learn: Function, *epsilon: float) -> str:
    _, episodes = play(learn, LOTTERY, 30, 1.0, *epsilon)
    return "they vary" if len({moves[0][1] for _, moves in episodes}) > 1 else "they never vary"


def visits(learn: Function, *epsilon: float) -> str:
    """Every step pays 1, so a return is the number of steps left."""
    rules: dict[str, Function] = {"first visit": max, "every visit": mean, "last visit": min}
    rules["the state's first visit alone"] = lambda left: 8.0 * (8 in left)
    fitting = list(rules)
    for seed in range(8):
        q, episodes = play(learn, TREADMILL, 1, 1.0, *epsilon, max_steps=8, seed=seed)
        steps = [(8 - t, move[0]) for _, moves in episodes for t, move in enumerate(moves)]
        seen = [[left for left, taken in steps if taken == action] for action in (0, 1)]
        fitting = [name for name in explanation(q, seen, rules) if name in fitting]
    return [*fitting, "something else"][0]


def second_actions(learn: Function, *epsilon: float) -> str:
    """An untried action is greedy here, so three episodes try them all."""
    _, episodes = play(learn, TOLLS, 28, 0.0, *epsilon, max_steps=2)
    late = [(moves[0][0], moves[1][0]) for _, moves in episodes[4:]]
    taken = {second for _, second in late}
    if len(taken) == 1:
        return f"always action {taken.pop()}"
    return "the first action again" if late and all(a == b for a, b in late) else "several actions"


def share(flags: Sequence[bool], expected: float, margin: float) -> str:
    """A wide bound: a right learner is over six standard deviations inside it."""
    if not any(flags) or all(flags):
        return "always" if any(flags) else "never"
    if abs(mean(flags) - expected) <= margin:
        return f"about {expected:.0%}"
    return f"well {'over' if mean(flags) > expected else 'under'} {expected:.0%}"


def starts(learn: Function) -> list[str]:
    _, episodes = play(learn, TWO_DOORS, 400, 1.0)
    in_a = share([start == "A" for start, _ in episodes], 0.5, 0.16)
    if len(episodes) > 2 and all(one[0] != other[0] for one, other in pairwise(episodes)):
        in_a = "exactly every other time"
    # Until action 1 has been tried in both states, a greedy learner may take either.
    better = share([moves[0][0] == 1 for _, moves in episodes[60:]], 0.5, 0.17)
    return [f"starts in A: {in_a}", f"starts with action 1: {better}"]


def first_states(learn: Function) -> list[Any]:
    _, episodes = play(learn, ONE_ENTRANCE, 40, 1.0, 0.5)
    return sorted({start for start, _ in episodes})


def exploring(learn: Function) -> str:
    _, episodes = play(learn, ONE_ENTRANCE, 440, 1.0, 0.8)
    return share([moves[0][0] == 0 for _, moves in episodes[1:]], 0.4, 0.145)


def mixing(learn: Function) -> str:
    _, episodes = play(learn, TREADMILL, 8, 1.0, 0.7, max_steps=50)
    mixed = [len({action for action, _ in moves}) > 1 for _, moves in episodes]
    return "all of them" if all(mixed) else "some of them" if any(mixed) else "none of them"


def common_probes(*epsilon: float) -> list[Probe]:
    """What both algorithms must get right."""
    setting = "".join(f", epsilon = {value}" for value in epsilon)
    return [
        Probe(
            "Exactly n_episodes episodes are played",
            lambda learn: len(play(learn, CORRIDOR, 3, 1.0, *epsilon)[1]),
            shows="the number of episodes played with n_episodes = 3",
        ),
        Probe(
            "A long run is played to its end",
            lambda learn: len(play(learn, TWO_DOORS, 1100, 1.0, *epsilon)[1]),
            shows="the number of episodes played with n_episodes = 1100",
        ),
        Probe(
            "Q holds discounted returns",
            lambda learn: play(learn, CORRIDOR, 80, 0.5, *epsilon)[0],
            shows="Q when both actions pay 1 in A and lead to B, where both pay 4 and end; "
            f"n_episodes = 80, gamma = 0.5{setting}",
        ),
        Probe(
            "Q is a sample mean",
            lambda learn: averaging(learn, *epsilon),
            shows="what each action's value is after 30 one-step episodes with random rewards",
        ),
        Probe(
            "A second call starts afresh",
            lambda learn: [averaging(learn, *epsilon) for _ in range(2)],
            shows="what each action's value is in two such calls, one after the other",
        ),
        Probe(
            "Each episode has luck of its own",
            lambda learn: luck(learn, *epsilon),
            shows="the rewards of 30 one-step episodes with random rewards",
        ),
        Probe(
            "Each pair learns from its first visit, in a truncated episode too",
            lambda learn: visits(learn, *epsilon),
            shows="the visits that explain Q after one episode that stays in A, pays 1 a step and "
            "is truncated after 8 steps",
        ),
    ]
