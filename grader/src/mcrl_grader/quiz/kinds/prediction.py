"""Returns, and three ways to average them."""

from fractions import Fraction
from random import Random

from mcrl_grader.quiz import Problem, Table, factor, kind, number
from mcrl_grader.quiz.catalogued import Exercise
from mcrl_grader.quiz.kinds.shared import (
    GAMMA,
    REWARDS,
    STATES,
    Episode,
    draw_episode,
    draw_shares,
    episode_lines,
    feedback_on,
    sum_text,
    worked_return,
)

TOPIC = "prediction"
_STEPS = "Each step is (state, reward), with the reward that follows that state."


@kind(TOPIC, "A discounted return")
def discounted_return(rng: Random) -> Problem:
    exercise = Exercise("prediction", "discounted_returns")
    episode = draw_episode(rng, "X" * 6)
    rewards = [reward for _, _, reward in episode]
    feedback = feedback_on("γ dropped", "γ's exponent shifted", "reward index off by one") | {
        "returns in reverse order": "This is G_{2}. G_{3} starts with the reward R_{4}.",
        "past rewards summed": "This adds up the rewards so far. A return looks ahead.",
        "discounted from time 0": "This discounts by the time since 0, not by the delay since t.",
    }
    return Problem(
        [
            "An episode ends at T = 6. The reward R_{t+1} follows the action at time t.",
            Table(["t", *range(6)], [["R_{t+1}", *rewards]]),
            "With γ = 0.5, what is the return G_{3}?",
        ],
        exercise(rewards, GAMMA)[3],
        exercise.mistakes(feedback, lambda returns: returns(rewards, GAMMA)[3]),
        ["G_{3} = R_{4} + γR_{5} + γ^{2}R_{6}.", f"G_{{3}} = {worked_return(episode[3:])[1]}."],
    )


@kind(TOPIC, "A first-visit value")
def first_visit_value(rng: Random) -> Problem:
    feedback = feedback_on(
        "every-visit values", "last-visit values", "γ dropped", "reward index off by one"
    ) | {
        "G₀ for every state": "This uses whole episodes' returns. A return starts at the visit.",
        "count starts at one": "This counts a starting value of 0 as one more return.",
        "seen across episodes": "This uses episode 1 alone. Each episode has its own first visit.",
        "only the last reward": "This keeps only the final reward. Every later reward counts.",
    }
    return _mean_return(rng, "first-visit", "first_visit_prediction", feedback)


@kind(TOPIC, "An every-visit value")
def every_visit_value(rng: Random) -> Problem:
    feedback = feedback_on("γ dropped") | {
        "first-visit values": "This is the first-visit value. Later visits count here too.",
        "averaged per episode": "This averages each episode first. All visits weigh the same.",
        "divided by episodes": "This divides by the number of episodes, not of visits.",
        "rewards for returns": "This averages the next rewards, not the returns.",
        "sums never divided": "This is the sum of the returns, not their mean.",
    }
    return _mean_return(rng, "every-visit", "every_visit_prediction", feedback)


@kind(TOPIC, "Constant-α updates")
def constant_alpha_value(rng: Random) -> Problem:
    exercise = Exercise("prediction", "constant_alpha_prediction")
    state, episodes = _two_episodes(rng)
    alpha = Fraction(rng.choice([1, 2, 3, 4]), 10)
    feedback = {
        "wrong sign": "This moves V away from each return. The error is G − V.",
        "every-visit values": "This updates at every visit, not only at an episode's first.",
        "last-visit values": "This takes each episode's last visit to the state, not its first.",
        "starts at the first return": "This starts V at the first return. It starts at 0.",
        "old value not subtracted": "This adds αG. The update adds α(G − V).",
        "α and 1 − α swapped": "This gives the old value the weight α, and the return 1 − α.",
        "episodes in reverse order": "This reverses the episodes. With a fixed α, order matters.",
    }
    value, steps = Fraction(0), []
    for place, episode in enumerate(episodes, 1):
        gain, working = worked_return(episode[_visits(episode, state)[0] :], gamma=1)
        update = f"{number(value)} + {number(alpha)} × ({number(gain)} − {factor(value)})"
        value += alpha * (gain - value)
        steps.append(f"Episode {place}: G = {working}, so V = {update} = {number(value)}.")
    return Problem(
        [
            _STEPS,
            *episode_lines(episodes, actions=False),
            "V starts at 0. First-visit constant-α Monte Carlo reads these episodes in order, "
            f"with α = {number(alpha)} and γ = 1. What is V({state}) afterwards?",
        ],
        exercise(episodes, 1, alpha)[state],
        exercise.mistakes(feedback, lambda predict: predict(episodes, 1, alpha)[state]),
        steps,
    )


@kind(TOPIC, "Sticking at blackjack")
def sticking_value(rng: Random) -> Problem:
    *finals, bust = draw_shares(rng, 6, 25)
    total = rng.choice([18, 19, 20])
    lower, tie, higher = sum(finals[: total - 17]), finals[total - 17], sum(finals[total - 16 :])
    win = lower + bust
    return Problem(
        [
            "At an unusual blackjack table, the dealer's hand ends with these probabilities.",
            Table(["dealer", *range(17, 22), "bust"], [["probability", *finals, bust]]),
            f"A win pays 1, a draw 0 and a loss −1. What is the value of sticking on {total}?",
        ],
        win - higher,
        [
            (win - higher - tie, "This counts equal totals as a loss. They are a draw."),
            (win - higher + tie, "This counts equal totals as a win. They are a draw."),
            (lower - higher - bust, "This lets a bust dealer win. A bust dealer loses."),
            (lower - higher, "This leaves out the hands where the dealer busts, which are wins."),
            (win, "This is the chance of winning. The losses must be taken off."),
            (win + tie, "This is the chance of not losing, not the expected reward."),
        ],
        [
            "You win if the dealer ends lower or busts: "
            f"{sum_text([*finals[: total - 17], bust])} = {number(win)}.",
            f"You lose if the dealer ends higher, with probability {number(higher)}.",
            f"The value is {number(win)} − {number(higher)} = {number(win - higher)}.",
        ],
    )


@kind(TOPIC, "The bias of every-visit")
def every_visit_mean(rng: Random) -> Problem:
    stay = Fraction(rng.choice([20, 50, 60, 75, 80, 90]), 100)
    loop, end = rng.choice(REWARDS), rng.choice(REWARDS)
    loops = stay / (1 - stay)
    bias = -loop * loops / 2
    value = end + loop * loops
    return Problem(
        [
            f"From state X, a step returns to X with probability {number(stay)} and reward "
            f"{number(loop)}. Otherwise it ends the episode with reward {number(end)}. With γ = 1, "
            "what is the expected value of the every-visit estimate of V(X) from a single episode "
            "that starts in X?"
        ],
        value + bias,
        [
            (value, "This is the true value. First-visit is unbiased, but every-visit is not."),
            (value - bias, "This has the bias reversed. Later visits have fewer loops to come."),
            (bias, "This is the bias, not the estimate's expected value."),
            (end, "This is the return of the last visit alone."),
            (-bias, "This leaves out the final reward, which is in every return."),
            (end + loop * (loops + 1) / 2, "This counts the final step as one more loop."),
            (end + loop * stay / 2, "This allows one loop at most."),
        ],
        [
            "With k loops, the visits have k, k − 1, …, 0 loops to come, which is k/2 on average.",
            f"The mean of k is {number(stay)}/(1 − {number(stay)}) = {number(loops)}.",
            f"The estimate's mean is {number(end)} + {factor(loop)} × {number(loops)}/2 = "
            f"{number(value + bias)}.",
        ],
    )


def _two_episodes(rng: Random) -> tuple[str, list[Episode]]:
    """A state, and two episodes of which one visits it twice and the other once."""
    state, *others = rng.sample(STATES, 3)
    shapes = [(4, {1, rng.choice([2, 3])}), (3, {1})]
    rng.shuffle(shapes)
    return state, [
        draw_episode(rng, [state if t in times else rng.choice(others) for t in range(length)])
        for length, times in shapes
    ]


def _visits(episode: Episode, state: str) -> list[int]:
    return [t for t, step in enumerate(episode) if step[0] == state]


def _mean_return(rng: Random, method: str, name: str, feedback: dict[str, str]) -> Problem:
    exercise = Exercise("prediction", name)
    state, episodes = _two_episodes(rng)
    answer = exercise(episodes, GAMMA)[state]
    gains, steps = [], []
    for place, episode in enumerate(episodes, 1):
        for t in _visits(episode, state)[: 1 if method == "first-visit" else None]:
            gain, working = worked_return(episode[t:])
            gains.append(gain)
            steps.append(f"Episode {place}, from t = {t}: G = {working}.")
    return Problem(
        [
            _STEPS,
            *episode_lines(episodes, actions=False),
            f"With γ = 0.5, what is the {method} Monte Carlo estimate of V({state})?",
        ],
        answer,
        exercise.mistakes(feedback, lambda predict: predict(episodes, GAMMA)[state]),
        [*steps, f"V({state}) = ({sum_text(gains)})/{len(gains)} = {number(answer)}."],
    )
