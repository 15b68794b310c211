"""What crosses the boundary. Requests are pickled; replies are size-capped plain data."""

import io
import pickle
import struct
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Literal

import msgspec

from mcrl.lesson_modules import provided
from mcrl.libraries import ALLOWED_IMPORTS
from mcrl.mdp import MDP
from mcrl.values import Placeholder, show

MAX_REPLY_BYTES = 4 * 2**20
TOO_LARGE = f"Your code returned more than the limit of {MAX_REPLY_BYTES // 2**20} MB of data."
MAX_PREFETCH = 256  # results of a right helper in one reply
MAX_FIGURE_SIDE = 1100  # pixels
LENGTH = struct.Struct("!I")
NEW_CHILD, NEW_SERVER = b"child", b"server"  # what the warm server is asked to fork


class Marker(Placeholder, Enum):
    RNG = "rng"

    def __repr__(self) -> str:
        return "rng"


RNG = Marker.RNG
"""As an argument, stands for a seeded `numpy.random.Generator`."""


@dataclass(frozen=True)
class Env(Placeholder):
    """As an argument, stands for an environment over `mdp` that records what happens in it."""

    mdp: MDP
    max_steps: int | None = None

    def __repr__(self) -> str:
        return "env"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_env, (self._tables, self.max_steps)

    @cached_property
    def _tables(self) -> bytes:
        """Pickled apart, since `pack` would spell out a class for each outcome, at every call."""
        return pickle.dumps(self.mdp)


def _unpickled_env(tables: bytes, max_steps: int | None) -> Env:
    return Env(pickle.loads(tables), max_steps)


class Given(Placeholder):
    """As an argument, stands for a new `kind(*arguments, **named)` that records its use.

    `kind` is a Gymnasium environment or any other class, from a module that the lesson imports.
    `RNG` among its arguments is a generator of its own.
    """

    def __init__(self, kind: type, /, *arguments: Any, **named: Any) -> None:
        self.kind, self.module, self.name = kind, kind.__module__, kind.__qualname__
        self.arguments, self.named = arguments, named
        if self.module.partition(".")[0] not in {*ALLOWED_IMPORTS, *provided()}:
            raise TypeError(
                f"Students would not have {self.name}. Define it in a module beside source.py, "
                "and import that in the lesson, outside the solutions."
            )

    def __getstate__(self) -> dict[str, Any]:
        """The class goes by its name, since this process may have imported it more than once."""
        return {key: value for key, value in vars(self).items() if key != "kind"}

    def __repr__(self) -> str:
        named = (f"{name}={show(value)}" for name, value in self.named.items())
        return f"{self.name}({', '.join([*map(show, self.arguments), *named])})"


class Failure(msgspec.Struct):
    kind: Literal["not_attempted", "broken", "raised", "memory"]
    message: str


class Reply(msgspec.Struct, tag=True):
    """The values of the calls that finished, and why the next one did not."""

    values: list[Any] = []
    traces: list[Any] = []
    failure: Failure | None = None
    output: str = ""


class HelperCall(msgspec.Struct, tag=True):
    """The student's code wants `count` results of a right helper on the same arguments."""

    name: str
    arguments: bytes
    count: int


def frame(body: bytes) -> bytes:
    return LENGTH.pack(len(body)) + body


def pack(arguments: tuple[Any, ...]) -> bytes:
    """Pickle one call's arguments with no shared parts, so that editing one in place is safe."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True
    pickler.dump(arguments)
    return buffer.getvalue()
