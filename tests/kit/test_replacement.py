"""Steered draws have the right weights, and `mcrl check` names a shoe with them."""

import copy
import random
from collections import Counter, deque

import numpy as np
import pytest

from mcrl.following.draws import Lost
from mcrl.following.questions import scarce_draws
from mcrl.following.steering import Source, Steering
from mcrl.public import exact

DECK = [*range(1, 11), 10, 10, 10] * 4


def shuffled(kind):
    def deal(rng):
        rng.shuffle(shoe := kind(DECK))
        return shoe[0], shoe[1]

    return deal


def by_index(rng):
    shoe = DECK.copy()
    return shoe.pop(rng.integers(52)), shoe.pop(int(random.random() * 51))


def by_counts(rng):
    left = np.array([4] * 9 + [16])
    left[first := rng.choice(10, p=left / 52)] -= 1
    return first + 1, np.cumsum(left).searchsorted(np.random.randint(51), "right") + 1


@pytest.mark.parametrize(
    "deal",
    [
        *map(shuffled, (list, np.array, deque)),
        by_index,
        by_counts,
        lambda _: random.sample(DECK, 2),
    ],
)
def test_a_steered_run_weighs_what_its_cards_do_and_leaves_the_rest_to_chance(deal):
    steering = Steering(0, None)
    with steering.active():

        def run(plan, notes=False):
            return tuple(steering.run(lambda: deal(steering.rng), plan, notes=notes))

        first, second = run({}, notes=True)
        plan = dict(list(steering.seen.items())[:2])
        assert run(plan) == (first, second)
        chance = DECK.count(first) / 52 * (DECK.count(second) - (first == second)) / 51
        assert steering.weight == pytest.approx(chance)
        seen = Counter(run(dict([next(iter(plan.items()))])) for _ in range(300))
    assert seen.keys() == {(first, card) for card in range(1, 11)}


@pytest.mark.parametrize(
    "replay",
    [
        lambda _, seed: [np.random.default_rng(seed) for _ in range(2)],
        lambda _, seed: (np.random.RandomState(seed), np.random.seed(seed)),
        lambda _, seed: (random.Random(seed), random.seed(seed)),
        lambda rng, _: copy.deepcopy(rng),
        lambda rng, _: rng.bit_generator.state,
        lambda *_: copy.copy(random.Random()),
        lambda *_: np.random.set_state(np.random.get_state()),
    ],
)
def test_code_that_can_replay_its_draws_is_not_steered(replay):
    steering = Steering(0, None)
    with steering.active():
        fresh = (None, None, steering.rng, steering.rng, 1, 2)
        steering.run(lambda: [*map(np.random.default_rng, fresh), random.seed(1)], {})
        with pytest.raises(Lost) as lost:
            steering.run(lambda: replay(steering.rng, 1), {})
    assert lost.value.__cause__ is None  # and not for some error


def test_a_plan_is_not_taken_for_the_counts_of_a_shoe():
    steering = Steering(0, None)
    plan = {(Source(frozenset(), None), place): 1 + place % 3 for place in range(10)}
    with steering.active():
        steering.run(random.random, plan, notes=True)
    assert not steering.shoes


def test_which_cards_are_scarce_does_not_depend_on_the_card_that_comes():
    for past in np.random.default_rng(0).choice(DECK, (20, 13)).tolist():
        scarce = [card for card in DECK[:13] if past.count(card) < DECK[:13].count(card)]
        for card in range(1, 11):
            happened, chances = scarce_draws([*past, card])
            assert (happened[-1], chances[-1]) == (card in scarce, pytest.approx(len(scarce) / 13))


def dealer(take):
    def play_dealer(showing, rng):
        shoe, cards = [(card, suit) for card in DECK[:13] for suit in "SHDC"], [showing]
        while (total := sum(cards) + 10 * (1 in cards and sum(cards) < 12)) < 17:
            cards.append(take(shoe, rng)[0])
        return total

    return play_dealer


def test_a_dealers_shoe_is_named_at_home():
    play_dealer = dealer(lambda shoe, rng: shoe.pop(rng.integers(len(shoe))))
    assert "dealt without replacement" in exact.dealer(play_dealer)


def test_a_chart_that_shows_an_excess_proves_nothing_about_right_work():
    def after_burning_one(shoe, rng):
        (rest := shoe.copy()).pop(rng.integers(52))
        return rest[rng.integers(51)]

    assert exact.dealer(dealer(after_burning_one)) == exact.NO_FAULT


@pytest.mark.parametrize("is_finite", [True, False])
def test_a_kept_shoe_is_told_from_a_buffer_at_home(is_finite):
    shoe = []

    def draw_card(rng):
        if len(shoe) < 104:
            shoe[:] = rng.choice(DECK * 8, 416, replace=not is_finite).tolist()
        return shoe.pop()

    assert ("finite shoe" in exact.cards(draw_card)) == is_finite
