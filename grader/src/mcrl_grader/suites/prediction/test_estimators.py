"""Checks of `prediction`'s returns, episodes and three estimators."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mcrl.mdp import Episode, Policy
from mcrl_grader.api import RNG, Env, Expected, Student, Wrong, check, difference
from mcrl_grader.suites.shared import caps
from mcrl_reference import estimators

from . import actions, cases

Reference = Callable[..., Any]


@check("discounted_returns", points=1)
def test_undiscounted_returns(student: Student) -> None:
    """With γ = 1, each return is the sum of the rewards from its step on.

    There is one return for each reward, in time order.
    """
    student.replay(cases.rewards(1.0), estimators.discounted_returns, cases=10, longest=6)


@check("discounted_returns", points=1)
def test_discounted_returns(student: Student) -> None:
    """Each reward is discounted by its delay from the step in question.

    Work through three rewards by hand. The first of them is not discounted at all, and whole
    rewards can have a fractional return.
    """
    student.replay(cases.rewards(), estimators.discounted_returns, cases=20, longest=6)


@check("discounted_returns", points=1)
def test_long_returns(student: Student) -> None:
    """Returns are right over hundreds of steps, from γ = 0 to γ = 1.

    Do not divide by a power of γ, which can be 0, and do not cut the sum short.
    """
    for gamma, steps in cases.EDGES:
        student.replay(cases.rewards(gamma), estimators.discounted_returns, cases=3, longest=steps)
    caps.replay(student, estimators.discounted_returns, cases.rewards(1.0))


def _played(student: Student, times: int, env: Env, policy: Policy) -> list[Episode]:
    """The episodes of that many calls, each of which must return what happened in `env`."""
    episodes = []
    for value, traced, _ in student.drive(times, env=env, policy=policy, rng=RNG):
        if not traced:
            raise Wrong("No step was taken after `env.reset()`.", example={"got": value})
        steps = traced[-1].steps
        if traced[-1].start_was_chosen:
            raise Wrong("The start state was chosen for the environment. Use a plain `reset()`.")
        if not traced[-1].finished:
            raise Wrong(f"The episode was left unfinished after {len(steps)} steps.")
        if value != [*map(list, steps)] and (problem := difference(steps, value)):
            raise Wrong(
                f"The result is not what happened in the environment: {problem}.",
                example={"played": steps, "got": value},
            )
        episodes.append(steps)
    return episodes


@check("generate_episode", points=1.5)
def test_episode_is_recorded(student: Student) -> None:
    """The result is the whole episode that was played, as (state, action, reward) steps.

    Record the state before the step with the reward after it, and keep the last step.
    """
    _played(student, 12, *student.prepare(cases.looping_world))
    _played(student, 2, *cases.corridor(None))


@check("generate_episode", points=1)
def test_truncation(student: Student) -> None:
    """An episode also stops when it is truncated, and is returned as it stands.

    `env.step` has two flags that end an episode. Set no limit of your own on its length.
    """
    env, policy = student.prepare(cases.looping_world)
    for max_steps in (1, 3):
        _played(student, 6, Env(env.mdp, max_steps), policy)
    _played(student, 1, *cases.corridor(60))
    student.past_caps(lambda s, size: _played(s, 1, *cases.corridor(size)), outlasted=60)


@check("generate_episode", points=1.5, random_tests=1 + actions.TESTS)
def test_actions_follow_the_policy(student: Student) -> None:
    """Every episode is a fresh draw, with each action drawn from the policy in its own state.

    Draw anew at every step, with the probabilities of the current state, and fix no seed.
    """
    env, policy = student.prepare(cases.looping_world)
    episodes = _played(student, student.samples(12), env, policy)
    chances = [policy[state][action] for steps in episodes for state, action, _ in steps]
    if not all(chances):
        raise Wrong("An action was taken although the policy gives it probability 0.")
    likeliest = max(policy[0])
    took_it = [chance == likeliest for chance in chances]
    student.expect_mean("Steps that take the policy's likeliest action", took_it, likeliest)
    actions.expect_policy(student, partial(_played, student))


def _replay_at_scale(
    student: Student,
    reference: Reference,
    extend: Callable[[cases.Generate], cases.Generate] = lambda generate: generate,
) -> None:
    for gamma, steps in cases.EDGES:
        student.replay(extend(cases.long_episode(gamma)), reference, cases=2, longest=steps)
    student.replay(extend(cases.many_episodes), reference, cases=3, longest=300)
    student.replay(extend(cases.zero_returns), reference, cases=4, longest=6)

    def to_tiny_scale(*arguments: object) -> Expected:
        return Expected(reference(*arguments), scale=0.1)  # leaves room for six places

    student.replay(extend(cases.tiny_rewards), to_tiny_scale, cases=4, longest=6)
    caps.replay(student, reference, extend(cases.long_episode(1.0)), extend(cases.many_episodes))


@check("first_visit_prediction", points=1.5)
def test_first_visit_means(student: Student) -> None:
    """When no state repeats within an episode, V is the mean return from each state.

    Each state gets the return from its own step, averaged over the episodes that contain it.
    """
    student.replay(cases.without_repeats, estimators.first_visit_prediction, cases=20, longest=6)


@check("first_visit_prediction", points=2.5)
def test_first_visit_repeats(student: Student) -> None:
    """A state that repeats counts once in an episode, with the return from its earliest visit.

    A loop that runs backwards meets the last visit first.
    """
    student.replay(cases.with_repeats, estimators.first_visit_prediction, cases=24, longest=6)


@check("first_visit_prediction", points=1)
def test_first_visit_at_scale(student: Student) -> None:
    """V is right for hundreds of steps and of episodes, from γ = 0 to γ = 1.

    Use every step of every episode, also when two episodes are alike or a return is tiny or 0.
    """
    _replay_at_scale(student, estimators.first_visit_prediction)


@check("every_visit_prediction", points=1)
def test_every_visit_means(student: Student) -> None:
    """When no state repeats within an episode, V is the mean return from each state.

    Each state gets the return from its own step, averaged over its own visits.
    """
    student.replay(cases.without_repeats, estimators.every_visit_prediction, cases=20, longest=6)


@check("every_visit_prediction", points=2)
def test_every_visit_repeats(student: Student) -> None:
    """Every visit of every episode has the same weight in the mean.

    Pool the returns of all episodes before you divide.
    """
    student.replay(cases.with_repeats, estimators.every_visit_prediction, cases=24, longest=6)


@check("every_visit_prediction", points=1)
def test_every_visit_at_scale(student: Student) -> None:
    """V is right for hundreds of steps and of episodes, from γ = 0 to γ = 1.

    Use every step of every episode, also when two episodes are alike or a return is tiny or 0.
    """
    _replay_at_scale(student, estimators.every_visit_prediction)


@check("constant_alpha_prediction", points=1.5)
def test_constant_steps(student: Student) -> None:
    """From 0, each return moves its state's value by the share α of the gap, episodes in order.

    Follow one state through two episodes by hand.
    """
    generate = cases.with_alpha(cases.without_repeats)
    student.replay(generate, estimators.constant_alpha_prediction, cases=20, longest=6)


@check("constant_alpha_prediction", points=1.5)
def test_constant_steps_at_first_visits(student: Student) -> None:
    """A state that repeats is updated once in an episode, with its first-visit return.

    A loop that runs backwards meets the last visit first.
    """
    generate = cases.with_alpha(cases.with_repeats)
    student.replay(generate, estimators.constant_alpha_prediction, cases=24, longest=6)


@check("constant_alpha_prediction", points=1)
def test_constant_steps_at_scale(student: Student) -> None:
    """V is right for long runs, from γ = 0 to γ = 1, and from a tiny α to α = 1.

    The step size never changes, and no old episode or tiny update is dropped.
    """
    reference = estimators.constant_alpha_prediction
    _replay_at_scale(student, reference, lambda generate: cases.with_alpha(generate, 0.005))
    student.replay(cases.with_alpha(cases.with_repeats, 1.0), reference, cases=6, longest=6)
