"""Per-decision cases at the ends of the range of weights, discounts and lengths."""

from mcrl.mdp import Episode, Policy
from mcrl_grader.api import Case, Draw, Expected
from mcrl_grader.suites.shared import episodes as plain
from mcrl_grader.suites.shared import off_policy_cases as cases
from mcrl_reference import estimators

# Just past the round numbers at which code may cap an episode or a log.
LONG_EPISODE, LONG_LOG = 260, 130
# No product of these probabilities underflows in under 700 steps, and the ratios stay near 1.
CLOSE_POLICIES = {
    "target": {"A": (0.505, 0.495), "B": (0.395, 0.605)},
    "behavior": {"A": (0.5, 0.5), "B": (0.4, 0.6)},
}


def _prize(draw: Draw) -> float:
    return float(draw.integer(1, 9))


def late_and_light(draw: Draw) -> Case:
    """Only the last step pays, so the tiny weights are all that there is to see."""
    case = cases.light(draw)
    for steps in case["episodes"]:
        steps[:] = [(state, action, 0.0) for state, action, _ in steps]
        steps[-1] = (*steps[-1][:2], _prize(draw))
    return case | {"gamma": draw.choice((1.0, 0.99))}


def one_rare_action(draw: Draw) -> Case:
    """The whole of the largest weight comes from a single step."""
    rare = 1 / cases.HEAVIEST
    return {
        "episodes": [[("A", 0, _prize(draw)), ("B", draw.integer(0, 1), _prize(draw))]],
        "target": {"A": (1.0, 0.0), "B": (0.5, 0.5)},
        "behavior": {"A": (rare, 1 - rare), "B": (0.5, 0.5)},
        "gamma": plain.gamma(draw),
    }


def no_future(draw: Draw) -> Case:
    """γ is 0, and one more reward follows the first."""
    case = cases.soft(draw)
    state, action, _ = case["episodes"][0][0]
    case["episodes"].append([(state, action, _prize(draw)), (state, action, _prize(draw))])
    return case | {"gamma": 0.0}


def distant_reward(draw: Draw) -> Case:
    """The only reward comes after `size` steps, each of which halves it."""
    steps = [("A", draw.integer(0, 1), 0.0) for _ in range(draw.size)]
    return {"episodes": [[*steps, ("A", 0, _prize(draw))]], **CLOSE_POLICIES, "gamma": 0.5}


def long_episode(draw: Draw) -> Case:
    """Each of `size` steps counts, and B is first visited near the end."""
    path = ["A"] * (draw.size - 2) + ["B", "A"]
    steps = [(state, draw.integer(0, 1), _prize(draw)) for state in path]
    return {"episodes": [steps], **CLOSE_POLICIES, "gamma": draw.choice((1.0, 0.999))}


def long_log(draw: Draw) -> Case:
    """`size` episodes of one step, all from the same state. Later ones pay more, so all count."""
    found = [
        [("A", draw.integer(0, 1), _prize(draw) + 4 * n // draw.size)] for n in range(draw.size)
    ]
    return {"episodes": found, **CLOSE_POLICIES, "gamma": 1.0}


def to_own_size(
    episodes: list[Episode], target: Policy, behavior: Policy, gamma: float
) -> Expected:
    """The reference where no reward is negative, so that nothing cancels."""
    values = estimators.per_decision_is(episodes, target, behavior, gamma)
    return Expected(values, scale=max(values.values()))
