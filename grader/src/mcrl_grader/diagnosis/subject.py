"""The function under diagnosis. Unlike a check, a diagnosis goes on after an exception."""

import marshal
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mcrl_grader.api.draw import Case
from mcrl_grader.api.trace import Traced, verified
from mcrl_grader.diagnosis.outcomes import Raised, outcome_of
from mcrl_grader.sandbox.protocol import MAX_REPLY_BYTES, TOO_LARGE, Env, Reply, pack
from mcrl_grader.sandbox.requests import Call, Observe
from mcrl_grader.sandbox.session import Session, Stopped


class Played(NamedTuple):
    """One call's outcome, and the episodes that it played unless it raised."""

    outcome: Any
    episodes: list[Traced]


@cache
def _compiled(source: bytes) -> bytes:
    return marshal.dumps(compile(source, "<probes>", "exec"))


class Subject:
    def __init__(self, session: Session) -> None:
        self._session = session
        session.reseed(0)  # how far the checks took the global generators can depend on time

    def outcomes(self, packed: Sequence[bytes]) -> list[Any]:
        """The value, or `Raised`, for each packed case."""
        found: list[Any] = []
        while waiting := list(packed[len(found) :]):
            reply = self._call(waiting, 1, 0)
            found += map(outcome_of, reply.values[: len(waiting)])
            if len(found) < len(packed):
                found.append(Raised(reply.failure.message if reply.failure else ""))
        return found

    def sample(self, times: int, /, **case: Any) -> list[Any] | Raised:
        """The values of many calls with one running generator, or the first exception."""
        reply = self._call([pack(tuple(case.values()))], times, 0)
        return Raised(reply.failure.message) if reply.failure else reply.values

    def play(self, case: Case, times: int = 1, seed: int = 0) -> list[Played]:
        """Calls with an `Env` argument, up to the first that raises."""
        (env,) = (value for value in case.values() if isinstance(value, Env))
        reply = self._call([pack(tuple(case.values()))], times, seed)
        calls = zip(reply.values, reply.traces, strict=False)
        played = [Played(outcome_of(value), verified(trace, env)) for value, trace in calls]
        if reply.failure or not played:
            played.append(Played(Raised(reply.failure.message if reply.failure else ""), []))
        return played

    def observe(self, probes: Path) -> Any:
        """What a module in the form of `public.py` sees. It runs in the student's process."""
        self._session.reseed(0)
        return next(iter(self._session.request(Observe(_compiled(probes.read_bytes()))).values), [])

    def reload(self) -> None:
        """Give the next call a fresh namespace."""
        self._session.reload()

    def _call(self, packed: list[bytes], times: int, seed: int) -> Reply:
        """A diagnosis keeps every result, so all its replies share the limit on one."""
        reply = self._session.request(Call(packed, times, seed))
        if self._session.bytes_received > MAX_REPLY_BYTES:
            raise Stopped("error", TOO_LARGE)
        return reply
