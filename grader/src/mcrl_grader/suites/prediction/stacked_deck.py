"""Probes that deal known cards to the student's game. They run in the student's process."""

import json
from collections.abc import Callable
from functools import cache
from itertools import product
from random import Random
from typing import Any

import numpy as np

from mcrl.public import Exercise, Probe
from mcrl.values import plain

_MIXES = (
    (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10),
    (1, 1, 1, 2, 3, 4, 5, 6, 9, 10, 10),
    (1, 2, 2, 3, 3, 4, 5),
    (1, 1, 10, 10, 10, 6, 5),
)
_STICK_ON = (12, 12, 17, 19, 20, 21, 22)
OWN_DECK = "ten equal values"


def decks(count: int) -> list[list[int]]:
    """The usual cards, and runs that are rich in aces, in low cards and in naturals."""
    random = Random(0)
    return [random.choices(_MIXES[number % len(_MIXES)], k=30) for number in range(count)]


def dealer_cases() -> list[tuple[int, list[int]]]:
    return [(deck[0], deck[1:]) for deck in decks(200)]


def game_cases() -> list[tuple[int, list[int]]]:
    return [(_STICK_ON[number % len(_STICK_ON)], deck) for number, deck in enumerate(decks(200))]


@cache
def sticking_on(lowest: int) -> dict[Any, tuple[float, float]]:
    states = product(range(12, 22), range(1, 11), (False, True))
    return {state: (1.0, 0.0) if state[0] >= lowest else (0.0, 1.0) for state in states}


class _Stacked(np.random.Generator):
    """Deals to code that draws a rank itself, too."""

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))
        self.cards: list[int] = []
        self.has_own_deck = False

    def deal(self, *_: Any, **__: Any) -> int:
        return self.cards.pop()

    def integers(self, *arguments: Any, **options: Any) -> Any:
        self.has_own_deck |= arguments == (1, 11)
        if arguments == (1, 14) and not options:
            return self.deal()
        return super().integers(*arguments, **options)


def _dealing(cases: Callable[[], list[Any]], first: Callable[[int], Any]) -> Probe:
    def observe(function: Any) -> Any:
        rng, results = _Stacked(), []
        function.__globals__["draw_card"] = rng.deal
        for number, deck in cases():
            rng.cards = deck[::-1]
            try:
                results.append(plain(function(first(number), rng)))
            except Exception as error:
                results.append({"raised": type(error).__name__})
        return OWN_DECK if rng.has_own_deck else json.dumps(results)

    return Probe("", observe)


EXERCISES = [
    Exercise("play_dealer", probes=[_dealing(dealer_cases, int)]),
    Exercise("play_blackjack", probes=[_dealing(game_cases, sticking_on)]),
]
