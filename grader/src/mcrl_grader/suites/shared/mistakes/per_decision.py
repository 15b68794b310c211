"""Per-decision returns, which `off_policy` asks for and `advanced` builds on."""

from itertools import accumulate
from operator import mul

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.shared.mistakes.ratios import step_ratios
from mcrl_grader.suites.shared.mistakes.returns import discount


def corrected_returns(
    made: Made, episode: Episode, target: Policy, behavior: Policy, gamma: float
) -> list[float]:
    ratios, gamma = step_ratios(made, episode, target, behavior), discount(made, gamma)
    rewards = [reward for _, _, reward in episode]
    steps = list(zip(ratios, rewards, strict=True))
    is_forwards = "episode read forwards" in made
    found, x, product, later = [], 0.0, 1.0, 1.0
    for ratio, reward in steps if is_forwards else reversed(steps):
        product *= ratio
        if "whole-return ratios" in made:
            x = reward + gamma * x
        elif "ratios stop one step early" in made:
            x = reward + gamma * ratio * x
        elif "ratios run one step too far" in made:
            x = ratio * (later * reward + gamma * x)
        elif "only the reward's own ratio" in made:
            x = ratio * reward + gamma * x
        elif "ratios from the reward to the end" in made:
            x = product * reward + gamma * x
        elif "ratios applied again and again" in made:
            x = product * (reward + gamma * x)
        elif "first ratio skipped" in made:
            x = reward + gamma * later * x
        elif "γ's exponent shifted" in made:
            x = ratio * gamma * (reward + x)
        elif "γ on the reward" in made:
            x = ratio * (gamma * reward + x)
        elif reward or "unpaid steps skipped" not in made:
            x = ratio * (reward + gamma * x)
        later = ratio
        found.append(product * x if "whole-return ratios" in made else x)
    found = found if is_forwards else found[::-1]
    if "ratios from the episode's start" in made:
        found = list(map(mul, found, accumulate(ratios, mul, initial=1.0)))
    if "discounted from time 0" in made:
        found = [gamma**t * x for t, x in enumerate(found)]
    if "G₀ for every state" in made:
        return [found[0]] * len(found)
    if "a zero ratio empties the tail" in made:
        return [x if all(ratios[t:]) else 0.0 for t, x in enumerate(found)]
    return found
