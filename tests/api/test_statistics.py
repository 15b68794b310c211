from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

from mcrl_grader.api.statistics import POWER, SECOND_LOOK, Look, mean_strays, stray_outcomes
from mcrl_grader.sandbox.generator import QuickGenerator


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


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda rng: rng.integers(3), {0: 1 / 3, 1: 1 / 3, 2: 1 / 3}),
        (lambda rng: rng.integers(1, np.int64(3)), {1: 0.5, 2: 0.5}),
        (lambda rng: rng.integers(1, 2, endpoint=True), {1: 0.5, 2: 0.5}),
        (lambda rng: rng.choice(4, p=(0, 0.2, 0.8, 0.0)), {1: 0.2, 2: 0.8}),
        (lambda rng: rng.choice(np.int64(2), p=np.array([0.3, 0.7])), {0: 0.3, 1: 0.7}),
        (lambda rng: rng.choice([10, 10, 4]), {10: 2 / 3, 4: 1 / 3}),
        (lambda rng: rng.choice(range(5, 7), p=[0.9, 0.1]), {5: 0.9, 6: 0.1}),
        (lambda rng: rng.choice(np.array([0.5, 2])), {0.5: 0.5, 2: 0.5}),
        (lambda rng: rng.choice(["a", "b"]), {"a": 0.5, "b": 0.5}),
        (lambda rng: rng.choice([-1, 1]), {-1: 0.5, 1: 0.5}),
        (lambda rng: rng.choice([(0, 1), (2, 3)])[1], {1: 0.5, 3: 0.5}),
    ],
)
def test_the_quick_generator_has_the_laws_and_types_of_numpy(draw, law):
    rng = QuickGenerator(0)
    counts = Counter(draw(rng) for _ in range(5000))
    assert counts.keys() == law.keys()
    assert stray_outcomes(counts, law, 1e-4) == []
    assert type(draw(rng)) is type(draw(np.random.default_rng(0)))


@pytest.mark.parametrize("chances", [(0.5, 0.6), (1.5, -0.5), (1.0,), (float("nan"), 1.0)])
def test_the_quick_generator_refuses_what_numpy_refuses(chances):
    with pytest.raises(ValueError, match=r"[Pp]robabilities|same size"):
        QuickGenerator(0).choice(2, p=chances)
