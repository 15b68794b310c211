"""A cap is found wherever the code keeps it."""

import pytest

from mcrl_grader.sandbox.constants import whole_numbers

SETTINGS = """
import collections, dataclasses, functools, types, numpy

@dataclasses.dataclass
class Config:
    steps: int

def limited(steps):
    return lambda: steps

@functools.cache
def cached():
    return 777
"""


@pytest.mark.parametrize(
    "setting",
    [
        "Config(777)",
        "types.SimpleNamespace(steps=777)",
        "numpy.int64(777)",
        "limited(777)",
        "range(777)",
        "collections.deque(maxlen=777)",
        "1 / 777",
        "lambda states: 7 * len(states) * 111",
        "cached",
    ],
)
def test_a_setting_is_found(setting):
    namespace = {"__name__": __name__}
    exec(f"{SETTINGS}\nCAP = {setting}\ndel cached\ndef f(): return CAP", namespace)
    assert max(whole_numbers(namespace["f"]).values()) >= 777


def test_code_without_a_cap_names_no_number_that_could_be_one():
    namespace = {"__name__": __name__}
    exec("HUGE = 10**400\ndef f(x, gamma=0.1): return gamma * x[2] + 1e-12", namespace)
    assert whole_numbers(namespace["f"]) == {}


def largest_cap(code):
    namespace = {"__name__": __name__}
    exec(code, namespace)
    return max(whole_numbers(namespace["f"]).values(), default=0)


@pytest.mark.parametrize(
    ("code", "cap"),
    [
        ("def f(x): return 2 * round(x, 9)", 0),
        ("def f(x, places=12): return np.round(\n    x,\n    decimals=places,\n)", 0),
        ("SEED = 123\ndef f(x): return np.random.default_rng(SEED).random() * x", 0),
        ("def f(dice):\n    bits = 32\n    return lambda: dice.getrandbits(bits)", 0),
        ("def f(x): return x[:20]", 20),
        ("def f(x, *, most=30):\n    limit = most\n    return len(x) > limit", 30),
    ],
)
def test_a_number_that_cannot_grow_caps_no_more_than_itself(code, cap):
    assert largest_cap(code) == cap


@pytest.mark.parametrize(
    "code",
    [
        "def f(x): return x[: len(x[0]) ** 5]",
        "def f(x): return x[: pow(2, 9)]",
        "def f(x, bits=9): return x[: 1 << bits]",
        "def f(x):\n    n = 20\n    m = n\n    m *= len(x[0])\n    return x[:m]",
        "N = 20\ndef f(x): return round(N, 2), x[: N * N]",
        "def g(x, n): return x[: n * n]\ndef f(x): return g(x, 20)",
        "def seed(n): return n * n\ndef f(x): return x[: seed(20)]",
        "def g(): return 20\ndef f(x): return x[: g() * g()]",
        "def f(x): return [x.pop() for _ in range(20) for _ in range(20)]",
        "def f(x, t): return t / len(x) > 20",
        "def f(x, t):\n    sweeps = t // len(x)\n    return sweeps > 20",
        "def f(x):\n    n = 20 if x else 2\n    return lambda: x[: n * n]",
        "def f(x): return x[: round(min(x[0], 20) * x[1])]",
    ],
)
def test_a_small_number_that_may_grow_counts_as_a_large_one(code):
    assert largest_cap(code) >= 1000
