import copy
import doctest
from collections import Counter
from math import log, sqrt

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from mcrl import envs
from mcrl.envs import DOWN, RIGHT, UP, RecordingEnv, TableEnv, blackjack, random_mdp, wall_grid
from mcrl.mdp import MDP, Outcome

NAMED = MDP({"ab": ((Outcome(1, None, 1),),)}, {"ab": 1})


@pytest.mark.parametrize("kind", [TableEnv, RecordingEnv])
@pytest.mark.parametrize(
    "mdp",
    [
        wall_grid(),
        envs.corner_grid(),
        blackjack(),
        envs.self_loop(),
        envs.infinite_variance(),
        random_mdp(0),
        NAMED,
    ],
)
@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_the_environment(kind, mdp):
    check_env(kind(mdp), skip_render_check=True)


def test_the_documented_example_runs():
    assert doctest.testmod(envs) == (0, 3)


def test_starts_and_steps_follow_the_tables():
    mdp, n = random_mdp(1), 20_000
    env = TableEnv(mdp, seed=0)
    seen = Counter()
    for _ in range(n):
        state, _ = env.reset()
        after, reward, done, _, _ = env.step(1)
        seen[state, None if done else after, reward] += 1
    law = {(s, a, r): p * q for s, p in mdp.start.items() for q, a, r in mdp.transitions[s][1]}
    assert seen.keys() == law.keys()
    hoeffding = sqrt(log(2 * len(law) / 1e-6) / (2 * n))
    assert {key: count / n for key, count in seen.items()} == pytest.approx(law, abs=hoeffding)


def test_the_last_observation_is_a_state_and_then_a_reset_is_needed():
    env = TableEnv(wall_grid(), max_steps=1)
    with pytest.raises(ResetNeeded):
        env.step(UP)
    env.reset(options={"state": (3, 2)})
    assert env.step(RIGHT) == ((3, 2), 9.0, True, False, {})
    with pytest.raises(ResetNeeded):
        env.step(UP)


def test_each_episode_is_truncated_at_max_steps():
    env = TableEnv(wall_grid(), max_steps=3)
    for _ in range(2):
        env.reset()
        assert [env.step(UP)[2:4] for _ in range(3)] == [(False, False)] * 2 + [(False, True)]
        with pytest.raises(ResetNeeded):
            env.step(UP)


@pytest.mark.parametrize("kind", [TableEnv, RecordingEnv])
def test_equal_actions_are_accepted_and_others_refused(kind):
    env = kind(wall_grid())
    for action in (1, True, np.int8(1), np.True_, np.array(1), np.array([1])):
        env.reset()
        assert env.step(action)[0] == (1, 0)
    for action in (-1, 4, 0.5, "down", None, [0, 1], np.array([0, 1])):
        with pytest.raises(ValueError, match="from 0 to 3"):
            env.step(action)


def test_equal_states_are_accepted_and_others_refused():
    env = TableEnv(blackjack())
    for state in ((13, 2, True), [13, 2, 1], np.array([13, 2, 1]), tuple(np.array([13, 2, 1]))):
        assert repr(env.reset(options={"state": state})[0]) == "(13, 2, 1)"
    assert repr(TableEnv(NAMED).reset(options={"state": np.str_("ab")})[0]) == "'ab'"
    for state in ((11, 2, 0), None, [[13], 2, 1], 5):
        with pytest.raises(ValueError, match=r"not in env\.states"):
            env.reset(options={"state": state})
    with pytest.raises(ValueError, match="only option"):
        env.reset(options={"start": (13, 2, 1)})


def test_states_can_be_shuffled_but_not_lost():
    env = TableEnv(wall_grid())
    env.states.reverse()
    assert env.states == wall_grid().states[::-1]
    env.states.pop()
    env.states[0] = np.array([9, 9])
    env.states.clear()
    assert sorted(env.states) == wall_grid().states
    assert env.reset()[0] == (0, 0)


def sample_run(env):
    return [
        (env.reset(), env.step(env.action_space.sample()), env.np_random.random())
        for _ in range(30)
    ]


def test_the_seed_fixes_every_source_of_randomness():
    first, again, other = (sample_run(TableEnv(blackjack(), seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_seed_at_reset_seeds_np_random_as_gymnasium_does():
    env = TableEnv(blackjack(), seed=0)
    env.np_random.random()
    env.reset(seed=5)
    assert (env.np_random_seed, env.np_random.random()) == (5, np.random.default_rng(5).random())


def test_a_copy_has_its_own_generator():
    env = TableEnv(random_mdp(0), seed=0)
    assert sample_run(copy.deepcopy(env)) == sample_run(env)


def test_sampled_actions_are_independent_of_a_generator_with_the_same_seed():
    space, rng = TableEnv(wall_grid(), seed=0).action_space, np.random.default_rng(0)
    assert [space.sample() for _ in range(30)] != [rng.integers(4) for _ in range(30)]


def test_the_trace_holds_each_episode_in_plain_values():
    env = RecordingEnv(wall_grid(), max_steps=2)
    env.reset()
    env.step(np.int64(DOWN))
    env.step(DOWN)
    env.reset(options={"state": np.array([3, 2])})
    env.step(np.array(RIGHT))
    env.reset()
    expected = [
        ((0, 0), False, [(1, -1.0, (1, 0), False), (1, -1.0, (2, 0), True)]),
        ((3, 2), True, [(3, 9.0, None, False)]),
        ((0, 0), False, []),
    ]
    assert repr(env.trace) == repr(expected)
