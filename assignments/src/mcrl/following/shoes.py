"""A draw by index from a shoe has too many options to walk, so equal cards count as one.

The shoe is only a guess, from the variables of the code that draws. Each run therefore takes any
index of the group, and a result that depends on more than the card does not repeat.
"""

import inspect
from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

_SMALLEST_DECK = 13
_MOST_CALLERS = 8


def is_deck(items: Any) -> bool:
    is_row = type(items) is list or (type(items) is np.ndarray and items.ndim == 1)
    kinds = set(map(type, items)) if is_row and len(items) >= _SMALLEST_DECK else set()
    return kinds in ({int}, {np.int64})


def equal_cards(count: int) -> list[list[int]]:
    """The indices of each card, lowest first, in a caller's shoe of `count`. Empty if none has."""
    frame = inspect.currentframe()
    for _ in range(_MOST_CALLERS if count > _SMALLEST_DECK else 0):
        if not (frame := frame and frame.f_back):
            break
        variables = dict(frame.f_locals)
        attributes = getattr(variables.get("self"), "__dict__", {})
        for items in (*variables.values(), *attributes.values()):
            if is_deck(items) and len(items) == count:
                groups = _places(tuple(items if type(items) is list else items.tolist()))
                if len(groups) < count:
                    return groups
    return []


@lru_cache(maxsize=64)
def _places(cards: tuple[int, ...]) -> list[list[int]]:
    places = defaultdict(list)
    for place, card in enumerate(cards):
        places[card].append(place)
    return [places[card] for card in sorted(places)]
