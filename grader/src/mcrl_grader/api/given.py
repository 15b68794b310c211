"""What was done with an author's own class, checked by doing it again away from the student."""

import inspect
from collections.abc import Sequence
from functools import cache
from typing import Any

import gymnasium
import msgspec

from mcrl_grader.api.trace import IMPOSSIBLE, Called, Run, Traced
from mcrl_grader.errors import Wrong
from mcrl_grader.sandbox.given import Entry, arguments_of
from mcrl_grader.sandbox.protocol import Given, pack
from mcrl_grader.sandbox.requests import Repeat
from mcrl_grader.sandbox.session import Session

_Records = list[list[tuple[str, list[Any], dict[str, Any], bool, Any]]]
_signature = cache(inspect.signature)


def verified_runs(
    session: Session, given: Given, seed: int, values: Sequence[Any], recorded: Any
) -> list[Run]:
    """`recorded` has one record for each of the `values`, from a `Call` with this `seed`."""
    wrong = Wrong(IMPOSSIBLE.format(what=given.name, methods="its methods"))
    try:
        claimed = msgspec.convert(recorded, _Records)
    except msgspec.ValidationError:
        raise wrong from None
    request = Repeat(pack((given,)), seed, claimed)
    records = _repeat(session, request)
    if not _are_same(records, claimed):
        if not _are_same(records, _repeat(session, request)):
            raise RuntimeError(
                f"{given.name} does something else each time. It must draw only from "
                "self.np_random, or from a generator that it is given as RNG."
            )
        raise wrong
    runs = []
    for value, record in zip(values, records, strict=True):
        calls = [_called(given, entry) for entry in record if entry[3]]
        is_env = issubclass(given.kind, gymnasium.Env)
        runs.append(Run(value, _episodes(calls) if is_env else [], calls))
    return runs


def _repeat(session: Session, request: Repeat) -> list[list[Entry]]:
    """In a confined process too, since the arguments are the student's to choose."""
    reply = session.without_student_code().request(request)
    if reply.failure:
        raise Wrong(f"The calls that you made could not be repeated. {reply.failure.message}")
    return reply.values


def _are_same(one: Any, other: Any) -> bool:
    return msgspec.msgpack.encode(one) == msgspec.msgpack.encode(other)  # NaN too


def _called(given: Given, entry: Entry) -> Called:
    arguments, named = arguments_of(entry)
    bound = _signature(getattr(given.kind, entry[0])).bind(None, *arguments, **named)
    bound.apply_defaults()
    return Called(entry[0], dict(list(bound.arguments.items())[1:]), entry[4])


def _episodes(calls: list[Called]) -> list[Traced]:
    """A step after an episode's end, or before any reset, begins another."""
    episodes: list[Traced] = []
    state, was_chosen, is_under_way = None, False, False
    for method, arguments, result in calls:
        if method == "reset":
            state, was_chosen = _hashable(result[0]), bool(arguments.get("options"))
            is_under_way = False
        elif method == "step":
            observation, reward, terminated, truncated, _ = result
            steps = episodes.pop().steps if is_under_way else []
            steps.append((state, _hashable(next(iter(arguments.values()))), reward))  # type: ignore[arg-type]
            state, is_under_way = _hashable(observation), not (terminated or truncated)
            episodes.append(Traced(steps, was_chosen, bool(terminated), bool(truncated), state))
    return episodes


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value
