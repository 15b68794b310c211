"""The public checks of `control`.

A right learner may break ties and use randomness as it likes, so its probes run it in tiny
environments and say in words what it did there.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from mcrl.mdp import MDP, Outcome, State
from mcrl.public import Call, Exercise, Maths, Probe, Written, exact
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


def exploring(learn: Function) -> str:
    _, episodes = play(learn, ONE_ENTRANCE, 440, 1.0, 0.8)
    return share([moves[0][0] == 0 for _, moves in episodes[1:]], 0.4, 0.145)


def mixing(learn: Function) -> str:
    _, episodes = play(learn, TREADMILL, 8, 1.0, 0.7, max_steps=50)
    mixed = [len({action for action, _ in moves}) > 1 for _, moves in episodes]
    return "all of them" if all(mixed) else "some of them" if any(mixed) else "none of them"


def learner_probes(*epsilon: float) -> list[Probe]:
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


_TOLLS = "the second action of late episodes, when actions 0, 1 and 2 always pay -3, -1 and -2"
_UPDATE = "After an episode, for each pair's first visit: N ← N + 1, then Q ← Q + (G − Q)/N."
_RUNS = [[("A", 0, 2.0)], [("A", 0, 4.0)], [("A", 0, 9.0)]]


def hitting(*totals: int) -> dict[State, list[float]]:
    """Against a 4 with no usable ace, hitting is better at `totals` alone."""
    return {(total, 4, 0): [0, 1] if total in totals else [1, 0] for total in range(12, 22)}


def threshold(claim: str, *totals: int) -> Probe:
    shows = f"showing = 4, usable_ace = 0, and hitting is better at the sums {list(totals)}"
    return Probe(claim, lambda function: function(hitting(*totals), 4, 0), shows)


def chances(epsilon_greedy: Function, q_values: list[float], epsilon: float) -> Any:
    """A dict from action to probability is as good as a tuple."""
    row = plain(epsilon_greedy(list(q_values), epsilon))
    return tuple(row.get(a, 0.0) for a in range(len(q_values))) if isinstance(row, dict) else row


def probabilities(claim: str, q_values: list[float], epsilon: float) -> Probe:
    shows = f"q_values = {q_values}\nepsilon = {epsilon}"
    return Probe(claim, lambda function: chances(function, q_values, epsilon), shows)


EXERCISES = [
    Exercise(
        "epsilon_greedy",
        hints=(
            "Hand out ε evenly first. What is left, and which action gets it?",
            "Start with a list in which every action has the uniform share, and then add to one "
            "entry. Check that a tie still leaves a total of 1.",
        ),
        hidden="more actions, close values, many kinds of tie, and every ε from 0 to 1",
        probes=[
            probabilities("Every action shares in ε", [1.0, 5.0, 2.0, 0.0], 0.2),
            probabilities("The best value may be negative", [-3.0, -1.0], 0.5),
            probabilities("ε need not be a round number", [0.0, 1.0], 1 / 3),
            Probe(
                "With a tie, the probabilities still add up to 1",
                lambda function: float(sum(chances(function, [3.0, 3.0, 1.0, 1.0], 0.2))),
                shows="their sum for q_values = [3.0, 3.0, 1.0, 1.0], epsilon = 0.2",
            ),
        ],
    ),
    Exercise(
        "improve_policy",
        hints=(
            "Each state is a separate problem, and you have solved that problem.",
            "One call of `epsilon_greedy` for each entry of `q.items()` is enough. Each state has "
            "its own best action.",
        ),
        hidden="ties, ε = 0 and 1, and the improvement theorem on generated MDPs",
        probes=[
            Call("Each state has its own greedy action", q={"A": [0, 1], "B": [3, 2]}, epsilon=0.5),
            Call("Other states, and three actions", q={"C": [-1.0, -4.0, -2.0]}, epsilon=0.3),
        ],
    ),
    Maths(
        "convex_weight",
        symbols=("p", "eps", "n"),
        hints=(
            "The action can be picked in two ways: by the uniform part, or by its weight.",
            "Solve p = ε/n + (1 − ε)·w for w.",
        ),
        slips=(-0.550015517, 0.143153464),
    ),
    Maths(
        "other_action_weight",
        hints=(
            "How many actions share the other half?",
            "Solve p = ε/n + (1 − ε)·w for w, where p is one of n − 1 equal parts of 1/2.",
        ),
        slips=(0.527777778, 0.166666667),
    ),
    Maths(
        "improvement_gain",
        symbols=("eps", "w", "q1", "q2"),
        hints=(
            "Subtract the lesson's two equations. The uniform parts cancel.",
            "The gain is (1 − ε)·(max Q − Σ w(a)·Q(a)), and the two weights add up to 1.",
        ),
        slips=(0.0190722548, 0.00803010816),
    ),
    Exercise(
        "first_visit_returns",
        hints=(
            "Returns are easiest from the end. Which visit to a pair do you then meet last?",
            "Store the return under its pair at every step of a backward pass, with no test: each "
            "earlier visit then overwrites the later one.",
        ),
        hidden="long episodes, other kinds of state, and every γ from 0 to 1",
        probes=[
            Call("Later rewards count less", episode=[("A", 0, 1.0), ("B", 1, 4.0)], gamma=0.5),
            Call(
                "A pair counts once, and another action makes another pair",
                episode=[("A", 0, 1.0), ("A", 1, 2.0), ("A", 0, 4.0)],
                gamma=1.0,
            ),
            Probe(
                "A return of 0 is kept",
                lambda returns: len(plain(returns([("A", 0, 1.0), ("B", 1, 0.0)], 1.0))),
                shows="the number of pairs for episode = [('A', 0, 1.0), ('B', 1, 0.0)]",
            ),
        ],
    ),
    Exercise(
        "mc_exploring_starts",
        hints=(
            "Choose the first action before the loop over steps, and every later one inside it. "
            "Keep a count for each pair beside Q.",
            "Draw an index into `env.states`, since numpy turns a list of tuples into an array. "
            "Keep one count for each pair, and leave Q alone until the episode ends.",
        ),
        hidden="generated environments, in which your Q and every action are held against the "
        "episodes that you played",
        probes=[
            *learner_probes(),
            Probe(
                "The first state and action are uniform",
                starts,
                shows="400 episodes in two states, where reset() favours A and action 1 is best",
            ),
            Probe("Later actions are greedy", second_actions, shows=_TOLLS),
            Probe(
                "Each start has exactly the same probability",
                exact.starts,
                shows="every way that your draws can fall, with three states and three actions",
            ),
        ],
    ),
    Exercise(
        "mc_epsilon_soft",
        hints=(
            "Only the choice of starts and actions differs from exploring starts. `rng.choice` "
            "can draw an action from given probabilities.",
            "`rng.choice(n, p=...)` takes what `epsilon_greedy` returns. Ask it at every step, so "
            "that it sees the Q of this episode.",
        ),
        hidden="generated environments, in which your Q and every action are held against the "
        "episodes that you played",
        probes=[
            *learner_probes(1.0),
            Probe(
                "Episodes start where the environment puts them",
                lambda learn: sorted({s for s, _ in play(learn, ONE_ENTRANCE, 40, 1.0, 0.5)[1]}),
                shows="the first states of 40 episodes, when env.reset() always gives B",
            ),
            Probe(
                "With ε = 0 the actions are greedy",
                lambda learn: second_actions(learn, 0.0),
                shows=_TOLLS,
            ),
            Probe(
                "A non-greedy action has probability ε/n",
                exploring,
                shows="how often the worse of two actions is taken with epsilon = 0.8",
            ),
            Probe(
                "Every step draws its action afresh",
                mixing,
                shows="which of 8 episodes of 50 steps in A hold both actions, with epsilon = 0.7",
            ),
            Probe(
                "Each action has exactly its ε-greedy probability",
                lambda learn: exact.exploring(learn, 1 / 3),
                shows="every way that your draws can fall in two episodes, with epsilon = 1/3",
            ),
        ],
    ),
    Exercise(
        "q_history",
        hints=(
            "Go through the episodes once. What happens to a stored Q when you update it later?",
            "`dict(q)` still shares its rows with `q`, so later updates would change old "
            "snapshots. Copy each row, after episode number k counting from 1.",
        ),
        hidden="more states and actions, repeated pairs, and every γ from 0 to 1",
        probes=[
            Call(
                "The last checkpoint averages all the episodes",
                episodes=_RUNS,
                checkpoints=[3],
                gamma=1.0,
                n_actions=2,
            ),
            Call(
                "Earlier checkpoints keep their values",
                episodes=_RUNS,
                checkpoints=[1, 2],
                gamma=1.0,
                n_actions=2,
            ),
            Call(
                "Returns are discounted, from first visits",
                episodes=[[("A", 1, 1.0), ("A", 1, 4.0)]],
                checkpoints=[1],
                gamma=0.5,
                n_actions=2,
            ),
        ],
    ),
    Exercise(
        "stick_threshold",
        hints=(
            "Look at the sums from the top down.",
            "Come down from 21 and stop at the first sum that hits. Decide what to return if you "
            "never meet one.",
        ),
        hidden="every threshold, in tables with other cards and usable aces",
        probes=[
            threshold("The boundary is the first sum that sticks", 12, 13),
            threshold("A ragged policy's boundary is above its highest hit", 12, 13, 16),
            threshold("A policy that never hits gives 12"),
            threshold("A policy that hits on 21 gives 22", *range(12, 22)),
        ],
    ),
    Written(
        "why_boundary_moves",
        hints=(
            "Find the wrong states in the last figures. How different are their two actions?",
            "The mean of N returns with standard deviation σ is off by about σ/√N.",
        ),
    ),
]
