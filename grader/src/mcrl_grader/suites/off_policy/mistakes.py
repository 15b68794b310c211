"""Models of this assignment's exercises, for diagnosis."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes import GLOSSARY as GLOSSARY
from mcrl_grader.suites.shared.mistakes.estimators import mean_table, samples, with_weight
from mcrl_grader.suites.shared.mistakes.incremental import Tables, filled
from mcrl_grader.suites.shared.mistakes.inputs import looping_logs
from mcrl_grader.suites.shared.mistakes.per_decision import corrected_returns

Episodes = Sequence[Episode]


def per_decision_is(made: Made, episodes: Episodes, pi: Policy, b: Policy, gamma: float) -> Any:
    values_of = partial(corrected_returns, made, target=pi, behavior=b, gamma=gamma)
    found = with_weight(made, samples(made, episodes, gamma, policies=(pi, b), values_of=values_of))
    if "weighted IS" in made:
        totals = {state: sum(sample.weight for sample in each) for state, each in found.items()}
        return {s: sum(x.value for x in found[s]) / total for s, total in totals.items() if total}
    return mean_table(made, found, len(episodes))


def _estimates(made: Made, tables: Sequence[dict[Any, float]], state: Any) -> list[float]:
    if "missing estimates skipped" in made:
        return [table[state] for table in tables if state in table]
    if "missing estimates not handled" in made:
        return [table[state] for table in tables]
    return [table.get(state, 0.0) for table in tables]


def mse_by_state(made: Made, runs: Any, truth: dict[Any, float]) -> Any:
    def error_at(checkpoint: int, state: Any) -> float:
        checkpoint = -1 if "only the last checkpoint" in made else checkpoint
        values = _estimates(made, [run[checkpoint] for run in runs], state)
        if not values:
            return 0.0
        centre = fmean(values) if "variance for MSE" in made else truth[state]
        errors = [value - centre for value in values]
        is_partial = len(errors) < len(runs) and "missing estimates count as no error" in made
        count = len(runs) if is_partial else len(errors)
        if "squared bias" in made:
            return fmean(errors) ** 2
        if "errors not squared" in made:
            return fmean(errors)
        total = sum(abs(error) if "absolute error" in made else error**2 for error in errors)
        if "sums never divided" in made:
            return total
        if "divided by the checkpoints" in made:
            count = len(runs[0])
        mean = total / (count - 1 if "divided by m − 1" in made else count)
        return math.sqrt(mean) if "square root taken" in made else mean

    return {state: [error_at(k, state) for k in range(len(runs[0]))] for state in truth}


def variance_by_state(made: Made, tables: Any, states: Sequence[Any]) -> Any:
    variances = {}
    for state in states:
        if len(values := _estimates(made, tables, state)) < 2 and "few estimates give 0" in made:
            continue
        mean = 0 if "mean not subtracted" in made else sum(values) / len(values)
        total = sum(abs(value - mean) ** (1 if "absolute error" in made else 2) for value in values)
        if "sums never divided" not in made:
            total /= len(values) if "divided by m" in made else len(values) - 1
        variances[state] = math.sqrt(total) if "standard deviation for variance" in made else total
    return variances


def off_policy_control(made: Made, episodes: Episodes, b: Policy, gamma: float, q0: float) -> Any:
    q = filled(b, 0.0 if "q0 ignored" in made else q0)
    c = filled(b, q0 if "C starts at q0" in made else 0.0)
    tables = Tables(made, q, c, b).learn(episodes, gamma)
    if "q0 ignored" in made and "only visited states" in made:
        return {state: row for state, row in tables.q.items() if any(tables.c[state])}
    return tables.q


CASES = {"off_policy_control": [log | {"q0": 0.0} for log in looping_logs()]}
MODELS = {
    model.__name__: model
    for model in (per_decision_is, mse_by_state, variance_by_state, off_policy_control)
}
