"""A `numpy.random.Generator` whose commonest `choice` skips numpy's array machinery.

One `choice` costs numpy more than a whole step of an episode. This one does the same arithmetic on
the same draw, so its results and the state that it leaves are numpy's, bit for bit.
"""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

_MOST_OPTIONS = 64
_FLOATS = {float, np.float64}


class Generator(np.random.Generator):  # numpy prints a generator by the name of its class
    __slots__ = ()
    __module__ = np.random.Generator.__module__
    __doc__ = np.random.Generator.__doc__

    def choice(self, *positional: Any, **named: Any) -> Any:
        if len(positional) == len(named) == 1 and type(positional[0]) in (int, np.int64):
            chances = named.get("p")
            if type(chances) is np.ndarray and chances.ndim == 1 and chances.dtype == float:
                chances = chances.tolist()
            if (
                (type(chances) is tuple or type(chances) is list)
                and len(chances) == positional[0] <= _MOST_OPTIONS
                and _FLOATS.issuperset(map(type, chances))
                and (cuts := _cuts(*chances))
            ):
                return bisect_right(cuts, self.random())
        return super().choice(*positional, **named)


def seeded(seed: int) -> np.random.Generator:
    """Stands for `np.random.default_rng(seed)`."""
    return Generator(np.random.PCG64(seed))


@lru_cache(maxsize=1024)
def _cuts(*chances: float) -> list[float]:
    """Empty if the chances are for numpy to judge."""
    totals = list(accumulate(map(float, chances)))
    if not totals or min(chances) < 0 or not abs(totals[-1] - 1) < 1e-12:
        return []
    return [total / totals[-1] for total in totals]
