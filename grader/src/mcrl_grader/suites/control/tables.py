"""Cases and judges for the exercises of `control` that need no environment."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from hypothesis import strategies as st

from mcrl.envs import random_mdp, random_policy, soften
from mcrl.mdp import MDP, Episode, State
from mcrl_grader.api import AnyState, Case, Draw, Number, difference, show, tolerance
from mcrl_grader.suites.shared import caps
from mcrl_grader.suites.shared import episodes as generate
from mcrl_grader.suites.shared.learner_trace import Learner, first_returns
from mcrl_grader.suites.shared.strategies import hundredths, seeds
from mcrl_grader.suites.shared.worlds import CLOSE_PAIRS
from mcrl_reference.exact import action_values, optimal_policy, state_values

Row = list[Number] | dict[int, Number]
Rows = dict[AnyState, Row]
SUMS = range(12, 22)
_CLOSE = dict(enumerate(CLOSE_PAIRS, 17))  # by threshold, the columns whose choices are all close


def distinct_values(draw: Draw, n_actions: int) -> list[float]:
    """Whole, close together or far apart, and of either sign or both."""
    step, low = draw.choice((1.0, 0.25, 0.001)), draw.choice((0.0, -20.0, -1.0))
    if draw.integer(0, 3) == 3:
        step, low = 1000.0, -50_000.0
    return draw.shuffled(round(low + step * rank, 3) for rank in range(n_actions))


def tied_values(draw: Draw, n_actions: int) -> list[float]:
    """Two or more share the best value, which is often 0."""
    best, ties = draw.choice((0.0, 2.0, -1.5)), draw.integer(2, n_actions)
    return draw.shuffled([best] * ties + [best - draw.integer(1, 2)] * (n_actions - ties))


def close_values(draw: Draw, n_actions: int, pair: Sequence[float]) -> list[float]:
    """The best is barely so, and is neither the first nor the last."""
    best = draw.integer(1, n_actions - 2)
    return [pair[action == best] for action in range(n_actions)]


def _untried(_: Draw, n_actions: int) -> list[float]:
    return [0.0] * n_actions


def _epsilon(draw: Draw) -> float:
    return draw.choice((0.2, 0.5, 0.1, 1 / 3, draw.integer(1, 1012) / 1013))


def one_best(draw: Draw, epsilon: float | None = None) -> Case:
    values = distinct_values(draw, draw.integer(2, 2 + draw.size))
    return {"q_values": values, "epsilon": _epsilon(draw) if epsilon is None else epsilon}


def barely_best(draw: Draw, epsilon: float, pair: Sequence[float]) -> Case:
    return {"q_values": close_values(draw, 3 + draw.size, pair), "epsilon": epsilon}


def close_table(draw: Draw) -> Case:
    q = {state: close_values(draw, 4, pair) for state, pair in enumerate(3 * CLOSE_PAIRS)}
    return {"q": q, "epsilon": 0.2}


def several_best(draw: Draw) -> Case:
    values = tied_values(draw, draw.integer(2, 2 + draw.size))
    return {"q_values": values, "epsilon": draw.choice((_epsilon(draw), _epsilon(draw), 0.0))}


def table(draw: Draw) -> Case:
    n_actions = draw.integer(2, 4)
    rows = (distinct_values, distinct_values, tied_values, _untried)
    q = {state: draw.choice(rows)(draw, n_actions) for state in generate.states(draw)}
    return {"q": q, "epsilon": draw.choice((_epsilon(draw), _epsilon(draw), 0.0, 1.0))}


def as_tuple(row: Row, n_actions: int) -> tuple[float, ...]:
    if isinstance(row, list):
        return tuple(row)
    return tuple((dict.fromkeys(range(n_actions), 0.0) | row).values())


def soft_fault(row: Row, n_actions: int, epsilon: float) -> str | None:
    chances = as_tuple(row, n_actions)
    if len(chances) != n_actions:
        return f"there are {n_actions} actions, but {len(chances)} probabilities."
    if abs(sum(chances) - 1) > n_actions * tolerance():
        return f"the probabilities add up to {sum(chances):.10g}, not 1."
    if (least := min(chances)) < epsilon / n_actions - tolerance():
        return (
            f"action {chances.index(least)} has probability {least:.10g}, but exploring alone "
            f"gives each action {epsilon / n_actions:.10g}."
        )
    return None


def greedy_fault(row: Row, values: Sequence[float], epsilon: float) -> str | None:
    """Why `row` is not ε-greedy for `values`, however ties are shared."""
    if fault := soft_fault(row, len(values), epsilon):
        return fault
    floor = epsilon / len(values)
    for action, chance in enumerate(as_tuple(row, len(values))):
        if values[action] < max(values) and chance > floor + tolerance():
            return (
                f"action {action} is not greedy, so its probability is {floor:.10g}, "
                f"not {chance:.10g}."
            )
    return None


def judge_row(case: Case, row: Row) -> str | None:
    return greedy_fault(row, case["q_values"], case["epsilon"])


def states_fault(case: Case, policy: Rows) -> str | None:
    if odd := set(policy) ^ set(case["q"]):
        return f"state {show(min(odd, key=repr))} is in only one of q and the policy."
    return None


def judge_policy(case: Case, policy: Rows) -> str | None:
    if fault := states_fault(case, policy):
        return fault
    for state, values in case["q"].items():
        if fault := greedy_fault(policy[state], values, case["epsilon"]):
            return f"in state {show(state)}, {fault}"
    return None


class Improvement(NamedTuple):
    """An ε-soft policy's exact Q as the arguments of a call, and its exact V."""

    mdp: MDP
    case: Case
    values: dict[State, float]


@st.composite
def improvements(draw: st.DrawFn) -> list[Improvement]:
    """Some ε-soft policy and the best one, which nothing but ε-greedy can match."""
    n_states, n_actions = draw(st.integers(2, 5)), draw(st.integers(2, 3))
    mdp = random_mdp(draw(seeds), n_states, n_actions, draw(st.sampled_from((0.9, 1.0))))
    epsilon = draw(hundredths(5, 60))
    found = []
    for policy in (soften(random_policy(mdp, draw(seeds)), epsilon), optimal_policy(mdp, epsilon)):
        q = {state: list(row) for state, row in action_values(mdp, policy).items()}
        found.append(Improvement(mdp, {"q": q, "epsilon": epsilon}, state_values(mdp, policy)))
    return found


def _any_action(draw: Draw, n_actions: int) -> dict[State, tuple[float, ...]]:
    return dict.fromkeys(generate.states(draw), (1 / n_actions,) * n_actions)


def no_repeats(draw: Draw) -> Case:
    steps = [(state, draw.integer(0, 2), generate.reward(draw)) for state in generate.states(draw)]
    return {"episode": steps, "gamma": generate.gamma(draw)}


def repeats(draw: Draw) -> Case:
    return {"episode": generate.episode(draw, _any_action(draw, 2)), "gamma": generate.gamma(draw)}


def far_apart(draw: Draw, gamma: float) -> Case:
    """The first pair comes back only at the end, just before a new pair whose return is 0."""
    first, between = ("A", 1), [("B", 0), ("B", 1), ("A", 0)]
    pairs = [first, *(draw.choice(between) for _ in range(draw.size)), first]
    steps = [(*pair, generate.reward(draw)) for pair in pairs]
    return {"episode": [*steps, ("C", 0, 0.0)], "gamma": gamma}


def judge_returns(case: Case, returns: object) -> str | None:
    """A pair that is left out is never updated, so it does not pass for a return of 0."""
    problem = difference(first_returns(**case), returns, blank=math.nan)
    return problem and problem.replace("at state", "for the pair", 1)


def logged_run(draw: Draw) -> Case:
    n_actions = draw.integer(2, 3)
    episodes = generate.many_episodes(draw, _any_action(draw, n_actions))
    checkpoints = sorted({draw.integer(1, len(episodes)) for _ in range(3)})
    gamma = generate.gamma(draw)
    return {
        "episodes": episodes,
        "checkpoints": checkpoints,
        "gamma": gamma,
        "n_actions": n_actions,
    }


def whole_run(draw: Draw) -> Case:
    case = logged_run(draw)
    return case | {"checkpoints": [len(case["episodes"])]}


def long_run(draw: Draw) -> Case:
    """`size` returns for one pair."""
    episodes = [[("A", 0, float(draw.integer(1, 9)))] for _ in range(draw.size)]
    return {"episodes": episodes, "checkpoints": [draw.size], "gamma": 1.0, "n_actions": 2}


def long_episode(draw: Draw) -> Case:
    episodes = [caps.rising_episode(draw)]
    return {"episodes": episodes, "checkpoints": [1], "gamma": 1.0, "n_actions": 2}


def history(
    episodes: list[Episode], checkpoints: list[int], gamma: float, n_actions: int
) -> list[dict[State, list[float]]]:
    return [Learner(episodes[:count], n_actions, gamma).q for count in checkpoints]


def boundary_cases(draw: Draw, *, ragged: bool) -> list[tuple[Case, int]]:
    """Every possible threshold, each built into one column of a table with three others."""
    found = []
    for thresholds in (range(12, 16), range(16, 20), range(19, 23)):
        columns = list(product(draw.shuffled(range(1, 11))[:2], (0, 1)))
        wanted = dict(zip(columns, draw.shuffled(thresholds), strict=True))
        q = {}
        for (column, threshold), total in product(wanted.items(), draw.shuffled(SUMS)):
            hole = (
                ragged and total < threshold - 1 and (total == threshold - 2 or draw.integer(0, 1))
            )
            values = (
                _CLOSE[threshold] if ragged and threshold in _CLOSE else distinct_values(draw, 2)
            )
            q[(total, *column)] = sorted(values, reverse=bool(total >= threshold or hole))
        found += [({"q": q, "showing": s, "usable_ace": a}, t) for (s, a), t in wanted.items()]
    return found
