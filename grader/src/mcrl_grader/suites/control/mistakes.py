"""Models of this assignment's exercises, for diagnosis."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from mcrl.mdp import Episode
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes import GLOSSARY as GLOSSARY
from mcrl_grader.suites.shared.mistakes.averages import rounded
from mcrl_grader.suites.shared.mistakes.checkpoints import at_checkpoints
from mcrl_grader.suites.shared.mistakes.estimators import action_values, samples
from mcrl_grader.suites.shared.mistakes.inputs import DECADES
from mcrl_grader.suites.shared.mistakes.learners import watch_epsilon_soft, watch_exploring_starts


def _greedy(made: Made, values: Sequence[float]) -> list[int]:
    """The actions that share the greedy probability."""
    if "lowest value favoured" in made:
        values = [-value for value in values]
    elif "best value starts at 0" in made and max(values) <= 0:
        return [0]
    elif "largest size favoured" in made:
        values = [abs(value) for value in values]
    elif "values cut to integers" in made:
        values = [int(value) for value in values]
    elif "last action never compared" in made:
        values = values[:-1] or values
    elif "only two actions compared" in made:
        values = values[:2]
    elif "policy never improved" in made:
        return [0]
    elif "neighbours compared" in made:
        return [max([0] + [a for a in range(1, len(values)) if values[a] > values[a - 1]])]
    floor = max(values) - made.get("close values taken as ties", 0)
    best = [action for action, value in enumerate(values) if value >= floor]
    ties = made.get("tie rule")
    if ties == 1 or "tied actions' probabilities above 1" in made:
        return best
    return best[-1:] if ties else best[:1]


def epsilon_greedy(made: Made, values: Sequence[float], epsilon: float) -> Any:
    if "ε and 1 − ε swapped" in made:
        epsilon = 1 - epsilon
    elif "ε ignored" in made:
        epsilon = 0
    elif "random actions throughout" in made:
        epsilon = 1
    elif "a floor under ε" in made:
        epsilon = max(epsilon, made["a floor under ε"])
    epsilon = made.get("ε fixed", epsilon)
    n, best = made.get("number of actions fixed", len(values)), _greedy(made, values)
    if "actions instead of probabilities" in made:
        return best[0]
    if "softmax for ε-greedy" in made:
        powers = [math.exp(value - max(values)) for value in values]
        return [epsilon / n + (1 - epsilon) * power / sum(powers) for power in powers]
    sharing = 1 if "tied actions' probabilities above 1" in made else len(best)
    other, bonus = epsilon / n, (1 - epsilon) / sharing
    greedy = other + bonus
    if form := made.get("ε spread over the non-greedy actions only"):
        others = n - sharing
        if not others and form > 1:
            return [1 / n] * len(values)
        other, greedy = epsilon / others, bonus
    elif "ε divided by n − 1" in made:
        other = epsilon / max(1, n - 1)
        greedy = other + bonus
    elif "greedy action loses its share of ε" in made:
        greedy = bonus
    elif form := made.get("ε not divided among the actions"):
        other, greedy = epsilon, bonus + epsilon * (form - 1)
    elif "greedy share not reduced by ε" in made:
        greedy = other + 1 / sharing
    elif "greedy action gets 1 − ε/n" in made:
        greedy = 1 - other
    row = [greedy if action in best else other for action in range(len(values))]
    if not math.isclose(sum(row), 1) and "rescaled to 1" in made:
        row = [chance / sum(row) for chance in row]
    return [rounded(made, chance) for chance in row]


def improve_policy(made: Made, q: Mapping[Any, Sequence[float]], epsilon: float) -> Any:
    if "states counted for actions" in made:
        made = {**made, "number of actions fixed": len(q)}
    policy = {state: epsilon_greedy(made, values, epsilon) for state, values in q.items()}
    if form := made.get("one row shared by all states"):
        rows = list(policy.values())
        return dict.fromkeys(policy, rows[-1] if form == 1 else rows[0])
    if "first state only" in made:
        return dict(list(policy.items())[:1])
    if "last state only" in made:
        return dict(list(policy.items())[-1:])
    if "unvisited states left out" in made:
        return {state: row for state, row in policy.items() if any(q[state])}
    return policy


def first_visit_returns(made: Made, episode: Episode, gamma: float) -> Any:
    by_pair = "keyed by state" not in made
    found = samples(made, [episode], gamma, by_pair=by_pair)
    values = {key: [sample.value for sample in each] for key, each in found.items()}
    if "sums never divided" in made:
        return {key: sum(each) for key, each in values.items()}
    return {key: sum(each) / len(each) for key, each in values.items()}


def q_history(
    made: Made, episodes: Sequence[Episode], checkpoints: Sequence[int], gamma: float, n: int
) -> Any:
    used = at_checkpoints(made, episodes, checkpoints)
    history = [action_values(made, each, gamma, n) for each in used]
    if made.get("earlier episodes forgotten") == 2:  # the counts restart, but Q is kept
        for before, q in pairwise(history):
            for state, row in before.items():
                q[state] = [new or old for new, old in zip(q.get(state, row), row, strict=True)]
    if form := made.get("snapshots share a table"):
        last = history[-1] if form % 2 else action_values(made, episodes, gamma, n)
        return [last if form > 2 else {state: last[state] for state in q} for q in history]
    return history


def stick_threshold(made: Made, q: Any, showing: int, usable_ace: int) -> Any:
    if form := made.get("usable ace ignored"):
        usable_ace = form - 1
    rows = {total: q[total, showing, usable_ace] for total in range(12, 22)}
    if "21 left out" in made:
        del rows[21]
    elif "12 left out" in made:
        del rows[12]
    side = -1 if "actions swapped" in made else 1
    hits = [total for total, (stick, hit) in rows.items() if side * (hit - stick) > 0]
    if "lowest stick returned" in made:
        return min(rows.keys() - hits, default=23 - made["lowest stick returned"])
    if "lowest hit used" in made:
        return min(hits, default=11) + 1
    if "hits counted" in made:
        return 12 + len(hits)
    if hits:
        return max(hits) if "highest hit returned" in made else max(hits) + 1
    return [12, None, 11, 21, 22][made.get("no answer without a hit", 0)]


MODELS = {
    model.__name__: model
    for model in (epsilon_greedy, improve_policy, first_visit_returns, q_history, stick_threshold)
}
CASES = {
    "epsilon_greedy": [{"q_values": [1.0, 1 + gap, 0.0], "epsilon": 0.3} for gap in DECADES[:10]]
}
WATCHES = {"mc_exploring_starts": watch_exploring_starts, "mc_epsilon_soft": watch_epsilon_soft}
