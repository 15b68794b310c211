import numpy as np
import pytest
from scipy.stats import binom

from mcrl_grader.api import statistics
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


@pytest.mark.parametrize(("n", "p"), [(1, 0.5), (40, 0.0), (40, 1.0), (300, 1 / 13), (50_000, 0.3)])
def test_the_binomial_tails_are_scipys(n, p):
    counts = np.arange(n + 1)
    expected = np.minimum(binom.cdf(counts, n, p), binom.sf(counts - 1, n, p))
    assert np.allclose(statistics._tails(n, p), expected, rtol=1e-7, atol=1e-200)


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


def gaps(samples, cdf):
    found = (statistics.widest_gap(sample, cdf) for sample in samples)
    return np.array([abs(share - chance) for _, share, chance in found])


def test_a_continuous_law_keeps_its_level_and_detects_its_smallest_effect():
    rng, n = np.random.default_rng(0), 100
    band = statistics.band(n, 0.1)
    assert 0.05 < np.mean(gaps(rng.random((2000, n)), lambda x: x) > band) < 0.12
    coin = gaps(rng.integers(2, size=(200, n)) * 1.0, lambda x: np.clip(np.floor(x + 1) / 2, 0, 1))
    assert np.mean(coin > band) < 0.1
    shifted = rng.random((300, n)) + statistics.smallest_gap(n, 0.1, 1e-9)
    assert all(gaps(shifted, lambda x: x.clip(0, 1)) > band)
