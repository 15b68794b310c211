"""Coverage, ratios, and ordinary and weighted estimates."""

from fractions import Fraction
from random import Random

from mcrl_grader.quiz import Problem, kind, number
from mcrl_grader.quiz.catalogued import Exercise
from mcrl_grader.quiz.kinds.shared import (
    ACTIONS,
    GAMMA,
    REWARDS,
    STATES,
    Episode,
    Policy,
    action_table,
    dot,
    dot_text,
    draw_episode,
    draw_off_policy_data,
    draw_pair_episodes,
    draw_policies,
    draw_shares,
    feedback_on,
    off_policy_text,
    policy_table,
    sum_text,
    worked_ratio,
    worked_return,
)

TOPIC = "importance_sampling"

_RATIO_SLIPS = feedback_on("b left out", "b taken as uniform", "ratio inverted")
_ESTIMATE_SLIPS = (
    _RATIO_SLIPS
    | feedback_on("no correction", "γ dropped", "the whole episode's ratio", "first ratio skipped")
    | feedback_on("last-visit values", "every-visit values")
    | {"one-step ratios": "This uses the visit's own ratio alone. Every later step has one too."}
)


@kind(TOPIC, "Where coverage fails")
def coverage(rng: Random) -> Problem:
    def with_gap(action: int) -> list[Fraction]:
        shares = draw_shares(rng, 2, 10)
        return [*shares[:action], Fraction(0), *shares[action:]]

    def certain(action: int) -> list[Fraction]:
        return [Fraction(each == action) for each in range(3)]

    # Each state has two zeros in all, so counting them tells nothing.
    failing, shared, narrow, rare = rng.sample("WXYZ", 4)
    gap, other = rng.sample(range(3), 2)
    shared_gap, rare_action = rng.randrange(3), rng.randrange(3)
    tiny = Fraction(rng.randint(1, 3), 100)
    seldom = [Fraction(0), tiny, 1 - tiny]
    rows = {
        failing: (with_gap(other), with_gap(gap)),
        shared: (with_gap(shared_gap), with_gap(shared_gap)),
        narrow: (certain(rng.randrange(3)), draw_shares(rng, 3, 10)),
        rare: (with_gap(rare_action), [seldom[(a - rare_action) % 3] for a in range(3)]),
    }
    target: Policy = {state: rows[state][0] for state in sorted(rows)}
    behavior: Policy = {state: rows[state][1] for state in sorted(rows)}
    return Problem(
        [
            "The target is π, and the behavior is b.",
            policy_table({"π": target, "b": behavior}),
            "In which state does coverage fail?",
        ],
        f"State {failing}",
        [
            (f"State {shared}", "This takes any gap in b for a failure. π has the same gap."),
            (f"State {narrow}", "This asks π to cover b. It is b that must allow what π does."),
            (f"State {rare}", "This takes a small chance for none. Any b above 0 will do."),
        ],
        [
            "Coverage needs b(a|s) > 0 wherever π(a|s) > 0.",
            f"In {failing}, π takes {ACTIONS[gap]} with probability "
            f"{number(target[failing][gap])}, and b never does.",
        ],
    )


@kind(TOPIC, "An importance ratio")
def importance_ratio(rng: Random) -> Problem:
    exercise = Exercise("importance_sampling", "importance_ratios")
    episode = draw_episode(rng, rng.sample([*STATES, rng.choice(STATES)], 4))
    target, behavior = draw_policies(rng, STATES)
    feedback = _RATIO_SLIPS | feedback_on("the whole episode's ratio", "first ratio skipped")
    feedback |= {
        "one-step ratios": "This is the ratio at t = 1 alone. The later steps multiply it.",
        "products from the start": "This multiplies the steps up to t = 1, not those from it on.",
        "the wrong action's b": "This divides by b's likelier action, not by the one taken.",
    }
    return Problem(
        [
            *off_policy_text([episode], target, behavior),
            "The first step is at t = 0. What is the importance ratio ρ_{1:3}?",
        ],
        exercise(episode, target, behavior)[1],
        exercise.mistakes(feedback, lambda ratios: ratios(episode, target, behavior)[1]),
        [
            "Multiply π(A_{t}|S_{t})/b(A_{t}|S_{t}) for t = 1, 2 and 3.",
            f"ρ_{{1:3}} = {worked_ratio(episode[1:], target, behavior)[1]}.",
        ],
    )


@kind(TOPIC, "An ordinary estimate")
def ordinary_estimate(rng: Random) -> Problem:
    other = {"weighted IS": "This divides by the sum of the ratios, as weighted sampling does."}
    return _estimate(rng, "ordinary", _ESTIMATE_SLIPS | other)


@kind(TOPIC, "A weighted estimate")
def weighted_estimate(rng: Random) -> Problem:
    other = {"ordinary IS": "This divides by the number of returns, as ordinary sampling does."}
    return _estimate(rng, "weighted", _ESTIMATE_SLIPS | other)


@kind(TOPIC, "An action value, one update at a time")
def incremental_action_value(rng: Random) -> Problem:
    exercise = Exercise("importance_sampling", "incremental_weighted_is")
    state, action, episodes = draw_pair_episodes(rng)
    target, behavior = draw_policies(rng, STATES)
    data = episodes, target, behavior, GAMMA
    answer = exercise(*data)[state][action]
    feedback = _RATIO_SLIPS | feedback_on("no correction", "γ dropped", "count raised late")
    feedback |= {
        "visits counted for C": "This adds 1 to C at each visit. C is the sum of the weights.",
        "counts restart each episode": "This forgets C between episodes, so the last return wins.",
    }
    weights, gains, steps = _weighted_returns(episodes, target, behavior, first_ratio=1)
    return Problem(
        [
            *off_policy_text(episodes, target, behavior),
            "Incremental weighted importance sampling starts with Q and the cumulative weights C "
            f"at 0. With γ = 0.5, what is Q({state}, {ACTIONS[action]}) after these episodes?",
        ],
        answer,
        exercise.mistakes(feedback, lambda learn: learn(*data)[state][action]),
        [
            "The action is given, so only the steps after it have ratios.",
            *steps,
            f"The updates keep the weighted mean: ({dot_text(weights, gains)})/"
            f"({sum_text(weights)}) = {number(answer)}.",
        ],
    )


@kind(TOPIC, "Sampling without coverage")
def uncovered_estimate(rng: Random) -> Problem:
    target, rewards = draw_shares(rng, 3, 10), rng.sample(REWARDS, 3)
    behavior, gap = draw_shares(rng, 2, 10), rng.randrange(3)
    behavior.insert(gap, Fraction(0))
    seen = [action for action in range(3) if action != gap]
    chances, paid = [target[a] for a in seen], [rewards[a] for a in seen]
    ratios = [target[a] / behavior[a] for a in seen]
    answer, value = dot(chances, paid), dot(target, rewards)
    return Problem(
        [
            "Every episode is one step from the same state, and each action has a fixed reward.",
            action_table({"π": target, "b": behavior, "reward": rewards}),
            "Episodes follow b. To what does the ordinary importance sampling estimate of π's "
            "value converge?",
        ],
        answer,
        [
            (value, "This is π's true value. No sample ever shows the action that b leaves out."),
            (dot(behavior, rewards), "This is b's value. The ratios still reweight what is seen."),
            (answer / sum(chances), "This rescales the weights, as weighted sampling does."),
            (answer - value, "This is the bias, not the estimate's limit."),
            (dot(ratios, paid), "This adds up ρG without the chance of each episode under b."),
            (Fraction(sum(paid), 2), "This is the plain mean of the two rewards that are seen."),
        ],
        [
            "A sampled action adds b × (π/b) × reward, which is π × reward.",
            f"The action {ACTIONS[gap]} is never sampled, so the limit is "
            f"{dot_text(chances, paid)} = {number(answer)}.",
        ],
    )


def _estimate(rng: Random, method: str, feedback: dict[str, str]) -> Problem:
    exercise = Exercise("importance_sampling", f"{method}_is")
    state, episodes, tails, target, behavior = draw_off_policy_data(rng)
    data = episodes, target, behavior, GAMMA
    answer = exercise(*data)[state]
    weights, gains, steps = _weighted_returns(tails, target, behavior, first_ratio=0)
    total = len(tails) if method == "ordinary" else f"({sum_text(weights)})"
    return Problem(
        [
            *off_policy_text(episodes, target, behavior),
            f"With γ = 0.5, what is the first-visit {method} importance sampling estimate of "
            f"V({state})?",
        ],
        answer,
        exercise.mistakes(feedback, lambda estimate: estimate(*data)[state]),
        [
            f"Each return and ratio starts at the first visit to {state}.",
            *steps,
            f"V({state}) = ({dot_text(weights, gains)})/{total} = {number(answer)}.",
        ],
    )


def _weighted_returns(
    tails: list[Episode], target: Policy, behavior: Policy, first_ratio: int
) -> tuple[list[Fraction], list[Fraction], list[str]]:
    """Each tail's weight from step `first_ratio` on, its return, and a line that works both."""
    weights, gains, lines = [], [], []
    for place, tail in enumerate(tails, 1):
        weight, weight_working = worked_ratio(tail[first_ratio:], target, behavior)
        gain, gain_working = worked_return(tail)
        weights.append(weight)
        gains.append(gain)
        lines.append(f"Episode {place}: ρ = {weight_working}, and G = {gain_working}.")
    return weights, gains, lines
