"""Returns, and the choice of the visits whose returns count."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from statistics import fmean, pstdev

from mcrl.mdp import Episode
from mcrl_grader.diagnosis import Made


def discount(made: Made, gamma: float) -> float:
    if "γ dropped" in made or (gamma == 0 and "γ = 0 taken as missing" in made):
        return 1.0
    return float(made.get("γ fixed", gamma))


def _backwards(rewards: Sequence[float], step: Callable[..., float], last: float) -> list[float]:
    return list(accumulate(reversed(rewards), step, initial=last))[:0:-1]


def returns(made: Made, rewards: Sequence[float], gamma: float, carried: float = 0) -> list[float]:
    """G_t for every t. `carried` is where the previous episode's running return ended."""
    if "reward index off by one" in made:
        rewards = [*rewards[1:], 0]
    elif form := made.get("rewards one step late"):
        rewards = [0 if form == 1 else rewards[-1], *rewards[:-1]]
    elif "last reward left out" in made:
        rewards = [*rewards[:-1], 0]
    elif "rewards clipped" in made:
        rewards = [max(-1, min(1, reward)) for reward in rewards]
    found = _sums(made, rewards, discount(made, gamma), carried)
    if "returns in reverse order" in made:
        return found[::-1]
    if "G₀ for every state" in made:
        return [found[0]] * len(found)
    if form := made.get("returns standardised"):
        mean, spread = fmean(found), pstdev(found) + 1e-9 if form == 1 else 1
        return [(g - mean) / spread for g in found]
    return found


def _sums(made: Made, rewards: Sequence[float], gamma: float, carried: float) -> list[float]:
    steps, last = range(len(rewards)), len(rewards) - 1
    if "γ's exponent shifted" in made:
        return _backwards(rewards, lambda g, r: gamma * (r + g), 0)
    if "γ on the reward" in made:
        return _backwards(rewards, lambda g, r: g + gamma * r, 0)
    if "γ applied once" in made:
        later = _backwards(rewards, lambda g, r: g + r, 0)
        return [r + gamma * (g - r) for r, g in zip(rewards, later, strict=True)]
    if "return added to itself" in made:
        return _backwards(rewards, lambda g, r: g + r + gamma * g, 0)
    if "returns as running averages" in made:
        return _backwards(rewards, lambda g, r: (1 - gamma) * r + gamma * g, 0)
    if "last reward counted twice" in made:
        return _backwards(rewards, lambda g, r: r + gamma * g, rewards[-1])
    if "discounted from time 0" in made:
        return _backwards([gamma**t * rewards[t] for t in steps], lambda g, r: g + r, 0)
    if "division by γ" in made:
        sums = _backwards([gamma**t * rewards[t] for t in steps], lambda g, r: g + r, 0)
        return [sums[t] / gamma**t for t in steps]
    if "discounted from the end" in made:
        return _backwards([gamma ** (last - t) * rewards[t] for t in steps], lambda g, r: g + r, 0)
    if form := made.get("past rewards summed"):
        if form == 1:
            return list(accumulate(rewards, lambda g, r: r + gamma * g))
        return list(accumulate(gamma**t * rewards[t] for t in steps))
    if "rewards for returns" in made:
        return list(rewards)
    if "final reward for every state" in made:
        return [rewards[-1]] * len(rewards)
    if "only the last reward" in made:
        return [gamma ** (last - t) * rewards[-1] for t in steps]
    form = made.get("returns cut to integers", 0)
    if form > 2 or (form and all(isinstance(reward, int) for reward in rewards)):
        if form % 2:
            return _backwards(rewards, lambda g, r: int(r + gamma * g), 0)
        return [int(g) for g in _backwards(rewards, lambda g, r: r + gamma * g, 0)]
    if "unpaid steps skipped" in made:
        return _backwards(rewards, lambda g, r: r + gamma * g if r else g, 0)
    if "return restarts at a reward" in made:
        return _backwards(rewards, lambda g, r: r or gamma * g, 0)
    after = carried if "return carried across episodes" in made else 0
    whole = _backwards(rewards, lambda g, r: r + gamma * g, after)
    horizon = made.get("sum cut short", len(rewards))
    if (least := made.get("small discounts dropped")) and 0 < gamma < 1:
        horizon = next((k for k in steps if gamma**k < least), horizon)
    return [
        g - gamma**horizon * whole[t + horizon] if t + horizon <= last else g
        for t, g in enumerate(whole)
    ]


def visits(
    made: Made, episode: Episode, rule: str, by_pair: bool, seen: set[Hashable]
) -> list[int]:
    """The steps that count, in the order of their updates. `seen` holds earlier episodes' keys."""
    keys: list[Hashable] = [step[:2] if by_pair else step[0] for step in episode]
    if by_pair and "first visit by state" in made:
        keys, rule = [step[0] for step in episode], "first"
    elif not by_pair and "first visit of the pair" in made:
        keys, rule = [step[:2] for step in episode], "first"
    elif rule == "first" and "first visit of the whole step" in made:
        keys = [tuple(step) for step in episode]
    steps = range(len(keys))
    first = {keys[t]: t for t in reversed(steps)}
    if rule == "first" and (form := made.get("every-visit values")):
        chosen = list(steps if form == 1 else reversed(steps))
    elif "last-visit values" in made:
        chosen = sorted(dict(zip(keys, steps, strict=True)).values())
    elif "first return used for every visit" in made:
        chosen = [first[key] for key in keys]
    elif rule == "every" and "first-visit values" not in made:
        chosen = list(steps)
    elif "repeated states left out" in made:
        counts = Counter(keys)
        chosen = [t for t in steps if counts[keys[t]] == 1]
    elif "only the previous step compared" in made:
        chosen = [t for t in steps if not t or keys[t] != keys[t - 1]]
    elif form := made.get("first-visit test on the wrong steps"):
        ends = [t - 1 if form == 1 else len(keys) - 1 - t for t in steps]
        chosen = [
            t for t in steps if first[keys[t]] >= (ends[t] if ends[t] >= 0 else len(keys) - 1)
        ]
    else:
        chosen = sorted(first.values())
    if "seen across episodes" in made:
        chosen = [t for t in chosen if keys[t] not in seen]
        seen.update(keys)
    if "only the start state" in made:
        return [t for t in chosen if t == 0]
    if "first step skipped" in made:
        return [t for t in chosen if t]
    if "last step skipped" in made:
        return [t for t in chosen if t < len(keys) - 1]
    return chosen


def episodes_used(made: Made, episodes: Sequence[Episode]) -> Sequence[Episode]:
    if "only the first episode" in made:
        episodes = episodes[:1]
    elif "only the last episode" in made:
        episodes = episodes[-1:]
    elif "first episode skipped" in made:
        episodes = episodes[1:]
    elif "last episode skipped" in made:
        episodes = episodes[:-1]
    elif "episodes in reverse order" in made:
        episodes = episodes[::-1]
    elif "repeated episodes merged" in made:
        episodes = [list(steps) for steps in dict.fromkeys(map(tuple, episodes))]
    elif most := made.get("only recent episodes kept"):
        episodes = episodes[-most:]
    elif most := made.get("later episodes ignored"):
        episodes = episodes[:most]
    if "last step dropped" in made:
        return [episode[:-1] for episode in episodes if episode[:-1]]
    if "first step dropped" in made:
        return [episode[1:] for episode in episodes if episode[1:]]
    if most := made.get("length capped"):
        return [episode[:most] for episode in episodes]
    if most := made.get("only the last steps kept"):
        return [episode[-most:] for episode in episodes]
    return episodes
