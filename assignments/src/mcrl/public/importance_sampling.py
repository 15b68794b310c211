"""Public checks and hints for the `importance_sampling` assignment."""

from typing import Any

from mcrl.mdp import distribution_fault
from mcrl.precision import TOLERANCE
from mcrl.public import Call, Exercise, Maths, Probe, Written

TARGET = {"A": (0.75, 0.25), "B": (1.0, 0.0)}
BEHAVIOR = {"A": (0.5, 0.5), "B": (0.25, 0.75)}
E1 = [("A", 0, 2.0), ("B", 0, 4.0), ("A", 1, 8.0)]
E2 = [("A", 1, 1.0), ("B", 1, 6.0)]
E3 = [("A", 0, 1.0), ("B", 0, -2.0), ("A", 0, 3.0), ("A", 0, 5.0)]
E4 = [("A", 0, 1.0), ("B", 1, 2.0), ("A", 0, 3.0)]
E5 = [("A", 1, -4.0), ("A", 0, 2.0), ("B", 0, 1.0)]
RARE = {"A": (0.5, 0.5), "B": (1e-15, 1 - 1e-15)}
SELDOM = {"A": (0.5, 0.5), "B": (0.00001, 0.99999)}
ONE_CHOICE, ONE_STEP, LOOP = ("pi", "b", "G1", "G2"), ("eps", "n"), ("p", "b", "k")
EXTREMES = "hundreds of steps, every γ from 0 to 1, and weights from 1e-30 to 1e6"


def estimate(
    claim: str,
    *episodes: object,
    target: object = TARGET,
    behavior: object = BEHAVIOR,
    gamma: float = 0.5,
) -> Call:
    return Call(claim, episodes=list(episodes), target=target, behavior=behavior, gamma=gamma)


TINY_WEIGHT = estimate("A tiny weight is not 0", [("A", 0, 2.0), ("B", 0, 4.0)], target=RARE)
V_PROBES = [
    estimate("One step gives one weight and one return", [("A", 0, 2.0)]),
    estimate("A repeated state counts from its first visit", E1),
    estimate("Each state has its own weights", E1, E3, E5, [("A", 1, 2.0)]),
    estimate("An episode of weight 0 is handled as the task says", E1, E2),
    estimate("A state may have no weight at all", E2),
    estimate("A first visit of weight 0 is still the first", E1, E4),
    estimate("A large weight counts in full", [("B", 0, 1.0)] * 6, [("B", 0, 5.0)]),
    estimate("A rare action gets its full ratio", E1, [("A", 0, 1.0)], behavior=SELDOM),
    estimate("A return of 0 counts too", [("A", 0, 2.0)], [("A", 0, 0.0)]),
    estimate("With γ = 0 only the next reward counts", E1, gamma=0.0),
]


def witness_verdict(witness: Any) -> str:
    try:
        rows = [tuple(witness[name][state]) for name in ("target", "behavior") for state in "AB"]
        if fault := next(filter(None, map(distribution_fault, rows)), None):
            return f"a row whose {fault}"
        (stop, go), (win, lose), (b_stop, b_go), (b_win, b_lose) = rows
    except (LookupError, TypeError, ValueError):
        return 'no "target" and "behavior" with two probabilities for each of "A" and "B"'
    routes = [(stop, b_stop, 0), (go * win, b_go and b_win, 2), (go * lose, b_go and b_lose, -2)]
    missing = [chance * gain for chance, possible, gain in routes if chance and not possible]
    if not missing:
        return "no bias: no episode goes missing"
    return "a bias of at least 0.1" if abs(sum(missing)) >= 0.1 - TOLERANCE else "a bias under 0.1"


EXERCISES = [
    Exercise(
        "covers",
        hints=(
            "A single bad pair of state and action settles it.",
            "Look for a counterexample, and return True only after the last state. Look rows up "
            "by state, as the two dicts may be in different orders.",
        ),
        hidden="more states and actions, with the gap anywhere",
        probes=[
            Call("A soft behavior covers any target", target=TARGET, behavior=BEHAVIOR),
            Call("One missing action breaks coverage", target=BEHAVIOR, behavior=TARGET),
            Call(
                "A rare action needs cover",
                target=TARGET | {"B": (1 - 1e-15, 1e-15)},
                behavior=TARGET,
            ),
            Call("A policy covers itself", target=TARGET, behavior=TARGET),
            Call("A tiny probability is not 0", target=TARGET, behavior=RARE),
            Call(
                "The states may come in any order",
                target=TARGET,
                behavior=dict(reversed(TARGET.items())),
            ),
            Call(
                "A third action needs cover too",
                target={"A": (0.5, 0.25, 0.25)},
                behavior={"A": (0.5, 0.5, 0.0)},
            ),
        ],
    ),
    Exercise(
        "importance_ratios",
        gives_weights=True,
        hints=(
            "The last entry has one factor. How does each entry follow from the next?",
            "ρ_{t:T−1} = π(A_t|S_t) / b(A_t|S_t) · ρ_{t+1:T−1}, and the empty product is 1.",
        ),
        hidden="hundreds of steps, and weights from 1e-30 to 1e6",
        probes=[
            Call(claim, episode=episode, target=TARGET, behavior=behavior)
            for claim, episode, behavior in (
                ("One step has one ratio", [("B", 0, 1.0)], BEHAVIOR),
                ("Each entry runs to the end of the episode", E1, BEHAVIOR),
                ("A zero ratio reaches back, but not forward", E4, BEHAVIOR),
                ("A rare action gets its full ratio", E1, SELDOM),
            )
        ],
    ),
    Maths(
        "ratio_working",
        symbols=("pi1", "pi2", "b1", "b2", "p1", "p2"),
        working=True,
        without=("p1", "p2"),
        hints=(
            "Four things happen in turn: an action, a move, an action, a move.",
            "P(episode) = Π_t P(A_t|S_t) · p(S_{t+1}, R_{t+1}|S_t, A_t).",
        ),
        slips=(0.641902829, 2.49705069),
    ),
    Maths(
        "coverage_bias",
        symbols=("pi1", "pi2", "pi3", "b1", "b2", "G1", "G2", "G3"),
        hints=(
            "Which actions can appear in the behavior's episodes?",
            "E_b[ρG] = Σ b(a) · π(a)/b(a) · G(a) over the actions with b(a) > 0.",
        ),
        slips=(0.0, 0.138483517),
        given={"pi3": "1 - pi1 - pi2", "b2": "1 - b1"},
    ),
    Exercise(
        "coverage_witness",
        hints=(
            "The MDP has three episodes. Keep the behavior from one that matters to the target.",
            "The bias is minus what the missing episodes are worth to the target. If the +2 and "
            "the −2 both go missing, they may cancel.",
        ),
        hidden="nothing more",
        probes=[Probe("The two policies bias the estimate", witness_verdict)],
    ),
    Written(
        "why_soft_behavior",
        hints=(
            "Try a 0 above the line of π/b, then below it. Can the second ever be sampled?",
            "Your `coverage_witness` is such a case. Did anything divide by zero there, and which "
            "episodes were in the average?",
        ),
    ),
    Exercise(
        "ordinary_is",
        hints=(
            "Each episode gives each state that it visits one term, from the earliest visit.",
            "Keep a total and a count for each state. The weight starts at that state's own first "
            "visit, not at the start of the episode.",
        ),
        hidden=f"exact unbiasedness, π = b, {EXTREMES}",
        probes=V_PROBES,
    ),
    Exercise(
        "weighted_is",
        hints=(
            "The terms are those of ordinary IS. Only what you divide by changes.",
            "Take your ordinary estimator, and add the weight where it added 1. Test the total "
            "against exactly 0: a total of 1e-30 is still data.",
        ),
        hidden=f"the exact bias, π = b, {EXTREMES}",
        probes=[*V_PROBES, TINY_WEIGHT],
    ),
    Maths(
        "one_episode_mean",
        symbols=ONE_CHOICE,
        hints=(
            "Simplify the estimate before you average it. Who chose the action?",
            "After one episode the estimate is ρG / ρ.",
        ),
        slips=(0.424670776, 0.422263799),
    ),
    Maths(
        "weighted_limit",
        symbols=ONE_CHOICE,
        hints=("The top and the bottom are both sample means.", "The limit is E_b[ρG] / E_b[ρ]."),
        slips=(0.421940517, 0.424988028),
    ),
    Exercise(
        "incremental_weighted_is",
        hints=(
            "Read each episode backwards. When does a step's ratio join the weight?",
            "Going backwards from W = 1, update the pair first and multiply its ratio into W "
            "afterwards. Once W is 0, no earlier step has anything to add.",
        ),
        hidden=f"π = b, {EXTREMES}",
        probes=[
            estimate("The last step has weight 1", [("A", 0, 2.0)]),
            estimate("A first update moves Q to the return", E1),
            estimate("An action that the target never takes is learned", E2),
            estimate("Every visit counts, by the later steps' ratios", E1, E3, E5),
            estimate("Steps before a zero ratio learn nothing", E1, E4),
            TINY_WEIGHT,
        ],
    ),
    Exercise(
        "effective_sample_size",
        hints=(
            "One sum is squared; the other is a sum of squares.",
            "Multiplying all the weights by one number must change nothing. So test for exactly "
            "0, and add no small constant to the denominator.",
        ),
        hidden="long lists, and weights from 1e-30 to 1e6",
        probes=[
            Call("Unequal weights are worth fewer samples", weights=[3.0, 1.0, 0.0]),
            Call("Zeros alone are worth none", weights=[0.0, 0.0]),
            Call("The weights' scale does not matter", weights=[1e-30, 1e-30]),
        ],
    ),
    Exercise(
        "weight_summary",
        gives_weights=True,
        hints=(
            "Sort the weights once: all four numbers are then easy to read off.",
            "Sort a copy once, largest first: the largest weight and the `top` few are then at "
            "its front. `statistics.median` handles an even count.",
        ),
        hidden="long lists, and weights from 1e-30 to 1e6",
        probes=[
            Call("The four numbers are right", weights=[1.0, 6.0, 0.0, 3.0], threshold=1.0, top=2),
            Call("A total of 0 gives a share of 0", weights=[0.0, 0.0], threshold=1.0, top=1),
            Call("Ties do not enlarge the top", weights=[2.0, 1.0, 2.0], threshold=1.5, top=1),
        ],
    ),
    Exercise(
        "running_estimates",
        hints=(
            "Two running sums are enough for both estimates.",
            "Add a pair after every episode, even one of weight 0. Do not call `ordinary_is` on "
            "each prefix: with 100,000 episodes that would take hours.",
        ),
        hidden=f"more episodes, {EXTREMES}",
        probes=[
            estimate("One episode gives one pair", E1),
            estimate("Each pair uses the episodes so far", E2, E1, E3),
            estimate("A weight of 0 leaves the weighted estimate as it was", E1, E2),
        ],
    ),
    Exercise(
        "spread_table",
        hints=(
            "Take one pair from each run. Which position holds the pair after n episodes?",
            "The estimates after n episodes are at index n − 1. `statistics.pstdev` and `np.std` "
            "divide by m; `statistics.stdev` does not.",
        ),
        hidden="more runs, and longer ones",
        probes=[
            Call(claim, runs=[[(0.0, 0.0), (9.0, 6.0)], [(4.0, 2.0), (3.0, 5.0)]], sizes=sizes)
            for claim, sizes in (
                ("Each size gets its two standard deviations", [1, 2]),
                ("The sizes keep their order", [2, 1]),
            )
        ],
    ),
    Maths(
        "step_mean",
        symbols=ONE_STEP,
        hints=(
            "There are two different ratios.",
            "Write the sum with one term for the greedy action and n − 1 equal terms for the "
            "rest. What cancels in each?",
        ),
        slips=(0.49137868, -0.148176766),
    ),
    Maths(
        "step_second_moment",
        symbols=ONE_STEP,
        hints=(
            "How many actions have each of the two ratios?",
            "Each action has b = 1/n, so its ratio is n times its probability under the target. "
            "The sum has one greedy term and n − 1 equal ones.",
        ),
        slips=(-0.0966028131, 1.88066604, -0.214191039, 1.0),
    ),
    Maths(
        "step_moment_value",
        hints=(
            "Put your numbers into your last answer.",
            "Work out the two ratios as numbers first. As a check, the result lies between 1 and "
            "the number of actions.",
        ),
        slips=(1.0, 12.664),
    ),
    Maths(
        "horizon_second_moment",
        symbols=("T",),
        hints=("W² is a product of squared ratios.", "For independent X and Y, E[XY] = E[X] E[Y]."),
        slips=(1.93517027, 1.00450603, 4.01804442),
    ),
    Maths(
        "largest_weight",
        hints=(
            "Start from the episode that makes only preferred moves. Can a detour beat it?",
            "With g preferred moves and m others, W = (0.925/0.25)^g · (0.025/0.25)^m.",
        ),
        slips=(1.23624186e34, 9493.18771),
    ),
    Written(
        "why_not_exponential",
        hints=(
            "Which episodes make the formula so large? Can they happen on the grid?",
            "Which episodes of 60 steps supply nearly all of the formula's value? Try to walk one "
            "of them on the grid.",
        ),
    ),
    Maths(
        "loop_term",
        symbols=("k",),
        hints=(
            "Only an episode that ends by going left has G ≠ 0. How many actions does it hold?",
            "The term is P_b(τ) · ρ(τ)² for that one episode τ.",
        ),
        slips=(0.0942288955, 0.0696613831, 0.00887908474),
    ),
    Maths(
        "loop_growth",
        symbols=LOOP,
        hints=(
            "Compare two episodes that differ by one loop.",
            "The factor is P_b(one more loop) · (that step's ratio)².",
        ),
        slips=(0.564189584, 2.33664343),
    ),
    Maths(
        "weighted_loop_estimate",
        symbols=LOOP,
        hints=("Which episodes have a positive weight?", "The estimate is Σ ρG / Σ ρ."),
        slips=(2.78402442, 1.44101277),
    ),
]
