"""Public checks and hints for the `investigations` assignment.

A probe does not know whose puzzle an answer is for, so it says only what holds in every puzzle.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from mcrl.envs import witnesses
from mcrl.envs.witnesses import Input, Unusable
from mcrl.mdp import MDP, Policy, State
from mcrl.public import Call, Exercise, Probe, Witness, Written
from mcrl.values import plain, show

Table = dict[State, float]


def _form(claim: str, describe: Callable[[Any], str]) -> list[Probe]:
    def observe(answer: Any) -> str:
        try:
            return describe(plain(answer))
        except Unusable as fault:
            return str(fault)

    return [Probe(claim, observe)]


def _maze_episodes(answer: Any) -> str:
    episodes = witnesses.read_episodes(answer)
    if any(episode[0][0] != "A" for episode in episodes):
        return "an episode that does not begin in A"
    if any(s not in tuple("ABCDEF") or a > 1 for episode in episodes for s, a, _ in episode):
        return "a state or an action that the maze does not have"
    return "episodes from A, in the maze's states and actions"


def _behavior(answer: Any) -> str:
    if all(max(row) - min(row) < 0.02 for row in witnesses.read_casino_behavior(answer).values()):
        return "the uniform policy"
    return "a policy that takes every action, some more than others"


def _rewards(world: MDP, *, last: bool) -> set[float]:
    return {
        reward
        for actions in world.transitions.values()
        for outcomes in actions
        for _, after, reward in outcomes
        if (after is None) == last
    }


def _world_against_weighted(answer: Any) -> str:
    world = witnesses.read_world(answer)
    if len(_rewards(world, last=True)) == 1 and _rewards(world, last=False) <= {0}:
        return "a world in which every episode has the same return"
    return "a world that is well formed"


def _world_against_per_decision(answer: Any) -> str:
    world = witnesses.read_world(answer)
    if _rewards(world, last=False) <= {0}:
        return "a world that pays only at the last step"
    if min(_rewards(world, last=False) | _rewards(world, last=True)) < -1e-5:
        return "a world with a negative reward"
    return "a world that is well formed, with no negative reward"


def _count(answer: Any) -> str:
    witnesses.read_count(answer)
    return "a whole number"


def _chain_episodes(answer: Any) -> str:
    episodes = witnesses.read_episodes(answer)
    routes = {tuple((state, action) for state, action, _ in episode) for episode in episodes}
    a, b = ("A", 0), ("B", 0)
    if not routes <= {(a,), (a, b), (b,)}:
        return "an episode that the chain cannot give"
    if routes == {(b,)}:
        return "no visit to A"
    if not routes >= {(a, b), (b,)}:
        return "a batch on which the two methods agree about A"
    return "a batch on which the two methods can differ about A"


def _of_inputs(describe: Callable[[list[Input]], str], vet: Any) -> str:
    try:
        return describe(witnesses.read_inputs(plain(vet([]))))
    except Unusable as fault:
        return str(fault)


def _discounting(inputs: list[Input]) -> str:
    if any(given["gamma"] < 1 and max(map(len, given["episodes"])) > 1 for given in inputs):
        return "an input on which γ can matter"
    return "only inputs with γ = 1, or with episodes of one step"


def _weighting(inputs: list[Input]) -> str:
    if any(given["target"] != given["behavior"] for given in inputs):
        return "an input on which the weights can matter"
    return "only inputs whose target is their behavior"


def _verdict(trials: list[tuple[Input, Table]], vet: Any) -> str:
    verdict = plain(vet(deepcopy(trials)))
    if isinstance(verdict, int) and verdict in (0, 1):
        return "accepted" if verdict else "rejected"
    return f"{show(verdict, 40)}, which is neither True nor False"


def _verdict_on_nonsense(vet: Any) -> str:
    def judged(inputs: list[Input]) -> str:
        return _verdict([(given, dict.fromkeys(given["target"], 1e6)) for given in inputs], vet)

    return _of_inputs(judged, vet)


# The trials are stored: an estimator that could run a student's own inputs would be an answer.
_EVEN: Policy = {"A": (0.5, 0.5)}
_ONE_STEP = Input(episodes=[[("A", 0, 3.0)]], target=_EVEN, behavior=_EVEN, gamma=0.9)
_TWO_VISITS = Input(
    episodes=[[("A", 0, 1.0), ("A", 1, 4.0)], [("B", 1, 3.0)]],
    target={"A": (0.75, 0.25), "B": (1.0, 0.0)},
    behavior={"A": (0.5, 0.5), "B": (0.5, 0.5)},
    gamma=0.5,
)


def _trial(claim: str, values: Table) -> Probe:
    """An estimator that is right on `_ONE_STEP`, and gives `values` on `_TWO_VISITS`."""
    trials: list[tuple[Input, Table]] = [(_ONE_STEP, {"A": 3.0}), (_TWO_VISITS, values)]
    shows = "\n".join(f"input = {given}\nV = {table}" for given, table in trials)
    return Probe(claim, partial(_verdict, trials), shows)


_BATCHES = (
    ("One episode, in which no state recurs", [[("X", 0, 1.0), ("Y", 0, 4.0)]], 0.5),
    (
        "Episodes that meet in a state",
        [[("X", 0, 1.0), ("Y", 1, 2.0)], [("Y", 0, 8.0)], [("X", 1, 3.0), ("Y", 0, 8.0)]],
        1.0,
    ),
    ("A state that recurs", [[("X", 0, 1.0), ("Y", 0, 2.0), ("X", 0, 4.0)], [("Y", 0, 0.0)]], 0.5),
    ("A state that leads to itself", [[*[("X", 0, 1.0)] * 5, ("Y", 0, 2.0)], [("X", 0, 5.0)]], 1.0),
)
_BATCH_PROBES = [Call(claim, episodes=episodes, gamma=gamma) for claim, episodes, gamma in _BATCHES]
_AT_SCALE = "more episodes, other kinds of state, and γ from 0 to 1"
_IN_MAZE = _form("The episodes are well formed", _maze_episodes)
_OF_MAZE = "whether they can happen in your maze, expose the bug, and are the smallest that do"
_IN_CHAIN = _form("The episodes are well formed, and can set the methods apart", _chain_episodes)
_OF_CHAIN = "whether they can happen in your chain, and each method's exact error"
_IS_COUNT = _form("The answer is a number of episodes", _count)

EXERCISES = [
    Witness(
        "prediction_witness",
        hints=(
            "Run the loop by hand on a few made-up episodes. From which step does the score count?",
            "Once you know what an episode must contain, look for the shortest whole route that "
            "contains it. The target plays no part here, so any action may be taken.",
        ),
        hidden=_OF_MAZE,
        probes=_IN_MAZE,
    ),
    Witness(
        "ordinary_witness",
        hints=(
            "A weight of 0 adds nothing to the sum. What else does the estimate depend on?",
            "0 divided by any count is 0. So an episode that triggers the bug may need company "
            "before the bug shows.",
        ),
        hidden=_OF_MAZE,
        probes=_IN_MAZE,
    ),
    Witness(
        "weighted_witness",
        hints=(
            "For a state in the middle of an episode, write down the weight that the suspect "
            "uses, and the one that it should use.",
            "A weighted mean does not change if all its weights are multiplied by one number, and "
            "no weights can change it if all its returns are equal. You must escape both at once.",
        ),
        hidden=_OF_MAZE,
        probes=_IN_MAZE,
    ),
    Exercise(
        "vet_estimator",
        hints=(
            "Keep the two jobs apart. To judge, compute the right V for whatever input you are "
            "given. The thought goes into inputs on which a mistake would change V.",
            "Go through the states, actions, rewards, γ, weights, lengths and episodes. For each, "
            "try zero, negative, tiny, huge, many and repeated, where that makes sense. Weights "
            "matter only between visits whose returns differ.",
        ),
        hidden="all 23 estimators",
        probes=[
            Probe(
                "With no trials, it returns inputs within the limits",
                partial(_of_inputs, lambda _: "inputs that can be run"),
            ),
            _trial("A right estimator that lists every state is accepted", {"A": 3.4, "B": 0.0}),
            _trial("So is one that leaves out the states with no weight", {"A": 3.4}),
            _trial("So is one that is too high by 1e-9", {"A": 3.400000001, "B": 1e-9}),
            _trial("One that is too high by 0.01 is rejected", {"A": 3.41, "B": 0.0}),
            _trial("One that is too low by 0.01 is rejected", {"A": 3.39, "B": 0.0}),
            Probe(
                "On your own inputs, one that always gives a million is rejected",
                _verdict_on_nonsense,
            ),
            Probe("Your inputs test the weights", partial(_of_inputs, _weighting)),
            Probe("Your inputs test the discount", partial(_of_inputs, _discounting)),
        ],
    ),
    Witness(
        "good_behavior",
        hints=(
            "Begin with one table alone. Write E_b[(ρG)²] as a sum over its three actions, and "
            "see how each term depends on b. An action whose mean is 0 still adds to it.",
            "Over probabilities b_a, the sum of c_a / b_a is least when b_a is in proportion to "
            "√c_a. Seen from the lobby, a table is one more action with a second moment.",
        ),
        hidden="the exact variance in your casino",
        probes=_form("The policy is well formed, and takes every action", _behavior),
    ),
    Witness(
        "ordinary_wins",
        hints=(
            "One state is enough. Ordinary IS is unbiased, so all of its error is variance.",
            "Ordinary IS averages the products ρG. The ratios are given to you, but the returns "
            "are yours to choose.",
        ),
        hidden="your world's exact value, and both exact errors",
        probes=_form("The world is well formed", _world_against_weighted),
    ),
    Witness(
        "per_decision_loses",
        hints=(
            "In a world of two steps, write out both estimates. Which reward do they weight "
            "differently?",
            "Ordinary IS sees only each episode's total. Choose the totals first, and then move "
            "some of each from the last step to the first.",
        ),
        hidden="your world's exact value, and both exact variances",
        probes=_form("The world is well formed", _world_against_per_decision),
    ),
    Witness(
        "episodes_for_casino",
        hints=(
            "List every episode of the casino, with its probability under b, its ρ and its G.",
            "For an unbiased mean of n independent terms, the mean squared error is one term's "
            "variance over n. The variance is not the second moment, and 0.1 bounds the root.",
        ),
        hidden="whether the number is right",
        probes=_IS_COUNT,
    ),
    Witness(
        "episodes_for_loop",
        hints=(
            "Which episodes have a positive weight, and what can the estimate be after n episodes?",
            "The chance q of a positive weight satisfies an equation in q itself: think about the "
            "first step, and about what is left after one loop.",
        ),
        hidden="whether the number is right",
        probes=_IS_COUNT,
    ),
    Exercise(
        "batch_monte_carlo",
        hints=(
            "Write down the sum of one state's errors. No other state's value is in it.",
            "Setting that sum to 0 gives V directly, with no step size and no sweeps.",
        ),
        hidden=_AT_SCALE,
        probes=_BATCH_PROBES,
    ),
    Exercise(
        "batch_td",
        hints=(
            "The sum of one state's TD errors is linear in V. There is one such equation for each "
            "state.",
            "With N(s) visits to s, N(s, s′) moves from s to s′ and rewards that total R(s), "
            "N(s) V(s) − γ Σ N(s, s′) V(s′) = R(s). numpy can solve such a system.",
        ),
        hidden=_AT_SCALE,
        probes=_BATCH_PROBES,
    ),
    Witness(
        "td_closer",
        hints=(
            "Work out the true V(A) first. Then ask what an episode that begins in B changes in "
            "each method.",
            "TD's V is the true value of the chain whose probabilities are the frequencies in "
            "your batch.",
        ),
        hidden=_OF_CHAIN,
        probes=_IN_CHAIN,
    ),
    Witness(
        "monte_carlo_closer",
        hints=(
            "Get Monte Carlo right first, and then add episodes that only TD takes notice of.",
            "A sample's mean is exact when each kind of episode has its true share of the sample.",
        ),
        hidden=_OF_CHAIN,
        probes=_IN_CHAIN,
    ),
    Written(
        "why_td_differs",
        hints=(
            "In your chain, why is an episode that begins in B any evidence about A?",
            "Think of an agent that cannot see everything, so that two situations look the same.",
        ),
    ),
]
