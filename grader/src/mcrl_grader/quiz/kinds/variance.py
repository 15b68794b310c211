"""Where the variance and the bias of importance sampling come from."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from mcrl_grader.quiz import Problem, factor, kind, number
from mcrl_grader.quiz.catalogued import Exercise
from mcrl_grader.quiz.kinds.shared import (
    REWARDS,
    action_table,
    dot,
    dot_text,
    draw_policies,
    draw_shares,
    policy_table,
    sum_text,
)
from mcrl_grader.quiz.notation import Exact

TOPIC = "variance"

_UNDER_TARGET = "This averages under π. The actions are drawn from b."
_UNWEIGHTED = "This adds up the squared ratios without their chances under b."
_EQUALLY_LIKELY = "This takes the actions to be equally likely, whatever b says."


@kind(TOPIC, "The effective sample size")
def effective_sample_size(rng: Random) -> Problem:
    exercise = Exercise("importance_sampling", "effective_sample_size")
    weights = [0, *(rng.randint(1, 9) for _ in range(5))]
    rng.shuffle(weights)
    total, squares = sum(weights), sum(weight**2 for weight in weights)
    feedback = {
        "sum not squared": "This leaves the sum of the weights unsquared.",
        "a fraction of n": "This is the share of the episodes that count, not their number.",
    }
    answer = exercise(weights)
    return Problem(
        [
            f"Six episodes have the importance weights {', '.join(map(number, weights))}. "
            "What is their effective sample size?"
        ],
        answer,
        [
            *exercise.mistakes(feedback, lambda size: size(weights)),
            (6, "This counts the episodes. Unequal weights make them worth fewer."),
            (5, "This counts the positive weights. Unequal weights make them worth fewer."),
            (Fraction(total, max(weights)), "This divides the total by the largest weight."),
            (Fraction(squares, total), "This is Σw^{2}/Σw, a typical weight and not a count."),
            (Fraction(total, 6), "This is the mean weight, which changes with their scale."),
        ],
        [
            f"Σw = {sum_text(weights)} = {total}.",
            f"Σw^{{2}} = {sum_text(weight**2 for weight in weights)} = {squares}.",
            f"The effective sample size is {total}^{{2}}/{squares} = {number(answer)}.",
        ],
    )


@kind(TOPIC, "One step's second moment")
def step_second_moment(rng: Random) -> Problem:
    target = draw_shares(rng, 3, 10)
    percents = rng.choice([(20, 40, 40), (25, 25, 50), (10, 10, 80), (10, 40, 50), (20, 20, 60)])
    behavior = [Fraction(percent, 100) for percent in rng.sample(percents, 3)]
    ratios = [pi / b for pi, b in zip(target, behavior, strict=True)]
    squares = [ratio**2 for ratio in ratios]
    answer = dot(behavior, squares)
    return Problem(
        [
            "One action is drawn from b, and ρ is its importance ratio for the target π.",
            action_table({"π": target, "b": behavior}),
            "What is E_{b}[ρ^{2}]?",
        ],
        answer,
        [
            (answer - 1, "This is the variance. The second moment is 1 more, as the mean is 1."),
            (1, "This squares the mean, which is 1. The square goes inside the expectation."),
            (dot(target, squares), _UNDER_TARGET),
            (sum(squares), _UNWEIGHTED),
            (Fraction(sum(squares), 3), _EQUALLY_LIKELY),
            (_second_moment(behavior, target), "This swaps the policies. The ratio is π/b."),
            (dot(target, target), "This leaves b out. Each action adds b × (π/b)^{2}."),
            (sum(ratios), "This adds up the ratios, with neither their squares nor their chances."),
        ],
        [
            f"The ratios π/b are {', '.join(map(number, ratios))}.",
            f"Each action adds b × ρ^{{2}}, which is π × ρ: {dot_text(target, ratios)} = "
            f"{number(answer)}.",
        ],
    )


@kind(TOPIC, "The second moment over a fixed horizon")
def horizon_second_moment(rng: Random) -> Problem:
    target, behavior = draw_policies(rng, "XY")
    rows = [(target[state], behavior[state]) for state in "XY"]
    squares = [[(pi / b) ** 2 for pi, b in zip(*row, strict=True)] for row in rows]
    first, second = (_second_moment(*row) for row in rows)
    gain, moment = rng.randint(2, 9), first * second
    answer = gain**2 * moment
    wrong_moments: list[tuple[Exact, str]] = [
        (first + second, "This adds the steps' second moments. Independent factors multiply."),
        (moment - 1, "This is the variance. The second moment adds the square of the mean."),
        (1, "This squares the mean. The square goes inside the expectation."),
        (second, "This uses the last step's ratio alone."),
        (first**2, "This gives both steps the moment of X. The policies differ in Y."),
        (moment / gain, "This leaves the return unsquared."),
        (max(squares[0]) * max(squares[1]), "This is the largest value, not the mean."),
        (moment**2, "This squares twice. Each step's moment already has its square."),
        (dot(target["X"], squares[0]) * dot(target["Y"], squares[1]), _UNDER_TARGET),
        (sum(squares[0]) * sum(squares[1]), _UNWEIGHTED),
    ]
    return Problem(
        [
            "Whichever actions are taken, an episode has two steps, in X and then in Y, and its "
            f"return is G = {gain}.",
            policy_table({"π": target, "b": behavior}),
            "Actions are drawn from b, and W is the whole episode's importance ratio for the "
            "target π. What is E_{b}[(WG)^{2}]?",
        ],
        answer,
        [(gain**2 * wrong, sentence) for wrong, sentence in wrong_moments],
        [
            f"In X, E_{{b}}[ρ^{{2}}] = {dot_text(behavior['X'], squares[0])} = {number(first)}.",
            f"In Y, E_{{b}}[ρ^{{2}}] = {dot_text(behavior['Y'], squares[1])} = {number(second)}.",
            f"The steps are independent: {factor(first)} × {factor(second)} × {gain}^{{2}} = "
            f"{number(answer)}.",
        ],
    )


@kind(TOPIC, "A term of an infinite variance")
def loop_term(rng: Random) -> Problem:
    left = Fraction(rng.choice([10, 20, 25, 40, 50]), 100)
    stay = Fraction(rng.choice([50, 60, 75, 80, 90]), 100)
    reward = rng.randint(2, 10)
    chance, ratio = (left * stay) ** 2 * left * (1 - stay), 1 / left**3
    answer = chance * (ratio * reward) ** 2
    return Problem(
        [
            f"In state X, the action left returns to X with probability {number(stay)} and reward "
            f"0. Otherwise it ends the episode with reward {reward}. The action right ends it with "
            "reward 0. The target always goes left, and the behavior b goes left with probability "
            f"{number(left)}. With γ = 1, what do the episodes with exactly 2 self-loops add to "
            "E_{b}[(ρG)^{2}], where ρ and G are those of the whole episode?"
        ],
        answer,
        [
            (answer / ratio, "This leaves the ratio unsquared."),
            (answer * left**2, "This leaves out the ratio of the last step, which is a left too."),
            (answer * ratio, "This leaves out b's chance of choosing left each time."),
            (answer / reward, "This leaves the return unsquared."),
            (answer / (1 - stay), "This leaves out the chance that the last left ends it."),
            (answer / stay**2, "This leaves out the chance that left returns to X."),
            (answer * stay / left, "This counts three loops. The third left ends the episode."),
            (answer * left / stay, "This counts two steps in all. Two loops need three."),
        ],
        [
            "Only three lefts in a row count, as a right makes the ratio 0.",
            f"Their chance under b is {number(left)}^{{3}} × {number(stay)}^{{2}} × "
            f"{number(1 - stay)}, and ρ = 1/{number(left)}^{{3}} = {number(ratio)}.",
            f"The chance's factor {number(left)}^{{3}} cancels one ρ, which leaves "
            f"{number(stay)}^{{2}} × {number(1 - stay)} × {number(ratio)} × {reward}^{{2}} = "
            f"{number(answer)}.",
        ],
    )


@kind(TOPIC, "The bias of a weighted estimate")
def one_episode_mean(rng: Random) -> Problem:
    behavior, rewards = draw_shares(rng, 3, 10), rng.sample(REWARDS, 3)
    target, gap = draw_shares(rng, 2, 10), rng.randrange(3)
    target.insert(gap, Fraction(0))
    estimates = [reward if pi else 0 for pi, reward in zip(target, rewards, strict=True)]
    answer, value = dot(behavior, estimates), dot(target, rewards)
    return Problem(
        [
            "Every episode is one step from the same state, and each action has a fixed reward.",
            action_table({"π": target, "b": behavior, "reward": rewards}),
            "Weighted importance sampling estimates π's value, and gives 0 while the total weight "
            "is 0. What is the expected value of its estimate from a single episode of b?",
        ],
        answer,
        [
            (value, "This is π's true value. The weighted estimate is biased."),
            (dot(behavior, rewards), "This is b's value. An episode of weight 0 gives 0, not G."),
            (answer / (1 - behavior[gap]), "This drops the episodes of weight 0. They give 0."),
            (Fraction(sum(estimates), 3), _EQUALLY_LIKELY),
            (answer - value, "This is the bias, not the estimate's expected value."),
            (sum(estimates), "This adds up the possible estimates without their chances."),
        ],
        [
            "With one episode a positive weight cancels, which leaves the reward. "
            "A weight of 0 gives 0.",
            f"Under b the mean is {dot_text(behavior, estimates)} = {number(answer)}.",
        ],
    )


def _second_moment(target: Sequence[Fraction], behavior: Sequence[Fraction]) -> Fraction:
    return dot(behavior, [(pi / b) ** 2 for pi, b in zip(target, behavior, strict=True)])
