"""The source of a generated case's choices."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Case = dict[str, Any]
"""The arguments of one call, in order. The names are only shown to the student."""


class Draw:
    """Random choices for one case. Keep lengths within `size`, and list plain options first."""

    def __init__(self, pick: Callable[[int, int], int], size: int) -> None:
        self._pick = pick
        self.size = size
        self.choices_made = 0

    @classmethod
    def seeded(cls, seed: int, size: int = 1) -> "Draw":
        uniform = random.Random(seed).random
        return cls(lambda low, high: low + int(uniform() * (high - low + 1)), size)

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        self.choices_made += 1
        return self._pick(low, high)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.integer(0, len(rest) - 1)) for _ in range(len(rest))]

    def seed(self) -> int:
        """A seed for a generator of your own."""
        return self.integer(0, 2**32 - 1)
