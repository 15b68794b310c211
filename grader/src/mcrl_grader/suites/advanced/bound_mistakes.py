"""Models of the error split and the confidence bounds, for diagnosis."""

import math
from collections.abc import Sequence
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes.ratios import step_ratios, weights
from mcrl_grader.suites.shared.mistakes.returns import returns


def error_split(made: Made, estimates: Sequence[float], truth: float) -> tuple[float, float, float]:
    m = len(estimates)
    mean = sum(estimates) / m
    bias, mse = mean - truth, sum((v - truth) ** 2 for v in estimates) / m
    variance = sum((v - mean) ** 2 for v in estimates) / m
    if form := made.get("divided by m − 1"):
        variance *= m / max(m - 1, form > 2)
        mse = bias**2 + variance if form % 2 == 0 else mse
    if form := made.get("standard deviation for variance"):
        variance = math.sqrt(variance)
        mse = bias**2 + variance if form == 2 else mse
    if form := made.get("variance about the truth"):
        variance, mse = mse, mse + bias**2 * (form - 1)
    if "bias not squared in the MSE" in made:
        mse = bias + variance
    elif "square root taken" in made:
        mse = math.sqrt(mse)
    elif "squared bias" in made:
        mse = bias**2
    if "bias reversed" in made:
        bias = -bias
    elif "bias without its sign" in made:
        bias = abs(bias)
    elif "bias returned squared" in made:
        bias = bias**2
    return (variance, bias, mse) if "results in another order" in made else (bias, variance, mse)


def lower_bound(made: Made, samples: Sequence[float], cap: float, delta: float) -> float:
    capped = [min(x, cap) for x in samples]
    if "samples not capped" in made:
        capped = list(samples)
    elif "large samples dropped" in made:
        capped = [x for x in samples if x <= cap]
    elif "cap used as a floor" in made:
        capped = [max(x, cap) for x in samples]
    n = len(capped)
    mean, raw_mean = sum(capped) / n, sum(samples) / len(samples)
    squares = sum((y - mean) ** 2 for y in capped)
    if "variance before capping" in made:
        squares = sum((x - raw_mean) ** 2 for x in samples)
    variance = squares / (n if "divided by m" in made else n - 1)
    if "standard deviation for variance" in made:
        variance = math.sqrt(variance)
    elif "variance squared" in made:
        variance **= 2
    if "δ taken for the confidence" in made:
        delta = 1 - delta
    log = math.log((1 if "ln(1/δ)" in made else 2) / made.get("δ fixed", delta))
    if form := made.get("logarithm to another base"):
        log /= math.log(10 if form == 1 else 2)
    spread = (1 if "factor 2 dropped" in made else 2) * variance * log
    spread /= n - 1 if "n − 1 under the root" in made else n
    spread = spread if "square root left out" in made else math.sqrt(spread)
    reach = max(capped) if "largest sample for the cap" in made else cap
    last = 7 * (1 if "cap left out of the last term" in made else reach) * log / 3
    if "last term dropped" in made:
        last = 0
    elif "last term added" in made:
        last = -last
    if "n − 1 above the line" in made:
        last *= n - 1
    else:
        last /= n if "n in the last term" in made else n - 1
    if "Hoeffding's bound" in made:
        spread, last = cap * math.sqrt(log / (2 * n)), 0
    mean = raw_mean if "mean before capping" in made else mean
    bound = mean + spread + last if "an upper bound" in made else mean - spread - last
    return max(0.0, bound) if "bound clipped at 0" in made else bound


def value_bound(
    made: Made,
    episodes: Sequence[Episode],
    target: Policy,
    behavior: Policy,
    gamma: float,
    floor: float,
    cap: float,
    delta: float,
) -> float:
    if "floor ignored" in made:
        floor = 0.0
    samples, weight, gain = [], 1.0, 0.0
    for episode in episodes:
        weight = weights(made, step_ratios(made, episode, target, behavior), weight)[0]
        gain = returns(made, [reward for _, _, reward in episode], gamma, gain)[0]
        used = min(weight, cap) if "cap applied to the weights" in made else weight
        if "floor subtracted after weighting" in made:
            samples.append(used * gain - floor)
        elif "floor not subtracted" in made:
            samples.append(used * gain)
        elif "floor with the wrong sign" in made:
            samples.append(used * (gain + floor))
        elif weight or "zero weights dropped" not in made:
            samples.append(used * (gain - floor))
    if "estimate for bound" in made:
        return floor + sum(samples) / len(samples)
    bound = lower_bound(
        made, samples, cap - floor if "cap shifted by the floor" in made else cap, delta
    )
    if "floor not added back" in made:
        return bound
    return bound - floor if "floor subtracted again" in made else bound + floor


def safe_improvement(
    made: Made, episodes: Sequence[Episode], candidates: Sequence[Policy], *setting: Any
) -> Any:
    behavior, gamma, floor, cap, delta, baseline = setting
    if "δ multiplied" in made:
        delta *= len(candidates)
    elif "δ divided by the episodes" in made:
        delta /= len(episodes)
    elif "δ not shared" not in made:
        delta /= len(candidates)

    def values(mistakes: Made) -> list[float]:
        return [
            value_bound(mistakes, episodes, pi, behavior, gamma, floor, cap, delta)
            for pi in candidates
        ]

    bounds = values({"estimate for bound": 1} if "estimate for bound" in made else {})
    ranked_by = values({"estimate for bound": 1}) if "best estimate chosen" in made else bounds
    if "best value starts at 0" in made:
        baseline = max(0, baseline)
    safe = [j for j, bound in enumerate(bounds) if bound > baseline or "baseline ignored" in made]
    if "a tie with the baseline accepted" in made:
        safe = [j for j, bound in enumerate(bounds) if bound >= baseline]
    if not safe:
        return {0: None, 1: -1, 2: 0}[made.get("a number for no choice", 0)]
    best = max(safe, key=ranked_by.__getitem__)
    if "first safe candidate" in made:
        best = safe[0]
    elif "last safe candidate" in made:
        best = safe[-1]
    elif "lowest value favoured" in made:
        best = min(safe, key=bounds.__getitem__)
    elif "index among the safe candidates" in made:
        best = safe.index(best)
    if "the policy for its index" in made:
        return candidates[best]
    if "the bound for its index" in made:
        return bounds[best]
    return (best or None) if "index 0 taken for no choice" in made else best
