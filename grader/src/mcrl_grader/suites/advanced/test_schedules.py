"""The checks of on-policy control with a schedule of ε."""

from functools import partial

from mcrl_grader.api import Student, check
from mcrl_grader.suites.shared import learner_laws as laws
from mcrl_grader.suites.shared import learner_runs as runs
from mcrl_grader.suites.shared import learner_trace as trace
from mcrl_grader.suites.shared.worlds import COSTS, LETTERS, MIXED, NUMBERS, arcade, world


def never(count: int) -> list[float]:
    return [0.0] * count


def falling(count: int) -> list[float]:
    return [0.8 * (1 - done / count) for done in range(count)]


def flickering(count: int) -> list[float]:
    return [(1.0, 0.0, 0.0)[done % 3] for done in range(count)]


def stepping_down(count: int) -> list[float]:
    return [0.9 if done < count // 2 else 0.3 for done in range(count)]


@check("mc_decaying_epsilon", points=1)
def test_decaying_means(student: Student) -> None:
    """One episode is played for each ε, and Q is the mean of the returns that you saw.

    Begin every call from Q = 0, count each pair on its own, and use only what `step` returns.
    """
    runs.episode_count(student, falling)
    runs.sample_means(student, falling)
    single = runs.learn(student, lambda draw: arcade(draw, {"A": None}, 2), 1, 1.0, never)
    trace.expect_q(single.run, single.learner)  # with an action untried
    runs.many_visits(student, never)


@check("mc_decaying_epsilon", points=1)
def test_decaying_returns(student: Student) -> None:
    """Each pair learns the discounted return from its first visit, in truncated episodes too.

    Going backwards meets the last visit first.
    """
    runs.discounting(student, falling)
    runs.first_visits(student, falling)
    runs.truncation(student, falling)


@check("mc_decaying_epsilon", points=1, supporting=True, random_tests=laws.GREEDY_TESTS)
def test_greedy_at_zero(student: Student) -> None:
    """An episode whose ε is 0 is greedy for the current Q, whatever ε came before or comes after.

    Episode i uses `epsilons[i]` in every state, with no floor under it. An untried action competes
    with the value 0, and values that are close are not tied.
    """
    for _, _, episodes, learner in runs.greedy_runs(student, flickering):
        epsilons = flickering(len(episodes))
        trace.expect_greedy(choice for choice in learner.choices if not epsilons[choice.episode])
    runs.near_ties(student, never)
    laws.expect_never_exploring(student, never)


@check("mc_decaying_epsilon", points=1, supporting=True, random_tests=3 * trace.RATE_TESTS)
def test_scheduled_rate(student: Student) -> None:
    """Early and late, non-greedy actions are as common as the schedule makes them.

    The uniform pick covers all the actions, the greedy one too. Add no decay of your own.
    """
    count = student.samples(40)
    _, _, _, learner = runs.learn(
        student, lambda draw: world(draw, NUMBERS, 2, COSTS), count, 1.0, stepping_down, slack=0
    )
    epsilons = stepping_down(count)
    for epsilon in (epsilons[0], epsilons[-1]):
        choices = [choice for choice in learner.choices if epsilons[choice.episode] == epsilon]
        trace.expect_exploration_rate(student, choices, epsilons, f" at ε = {epsilon}")
    student.past_caps(partial(laws.expect_lasting, scheduled=True))


@check("mc_decaying_epsilon", points=0.5, supporting=True, random_tests=laws.SOFT_TESTS)
def test_scheduled_spread(student: Student) -> None:
    """Every step explores afresh, with just its ε, and favours none of the non-greedy actions.

    Draw a new action at each step, even in a state that this episode has already seen.
    """
    runs.learn(student, runs.circling, 2, 1.0, falling)
    laws.expect_epsilon_greedy(student, scheduled=True)


@check("mc_decaying_epsilon", points=0.5, supporting=True, random_tests=1)
def test_scheduled_starts(student: Student) -> None:
    """Episodes start where the environment puts them.

    Begin each with a plain `env.reset()`: no chosen state, and not the same seed every time.
    """
    count = student.samples(30)
    mdp, _, episodes, _ = runs.learn(
        student, lambda draw: world(draw, LETTERS[:3], 2, MIXED, stop=0.9), count, 1.0, falling
    )
    student.expect_law("The first state", [episode[0][0] for episode in episodes], mdp.start)
