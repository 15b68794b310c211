"""Models of this assignment's exercises, for diagnosis."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes import GLOSSARY as GLOSSARY
from mcrl_grader.suites.shared.mistakes.averages import Samples, quotient, rounded, stepped
from mcrl_grader.suites.shared.mistakes.estimators import mean_table, samples, with_weight
from mcrl_grader.suites.shared.mistakes.incremental import Tables, filled
from mcrl_grader.suites.shared.mistakes.inputs import DECADES, at_every_scale
from mcrl_grader.suites.shared.mistakes.ratios import step_ratios, weights
from mcrl_grader.suites.shared.mistakes.returns import returns

Episodes = Sequence[Episode]


def covers(made: Made, target: Policy, behavior: Policy) -> bool:
    if "policies swapped" in made:
        target, behavior = behavior, target
    rows = [(row, behavior[state]) for state, row in target.items()]
    if "rows paired by position" in made:
        rows = list(zip(target.values(), behavior.values(), strict=False))
    elif "first state only" in made:
        rows = rows[:1]
    elif "last state only" in made:
        rows = rows[-1:]
    verdicts = [_covers_row(made, *pair) for pair in rows]
    verdict = any(verdicts) if "one good state taken as enough" in made else all(verdicts)
    return verdict != ("answer negated" in made)


def _covers_row(made: Made, target: Sequence[float], behavior: Sequence[float]) -> bool:
    pairs = list(zip(target, behavior, strict=True))
    if "first action only" in made:
        pairs = pairs[:1]
    elif "only two actions compared" in made:
        pairs = pairs[:2]
    elif "last action never compared" in made:
        pairs = pairs[:-1]
    elif form := made.get("greedy action only"):
        pairs = [pair for pair in pairs if pair[0] == max(target)][: 1 if form == 1 else None]
    if "every action demanded" in made:
        return all(b > 0 for _, b in pairs)
    if "same actions demanded" in made:
        return all((pi > 0) == (b > 0) for pi, b in pairs)
    if "b at least π demanded" in made:
        return all(b >= pi for pi, b in pairs)
    if "one shared action taken as enough" in made:
        return any(pi > 0 and b > 0 for pi, b in pairs)
    if "actions counted, not compared" in made:
        return sum(b > 0 for _, b in pairs) >= sum(pi > 0 for pi, _ in pairs)
    least_pi = least_b = made.get("small chances treated as 0", 0)
    least_b = made.get("small b treated as 0", least_b)
    least_pi = made.get("small π treated as 0", least_pi)
    return all(b > least_b for pi, b in pairs if pi > least_pi)


def importance_ratios(made: Made, episode: Episode, target: Policy, behavior: Policy) -> Any:
    found = weights(made, step_ratios(made, episode, target, behavior))
    if (form := made.get("stops at a zero ratio")) and 0 in found:
        return found[found.count(0) + form - 2 :]
    if "earlier entries left at 1" in made and 0 in found:
        return [1.0] * (found.count(0) - 1) + found[found.count(0) - 1 :]
    if "one entry too many" in made:
        return [*found, 1.0]
    if "only the first entry" in made:
        return found[0]
    return [rounded(made, weight) for weight in found]


def _ordinary(made: Made, found: Samples, n_episodes: int) -> dict[Any, float]:
    if "W scales the step" in made:
        return {
            key: stepped(
                made, [s.value for s in each], [s.weight / n for n, s in enumerate(each, 1)]
            )
            for key, each in found.items()
        }
    terms = {k: [s._replace(value=s.weight * s.value) for s in each] for k, each in found.items()}
    return mean_table(made, terms, n_episodes)


def _weighted(made: Made, found: Samples) -> dict[Any, float]:
    values, everything = {}, sum(sample.weight for each in found.values() for sample in each)
    for state, each in found.items():
        top, total = sum(s.weight * s.value for s in each), sum(s.weight for s in each)
        if "one count for all" in made:
            total = everything
        elif "count starts at one" in made:
            total += 1
        elif "divided by the weights and the count" in made:
            total *= len(each)
        elif "C overwritten" in made:
            total = each[-1].weight
        elif "sums never divided" in made:
            total = 1
        elif "returns not weighted" in made:
            top = sum(sample.value for sample in each)
        elif "mean of quotients" in made:
            top, total = sum(sample.value for sample in each if sample.weight), len(each)
        elif "latest return kept" in made:
            top, total = each[-1].weight * each[-1].value, each[-1].weight
        elif made.get("zero total weight") == 2:
            total = total if each[0].weight else 0.0  # a running mean divides from the first sample
        elif "plain mean where there is no weight" in made and not total:
            top, total = sum(sample.value for sample in each), len(each)
        values[state] = rounded(made, quotient(made, top, total))
    return values


def ordinary_is(made: Made, episodes: Episodes, pi: Policy, b: Policy, gamma: float) -> Any:
    found = with_weight(made, samples(made, episodes, gamma, policies=(pi, b)))
    if "weighted IS" in made:
        return _weighted(made, found)
    return _ordinary(made, found, len(episodes))


def weighted_is(made: Made, episodes: Episodes, pi: Policy, b: Policy, gamma: float) -> Any:
    found = with_weight(made, samples(made, episodes, gamma, policies=(pi, b)))
    if "ordinary IS" in made:
        return _ordinary(made, found, len(episodes))
    return _weighted(made, found)


def incremental_weighted_is(made: Made, episodes: Episodes, pi: Policy, b: Policy, g: float) -> Any:
    return Tables(made, filled(pi, 0.0), filled(pi, 0.0), b, pi).learn(episodes, g).q


def effective_sample_size(made: Made, given: Sequence[float]) -> float:
    if "equal weights merged" in made:
        given = list(set(given))
    total, squares = sum(given), sum(weight**2 for weight in given)
    if "fraction upside down" in made:
        return quotient(made, squares, total**2)
    if "sum not squared" in made:
        return quotient(made, total, squares)
    if "weights assumed to sum to 1" in made:
        return quotient(made, 1, squares)
    if "weights not squared" in made:
        return quotient(made, total**2, total)
    if "squares and sum confused" in made:
        return quotient(made, squares, squares)
    if "divided by the largest weight" in made:
        return quotient(made, total, max(given))
    if "nonzero weights counted" in made:
        return sum(weight > 0 for weight in given)
    if not squares and "all zeros count in full" in made:
        return len(given)
    if not all(given) and "any zero gives 0" in made:
        return 0
    size = quotient(made, total**2, squares)
    if "a fraction of n" in made:
        return size / len(given)
    if "square root taken" in made:
        return math.sqrt(size)
    return int(size) if "result cut to an integer" in made else rounded(made, size)


def weight_summary(made: Made, given: Sequence[float], threshold: float, top: int) -> Any:
    ranked, n = sorted(given, reverse=True), len(given)
    median = statistics.median(ranked)
    if "mean for median" in made:
        median = statistics.fmean(ranked)
    elif form := made.get("one middle weight"):
        median = ranked[n // 2 if form == 1 else (n - 1) // 2]
    elif "median of the unsorted weights" in made:
        median = given[n // 2]
    below: float = sum(weight < threshold for weight in ranked)
    if "threshold included" in made:
        below = sum(weight <= threshold for weight in ranked)
    elif form := made.get("share above the threshold"):
        below = n - below - (ranked.count(threshold) if form == 2 else 0)
    largest = ranked[:top]
    if "share of the smallest" in made:
        largest = ranked[::-1][:top]
    elif "share of the unsorted weights" in made:
        largest = list(given[:top])
    elif "ties counted in the top" in made:
        largest = [weight for weight in ranked if weight >= largest[-1]]
    share = quotient(made, sum(largest), 1 if "sums never divided" in made else sum(ranked))
    return median, ranked[0], below if "count for a fraction" in made else below / n, share


def running_estimates(made: Made, episodes: Episodes, pi: Policy, b: Policy, gamma: float) -> Any:
    estimates: list[tuple[float, float]] = []
    total = mass = gain = 0.0
    weight, count = 1.0, 0
    for episode in episodes:
        gain = returns(made, [reward for _, _, reward in episode], gamma, gain)[0]
        weight = weights(made, step_ratios(made, episode, pi, b), weight)[0]
        if not weight and made.get("zero weights dropped") == 1:
            continue
        if "latest return kept" in made:
            total, mass, count = 0.0, 0.0, 0
        total, mass = total + weight * gain, mass + weight
        if weight or "zero weights dropped" not in made:
            count += 1
        divisor = len(episodes) if "divided by all episodes" in made else max(1, count)
        if "count starts at one" in made:
            divisor += 1
        elif form := made.get("count raised late"):
            divisor = max(divisor - 1, form % 2)
        pair = total / divisor, quotient(made, total, mass)
        if not weight and "weighted estimate reset by a zero" in made:
            pair = pair[0], 0.0
        elif "weighted IS" in made:
            pair = pair[1], pair[1]
        elif "ordinary IS" in made:
            pair = pair[0], pair[0]
        estimates.append(pair[::-1] if "estimates swapped" in made else pair)
    return estimates


def spread_table(made: Made, runs: Any, sizes: Sequence[int]) -> Any:
    table = []
    for size in sorted(sizes) if "sizes sorted" in made else sizes:
        if form := made.get("checkpoint off by one"):
            size = size + 1 if form == 1 else min(size + 1, len(runs[0]))
        pairs = [run[size - 1] for run in runs]
        if "spread within the runs" in made:
            pairs = [pair for run in runs for pair in run[:size]]
        row = [_spread(made, column) for column in zip(*pairs, strict=True)]
        table.append(row[::-1] if "estimates swapped" in made else row)
    return table


def _spread(made: Made, values: Sequence[float]) -> float:
    mean, count = statistics.fmean(values), len(values)
    divisor = count - 1 if "divided by m − 1" in made else count
    variance = sum((v - mean) ** 2 for v in values) / divisor
    if "standard error" in made:
        variance /= count
    return variance if "variance for standard deviation" in made else math.sqrt(variance)


_RARE = [{"A": (1 - small, small)} for small in DECADES]
_EVEN = dict.fromkeys("ABC", (0.25,) * 4)
_GAPS = [tuple((action != gap) / 3 for action in range(4)) for gap in range(4)]
CASES = {
    "covers": [{"target": rare, "behavior": {"A": (1.0, 0.0)}} for rare in _RARE]
    + [{"target": {"A": (0.5, 0.5)}, "behavior": rare} for rare in _RARE]
    + [{"target": _EVEN, "behavior": _EVEN | {state: row}} for state in "ABC" for row in _GAPS],
    "effective_sample_size": [{"weights": [2 * small, small, 0.0]} for small in DECADES],
    "weighted_is": at_every_scale(),
    "incremental_weighted_is": at_every_scale(),
    "running_estimates": at_every_scale(),
}
MODELS = {
    model.__name__: model
    for model in (
        covers,
        importance_ratios,
        ordinary_is,
        weighted_is,
        incremental_weighted_is,
        effective_sample_size,
        weight_summary,
        running_estimates,
        spread_table,
    )
}
