"""Importance sampling ratios, and their products."""

from itertools import accumulate
from operator import mul

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made


def _each_step(episode: Episode, policy: Policy) -> list[float]:
    return [policy[state][action] for state, action, _ in episode]


def behavior_chances(made: Made, episode: Episode, behavior: Policy) -> list[float]:
    """What a model takes for b(A_t | S_t)."""
    rows = [behavior[state] for state, _, _ in episode]
    if "b taken as uniform" in made:
        return [1 / len(row) for row in rows]
    if fixed := made.get("b fixed"):
        return [fixed] * len(rows)
    if form := made.get("the wrong action's b"):
        return [max(row) if form == 1 else row[0] for row in rows]
    chances = _each_step(episode, behavior)
    if small := made.get("small number added to b"):
        return [chance + small for chance in chances]
    if floor := made.get("small b raised to a floor"):
        return [max(chance, floor) for chance in chances]
    return chances


def step_ratios(made: Made, episode: Episode, target: Policy, behavior: Policy) -> list[float]:
    if "no correction" in made:
        return [1.0] * len(episode)
    tops = _each_step(episode, target)
    if form := made.get("greedy target assumed"):
        rows = [(target[state], action) for state, action, _ in episode]
        tops = [row[a] > 0 if form == 1 else a == row.index(max(row)) for row, a in rows]
    elif "π left out" in made:
        tops = [1.0] * len(tops)
    elif "the wrong action's π" in made:
        tops = [max(target[state]) for state, _, _ in episode]
    if "b left out" in made:
        return tops
    pairs = zip(tops, behavior_chances(made, episode, behavior), strict=True)
    if form := made.get("ratio inverted"):
        if form == 4:
            return [b / (pi + 1e-12) for pi, b in pairs]
        return [b / pi if pi or form == 1 else form - 2 for pi, b in pairs]
    if "multiplied by b" in made:
        return [pi * b for pi, b in pairs]
    ratios = [pi / b for pi, b in pairs]
    if "zero ratios skipped" in made:
        return [ratio or 1.0 for ratio in ratios]
    if cap := made.get("ratios clipped"):
        return [min(ratio, cap) for ratio in ratios]
    if least := made.get("tiny ratios taken as 0"):
        return [ratio if ratio > least else 0.0 for ratio in ratios]
    return ratios


def weights(made: Made, ratios: list[float], carried: float = 1.0) -> list[float]:
    """ρ_{t:T-1} for every t. `carried` is where the previous episode's running weight ended."""
    if form := made.get("one-step ratios"):
        return ratios if form == 1 else [ratios[-1]] * len(ratios)
    if form := made.get("products from the start"):
        return list(accumulate(ratios if form == 1 else [1.0, *ratios[:-1]], mul))
    if form := made.get("ratios added"):
        return [total + form - 1 for total in accumulate(reversed(ratios))][::-1]
    if "first ratio skipped" in made:
        ratios = [*ratios[1:], 1.0]
    elif "last ratio skipped" in made:
        ratios = [*ratios[:-1], 1.0]
    start = carried if "W carried across episodes" in made else 1.0
    if "running weight clipped" in made:
        cap: float = made["running weight clipped"]
        found = list(accumulate(reversed(ratios), lambda w, r: min(cap, w * r), initial=start))
    else:
        found = list(accumulate(reversed(ratios), mul, initial=start))
    found = found[:0:-1]
    if "the whole episode's ratio" in made:
        return [found[0]] * len(found)
    if "ratios in reverse order" in made:
        return found[::-1]
    if most := made.get("weights clipped"):
        return [min(weight, most) for weight in found]
    if small := made.get("small number added to the weights"):
        return [weight + small for weight in found]
    if least := made.get("tiny weights taken as 0"):
        return [weight if weight > least else 0.0 for weight in found]
    return found
