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
    assert 777 in whole_numbers(namespace["f"])


def test_code_without_a_cap_names_no_number_that_could_be_one():
    namespace = {"__name__": __name__}
    exec("HUGE = 10**400\ndef f(x, gamma=0.1): return gamma * x[2] + 1e-12", namespace)
    assert whole_numbers(namespace["f"]) == [2]
