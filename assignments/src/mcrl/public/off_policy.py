"""Public checks of per-decision importance sampling, off-policy control and their experiments."""

from mcrl.public import Call, Exercise, Maths, Written

BEHAVIOR = {"A": (0.25, 0.75), "B": (0.8, 0.2)}
TARGET = {"A": (0.5, 0.5), "B": (0.4, 0.6)}
STRICT_TARGET = {"A": (0.5, 0.5), "B": (0.0, 1.0)}


def estimate(claim: str, *episodes: object, target: object = TARGET, gamma: float = 0.5) -> Call:
    return Call(claim, episodes=list(episodes), target=target, behavior=BEHAVIOR, gamma=gamma)


def control(
    claim: str, *episodes: object, q0: float = 0.0, behavior: object = BEHAVIOR, gamma: float = 0.5
) -> Call:
    return Call(claim, blank=q0, episodes=list(episodes), behavior=behavior, gamma=gamma, q0=q0)


EXERCISES = [
    Exercise(
        "per_decision_is",
        hints=(
            "Write out the sum for three steps. Which factor do all of its terms share?",
            "Going backwards, G̃_t = ρ_t (R_{t+1} + γ G̃_{t+1}), with G̃_T = 0. "
            "Keep the value from each state's earliest step.",
        ),
        hidden="long episodes, every γ, extreme weights, and the exact mean and variance",
        probes=[
            estimate("A reward carries its own step's ratio", [("A", 0, 3)]),
            estimate("A reward carries no later ratio", [("A", 0, 1), ("B", 1, 4)]),
            estimate("A step that pays 0 still has a ratio", [("A", 0, 0), ("B", 1, 4)]),
            estimate("Only the first visit counts", [("A", 0, 1), ("B", 1, 4), ("A", 0, 2)]),
            estimate(
                "A state's estimate is the mean over the episodes that visit it",
                [("A", 0, 3)],
                [("A", 1, 6), ("B", 0, 2)],
            ),
            estimate(
                "A zero ratio spares the earlier rewards, and its episode still counts",
                [("A", 0, 1), ("B", 0, 4)],
                [("B", 1, 2)],
                target=STRICT_TARGET,
            ),
            estimate(
                "A first visit after a zero ratio starts afresh",
                [("B", 0, 4), ("A", 0, 1)],
                target=STRICT_TARGET,
            ),
            Call(
                "A large weight is used as it is",
                episodes=[[("A", 0, 0), ("A", 0, 1)]],
                target={"A": (1.0, 0.0)},
                behavior={"A": (0.001, 0.999)},
                gamma=1.0,
            ),
            Call(
                "A tiny weight is used as it is",
                episodes=[[("A", 0, 1e10)]],
                target={"A": (5e-11, 1 - 5e-11)},
                behavior={"A": (0.5, 0.5)},
                gamma=1.0,
            ),
            estimate(
                "At γ = 0 only the first reward counts", [("A", 0, 1), ("B", 1, 4)], gamma=0.0
            ),
            estimate("An episode counts each time it occurs", *[[("A", 0, r)] for r in (3, 3, 6)]),
        ],
    ),
    Maths(
        "cut_short_working",
        symbols=("pi0", "b0", "pi1", "b1", "x", "y"),
        working=True,
        without=("b0", "b1", "pi1"),
        given_start="b0*b1 * (pi0/b0) * (pi1/b1) * x"
        " + b0*(1-b1) * (pi0/b0) * ((1-pi1)/(1-b1)) * x"
        " + (1-b0)*b1 * ((1-pi0)/(1-b0)) * (pi1/b1) * y"
        " + (1-b0)*(1-b1) * ((1-pi0)/(1-b0)) * ((1-pi1)/(1-b1)) * y",
        hints=(
            "In each term, the behavior's probabilities meet the denominators of the ratios.",
            "Two terms share x and two share y. What do a step's probabilities add up to?",
        ),
        slips=(0.362127586,),
    ),
    Written(
        "why_cut_short",
        hints=(
            "Stop just before a later action is chosen. What is known, and what does it depend on?",
            "Work out E_b[ρ_j | everything up to S_j], and use E[XY] = E[X · E[Y | history]].",
        ),
    ),
    Exercise(
        "mse_by_state",
        hints=(
            "Fix one state and one checkpoint, and collect one number from each run.",
            "Loop over the states of `truth`, not of the tables, and read with `table.get(state, "
            "0)`. The run is the first index and the checkpoint the second.",
        ),
        hidden="more states, runs and checkpoints",
        probes=[
            Call(
                "Errors are squared, then averaged",
                estimates=[[{"A": 1}], [{"A": 5}]],
                truth={"A": 2},
            ),
            Call(
                "Each checkpoint has its own error",
                estimates=[[{"A": 5}, {"A": 4}, {"A": 2}], [{"A": 1}, {"A": 2}, {"A": 3}]],
                truth={"A": 2},
            ),
            Call(
                "A missing estimate is 0",
                estimates=[[{"A": 1}], [{"A": 1, "B": 4}]],
                truth={"A": 2, "B": 3},
            ),
        ],
    ),
    Written(
        "why_worst_states",
        hints=(
            "With a deterministic target, a weight at distance d can take only two values.",
            "Write each estimator's error in terms of d and V(s). How does |V| change with d?",
        ),
    ),
    Exercise(
        "variance_by_state",
        hints=(
            "Collect a state's estimate from every run, and find their mean first.",
            "Collect all M values of a state first, zeros included. `statistics.variance` divides "
            "by M − 1; `np.var` does so only with `ddof=1`.",
        ),
        hidden="more states and runs",
        probes=[
            Call("Two runs give a sample variance", estimates=[{"A": 1}, {"A": 5}], states=["A"]),
            Call(
                "A missing estimate is 0",
                estimates=[{"A": 1}, {"A": 2, "B": 3}, {"A": 6, "B": 6}],
                states=["A", "B"],
            ),
        ],
    ),
    Exercise(
        "off_policy_control",
        hints=(
            "Which of G, W, C and Q start afresh with each episode, and which carry over?",
            "A pair's first update has W/C = 1. Give each state a row of its own, since "
            "`dict.fromkeys(states, row)` shares one, and test for greedy only after the update.",
        ),
        hidden="long greedy tails, many episodes, more actions, and every γ from 0 to 1",
        probes=[
            control("A first return replaces q0, which the others keep", [("A", 1, 3)], q0=-10.0),
            control("A greedy tail passes its return back", [("A", 0, 1), ("B", 1, 4)]),
            control(
                "Returns are weighted by 1/b of the later actions",
                [("A", 0, 1), ("B", 1, 4)],
                [("A", 0, 9)],
            ),
            control("Every visit counts", [("A", 0, 4), ("A", 0, 2), ("A", 0, 1)]),
            control(
                "An action that is not greedy is updated, and then its episode is left",
                [("B", 0, 5)],
                [("A", 0, 1), ("B", 1, 2)],
                [("A", 0, 7)],
            ),
            control(
                "The greedy action is that of the updated Q",
                [("B", 0, 2)],
                [("A", 0, 1), ("B", 1, 6)],
                [("A", 1, 1), ("B", 1, -4)],
            ),
            control("An untried action can be greedy", [("A", 0, 1), ("B", 1, 4)], q0=10.0),
            control("A value of 0 can be the best", [("A", 0, 1), ("B", 1, -4)]),
            control(
                "A third action can be the best",
                [("B", 2, 5)],
                [("A", 0, 1), ("B", 0, 2)],
                behavior=dict.fromkeys("AB", (0.5, 0.25, 0.25)),
            ),
            control("At γ = 0 a return is one reward", [("A", 0, 1), ("B", 1, 4)], gamma=0.0),
            control(
                "A large weight is used as it is",
                [("A", 0, 8), ("A", 0, 2), ("A", 0, 1)],
                behavior={"A": (0.001, 0.999)},
            ),
        ],
    ),
    Maths(
        "expected_updates",
        symbols=("T",),
        hints=(
            "What must be true of the last k actions for the step before them to be updated?",
            "If an action is greedy with probability g, that chance is g^k. Add up the T chances.",
        ),
        # Leaving out eps/n gives a formula that is right for some variants, so it is not listed.
        slips=(0.530725211, 13.3333333),
    ),
]
