"""Values on their real way: the child's encoder, the session's decoder, then the comparisons."""

import io
import struct
from collections import OrderedDict, defaultdict, deque
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import msgspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mcrl.envs import self_loop
from mcrl.values import difference, printable, show
from mcrl_grader.api import AnyEpisode, AnyState, Env, Number, Wrong
from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.trace import verified
from mcrl_grader.sandbox.child import Child
from mcrl_grader.sandbox.decoding import decoded
from mcrl_grader.sandbox.protocol import Reply

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
SHAPES = (Number, AnyState, AnyEpisode, dict[AnyState, Number], dict[AnyState, list[Number]])
EXPECTED = (1.5, "a", [1.0, 2.0], [("a", 0, 1.0)], {0: 1.0, (1, 2): 0.0}, {"a": [0.0, 1.0]}, {})

numbers = st.integers(-(2**40), 2**40) | st.floats(-1e30, 1e30)
states = st.integers(-9, 9) | st.text("ab", max_size=2) | st.tuples(*[st.integers(0, 2)] * 2)
rows = st.lists(numbers, min_size=1, max_size=4)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(),
    st.text(max_size=4),
    st.binary(max_size=4),
)
keys = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=4)
anything = st.recursive(
    scalars | st.builds(msgspec.msgpack.Ext, st.integers(-1, 1), st.binary(max_size=12)),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=12,
)


def sent(value):
    child = Child(io.BytesIO(), io.BytesIO())
    child._room = 2**20
    return bytes(child._encoded(value))


def received(data):
    return decoded(msgspec.msgpack.encode(Reply([msgspec.Raw(data)])), lambda: None).values[0]


def judge(data):
    """All that the trusted side does with a value. It may only find it wrong."""
    try:
        value = received(data)
    except ValueError:  # the session stops the exercise
        pass
    else:
        texts = [show(value), *(difference(expected, value) or "" for expected in EXPECTED)]
        for shape in SHAPES:
            try:
                shaped([value], shape)
            except Wrong as wrong:
                texts += [printable(str(wrong)), wrong.example]
        with suppress(Wrong):
            verified(value, Env(self_loop(0.5), 5))
        assert all(len(text.encode()) < 2000 and text == printable(text) for text in texts)


def number_like(number):
    kinds = [float, np.float64, np.longdouble, np.array, Fraction, Decimal]
    return st.sampled_from(kinds + [np.int64] * isinstance(number, int)).map(lambda k: k(number))


def state_like(state):
    if isinstance(state, tuple):
        return st.tuples(*map(state_like, state))
    return st.sampled_from([state, np.array(state)[()]])


@seeded
@given(st.dictionaries(states, rows, max_size=4), st.data())
def test_equivalent_containers_are_equal(table, data):
    row_kinds = st.sampled_from([list, tuple, deque, iter, lambda row: np.array(row, dtype=float)])
    other = data.draw(st.sampled_from([dict, OrderedDict, lambda: defaultdict(list)]))()
    for state, row in data.draw(st.permutations(list(table.items()))):
        entries = [data.draw(number_like(number)) for number in row]
        other[data.draw(state_like(state))] = data.draw(row_kinds)(entries)
    got = received(sent(other))
    assert difference(table, got) is None
    assert difference(table, shaped([got], dict[AnyState, list[Number]])[0]) is None


@seeded
@given(states, rows, st.sampled_from([2e-5, -2e-5, float("nan"), float("inf")]))
def test_a_changed_number_is_not(state, row, error):
    changed = [*row[:-1], row[-1] + error * max(1, *map(abs, row))]
    assert difference({state: row}, received(sent({state: np.array(changed)})))


@seeded
@given(anything)
def test_any_value_is_judged(value):
    judge(msgspec.msgpack.encode(value))


@seeded
@given(anything, st.integers(0, 40), st.binary(max_size=6), st.integers(0, 3))
def test_any_damaged_bytes_are_judged(value, place, junk, lost):
    data = msgspec.msgpack.encode(value)
    judge(data[:place] + junk + data[place + lost :])


@settings(seeded, max_examples=30)
@given(st.dictionaries(states, st.dictionaries(states, rows, max_size=2), min_size=1, max_size=20))
def test_a_large_value_is_decoded_like_a_small_one(table):
    large = [table | {"padding": [table] * 40 + ["x" * 20_000]}, dict.fromkeys(range(3000), 0.5)]
    assert received(sent(large)) == msgspec.msgpack.decode(sent(large))


def test_deep_and_boastful_bytes_are_judged():
    for depth in (30, 290, 310, 700, 900, 5000):
        judge(b"\x91" * depth + b"\x00")
        judge(b"\x81\x00" * depth + b"\x00")
        judge(b"\x81\x00" * depth + sent("x" * 20_000))
        judge(b"\x81" + b"\x91" * depth + b"\x00\x00")
    judge(b"\xdd" + struct.pack("!I", 2**32 - 1))
    judge(b"\xdf" + struct.pack("!I", 2**32 - 1))
