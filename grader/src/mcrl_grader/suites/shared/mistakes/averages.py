"""From samples to an estimate."""

from collections import Counter
from collections.abc import Hashable
from functools import reduce
from itertools import groupby
from statistics import fmean, median
from typing import Any, NamedTuple

from mcrl_grader.diagnosis import Made


class Sample(NamedTuple):
    episode: int  # counting from 1
    step: int
    value: float
    weight: float = 1.0
    visits: int = 1  # to its state in its episode


Samples = dict[Hashable, list[Sample]]


def rounded(made: Made, value: float) -> float:
    return round(value, made["results rounded"]) if "results rounded" in made else value


def quotient(made: Made, top: float, bottom: float) -> float:
    """0 where there is no weight."""
    if small := made.get("small number added"):
        return float(top / (bottom + small))
    if floor := made.get("total weight raised to a floor"):
        return float(top / max(bottom, floor))
    if "zero total weight" in made:
        return top / bottom
    return top / bottom if bottom > made.get("tiny totals taken as 0", 0) else 0.0


def stepped(made: Made, values: list[float], sizes: list[float]) -> float:
    """An estimate after one step towards each value."""
    at_first = "starts at the first return" in made
    estimate = values[0] if at_first else made.get("starts from another value", 0)
    if "wrong sign" in made:
        sizes = [-size for size in sizes]
    if "old value not subtracted" in made:
        return float(estimate + sum(size * v for size, v in zip(sizes, values, strict=True)))
    keeps = "old value overwritten" not in made
    brackets = "old value lost" not in made
    for size, value in zip(sizes, values, strict=True):
        kept = estimate if keeps else 0
        estimate = kept + size * value - (size if brackets else 1) * estimate
    return float(estimate)


def means(made: Made, samples: Samples, n_episodes: int, by_pair: bool = False) -> dict[Any, float]:
    found = {key: _mean(made, each, n_episodes) for key, each in samples.items()}
    if form := made.get("one count for all"):
        found = _with_shared_counts(samples, form, lambda key: None)
    elif by_pair and (form := made.get("counted by state")):
        found = _with_shared_counts(samples, form, lambda key: key[0])
    return {key: rounded(made, value) for key, value in found.items()}


def _with_shared_counts(samples: Samples, form: int, group: Any) -> dict[Any, float]:
    """Sums divided at the end, or running means with the updates in either order."""
    counts: Counter[Hashable] = Counter()
    found = dict.fromkeys(samples, 0.0)
    updates = [(sample, key) for key in samples for sample in samples[key]]
    direction = 1 if form > 2 else -1
    for sample, key in sorted(updates, key=lambda u: (u[0].episode, direction * u[0].step)):
        counts[group(key)] += 1
        found[key] += (
            sample.value if form == 1 else (sample.value - found[key]) / counts[group(key)]
        )
    return {key: v / counts[group(key)] if form == 1 else v for key, v in found.items()}


def _mean(made: Made, samples: list[Sample], n_episodes: int) -> float:
    if form := made.get("zero returns dropped"):
        samples = [s for s in samples if s.value or (form == 2 and not s.weight)] or samples
    values = [sample.value for sample in samples]
    counts = range(1, len(values) + 1)
    if "equal returns merged" in made:
        return sum(set(values)) / len(set(values))
    if "sums never divided" in made:
        return sum(values)
    if "latest return kept" in made:
        return values[-1]
    if "best return kept" in made:
        return max(values)
    if "median for mean" in made:
        return median(values)
    if "integer division" in made:
        return sum(values) // len(values)
    if "integer table" in made:
        return reduce(lambda mean, n: int(mean + (values[n - 1] - mean) / n), counts, 0)
    if "count starts at one" in made:
        return sum(values) / (len(values) + 1)
    if "divided by all episodes" in made:
        return sum(values) / n_episodes
    if "divided by episodes" in made:
        return sum(values) / len({sample.episode for sample in samples})
    if "divided by every visit" in made:
        return sum(values) / sum(sample.visits for sample in samples)
    if "divided again at every update" in made:
        return float(reduce(lambda mean, n: (mean + values[n - 1]) / n, counts, 0.0))
    if "averaged per episode" in made:
        groups = [[s.value for s in group] for _, group in groupby(samples, lambda s: s.episode)]
        return fmean(map(fmean, groups))
    if form := made.get("counts restart each episode"):
        latest = [sample.value for sample in samples if sample.episode == samples[-1].episode]
        return sum(latest if form == 1 else values) / len(latest)
    if recent := made.get("only recent returns kept"):
        return fmean(values[-recent:])
    if form := made.get("count raised late"):
        if form > 2:
            return sum(values) / max(len(values) - 1, form - 3)
        sizes = [1 / max(n - 1, 1) if form == 1 or n > 1 else 0 for n in counts]
    elif "mean of old mean and new return" in made:
        sizes = [1.0] + [0.5] * (len(values) - 1)
    elif "episode number for the count" in made:
        sizes = [1 / sample.episode for sample in samples]
    elif size := made.get("constant step size"):
        sizes = [size] * len(values)
    elif floor := made.get("step size with a floor"):
        sizes = [max(floor, 1 / n) for n in counts]
    elif small := made.get("small number added"):
        return float(sum(values) / (len(values) + small))
    else:
        sizes = [1 / n for n in counts]
    return stepped(made, values, sizes)
