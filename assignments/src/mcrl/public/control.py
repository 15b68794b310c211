"""The public checks of `control`."""

from typing import Any

from mcrl.mdp import State
from mcrl.public import Call, Exercise, Maths, Probe, Written, learners
from mcrl.public.deferred import exact
from mcrl.values import plain

_TOLLS = "the second action of late episodes, when actions 0, 1 and 2 always pay -3, -1 and -2"
_RUNS = [[("A", 0, 2.0)], [("A", 0, 4.0)], [("A", 0, 9.0)]]


def hitting(*totals: int) -> dict[State, list[float]]:
    """Against a 4 with no usable ace, hitting is better at `totals` alone."""
    return {(total, 4, 0): [0, 1] if total in totals else [1, 0] for total in range(12, 22)}


def threshold(claim: str, *totals: int) -> Probe:
    shows = f"showing = 4, usable_ace = 0, and hitting is better at the sums {list(totals)}"
    return Probe(claim, lambda function: function(hitting(*totals), 4, 0), shows)


def chances(epsilon_greedy: Any, q_values: list[float], epsilon: float) -> Any:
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
            *learners.common_probes(),
            Probe(
                "The first state and action are uniform",
                learners.starts,
                shows="400 episodes in two states, where reset() favours A and action 1 is best",
            ),
            Probe("Later actions are greedy", learners.second_actions, shows=_TOLLS),
            Probe(
                "Each start has exactly the same probability",
                exact("starts"),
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
            *learners.common_probes(1.0),
            Probe(
                "Episodes start where the environment puts them",
                learners.first_states,
                shows="the first states of 40 episodes, when env.reset() always gives B",
            ),
            Probe(
                "With ε = 0 the actions are greedy",
                lambda learn: learners.second_actions(learn, 0.0),
                shows=_TOLLS,
            ),
            Probe(
                "A non-greedy action has probability ε/n",
                learners.exploring,
                shows="how often the worse of two actions is taken with epsilon = 0.8",
            ),
            Probe(
                "Every step draws its action afresh",
                learners.mixing,
                shows="which of 8 episodes of 50 steps in A hold both actions, with epsilon = 0.7",
            ),
            Probe(
                "Each action has exactly its ε-greedy probability",
                lambda learn: exact("exploring")(learn, 1 / 3),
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
