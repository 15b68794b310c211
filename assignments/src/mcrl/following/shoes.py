"""Guessing which shoe a draw by index is for, from the variables of the code that draws.

A guess only groups the options of a draw, and each run takes any option of its group. So a wrong
guess does not repeat, and fails nobody.
"""

import inspect
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

RANKS, VALUES = 13, 10
_MOST_CALLERS = 8
_MOST_CARDS = 4096
_MOST_DIFFERENT_COUNTS = 7  # a list of the ranks themselves has more


def is_deck(items: Any) -> bool:
    is_row = type(items) is list or (type(items) is np.ndarray and items.ndim == 1)
    kinds = set(map(type, items)) if is_row and len(items) >= RANKS else set()
    return kinds in ({int}, {np.int64})


def shoe_in_sight(size: int | None = None, within: CodeType | None = None) -> Sequence[Any]:
    """The cards of the nearest shoe, of that `size` if one is given. Empty if there is none.

    If the draw is made `within` a call of some code, that call and its callers are not searched.
    """
    for value in _variables(within) if size is None or size > RANKS else ():
        if issubclass(type(value), list | tuple | deque | dict | np.ndarray):
            cards: Sequence[Any] = _cards(value)
            if RANKS < len(cards) <= _MOST_CARDS and size in (None, len(cards)):
                return cards
    return ()


def equal_cards(count: int) -> list[list[int]]:
    """The indices of each card, lowest first, in a shoe of `count` integers. Empty if none has."""
    cards: Any = shoe_in_sight(count)
    if not is_deck(cards):
        return []
    groups = _places(tuple(cards if type(cards) is list else cards.tolist()))
    return groups if len(groups) < count else []


def _variables(within: CodeType | None) -> Iterator[Any]:
    frame = inspect.currentframe()
    callers = 0
    while frame and frame.f_code is not within and callers < _MOST_CALLERS:
        if not str(frame.f_globals.get("__name__")).startswith("mcrl."):
            callers += 1
            named = map(frame.f_globals.get, frame.f_code.co_names)
            for value in (*frame.f_locals.values(), *named):
                yield value
                if type(value) is not ModuleType:
                    yield from tuple(getattr(value, "__dict__", {}).values())
        frame = frame.f_back


def _cards(held: Any) -> Any:
    """A shoe either lists its cards, or counts those of each rank."""
    if getattr(held, "ndim", 1) == 0:
        return ()
    if not VALUES <= len(held) <= RANKS + 1:
        return () if isinstance(held, dict) else held
    counts = list(held.values() if isinstance(held, dict) else held)
    are_counts = all(type(n) in (int, np.int64) and 0 <= n <= _MOST_CARDS for n in counts)
    if are_counts and len(set(counts)) <= _MOST_DIFFERENT_COUNTS:
        return np.repeat(np.arange(len(counts)), counts)
    return () if isinstance(held, dict) else held


@lru_cache(maxsize=64)
def _places(cards: tuple[int, ...]) -> list[list[int]]:
    places = defaultdict(list)
    for place, card in enumerate(cards):
        places[card].append(place)
    return [places[card] for card in sorted(places)]
