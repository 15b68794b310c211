"""Models of this assignment's exercises, for diagnosis."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.diagnosis import Made
from mcrl_grader.suites.advanced import bound_mistakes, racing_mistakes
from mcrl_grader.suites.shared.mistakes import GLOSSARY as GLOSSARY
from mcrl_grader.suites.shared.mistakes.averages import quotient
from mcrl_grader.suites.shared.mistakes.estimators import mean_table, samples, with_weight
from mcrl_grader.suites.shared.mistakes.inputs import at_every_scale, looping_logs
from mcrl_grader.suites.shared.mistakes.learners import watch_schedule
from mcrl_grader.suites.shared.mistakes.ratios import step_ratios, weights
from mcrl_grader.suites.shared.mistakes.returns import discount, episodes_used, returns, visits

Episodes = Sequence[Episode]


def first_visit_tails(made: Made, episodes: Episodes) -> dict[Any, Any]:
    tails: dict[Any, list[Episode]] = {}
    seen: set[Hashable] = set()
    for episode in episodes_used(made, episodes):
        for t in visits(made, episode, "first", False, seen):
            tail, state = episode[t:], episode[t][0]
            if "the whole episode as every tail" in made:
                tail = episode
            elif "the visit's own step left out" in made:
                tail = episode[t + 1 :]
            elif form := made.get("heads for tails"):
                tail = episode[: t + form - 1]
            elif "tails in reverse order" in made:
                tail = tail[::-1]
            if "latest tail kept" in made:
                tails[state] = []
            if "tails run together" in made:
                tails.setdefault(state, []).extend(tail)  # type: ignore[arg-type]
            elif "equal tails merged" not in made or tail not in tails.get(state, []):
                tails.setdefault(state, []).append(tail)
    return tails


def weighted_per_decision_is(
    made: Made, episodes: Episodes, pi: Policy, b: Policy, g: float
) -> Any:
    tails = first_visit_tails(made, episodes)
    return {s: _weighted_by_step(made, each, pi, b, discount(made, g)) for s, each in tails.items()}


def _weighted_by_step(made: Made, tails: Episodes, pi: Policy, b: Policy, gamma: float) -> float:
    ratios = [step_ratios(made, tail, pi, b) for tail in tails]
    running, value, tops, bottoms = [1.0] * len(tails), 0.0, 0.0, 0.0
    for k in range((min if "stops with the shortest tail" in made else max)(map(len, tails))):
        live, before = [i for i, tail in enumerate(tails) if k < len(tail)], running.copy()
        for i in live:
            if "only the reward's own ratio" in made:
                running[i] = ratios[i][k]
            elif "whole-return ratios" in made:
                running[i] = weights({}, ratios[i])[0]
            else:
                running[i] *= ratios[i][k]
            running[i] = min(running[i], made.get("running weight clipped", running[i]))
        used = before if "ratios stop one step early" in made else running
        paid, total = sum(used[i] * tails[i][k][2] for i in live), sum(used)
        if "finished tails dropped" in made:
            total = sum(used[i] for i in live)
        elif "finished tails weigh 1" in made:
            total = sum(used[i] for i in live) + (len(tails) - len(live))
        elif "ordinary IS" in made:
            total = len(tails)
        elif "divided by the weights and the count" in made:
            total *= len(tails)
        share = gamma ** (k + 1 if "γ's exponent shifted" in made else k)
        value += share * quotient(made, paid, total)
        tops, bottoms = tops + share * paid, bottoms + total
    if form := made.get("one denominator for all steps"):
        return quotient(made, tops, sum(running) if form == 1 else bottoms)
    return value


def flat_sums(
    made: Made, tail: Episode, pi: Policy, b: Policy, gamma: float
) -> tuple[float, float]:
    ratios, gamma = step_ratios(made, tail, pi, b), discount(made, gamma)
    if "a zero ratio empties the tail" in made and not all(ratios):
        return 0.0, 0.0
    weight, flat, top, bottom = 1.0, 0.0, 0.0, 0.0
    to_the_end = weights({}, ratios)
    for k, (ratio, (_, _, reward)) in enumerate(zip(ratios, tail, strict=True)):
        used, weight = weight, weight * ratio
        if "whole-return ratios" in made:
            used = to_the_end[0]
        elif "ratios from the reward to the end" in made:
            used = to_the_end[k]
        elif "one-step ratios" in made:
            used = ratio
        elif "ratios stop one step early" not in made:
            used = weight
        if "single rewards for flat sums" in made:
            flat = 0.0
        flat += gamma**k * reward if "flat sums discounted" in made else reward
        by_value = "last step known by its value" in made
        is_last = tail[k] == tail[-1] if by_value else k == len(tail) - 1
        share = _share(made, gamma, k, is_last)
        top += share * used * flat
        if "shares left out of D" in made:
            bottom += used
        else:
            bottom += share if "weights left out of D" in made else share * used
    return (bottom, top) if "N and D swapped" in made else (top, bottom)


def _share(made: Made, gamma: float, k: int, is_last: bool) -> float:
    form = made.get("shares' exponent shifted")
    is_shifted = form in (1, 3 if is_last else 2)  # all shares, the last, or all but the last
    power = gamma ** (k + 1 if is_shifted else k)
    if "factor 1 − γ dropped" in made:
        return power
    if not is_last or "last share scaled by 1 − γ" in made:
        return (1 - gamma) * power
    if "last flat sum counted twice" in made:
        return (2 - gamma) * power
    return 0.0 if "last flat sum left out" in made else power


def _aware(made: Made, episodes: Episodes, pi: Policy, b: Policy, g: float, weighted: bool) -> Any:
    def whole_weights(tails: Episodes) -> list[float]:
        return [weights({}, step_ratios(made, tail, pi, b))[0] for tail in tails]

    values = {}
    for state, tails in first_visit_tails(made, episodes).items():
        sums = [flat_sums(made, tail, pi, b, g) for tail in tails]
        if form := made.get("zero weights dropped"):
            wholes = whole_weights(tails)
            sums = [s for s, w in zip(sums, wholes, strict=True) if (s[1] if form == 1 else w)]
        top, bottom = sum(n for n, _ in sums), sum(d for _, d in sums)
        if "mean of quotients" in made:
            kept = [n / d for n, d in sums if d]
            top, bottom = sum(kept), len(sums if made["mean of quotients"] == 1 else kept)
        elif "divided by all episodes" in made:
            bottom = len(episodes)
        elif "sums never divided" in made:
            bottom = 1
        elif "latest return kept" in made:
            top, bottom = sums[-1][0], sums[-1][1] if weighted else 1
        elif "divided by the weights and the count" in made:
            bottom *= len(sums)
        elif "divided by whole weights" in made:
            bottom = sum(whole_weights(tails))
        elif "ordinary IS" in made if weighted else "weighted IS" not in made:
            bottom = len(sums)
        if "not discounting-aware" in made:
            whole = whole_weights(tails)
            gains = [returns({}, [step[2] for step in tail], g)[0] for tail in tails]
            top = sum(w * gain for w, gain in zip(whole, gains, strict=True))
            bottom = sum(whole) if weighted else len(tails)
        values[state] = quotient(made, top, bottom)
    return values


def doubly_robust(made: Made, episodes: Episodes, pi: Policy, b: Policy, g: float, q: Any) -> Any:
    guess = {state: _guess(made, q[state], pi[state], b[state]) for state in pi}

    def corrected(episode: Episode) -> list[float]:
        steps = list(zip(episode, step_ratios(made, episode, pi, b), strict=True))
        if "episode read forwards" in made:
            return [_corrected(made, steps[t:], g, guess, q)[-1] for t in range(len(steps))]
        return _corrected(made, steps[::-1], g, guess, q)[::-1]

    found = with_weight(made, samples(made, episodes, g, policies=(pi, b), values_of=corrected))
    return mean_table(made, found, len(episodes))


def _guess(made: Made, row: Sequence[float], pi: Sequence[float], b: Sequence[float]) -> float:
    if "V̂ as a maximum" in made:
        return max(row)
    if "V̂ as a plain mean" in made:
        return sum(row) / len(row)
    if "V̂ as a plain sum" in made:
        return sum(row)
    if "V̂ left out" in made:
        return 0.0
    return sum(p * q for p, q in zip(b if "V̂ under the behavior" in made else pi, row, strict=True))


def _corrected(made: Made, steps: Any, gamma: float, guess: Any, model: Any) -> list[float]:
    found, x, ahead, product, gamma = [], 0.0, 0.0, 1.0, discount(made, gamma)
    for (state, action, reward), ratio in steps:
        v, q = guess[state], model[state][action]
        product *= ratio
        if "Q̂ for V̂" in made:
            v = q
        elif "V̂ for Q̂" in made:
            q = v
        elif "Q̂ not subtracted" in made:
            q = 0.0
        elif "Q̂ added" in made:
            q = -q
        elif "model ignored" in made:
            v = q = 0.0
        if "model alone" in made:
            x = v
        elif "V̂ inside the ratio" in made:
            x = ratio * (v + reward + gamma * x - q)
        elif "Q̂ outside the ratio" in made:
            x = v + ratio * (reward + gamma * x) - q
        elif "only the reward's own ratio" in made:
            x = v + ratio * (reward - q) + gamma * x
        elif "ratios applied again and again" in made:
            x = v + product * (reward + gamma * x - q)
        elif "one step of correction" in made:
            x = v + ratio * (reward + gamma * ahead - q)
        elif "plain return inside the correction" in made:
            ahead = reward + gamma * ahead
            weight = ratio if made["plain return inside the correction"] == 1 else product
            found.append(v + weight * (ahead - q))
            continue
        elif "γ on Q̂ too" in made:
            x = v + ratio * (reward + gamma * (x - q))
        elif "wrong sign" in made:
            x = v - ratio * (reward + gamma * x - q)
        else:
            x = v + ratio * (reward + gamma * x - q)
        found.append(x)
        ahead = v
    return found


MODELS = {
    "first_visit_tails": first_visit_tails,
    "weighted_per_decision_is": weighted_per_decision_is,
    "flat_sums": flat_sums,
    "discounting_aware_is": partial(_aware, weighted=False),
    "weighted_discounting_aware_is": partial(_aware, weighted=True),
    "doubly_robust": doubly_robust,
    "error_split": bound_mistakes.error_split,
    "lower_bound": bound_mistakes.lower_bound,
    "value_bound": bound_mistakes.value_bound,
    "safe_improvement": bound_mistakes.safe_improvement,
    "move_car": racing_mistakes.move_car,
    "control_round": racing_mistakes.control_round,
}
_TABLES = {"q": {"A": (1.0, -2.0), "B": (0.5, 3.0)}, "c": {"A": (2.0, 0.0), "B": (0.0, 1.5)}}
CASES = {
    "weighted_per_decision_is": at_every_scale(),
    "weighted_discounting_aware_is": at_every_scale(),
    "move_car": racing_mistakes.moves(),
    "control_round": [log | _TABLES for log in looping_logs()],
}
WATCHES = {"mc_decaying_epsilon": watch_schedule}
