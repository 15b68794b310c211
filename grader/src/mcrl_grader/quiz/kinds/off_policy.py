"""Per-decision sampling, and off-policy control."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from random import Random

from mcrl_grader.quiz import Listing, Problem, Redraw, Table, factor, kind, number
from mcrl_grader.quiz.catalogued import Exercise
from mcrl_grader.quiz.kinds.shared import (
    ACTIONS,
    GAMMA,
    STATES,
    STEPS,
    dot_text,
    draw_off_policy_data,
    draw_pair_episodes,
    draw_policies,
    episode_lines,
    feedback_on,
    off_policy_text,
    policy_table,
    sum_text,
    worked_return,
)

TOPIC = "off_policy"
_CONTROL = "Off-policy Monte Carlo control, with weighted importance sampling and a greedy target,"


@kind(TOPIC, "A per-decision estimate")
def per_decision_estimate(rng: Random) -> Problem:
    exercise = Exercise("off_policy", "per_decision_is")
    state, episodes, tails, target, behavior = draw_off_policy_data(rng)
    data = episodes, target, behavior, GAMMA
    answer = exercise(*data)[state]
    feedback = feedback_on("no correction", "b left out", "ratio inverted", "γ dropped") | {
        "whole-return ratios": "This gives each reward later ratios too, which cannot affect it.",
        "ratios stop one step early": "This leaves out the ratio of each reward's own action.",
        "only the reward's own ratio": "This leaves out the ratios of the steps before a reward.",
        "ratios from the reward to the end": "This keeps the ratios after a reward, not before it.",
        "ratios from the episode's start": "This includes the ratio of a step before the visit.",
    }
    samples, steps = [], []
    for place, tail in enumerate(tails, 1):
        first, second = (target[s][action] / behavior[s][action] for s, action, _ in tail)
        (_, _, reward), (_, _, next_reward) = tail
        samples.append(first * reward + GAMMA * first * second * next_reward)
        steps.append(
            f"Episode {place}: {factor(first)} × {factor(reward)} + 0.5 × {factor(first)} × "
            f"{factor(second)} × {factor(next_reward)} = {number(samples[-1])}."
        )
    return Problem(
        [
            *off_policy_text(episodes, target, behavior),
            "With γ = 0.5, what is the first-visit per-decision importance sampling estimate of "
            f"V({state})?",
        ],
        answer,
        exercise.mistakes(feedback, lambda estimate: estimate(*data)[state]),
        [
            f"Each reward takes the ratios π/b from the first visit to {state} up to its own step.",
            *steps,
            f"V({state}) = ({sum_text(samples)})/2 = {number(answer)}.",
        ],
    )


@kind(TOPIC, "Where an off-policy update stops")
def update_stop(rng: Random) -> Problem:
    length = 7
    start = rng.randint(10, 90)  # so that one version's answer is seldom another's
    rewards = [rng.choice([-3, -2, -1, 1, 2, 3]) for _ in range(length)]
    gains = list(accumulate(reversed(rewards)))[::-1]
    rivals = [gain + rng.choice([-3, -2, -1, -1, 1]) for gain in gains]
    olds = [rival + rng.choice([-1, 1, 2, 3]) for rival in rivals]

    def steps_read(values: Sequence[int], others: Sequence[int] = rivals) -> int:
        """Backwards, up to and including the first step whose value is below the other's."""
        return next((length - t for t in reversed(range(length)) if values[t] < others[t]), length)

    updates = steps_read(gains)
    if updates not in (2, 3, 4, 5):
        raise Redraw("the update stops too early or too late")
    slips = [
        (steps_read(rewards), "This updates Q towards the reward, not the return."),
        (steps_read(rivals, gains), "This stops at a greedy action, not at a non-greedy one."),
        (steps_read(olds), "This tests the old Q. The test comes after the step's update."),
        (length, "This never stops. Before a non-greedy action, every weight is 0."),
        (updates - 1, "This stops before updating the non-greedy step. Its ratio is not in W."),
        (updates + 1, "This stops a step late. Before a non-greedy action, the weight is 0."),
    ]
    # Small counts often coincide. The last slip that gives one, the plainest, is named for it.
    mistakes = {start + length - count: sentence for count, sentence in slips if count != updates}
    stop = length - updates
    return Problem(
        [
            "These steps of a log are one whole episode. It passes through seven different "
            "states, each with two actions.",
            Table(
                ["step", *range(start, start + length)],
                [
                    ["reward that follows", *rewards],
                    ["Q of the action taken", *olds],
                    ["Q of the other action", *rivals],
                ],
            ),
            f"{_CONTROL} reads it with γ = 1 and every cumulative weight C at 0. "
            "Which is the lowest-numbered step whose Q is updated?",
        ],
        start + stop,
        mistakes.items(),
        [
            "As C is 0, an update sets Q to the return. Read backwards, the returns are "
            f"{', '.join(map(number, reversed(gains[stop:])))}.",
            f"A new Q first falls below the other action's when {number(gains[stop])} meets "
            f"{number(rivals[stop])}. The loop ends after that update.",
            f"It has updated {updates} steps, down to step {start + length} − {updates} = "
            f"{start + stop}.",
        ],
    )


@kind(TOPIC, "An action value in off-policy control")
def control_action_value(rng: Random) -> Problem:
    exercise = Exercise("off_policy", "off_policy_control")
    state, action, episodes = draw_pair_episodes(rng)
    _, behavior = draw_policies(rng, STATES)
    data = episodes, behavior, GAMMA, -10
    answer = exercise(*data)[state][action]
    feedback = feedback_on("no correction", "γ dropped", "count raised late") | {
        "visits counted for C": "This adds 1 to C at each visit. C is the sum of the weights.",
        "counts restart each episode": "This forgets C between episodes, so the last return wins.",
        "W carried across episodes": "This carries W into the next episode. It restarts at 1.",
        "multiplied by b": "This multiplies W by b. The ratio of a greedy action is 1/b.",
        "count starts at one": "This counts the starting value as a return. C starts at 0.",
    }
    weights, gains, steps = [], [], []
    for place, episode in enumerate(episodes, 1):
        last_state, last_action, _ = episode[-1]
        chance = behavior[last_state][last_action]
        gain, working = worked_return(episode)
        weights.append(Fraction(1, chance))
        gains.append(gain)
        steps.append(
            f"Episode {place}: W = 1/{number(chance)} = {number(weights[-1])}, and G = {working}."
        )
    return Problem(
        [
            f"The data come from the behavior b. {STEPS}",
            policy_table({"b": behavior}),
            *episode_lines(episodes),
            f"{_CONTROL} starts with every Q at −10 and every cumulative weight C at 0. With "
            f"γ = 0.5, what is Q({state}, {ACTIONS[action]}) after these episodes?",
        ],
        answer,
        exercise.mistakes(feedback, lambda learn: learn(*data)[state][action]),
        [
            "Each last step's update lifts its action above −10, so it is greedy and the loop "
            "goes on.",
            *steps,
            f"Q = ({dot_text(weights, gains)})/({sum_text(weights)}) = {number(answer)}.",
        ],
    )


# For lines 2 to 7 of the listing: right ways to write the line, and wrong ones with their slips.
# Students see it, so it must compute something that no coding exercise asks for.
_LINES: list[tuple[list[str], dict[str, str]]] = [
    (
        ["L, hit = 0, False", "hit, L = False, 0", "L = 0; hit = False"],
        {
            "L, hit = 0, True": "Before its first step, an episode has had no negative reward.",
            "L, hit = len(episode), False": "The empty product is 1, so its logarithm is 0.",
        },
    ),
    (
        ["for s, a, r in episode:", "for s, a, r in reversed(episode):"],
        {
            "for s, a, r in episode[1:]:": "The first action was drawn from b too.",
            "for s, a, r in episode[:-1]:": "The last step has a ratio and a reward too.",
            "for s, a, r in episode[-2::-1]:": "Read backwards, the last step still counts.",
        },
    ),
    (
        ["L += log(pi[s, a] / b[s, a])", "L += log(pi[s, a]) - log(b[s, a])"],
        {
            "L += log(b[s, a] / pi[s, a])": "The target goes above the line, the behavior below.",
            "L = log(pi[s, a] / b[s, a])": "L must keep the other steps' ratios.",
            "L += log(pi[s, a]) / log(b[s, a])": "The logarithm of a quotient is a difference.",
        },
    ),
    (
        ["hit = hit or r < 0", "hit |= r < 0"],
        {
            "hit = r < 0": "A negative reward at any step counts, not only at the last one read.",
            "hit = hit and r < 0": "One negative reward is enough.",
            "hit ^= r < 0": "A second negative reward does not undo the first.",
        },
    ),
    (
        ["total += exp(L)", "total = total + exp(L)"],
        {
            "total += 1": "The weighted estimate divides by the sum of the weights.",
            "total = total + L": "L is the logarithm of the weight, not the weight.",
            "total = total + exp(2 * L)": "The total is of the weights, not of their squares.",
        },
    ),
    (
        ["found += exp(L) * hit", "if hit: found += exp(L)"],
        {
            "if hit: found += 1": "Without its weight, an episode counts as often as b makes it.",
            "found += exp(L * hit)": "An episode with no negative reward adds 0, not 1.",
            "if hit: found += exp(-L)": "That is the weight for estimating b from pi.",
        },
    ),
]


@kind(TOPIC, "The wrong line of a listing")
def wrong_line(rng: Random) -> Problem:
    lines = [rng.choice(right) for right, _ in _LINES]
    slips = [rng.choice(list(wrong.items())) for _, wrong in _LINES]
    faulty = rng.randrange(len(lines))
    repair = lines[faulty]
    lines[faulty], reason = slips[faulty]
    body = [" " * (8 if place in (2, 3) else 4) + line for place, line in enumerate(lines)]
    return Problem(
        [
            "After this, found / total should be the weighted importance sampling estimate of the "
            "chance that an episode of the target pi has a negative reward. The episodes follow "
            "the behavior b, both policies are soft, and found and total start at 0.",
            Listing(["for episode in episodes:", *body]),
            "One line is wrong. Which replacement puts the listing right?",
        ],
        f"Line {faulty + 2}: {repair}",
        [
            (f"Line {place + 2}: {code}", f"That line is already right. {sentence}")
            for place, (code, sentence) in enumerate(slips)
            if place != faulty
        ],
        [f"Line {faulty + 2} is wrong. {reason}", f"It should read: {repair}"],
    )
