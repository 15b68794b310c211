"""The generator that students get, held against numpy's own on the same seed."""

import copy
import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mcrl_grader.sandbox.generator import seeded

weights = st.lists(st.integers(0, 9) | st.floats(0, 1), min_size=1, max_size=5).filter(sum)
chances = weights.map(lambda row: [weight / sum(row) for weight in row])
containers = st.sampled_from([list, tuple, np.array, np.float32, lambda row: [*np.array(row)]])
odd_chances = st.sampled_from([[], [1], [True], [1.5, -0.5], [np.nan, 1.0], [0.5, 0.6], [[1.0]]])
options = st.sampled_from([0, 2, True, 2.0, ["A", 2], [1, 2.5], [(0, 1), (2, 3)], "ab", range(2)])


@st.composite
def choices(draw):
    row = draw(chances | odd_chances)
    among = draw(st.sampled_from([len(row), np.int64(len(row))]) | options)
    p, size = draw(containers)(row), draw(st.sampled_from([None, (), 2]))
    return draw(
        st.sampled_from(
            [
                lambda rng: rng.choice(among, p=p),
                lambda rng: rng.choice(among, p=p),
                lambda rng: rng.choice(among),
                lambda rng: rng.choice(among, size=size),
                lambda rng: rng.choice(a=among, p=p),
                lambda rng: rng.choice(among, size, False, p),
            ]
        )
    )


def restored(rng):
    state, first = rng.bit_generator.state, rng.choice(2, p=(0.5, 0.5))
    rng.bit_generator.state = state
    return first, rng.choice(2, p=(0.5, 0.5))


others = st.sampled_from(
    [
        restored,
        lambda rng: rng.integers(13, dtype=np.int32),
        lambda rng: rng.random(dtype=np.float32),
        lambda rng: copy.deepcopy(rng).random(),
        lambda rng: copy.copy(rng).random(),
        lambda rng: pickle.dumps(rng),
        lambda rng: rng.spawn(1)[0].choice(2, p=(0.3, 0.7)),
        lambda rng: (str(rng), type(rng).__name__, isinstance(rng, np.random.Generator)),
        lambda rng: np.random.default_rng(rng) is rng,
        lambda rng: setattr(rng, "deck", []),
    ]
)


def outcome(use, rng):
    try:
        result = use(rng)
    except Exception as error:
        result = error if isinstance(error, ValueError | TypeError) else type(error)
    return type(result), repr(result), rng.bit_generator.state


@settings(max_examples=150, deadline=None)
@given(st.integers(0, 2**64), st.lists(choices() | others, min_size=3, max_size=8))
def test_every_use_gives_numpys_result_and_leaves_numpys_state(seed, uses):
    ours, numpys = seeded(seed), np.random.default_rng(seed)
    for use in uses:
        assert outcome(use, ours) == outcome(use, numpys)
