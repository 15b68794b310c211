"""What all the figures share: exact values, a progress line and the size of experiments."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from mcrl.mdp import State
from mcrl.observations import decode

T = TypeVar("T")


def exact_path(assignment: str) -> Path:
    return Path(__file__).with_name(f"{assignment}.json")


@cache
def exact(assignment: str) -> Any:
    """The exact values that the course's reference worked out for this assignment's figures."""
    return decode(json.loads(exact_path(assignment).read_bytes()))


def row_of(q: Mapping[State, Any], state: State, n_actions: int, blank: float = 0) -> list[float]:
    """A state's values in a student's Q, with `blank` for whatever that leaves out."""
    row = q.get(state, ())
    known = row if isinstance(row, Mapping) else dict(enumerate(row))
    return [float(known.get(action, blank)) for action in range(n_actions)]


def progress(items: Sequence[T], label: str) -> Iterator[T]:
    """Yield `items`, keeping one line up to date with the share that is done."""
    shown = -1
    for done, item in enumerate(items):
        if (percent := 100 * done // len(items)) != shown:
            print(f"\r{label}: {percent}%", end="", flush=True)
            shown = percent
        yield item
    print(f"\r{label}: done")


def scaled(count: int) -> int:
    """The size of an experiment. Set the environment variable MCRL_SCALE=0.1 for a quick look."""
    return max(2, round(count * float(os.environ.get("MCRL_SCALE", "1"))))
