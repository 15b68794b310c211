"""Both ends of a call to a right helper, which runs in a confined process of its own."""

import itertools
import pickle
import random
from collections.abc import Callable
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from mcrl.envs import RecordingEnv, TableEnv
from mcrl.mdp import MDP, Outcome
from mcrl.values import plain
from mcrl_grader.sandbox.generator import seeded
from mcrl_grader.sandbox.protocol import MAX_PREFETCH, HelperCall

_RANDOM_SOURCES = (np.random.Generator, np.random.RandomState, random.Random, ModuleType)
_SMALL_ARGUMENTS = 256  # bytes
_IS_A_CLASS = b"class"


def proxy(name: str, ask: Callable[[HelperCall], bytes]) -> Callable[..., Any]:
    """The function that student code calls in place of its own `name`."""
    unused: dict[bytes, list[Any]] = {}
    batch_sizes: dict[bytes, int] = {}

    # A simulator values the same few hands again and again, and a round trip is slow.
    @lru_cache(maxsize=4096)
    def remembered(arguments: bytes) -> bytes:
        return ask(HelperCall(name, arguments, 1))

    def helper(*positional: Any, **named: Any) -> Any:
        described = _described(positional, named)
        arguments = msgspec.msgpack.encode(described, enc_hook=plain)
        results = unused.get(arguments)
        if not results:
            # Simulators are called thousands of times alike, so fetch their draws in batches.
            kinds = {kind for _, kind, _ in described}
            count = batch_sizes.get(arguments, 1)
            repeatable = _is_repeatable(kinds, arguments)
            reply = remembered(arguments) if repeatable else ask(HelperCall(name, arguments, count))
            if reply == _IS_A_CLASS:
                return _Instance(name, ask, positional, named)
            results = _results(name, reply)
            if "rng" in kinds and "env" not in kinds:
                unused[arguments] = results
                batch_sizes[arguments] = min(2 * count, MAX_PREFETCH)
        return _next_result(results, positional, named)

    return helper


def _is_repeatable(kinds: set[str], arguments: bytes) -> bool:
    """Whether a call's result is worth keeping: it draws nothing, and may well come again."""
    return kinds == {"value"} and len(arguments) <= _SMALL_ARGUMENTS


class _Instance:
    """Of a right class. The real one is in the other process, which its method calls go to."""

    _numbers = itertools.count()

    def __init__(
        self, name: str, ask: Callable[[HelperCall], bytes], positional: Any, named: Any
    ) -> None:
        self._name, self._ask, self._number = name, ask, next(self._numbers)
        self._call("__init__", *positional, **named)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _call(self, method: str, /, *positional: Any, **named: Any) -> Any:
        described = [(method, "method", self._number), *_described(positional, named)]
        reply = self._ask(
            HelperCall(self._name, msgspec.msgpack.encode(described, enc_hook=plain), 1)
        )
        return _next_result(_results(self._name, reply), positional, named)


def _described(positional: Any, named: dict[str, Any]) -> list[tuple[str, str, Any]]:
    given = [*(("", value) for value in positional), *named.items()]
    return [(keyword, *_describe(value)) for keyword, value in given]


def _results(name: str, reply: bytes) -> list[Any]:
    results: list[Any] | str = pickle.loads(reply)
    if isinstance(results, str):
        raise ValueError(f"the right {name} cannot use these arguments ({results})")
    return results


def _next_result(results: list[Any], positional: Any, named: dict[str, Any]) -> Any:
    value, trace = results.pop()
    for argument in (*positional, *named.values()):
        if isinstance(argument, RecordingEnv):
            argument.trace.extend(trace)
    return value


def _method(kind: Any, instances: dict[int, Any], number: int, name: str) -> Callable[..., Any]:
    if name == "__init__":
        return lambda *given, **named: instances.update({number: kind(*given, **named)})
    if name.startswith("_"):
        raise AttributeError(name)
    method: Callable[..., Any] = getattr(instances[number], name)
    return method


def answer(
    function: Callable[..., Any], instances: dict[int, Any], arguments: bytes, count: int, seed: int
) -> tuple[bytes, list[Any], bool]:
    """The right helper's results, pickled for the proxy and as they are for the grader.

    The last part says whether they can be kept for the same call by another student.
    An error goes back as its type alone, which shows no source.
    """
    try:
        rng = seeded(seed)
        trace: list[Any] = []
        positional, named = [], {}
        described = _tuples(msgspec.msgpack.decode(arguments))
        for keyword, kind, value in described:
            if kind == "method":
                function = _method(function, instances, value, keyword)
                continue
            if kind == "rng":
                value = rng
            elif kind == "env":
                value = _environment(seed + 1, *value)
                trace = value.trace
            if keyword:
                named[keyword] = value
            else:
                positional.append(value)
        if isinstance(function, type):
            return _IS_A_CLASS, [], False
        results = [plain(function(*positional, **named)) for _ in range(count)]
        is_repeatable = _is_repeatable({kind for _, kind, _ in described}, arguments)
        return pickle.dumps([(result, trace) for result in results]), results, is_repeatable
    except Exception as error:
        return pickle.dumps(type(error).__name__), [], False


def _describe(value: Any) -> tuple[str, Any]:
    if isinstance(value, _RANDOM_SOURCES):
        return "rng", None
    if isinstance(value, TableEnv):
        return "env", (value.mdp.transitions, value.mdp.start, value.mdp.gamma, value.max_steps)
    return "value", value


def _environment(
    seed: int, tables: dict[Any, Any], start: dict[Any, float], gamma: float, max_steps: int | None
) -> RecordingEnv:
    transitions = {
        state: tuple(tuple(Outcome(*outcome) for outcome in action) for action in actions)
        for state, actions in tables.items()
    }
    return RecordingEnv(MDP(transitions, start, gamma), max_steps, seed)


def _tuples(value: Any) -> Any:
    """Turn lists into tuples, so that states can be keys again."""
    if isinstance(value, list):
        return tuple(map(_tuples, value))
    if isinstance(value, dict):
        return {key: _tuples(item) for key, item in value.items()}
    return value
