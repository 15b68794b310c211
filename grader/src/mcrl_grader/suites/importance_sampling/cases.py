"""Inputs and references for the exercises of `importance_sampling` that are not estimators."""

from dataclasses import dataclass

import numpy as np

from mcrl.mdp import MDP, Episode, Outcome, Policy, State, distribution_fault
from mcrl_grader.api import Case, Draw, Expected, Wrong
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import episodes as plain
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import estimators
from mcrl_reference.batch import Batch
from mcrl_reference.enumeration import enumerate_episodes
from mcrl_reference.tables import divide

from .episodes import Generate, zero_ratios

FORK = MDP(
    {
        "A": ((Outcome(1.0, None, 0.0),), (Outcome(1.0, "B", 0.0),)),
        "B": ((Outcome(1.0, None, 2.0),), (Outcome(1.0, None, -2.0),)),
    },
    {"A": 1.0},
)


def one_gap(draw: Draw) -> Case:
    """Soft policies, except that half the time the behavior drops a single action."""
    target, behavior = cases.policies(draw)
    state = draw.choice(list(target))
    last = len(target[state]) - 1
    action = draw.choice((draw.integer(0, last), last))
    if draw.integer(0, 1):
        behavior[state] = _with_chance(behavior[state], action, 0.0)
    return {"target": target, "behavior": behavior}


def subtle_gap(draw: Draw) -> Case:
    """Harmless zeros, tiny probabilities, and the states in different orders."""
    target, behavior = cases.policies(draw, zeros=True)
    state = draw.choice(list(target))
    action = target[state].index(max(target[state]))
    kind = draw.choice(("covered", "gap", "rare behavior", "rare target"))
    if kind == "rare target":
        target[state] = _with_chance(target[state], action, cases.LIGHTEST)
    if kind != "covered":
        chance = cases.LIGHTEST if kind == "rare behavior" else 0.0
        behavior[state] = _with_chance(behavior[state], action, chance)
    return {"target": target, "behavior": dict(draw.shuffled(behavior.items()))}


def _with_chance(row: tuple[float, ...], action: int, chance: float) -> tuple[float, ...]:
    return tuple(chance if a == action else (1 - chance) / (len(row) - 1) for a in range(len(row)))


def one_episode(generate: Generate) -> Generate:
    """The same cases, as the arguments of `importance_ratios`."""

    def first(draw: Draw) -> Case:
        episodes, target, behavior, _ = generate(draw).values()
        return {"episode": episodes[0], "target": target, "behavior": behavior}

    return first


def each_zero(draw: Draw) -> Case:
    """One episode with a zero ratio at its start, in its middle or at its end, by `size`."""
    episodes, target, behavior, _ = zero_ratios(draw).values()
    with_zero = [steps for steps in episodes if not all(target[s][a] for s, a, _ in steps)]
    episode = with_zero[draw.size % len(with_zero)]
    return {"episode": episode, "target": target, "behavior": behavior}


def ratios(episode: Episode, target: Policy, behavior: Policy) -> Expected:
    found = estimators.importance_ratios(episode, target, behavior)
    return Expected(found, scale=cases.LIGHTEST, are_weights=True)


def return_ranges(draw: Draw) -> list[tuple[Case, dict[State, list[float]]]]:
    """Cases whose weights are all positive, each with every state's first-visit returns."""
    found = []
    for size in (3, 4, 6):
        case = cases.soft(Draw.seeded(draw.seed(), size))
        returns: dict[State, list[float]] = {}
        for episode in case["episodes"]:
            for state, gain in estimators.first_visit_prediction([episode], case["gamma"]).items():
                returns.setdefault(state, []).append(gain)
        found.append((case, returns))
    return found


@dataclass(frozen=True)
class Enumerated:
    """Every batch that can occur, and the mean that an estimate of the start state must have."""

    outcomes: list[tuple[float, Case]]
    mean: float


def unbiased(draw: Draw) -> list[Enumerated]:
    tiny = cases.tiny(draw, 2)
    return [Enumerated(tiny.outcomes(n), tiny.value(tiny.target)) for n in (1, 2)]


def biased(draw: Draw) -> list[Enumerated]:
    tiny = cases.tiny(draw, 2)
    pairs = tiny.outcomes(2)
    mean = sum(p * estimators.weighted_is(*case.values())[cases.START] for p, case in pairs)
    return [Enumerated(tiny.outcomes(1), tiny.value(tiny.behavior)), Enumerated(pairs, mean)]


def weights_of(*levels: float) -> Generate:
    """Lists of `size` + 1 weights, each from a tenth of one of `levels` up to that level."""

    def generate(draw: Draw) -> Case:
        count = 1 + draw.size
        return {"weights": [draw.choice(levels) * draw.integer(2, 20) / 20 for _ in range(count)]}

    return generate


def wild_weights(draw: Draw) -> Case:
    """One or more weights of every size, with zeros and ties among them."""
    return {"weights": weights_of(0, 1e-29, 1e-9, 10, 1e6)(draw)["weights"][1:]}


def summarised(generate: Generate) -> Generate:
    """The same weights, with a threshold that often equals one of them, and a `top`."""

    def case(draw: Draw) -> Case:
        weights = generate(draw)["weights"]
        threshold = draw.choice((draw.choice(weights), max(weights), 1e-6, 2.5))
        return {"weights": weights, "threshold": threshold, "top": draw.integer(1, len(weights))}

    return case


def split_tie(draw: Draw) -> Case:
    """Every weight occurs twice, and `top` takes only one of the two smallest."""
    weights = weights_of(10)(draw)["weights"] * 2
    return {"weights": weights, "threshold": max(weights), "top": len(weights) - 1}


def many_weights(draw: Draw) -> Case:
    return {"weights": caps.rising(draw)}


def many_summarised(draw: Draw) -> Case:
    return many_weights(draw) | {"threshold": 5.0, "top": draw.size - 2}


def summary(weights: list[float], threshold: float, top: int) -> Expected:
    ranked = np.sort(weights)
    median = (ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2
    share = ranked[-top:].sum() / (ranked.sum() or 1)
    figures = (median, ranked[-1], (ranked < threshold).mean(), share)
    return Expected([float(figure) for figure in figures], scale=cases.LIGHTEST, are_weights=True)


def one_start(generate: Generate) -> Generate:
    """The same cases, with a step from one state put before every episode."""

    def started(draw: Draw) -> Case:
        case = generate(draw)
        state, row = next(iter(case["behavior"].items()))
        actions = [a for a, chance in enumerate(row) if 0 < chance <= case["target"][state][a]]
        for episode in case["episodes"]:
            episode.insert(0, (state, draw.choice(actions), plain.reward(draw)))
        return case

    return started


def running(episodes: list[Episode], target: Policy, behavior: Policy, gamma: float) -> Expected:
    batch = Batch.from_episodes(episodes)
    _, starts = np.unique(batch.episode, return_index=True)
    weights = batch.ratios(target, behavior)[starts]
    totals = (weights * batch.returns(gamma)[starts]).cumsum()
    pairs = np.c_[totals / np.arange(1, len(totals) + 1), divide(totals, weights.cumsum())]
    return Expected(pairs.tolist(), scale=max(1.0, float(weights.max())))


def runs_case(draw: Draw) -> Case:
    length = 1 + plain.length(draw)
    runs = [
        [(plain.reward(draw), plain.reward(draw)) for _ in range(length)]
        for _ in range(draw.integer(2, 5))
    ]
    return {"runs": runs, "sizes": [draw.integer(1, length) for _ in range(min(4, draw.size))]}


def many_runs(draw: Draw) -> Case:
    return {"runs": [[(value, -2 * value)] for value in caps.rising(draw)], "sizes": [1]}


def long_runs(draw: Draw) -> Case:
    runs = [[(sign * value, value + sign) for value in caps.rising(draw)] for sign in (1, -1)]
    return {"runs": runs, "sizes": [1, draw.size]}


def spreads(runs: list[list[tuple[float, float]]], sizes: list[int]) -> Expected:
    table = np.std(runs, axis=0)[np.subtract(sizes, 1)]
    # E[x²] − E[x]² is a right method, and the root of its rounding error is about 1e-8 of x.
    return Expected(table.tolist(), scale=float(np.abs(runs).max()))


def fork_policy(witness: dict[str, dict[str, list[float]]], name: str) -> Policy:
    """One of a witness's two policies. Raises Wrong if it is not a policy for FORK."""
    if name not in witness:
        raise Wrong(f'The dict has no "{name}" entry.')
    for state in map(str, FORK.states):
        row = witness[name].get(state, [])
        if len(row) != FORK.n_actions:
            raise Wrong(f'The {name} needs two probabilities for state "{state}".')
        if fault := distribution_fault(row):
            raise Wrong(f'In state "{state}", the {name}\'s {fault}.')
    return {state: tuple(witness[name][str(state)]) for state in FORK.states}


def fork_bias(target: Policy, behavior: Policy) -> float:
    """E_b[ρG] − V^π, which lacks exactly the episodes that the behavior cannot produce."""
    return sum(
        -chance * reward
        for chance, episode in enumerate_episodes(FORK, target)
        if not all(behavior[state][action] for state, action, _ in episode)
        for _, _, reward in episode
    )
