import numpy as np
import pytest
from scipy.stats import binom

from mcrl_grader.api.statistics import POWER, SECOND_LOOK, Look, mean_strays, stray_outcomes


def chance_of_rejection(rejects, n, p):
    return sum(binom.pmf(k, n, p) for k in range(n + 1) if rejects(k))


def law_rejects(n, p, level):
    return lambda k: bool(stray_outcomes({1: k, 0: n - k}, {1: p, 0: 1 - p}, level))


def mean_rejects(n, p, level):
    return lambda k: mean_strays(np.arange(n) < k, p, p, level)


@pytest.mark.parametrize("test", [law_rejects, mean_rejects])
@pytest.mark.parametrize(("p", "level"), [(0.5, 0.05), (0.03, 0.05), (0.3, 1e-9)])
def test_the_exact_false_fail_rate_is_within_the_level(test, p, level):
    assert 0 < chance_of_rejection(test(200, p, level), 200, p) <= level


@pytest.mark.parametrize(("test", "width"), [(law_rejects, None), (mean_rejects, 1)])
def test_the_stated_smallest_effect_has_the_stated_power(test, width):
    effect = Look("", 150, 0.1, 1e-10, (0.5, 0.5), width).smallest_effect()

    def power(shift):
        screen = chance_of_rejection(test(150, 0.5, 0.1), 150, 0.5 + shift)
        n = 150 * SECOND_LOOK
        return screen * chance_of_rejection(test(n, 0.5, 1e-10), n, 0.5 + shift)

    assert power(0.8 * effect) < POWER <= power(effect)


def test_a_mean_test_holds_even_if_it_stops_at_the_worst_moment():
    coins = np.random.default_rng(0).random((150, 100)) < 0.3
    ever = [any(mean_strays(row[:n], 0.3, 0.3, 0.2) for n in range(5, 101, 5)) for row in coins]
    assert 0 < np.mean(ever) <= 0.2


def test_a_mean_anywhere_in_an_interval_passes():
    values = np.arange(1000) % 2
    assert not mean_strays(values, 0.5, 0.9, 0.01)
    assert mean_strays(values, 0.6, 0.9, 0.01)
