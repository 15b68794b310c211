"""ε-greedy policies, action values and improvement."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from random import Random

from mcrl_grader.quiz import Problem, Redraw, factor, kind, number
from mcrl_grader.quiz.catalogued import Exercise
from mcrl_grader.quiz.kinds.shared import (
    ACTIONS,
    GAMMA,
    REWARDS,
    STATES,
    STEPS,
    action_table,
    dot,
    dot_text,
    draw_shares,
    episode_lines,
    feedback_on,
    worked_return,
)

TOPIC = "control"
_EPSILON_GREEDY = Exercise("control", "epsilon_greedy")
_SPREAD, _SWAPPED = "ε spread over the non-greedy actions only", "ε and 1 − ε swapped"
_LOWEST = "lowest value favoured"


@kind(TOPIC, "An ε-greedy row")
def epsilon_greedy_row(rng: Random) -> Problem:
    q = rng.sample(REWARDS, 4)
    # The wrong row is flatter than the right one with the first bug, and sharper with the second.
    bug, percents = rng.choice([(_SPREAD, (12, 24, 36, 48, 60)), (_SWAPPED, (60, 64, 76, 80, 88))])
    epsilon = Fraction(rng.choice(percents), 100)
    feedback = feedback_on(bug, _LOWEST)
    row = _EPSILON_GREEDY(q, epsilon)
    wrong_shares = _EPSILON_GREEDY.with_bug(bug)

    def shown(chances: Sequence[Fraction]) -> str:
        return ", ".join(f"{float(chance):.2f}" for chance in chances)  # whole percentages

    return Problem(
        [
            "A state has these action values.",
            action_table({"Q": q}),
            f"Which probabilities, in the table's order, are ε-greedy for ε = {number(epsilon)}?",
        ],
        shown(row),
        # Two slips and their combination, so that no row is the one that the others resemble.
        [
            (shown(wrong_shares(q, epsilon)), feedback[bug]),
            (shown(_EPSILON_GREEDY.with_bug(_LOWEST)(q, epsilon)), feedback[_LOWEST]),
            (shown(wrong_shares([-value for value in q], epsilon)), " ".join(feedback.values())),
        ],
        [
            f"Exploring gives each action {number(epsilon)}/4 = {number(min(row))}.",
            f"The greedy action, whose Q is {number(max(q))}, gets 1 − {number(epsilon)} + "
            f"{number(min(row))} = {number(max(row))}.",
        ],
    )


@kind(TOPIC, "One more return for Q")
def action_value_update(rng: Random) -> Problem:
    exercise = Exercise("control", "first_visit_returns")
    state, other = rng.sample(STATES, 2)
    action = rng.randrange(2)
    # The state comes first with its other action, and then the pair comes twice.
    pairs = [(state, 1 - action), (state, action), (other, rng.randrange(2)), (state, action)]
    episode = [(*pair, rng.choice(REWARDS)) for pair in pairs]
    old, count = rng.choice(REWARDS), rng.choice([3, 4])
    pair = f"{state}, {ACTIONS[action]}"
    gain, working = worked_return(episode[1:])

    def updated(returns: Callable[..., dict[tuple[str, int], Fraction]]) -> Fraction:
        return old + Fraction(returns(episode, GAMMA).get((state, action), old) - old, count + 1)

    feedback = feedback_on("γ dropped", "γ's exponent shifted") | {
        "last-visit values": "This takes the pair's last visit, not its first.",
        "first visit by state": "This skips the pair as its state came earlier. The pair is new.",
        "G₀ for every state": "This uses the whole episode's return, not the pair's own.",
    }
    both_visits = (count * old + gain + episode[-1][2]) / (count + 2)
    return Problem(
        [
            f"Q({pair}) = {number(old)} is the mean of {count} returns. Monte Carlo control, with "
            f"first-visit sample means and γ = 0.5, then sees this episode. {STEPS}",
            *episode_lines([episode]),
            f"What is Q({pair}) afterwards?",
        ],
        updated(exercise),
        [
            *exercise.mistakes(feedback, updated),
            (gain, "This keeps only the latest return. Q is the mean of them all."),
            (old + (gain - old) / count, "This divides by the count before raising it."),
            ((old + gain) / 2, "This weighs one new return as much as all the earlier ones."),
            (both_visits, "This counts both visits to the pair. Only the first counts."),
        ],
        [
            f"The pair first occurs at t = 1: G = {working}.",
            f"Q = {number(old)} + ({number(gain)} − {factor(old)})/{count + 1} = "
            f"{number(updated(exercise))}.",
        ],
    )


@kind(TOPIC, "The gain from improving a policy")
def improvement_gain(rng: Random) -> Problem:
    q, old = rng.sample(REWARDS, 3), draw_shares(rng, 3, 10)
    epsilon = Fraction(rng.choice([3, 6]), 10)
    if min(old) < epsilon / 3:
        raise Redraw("the policy is not ε-soft")
    new = _EPSILON_GREEDY(q, epsilon)
    before, after = dot(old, q), dot(new, q)
    feedback = feedback_on(_SPREAD, _SWAPPED, _LOWEST) | {
        "greedy action loses its share of ε": "This gives the greedy action 1 − ε and no more."
    }
    return Problem(
        [
            "In one state, an ε-soft policy π has these probabilities and action values.",
            action_table({"π": old, "Q": q}),
            f"π′ is ε-greedy in Q, with ε = {number(epsilon)}. What is the gain "
            "Σ_{a} π′(a) Q(a) − Σ_{a} π(a) Q(a)?",
        ],
        after - before,
        [
            *_EPSILON_GREEDY.mistakes(feedback, lambda row: dot(row(q, epsilon), q) - before),
            (max(q) - before, "This makes π′ wholly greedy. It still explores."),
            (after, "This is the new mean. The old one must be taken off."),
            (after - Fraction(sum(q), 3), "This takes π to be uniform, whatever its row says."),
            ((1 - epsilon) * max(q) - before, "This leaves out what exploring earns."),
        ],
        [
            f"Under π′ the mean is {dot_text(new, q)} = {number(after)}.",
            f"Under π it is {dot_text(old, q)} = {number(before)}.",
            f"The gain is {number(after)} − {factor(before)} = {number(after - before)}.",
        ],
    )
