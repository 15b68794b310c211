"""Each table is worked out again from the steps that the student's own code took."""

import pytest

from mcrl.mdp import MDP, Outcome
from mcrl_grader.api import RNG, Env, Wrong, check, difference

ACTIONS = range(3)
ALPHA, GAMMA = 0.3, 0.8
POLICY = {"A": (0.7, 0.3, 0.0), "B": (0.1, 0.2, 0.7), "C": (0.25, 0.5, 0.25)}
UNTOUCHED = (0.0,) * len(ACTIONS)


def ring(draw):
    """No step stays in its state, so an update never changes which action is greedy next."""

    def outcomes(after):
        return Outcome(0.75, after, draw.integer(-9, 9)), Outcome(0.25, None, draw.integer(-9, 9))

    ahead = {"A": "BCB", "B": "CAA", "C": "ABA"}
    return MDP({state: tuple(map(outcomes, ahead[state])) for state in ahead}, {"A": 0.5, "B": 0.5})


def steps_of(run, n_episodes):
    whole = sum(episode.finished for episode in run.episodes)
    if not whole == len(run.episodes) == n_episodes:
        raise Wrong(f"Of {n_episodes} episodes asked for, {whole} were played to their end.")
    if any(episode.start_was_chosen for episode in run.episodes):
        raise Wrong("Leave the start of an episode to `env.reset()`.")
    return [step for episode in run.episodes for step in episode.transitions]


def expect_one_of(tables, run):
    problems = [difference(table, run.value) for table in tables]
    if all(problems):
        played = [episode.steps for episode in run.episodes]
        example = {"alpha": ALPHA, "gamma": GAMMA, "played": played, "got": run.value}
        raise Wrong(f"Your own steps give another table: {problems[0]}.", example=example)


def evaluate(student, times, n_episodes):
    env = Env(student.prepare(ring), max_steps=4)
    settings = {"n_episodes": n_episodes, "alpha": ALPHA, "gamma": GAMMA}
    return student.drive(times, env=env, policy=POLICY, **settings, rng=RNG)


def control(student, times, n_episodes, epsilon, max_steps=None):
    env = Env(student.prepare(ring), max_steps)
    settings = {"n_episodes": n_episodes, "alpha": ALPHA, "gamma": GAMMA}
    return student.drive(times, env=env, **settings, epsilon=epsilon, rng=RNG)


def updated(q, step, ahead):
    row = list(q.get(step.state, UNTOUCHED))
    target = step.reward + (0 if step.terminated else GAMMA * ahead)
    row[step.action] += ALPHA * (target - row[step.action])
    return q | {step.state: row}


def q_learning_updates(q, step, following):
    return [updated(q, step, max(q.get(step.next_state, UNTOUCHED)))]


def sarsa_updates(q, step, following):
    """After a truncation the next action is never taken, so it may have been any of them."""
    row = q.get(step.next_state, UNTOUCHED)
    actions = ACTIONS if step.truncated else [0 if step.terminated else following.action]
    return [updated(q, step, ahead) for ahead in {row[action] for action in actions}]


def with_following(steps):
    return zip(steps, [*steps[1:], None], strict=True)


def expect_updates(student, updates, max_steps):
    n_episodes = 4 if max_steps else 30
    for run in control(student, 12, n_episodes, epsilon=0.6, max_steps=max_steps):
        tables = [{}]
        for step, following in with_following(steps_of(run, n_episodes)):
            tables = [after for q in tables for after in updates(q, step, following)]
        expect_one_of(tables, run)


def expect_exploration(student, updates):
    epsilon, explored, chances = 0.3, [], []
    for run in control(student, student.samples(30), 20, epsilon):
        q = {}
        for step, following in with_following(steps_of(run, 20)):
            row = q.get(step.state, UNTOUCHED)
            worse = [action for action in ACTIONS if row[action] < max(row) - 1e-9]
            explored.append(step.action in worse)
            chances.append(epsilon * len(worse) / len(ACTIONS))
            (q,) = updates(q, step, following)
        expect_one_of([q], run)  # or these were not the values that it acted on
    student.expect_mean("The share of actions that are not greedy", explored, chances)


@check("td_zero", points=4)
def test_td_updates(student):
    """V is what TD(0) makes of the steps that you took.

    Bootstrap unless the step terminated. A truncated step still has a next state.
    """
    for run in evaluate(student, 12, n_episodes=6):
        v = dict.fromkeys(POLICY, 0.0)
        for step in steps_of(run, 6):
            ahead = 0.0 if step.terminated else v[step.next_state]
            v[step.state] += ALPHA * (step.reward + GAMMA * ahead - v[step.state])
        expect_one_of([v], run)


@check("td_zero", points=2, supporting=True, random_tests=len(ACTIONS))
def test_td_actions(student):
    """Actions are drawn from the policy."""
    n_episodes = student.samples(500)
    steps = steps_of(*evaluate(student, 1, n_episodes), n_episodes)
    for action in ACTIONS:
        taken = [step.action == action for step in steps]
        chances = [POLICY[step.state][action] for step in steps]
        student.expect_mean(f"The share of action {action}", taken, chances)


@check("sarsa", points=5)
@pytest.mark.parametrize("max_steps", [None, 3], ids=["whole episodes", "truncated episodes"])
def test_sarsa_updates(student, max_steps):
    """Q is what SARSA makes of the steps that you took.

    Choose the next action before the update, and then take that very action.
    """
    expect_updates(student, sarsa_updates, max_steps)


@check("sarsa", points=2, random_tests=1)
def test_sarsa_explores(student):
    """Actions are ε-greedy in the current Q."""
    expect_exploration(student, sarsa_updates)


@check("q_learning", points=5)
@pytest.mark.parametrize("max_steps", [None, 3], ids=["whole episodes", "truncated episodes"])
def test_q_learning_updates(student, max_steps):
    """Q is what Q-learning makes of the steps that you took.

    The target has the best value of the next state, whichever action comes next.
    """
    expect_updates(student, q_learning_updates, max_steps)


@check("q_learning", points=2, random_tests=1)
def test_q_learning_explores(student):
    """Actions are ε-greedy in the current Q."""
    expect_exploration(student, q_learning_updates)
