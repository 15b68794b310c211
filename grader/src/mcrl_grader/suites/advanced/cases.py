"""Cases for the estimators and the control rounds of `advanced`."""

import math
from collections.abc import Callable
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.api import Case, Draw, Expected
from mcrl_grader.suites.shared import caps, extremes
from mcrl_grader.suites.shared import episodes as plain
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import advanced, estimators

Generate = Callable[[Draw], Case]
Outcomes = list[tuple[float, Case]]


def only(generate: Generate, *names: str) -> Generate:
    return lambda draw: {name: value for name, value in generate(draw).items() if name in names}


def at_gamma(generate: Generate, *gammas: float) -> Generate:
    return lambda draw: generate(draw) | {"gamma": draw.choice(gammas)}


def discounted(generate: Generate) -> Generate:
    return at_gamma(generate, 0.5, 0.9, 0.25, 0.8)


def equal_lengths(draw: Draw) -> Case:
    """Episodes that visit the same states in turn, so that no tail ends before another."""
    case = cases.single(draw)
    (first,), n_actions = case["episodes"], len(next(iter(case["behavior"].values())))
    for turn in range(1, draw.integer(2, 3)):
        steps = [(s, (a + turn) % n_actions, plain.reward(draw)) for s, a, _ in first]
        case["episodes"].append(steps)
    return case


def unequal_lengths(draw: Draw) -> Case:
    """One episode ends where another goes on to a reward that is not 0."""
    case = discounted(cases.soft)(draw)
    first = case["episodes"][0]
    case["episodes"].append([*first[:3], (*first[0][:2], float(draw.integer(1, 9)))])
    case["episodes"][0] = first[:3]
    return case


def late_zero(draw: Draw) -> Case:
    """A zero ratio in the middle of an episode, alone or beside an episode that has none."""
    case = discounted(cases.single)(draw)
    steps = case["episodes"][0][:2]
    state = steps[-1][0]
    row = list(case["target"][state])
    taken = steps[-1][1]
    banned = (taken + 1) % len(row)
    row[taken], row[banned] = round(row[taken] + row[banned], 2), 0.0
    case["target"][state] = tuple(row)
    steps = [(s, taken if s == state else a, r or 1.0) for s, a, r in steps]
    cut = [*steps, (state, banned, plain.reward(draw)), steps[0]]
    return case | {"episodes": [cut, steps][: 1 + draw.size % 2]}


def one_rare_action(draw: Draw) -> Case:
    """One step gives a huge weight, and a light episode beside it keeps that from cancelling."""
    rare = 1 / cases.HEAVIEST
    first, second, third = draw.shuffled((1.0, 4.0, 9.0))
    return {
        "episodes": [[("A", 0, first), ("B", draw.integer(0, 1), second)], [("A", 1, -third)]],
        "target": {"A": (0.5, 0.5), "B": (0.5, 0.5)},
        "behavior": {"A": (rare, 1 - rare), "B": (0.5, 0.5)},
        "gamma": draw.choice((0.5, 1.0, 0.9)),
    }


_EXTREMES: tuple[tuple[Generate, int], ...] = (
    (one_rare_action, 1),
    (at_gamma(cases.heavy, 1.0, 0.99), 3),
    (extremes.no_future, 1),
    (extremes.distant_reward, 22),  # its discount is tiny, but still above rounding error
    (extremes.long_log, extremes.LONG_LOG),
    (extremes.long_episode, extremes.LONG_EPISODE),
)
PAST_CAPS = (caps.steady_episode, extremes.long_log)
# With these arguments, `replay` asks once for each size from 1 up. That holds for up to six.
EACH_EXTREME: dict[str, Any] = {"cases": len(_EXTREMES), "longest": len(_EXTREMES)}


def extreme(draw: Draw) -> Case:
    """One end of the range of weights, discounts and lengths for each size."""
    size = draw.size
    generate, draw.size = _EXTREMES[size - 1]
    case = generate(draw)
    draw.size = size
    return case


def one_tail(generate: Generate) -> Generate:
    def tail_case(draw: Draw) -> Case:
        case = generate(draw)
        return {"tail": max(case.pop("episodes"), key=len), **case}

    return tail_case


def flat_sums(tail: Episode, target: Policy, behavior: Policy, gamma: float) -> Expected:
    numerator, denominator = advanced.flat_sums([tail], target, behavior, gamma)
    largest = max(1.0, sum(abs(reward) for _, _, reward in tail))
    return Expected((numerator, denominator), scale=max(denominator, cases.LIGHTEST) * largest)


def _model(draw: Draw, policy: Policy) -> Policy:
    """Values that differ from action to action, and are never 0."""
    return {
        state: tuple(draw.shuffled((4.0, -2.0, 1.0, 7.5, -12.0, 30.0))[: len(row)])
        for state, row in policy.items()
    }


def with_model(generate: Generate) -> Generate:
    return lambda draw: (case := generate(draw)) | {"model": _model(draw, case["target"])}


def with_zero_model(generate: Generate) -> Generate:
    def zero_case(draw: Draw) -> Case:
        case = generate(draw)
        return case | {"model": {s: (0.0,) * len(row) for s, row in case["target"].items()}}

    return zero_case


_per_decision = cases.to_rounding(estimators.per_decision_is)


def per_decision(*arguments: Any) -> Expected:
    return _per_decision(*arguments[:-1])


def per_decision_to_own_size(*arguments: Any) -> Expected:
    return extremes.to_own_size(*arguments[:-1])


def doubly_robust(*arguments: Any) -> Expected:
    """Each step's term is as large as a reward and two of the model's values at most."""
    largest = max(abs(value) for row in arguments[-1].values() for value in row)
    scale = largest + (1 + 2 * largest) * (per_decision(*arguments).scale or 1.0)
    return Expected(advanced.doubly_robust(*arguments), scale=scale)


def every_episode(draw: Draw) -> tuple[Outcomes, float]:
    """All that one episode of a tiny MDP can be, and the target's exact value."""
    tiny = cases.tiny(draw)
    return tiny.outcomes(), tiny.value(tiny.target)


def every_episode_with_model(draw: Draw) -> tuple[Outcomes, float]:
    outcomes, value = every_episode(draw)
    model = _model(draw, outcomes[0][1]["target"])
    return [(chance, case | {"model": model}) for chance, case in outcomes], value


def estimates(draw: Draw) -> Case:
    """By turns, the truth is above and below every estimate, or anywhere."""
    found = [plain.reward(draw) + place for place in range(draw.size)]
    truth = (plain.reward(draw), max(found) + 1, min(found) - 2)[draw.size % 3]
    return {"estimates": found, "truth": truth}


def small_estimates(draw: Draw) -> Case:
    found, truth = estimates(draw).values()
    return {"estimates": [value / 7000 for value in found], "truth": truth / 7000}


def many_estimates(draw: Draw) -> Case:
    return {"estimates": caps.rising(draw), "truth": 0.5}


def error_split(estimates: list[float], truth: float) -> Expected:
    scale = max(*map(abs, estimates), abs(truth)) ** 2
    return Expected(advanced.error_split(estimates, truth), scale=scale)


def resumed(generate: Generate, *, played: float) -> Generate:
    """A tie-free case of off-policy control, with this share of its episodes already learned."""

    def round_case(draw: Draw) -> Case:
        episodes, behavior, gamma, q0 = generate(draw).values()
        cut = min(math.ceil(played * len(episodes)), len(episodes) - 1)
        q, c = ({s: [fill] * len(row) for s, row in behavior.items()} for fill in (q0, 0.0))
        q, c = advanced.control_round(episodes[:cut], behavior, gamma, q, c)
        return {"episodes": episodes[cut:], "behavior": behavior, "gamma": gamma, "q": q, "c": c}

    return round_case


def control_round(*arguments: Any) -> Expected:
    episodes, _, _, q, _ = arguments
    sums = [sum(abs(reward) for _, _, reward in steps) for steps in episodes]
    scale = max(1.0, *sums, *(abs(value) for row in q.values() for value in row))
    return Expected(advanced.control_round(*arguments), scale=scale)
