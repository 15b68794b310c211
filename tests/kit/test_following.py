"""Following draws: the law that a walk finds is exact, or else the walk is given up."""

import bisect
import copy
import math
import os
import random
import threading
from collections import Counter
from itertools import count

import numpy as np
import pytest
from numpy.random import default_rng

from mcrl.following.draws import Lost
from mcrl.following.laws import Decision, first_fault
from mcrl.following.sources import every_generator
from mcrl.following.walks import Walker

THIRDS = dict.fromkeys(range(3), 1 / 3)
ROW = (0.2, 0.0, 0.8)
SKEWED = {0: 0.2, 2: 0.8}
OWN = default_rng(0)
CALLS = count()
EARLY = random.random


def law_of(function):
    def run():
        return int(function(walker.rng))

    walker, law = Walker(), Counter()
    with walker.following([OWN]):
        paths = walker.walk(run, most=500, seconds=60)
        walker.repeat(run, paths)
    for path in paths:
        law[path.result] += path.chance
    return law


def rejection(rng):
    while (drawn := rng.integers(4)) == 3:
        pass
    return drawn


def subtraction(rng):
    left = rng.random()
    for option, chance in enumerate(ROW):
        if (left := left - chance) < 0:
            return option
    return None


def pair_from_a_deck(rng):
    random.shuffle(deck := [*range(13)] * 4)
    return isinstance(deck[0], int) and deck.pop() == deck[0]


def swallowed(rng):
    try:
        return float(rng.random()) < 0.5
    except BaseException:
        return 0


@pytest.mark.parametrize(
    ("function", "law"),
    [
        (lambda rng: rng.integers(1, 3, endpoint=True, size=2)[1] - 1, THIRDS),
        (lambda rng: rng.choice(["0", 1, 2]), THIRDS),
        (lambda rng: rng.random() * 3, THIRDS),
        (lambda rng: math.ceil(3 - rng.uniform(0, 3)) - 1, THIRDS),
        (lambda rng: round(rng.random() * 2), {0: 0.25, 1: 0.5, 2: 0.25}),
        (lambda rng: rng.integers(4) % 3, {0: 0.5, 1: 0.25, 2: 0.25}),
        (lambda rng: rng.choice(3, p=ROW), SKEWED),
        (lambda rng: np.searchsorted(np.cumsum(ROW), rng.random()), SKEWED),
        (lambda rng: np.argmax(np.cumsum(ROW) > rng.random()), SKEWED),
        (lambda rng: bisect.bisect(np.cumsum(ROW), rng.random()), SKEWED),
        (lambda rng: rng.multinomial(1, ROW).argmax(), SKEWED),
        (lambda rng: 2 * rng.binomial(1, 0.8), SKEWED),
        (lambda rng: random.choices(range(3), ROW)[0], SKEWED),
        (lambda rng: np.random.choice(3, p=ROW), SKEWED),
        (lambda rng: 0 if random.random() < 1 / 3 else np.random.randint(1, 3), THIRDS),
        (lambda rng: random.Random(int(rng.integers(2**32))).randrange(3), THIRDS),
        (lambda rng: np.random.default_rng().integers(3), THIRDS),
        (lambda rng: rng.permutation([0, 1, 2] * 5)[7], THIRDS),
        (
            lambda rng: sum(rng.choice([0, 1] * 7, 2, replace=False)),
            {0: 3 / 13, 1: 7 / 13, 2: 3 / 13},
        ),
        (pair_from_a_deck, {0: 48 / 51, 1: 3 / 51}),
        (lambda rng: rng.choice([2, 0, 1] * 5000), THIRDS),
        (lambda rng: random.choice([2, 0, 1] * 5000), THIRDS),
        (rejection, THIRDS),
        (subtraction, SKEWED),
    ],
)
def test_a_walk_finds_the_exact_law(function, law):
    assert law_of(function) == pytest.approx(law, abs=1e-8)


@pytest.mark.parametrize(
    "function",
    [
        lambda rng: rng.standard_normal() > 0,
        lambda rng: rng.random() < rng.random(),
        lambda rng: rng.random() ** 2 < 0.25,
        lambda rng: rng.integers(2**40) % 3,
        lambda rng: rng.integers(3, size=50)[0],
        lambda rng: copy.deepcopy(rng).integers(3),
        lambda rng: rng.integers(3) if OWN.random() < 2 else 0,
        lambda rng: rng.integers(3) if EARLY() < 2 else 0,
        lambda rng: rng.integers(3) + os.urandom(1)[0] // 256,
        lambda rng: default_rng(7).integers(3),
        lambda rng: np.random.RandomState(7).randint(3),
        lambda rng: random.Random(7).randrange(3),
        lambda rng: (next(CALLS) + rng.integers(3)) % 3,
        swallowed,
        lambda rng: isinstance(rng.random(), float),
        lambda rng: hasattr(random.random(), "is_integer"),
        lambda rng: rng.permutation(13).dtype == object,
    ],
)
def test_a_walk_is_given_up_when_anything_else_decides(function):
    with pytest.raises(Lost):
        law_of(function)


def test_a_generator_is_found_wherever_it_is_kept():
    hidden = [[default_rng(0)]]
    assert any(each is hidden[0][0] for each in every_generator())


def test_other_threads_and_later_code_draw_real_numbers():
    drawn = []
    with Walker().following(()):
        thread = threading.Thread(target=lambda: drawn.append(os.urandom(4)))
        thread.start()
        thread.join()
    assert len(drawn[0]) == 4
    assert type(random.random()) is type(random.Random(0).random()) is float


def fault_of(*chances):
    made = [[Decision("It", n, {0: 0.5, 1: 0.5})] for n in range(len(chances))]
    return str(first_fault(chances, made))


def test_a_shift_of_a_millionth_is_a_fault_and_rounding_is_not():
    assert fault_of(0.5 - 1e-6, 0.5 + 1e-6).endswith(", which should be 0.500000.")
    assert fault_of(0.5 + 5e-7, 0.5 - 5e-7) == "None"


def test_a_walk_that_stopped_early_proves_only_an_excess():
    assert fault_of(0.3, 0.4) == "None"
    assert fault_of(0.6) == "It is 0 with probability at least 0.6000, which should be 0.5000."
