"""The episodes, policies and sentences that several kinds use."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise, product
from math import prod
from random import Random

from mcrl_grader.quiz import Table, factor, number
from mcrl_grader.quiz.notation import Exact

Episode = list[tuple[str, int, int]]
Policy = dict[str, Sequence[Fraction]]

STATES = ("X", "Y", "Z")  # A to D are the choices
ACTIONS = ("left", "right", "up", "down")
GAMMA = Fraction(1, 2)
REWARDS = [reward for reward in range(-8, 9) if reward]
STEPS = "Each step is (state, action, reward)."

# A bug's own diagnosis quotes a probe and speaks of code, so a quiz words it afresh.
_FEEDBACK = {
    "γ dropped": "This discounts nothing. A reward k steps later is multiplied by γ^{k}.",
    "γ's exponent shifted": "This discounts once too often. A step's own reward counts in full.",
    "reward index off by one": "This starts a step late, and leaves out the step's own reward.",
    "every-visit values": "This counts every visit. Only an episode's first visit counts here.",
    "last-visit values": "This takes each episode's last visit to the state, not its first.",
    "b left out": "This weights by π alone. Each step's factor is π divided by b.",
    "b taken as uniform": "This takes b to be 0.5 everywhere, whatever its table says.",
    "ratio inverted": "This uses b/π. The target goes above the line, and the behavior below.",
    "no correction": "This leaves out the ratios, so it estimates the behavior's value.",
    "the whole episode's ratio": "This includes the ratios of steps before the one asked about.",
    "first ratio skipped": "This leaves out the ratio of the step that it starts from.",
    "count raised late": "This divides by the total weight C before the new weight is added to it.",
    "ε spread over the non-greedy actions only": (
        "This shares ε among the other actions only. Exploring can pick the greedy one too."
    ),
    "ε and 1 − ε swapped": "This explores with probability 1 − ε. The chance of exploring is ε.",
    "lowest value favoured": "This favours the lowest value. The greedy action has the highest.",
}

_CHANCES = [Fraction(percent, 100) for percent in (10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90)]
# Chances (π, b) of one of two actions, for which both actions have a simple ratio other than 1.
_SIMPLE_PAIRS = [
    (pi, b)
    for pi, b in product(_CHANCES, repeat=2)
    if pi != b and all(r.denominator <= 4 and r <= 4 for r in (pi / b, (1 - pi) / (1 - b)))
]


def feedback_on(*bugs: str) -> dict[str, str]:
    return {bug: _FEEDBACK[bug] for bug in bugs}


def draw_episode(rng: Random, states: Iterable[str]) -> Episode:
    return [(state, rng.randrange(2), rng.choice(REWARDS)) for state in states]


def draw_shares(rng: Random, n: int, parts: int) -> list[Fraction]:
    """`n` positive probabilities that sum to 1, each a multiple of 1/`parts`."""
    cuts = [0, *sorted(rng.sample(range(1, parts), n - 1)), parts]
    return [Fraction(high - low, parts) for low, high in pairwise(cuts)]


def draw_policies(rng: Random, states: Iterable[str]) -> tuple[Policy, Policy]:
    """A target and a behavior over two actions."""
    pairs = {state: rng.choice(_SIMPLE_PAIRS) for state in sorted(states)}
    return (
        {state: (pi, 1 - pi) for state, (pi, _) in pairs.items()},
        {state: (b, 1 - b) for state, (_, b) in pairs.items()},
    )


def draw_off_policy_data(rng: Random) -> tuple[str, list[Episode], list[Episode], Policy, Policy]:
    """A state, two episodes, their two-step tails from its first visit, a target and a behavior.

    One episode reaches the state late and stays, so that the usual slips give different values.
    """
    state, other = rng.sample(STATES, 2)
    episodes = [draw_episode(rng, [other, state, state]), draw_episode(rng, [state, other])]
    rng.shuffle(episodes)
    tails = [episode[-2:] for episode in episodes]
    return state, episodes, tails, *draw_policies(rng, [state, other])


def draw_pair_episodes(rng: Random) -> tuple[str, int, list[Episode]]:
    """A state, an action, and two episodes that start with them and end in different states."""
    state, *others = rng.sample(STATES, 3)
    action = rng.randrange(2)
    episodes = [[(state, action, rng.choice(REWARDS)), *draw_episode(rng, [s])] for s in others]
    return state, action, episodes


def policy_table(policies: Mapping[str, Policy]) -> Table:
    """A row for each state, and a column for each policy's chance of each action."""
    first = next(iter(policies.values()))
    actions = ACTIONS[: len(next(iter(first.values())))]
    headings = [f"{name}({action})" for name in policies for action in actions]
    rows: list[list[str | Exact]] = [
        [state, *(chance for policy in policies.values() for chance in policy[state])]
        for state in first
    ]
    return Table(["state", *headings], rows)


def action_table(rows: Mapping[str, Sequence[Exact]]) -> Table:
    """A column for each action of one state."""
    n_actions = len(next(iter(rows.values())))
    return Table(["action", *ACTIONS[:n_actions]], [[name, *row] for name, row in rows.items()])


def episode_lines(episodes: Sequence[Episode], *, actions: bool = True) -> list[str]:
    lines = []
    for place, episode in enumerate(episodes, 1):
        steps = [
            f"({state}, {ACTIONS[action]}, {number(reward)})"
            if actions
            else f"({state}, {number(reward)})"
            for state, action, reward in episode
        ]
        name = f"Episode {place}" if len(episodes) > 1 else "Episode"
        lines.append(f"{name}: {', '.join(steps)}")
    return lines


def off_policy_text(
    episodes: Sequence[Episode], target: Policy, behavior: Policy
) -> list[str | Table]:
    return [
        f"The target is π, and the data come from the behavior b. {STEPS}",
        policy_table({"π": target, "b": behavior}),
        *episode_lines(episodes),
    ]


def dot(weights: Iterable[Exact], values: Iterable[Exact]) -> Fraction:
    return Fraction(sum(weight * value for weight, value in zip(weights, values, strict=True)))


def sum_text(values: Iterable[Exact]) -> str:
    return " + ".join(map(factor, values))


def dot_text(weights: Iterable[Exact], values: Iterable[Exact]) -> str:
    return " + ".join(f"{factor(w)} × {factor(v)}" for w, v in zip(weights, values, strict=True))


def worked_return(tail: Episode, gamma: Exact = GAMMA) -> tuple[Fraction, str]:
    """The return of these steps, and its working."""
    rewards = [reward for _, _, reward in tail]
    discounts = [gamma**delay for delay in range(len(tail))]
    gain = dot(discounts, rewards)
    if len(tail) == 1:
        return gain, number(gain)
    later = sum_text(rewards[1:]) if gamma == 1 else dot_text(discounts[1:], rewards[1:])
    return gain, f"{number(rewards[0])} + {later} = {number(gain)}"


def worked_ratio(tail: Episode, target: Policy, behavior: Policy) -> tuple[Fraction, str]:
    """The product of these steps' ratios, and its working."""
    pairs = [(target[state][action], behavior[state][action]) for state, action, _ in tail]
    ratio = Fraction(prod(pi / b for pi, b in pairs))
    quotients = " × ".join(f"({number(pi)}/{number(b)})" for pi, b in pairs)
    return ratio, f"{quotients} = {number(ratio)}"
