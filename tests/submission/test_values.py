import itertools
from collections import defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from math import inf, nan
from unittest.mock import ANY

import numpy as np
import pytest

from mcrl.values import difference, plain, printable, show, show_apart


class AgreeableFloat(float):
    def __eq__(self, other):
        return True

    def __float__(self):
        return 1.0


class AgreeableText(str):
    def __eq__(self, other):
        return True


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.array([[1.5, 2]]), [[1.5, 2.0]]),
        ((np.array(2), np.float32(0.5), np.longdouble(1), np.True_), (2, 0.5, 1.0, True)),
        (defaultdict(list, {(np.int64(1), np.False_): deque([1])}), {(1, False): [1]}),
        ([np.str_("A"), Fraction(1, 2), Decimal("0.5"), range(2)], ["A", 0.5, 0.5, [0, 1]]),
        (reversed([1, 2]), [2, 1]),
        ([AgreeableFloat(3), AgreeableText("a")], [3.0, "a"]),
    ],
)
def test_plain_gives_exact_built_in_types(value, expected):
    assert repr(plain(value)) == repr(expected)


def test_plain_refuses_what_is_not_finite_data():
    cycle = []
    cycle.append(cycle)
    huge = np.broadcast_to(0.0, (10**6, 10**6))
    for value in [ANY, 1j, {1}, cycle, itertools.count(), huge, np.empty((10**9, 0))]:
        with pytest.raises(TypeError):
            plain(value)


@pytest.mark.parametrize(
    ("expected", "got"),
    [
        ([1.0, True], (1 + 1e-10, 1)),
        ({"A": [0.0, 2.0]}, {"A": {1: 2}}),
        ({"A": [0.0, 0.0], "B": 0.0}, {}),
        ({}, {"end": (0, 0), "other": {}, None: 0}),
        ({(12, 1, 1): 0.5}, {(12, 1, True): 0.5}),
        ([inf, -inf, 1.0], [inf, -inf, 1.000001]),
    ],
)
def test_equivalent_values_have_no_difference(expected, got):
    assert difference(expected, got) is None


@pytest.mark.parametrize(
    ("expected", "got", "text"),
    [
        ({"A": [0, 2.5]}, {"A": [0, 3]}, "at state 'A', action 1: expected 2.5, got 3"),
        ({"A": [0]}, {"A": {4: 1}}, "at state 'A', action 4: expected no entry, got 1"),
        ({"A": 1.0}, {}, "at state 'A': expected 1, got no entry"),
        ({}, {"A": nan}, "at state 'A': expected no entry, got nan"),
        ([1.0], [1.00002], "at position 0: expected 1, got 1.00002"),
        ([0, 0], [0], "expected 2 items, got 1 item"),
        ([0.0], {}, "expected [0], got {}"),
        ([inf], [-inf], "at position 0: expected inf, got -inf"),
        ([inf, 1.0], [inf, 2.0], "at position 1: expected 1, got 2"),
        (nan, nan, "expected nan, got nan"),
        (1.0, inf, "expected 1, got inf"),
        (inf, 1.0, "expected inf, got 1"),
        (1.0, 10**5000, "expected 1, got <a huge integer>"),
        (1.0, AgreeableFloat(2), "expected 1, got <AgreeableFloat>"),
        ("a", AgreeableText("b"), "expected 'a', got <AgreeableText>"),
        ([1], [ANY], "at position 0: expected 1, got <_ANY>"),
    ],
    ids=itertools.count(),
)
def test_a_difference_is_one_readable_line(expected, got, text):
    assert difference(expected, got) == text


def test_blank_and_scale():
    assert difference({"A": [-5.0, 1.0]}, {"A": {1: 1}}, blank=-5) is None
    assert difference({"A": [0.0]}, {}, blank=-5)
    assert difference(1e-30, 0.0) is None
    assert difference(1e-30, 0.0, scale=0)


@pytest.mark.parametrize(
    ("expected", "got"),
    [(1.0, 1 + 2**-52), ([0.5] * 900 + [1.0], [0.5] * 900 + [2.0]), ("a" * 999, "a" * 998 + "b")],
    ids=itertools.count(),
)
def test_different_values_never_print_alike(expected, got):
    left, right = show_apart(expected, got, 60)
    assert left != right
    assert max(len(left), len(right)) <= 60


def test_display_is_short_and_inert():
    assert show({"a\x1b": [(1,), 1 / 3, None]}) == "{'a\\x1b': [(1,), 0.333333, None]}"
    assert len(show([[0.5] * 10**4] * 10**4)) == 300
    assert printable("γ\x1b[2J\r\x9b\u202e\ud800\n") == "γ\\x1b[2J\\r\\x9b\\u202e\\ud800\n"
