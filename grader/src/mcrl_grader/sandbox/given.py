"""An author's own class in a student's process: making an instance, and recording its use.

What an instance does depends only on its seed and on the calls that it is given. So a second one,
in a process with no student code, shows whether a record is true.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, wraps
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np

from mcrl.values import plain
from mcrl_grader.sandbox.protocol import RNG, Given

# [method, its arguments, its named arguments, whether it returned, its result]
Entry = list[Any]

_SPECIAL_METHODS = {"__call__", "__contains__", "__getitem__", "__len__", "__next__", "__setitem__"}
_SCALARS = (int, float, bool, str, type(None))
_RECORDER = "_mcrl_recorder"


class _Recorder:
    def __init__(self, instance: Any, spare: np.random.Generator) -> None:
        self.record: list[Entry] = []
        self.is_in_a_call = False
        self._spare = spare
        self._own: dict[str, np.random.Generator] = {}
        self._hide_generators(instance)

    def call(
        self, instance: Any, method: Callable[..., Any], name: str, given: Any, named: Any
    ) -> Any:
        if name == "step" and isinstance(instance, gymnasium.Env):
            given, named = [_action(instance, *given, **named)], {}
        given, named = [*map(_frozen, given)], {key: _frozen(v) for key, v in named.items()}
        entry: Entry = [name, given, named, False, None]
        self.record.append(entry)
        self.is_in_a_call = True
        vars(instance).update(self._own)
        try:
            result = method(instance, *map(_thawed, given), **_thawed_named(named))
        finally:
            self.is_in_a_call = False
            self._hide_generators(instance)
        entry[3:] = True, _snapshot(result)
        return result

    def _hide_generators(self, instance: Any) -> None:
        """Right work may draw from `env.np_random`, which must not change what the env does."""
        attributes = vars(instance)
        self._own = {k: v for k, v in attributes.items() if type(v) is np.random.Generator}
        attributes.update(dict.fromkeys(self._own, self._spare))


def built(given: Given, seed: Sequence[int]) -> tuple[Any, list[Entry]]:
    """An instance, and the list to which each call on it is added."""
    own, spare = (np.random.default_rng([*seed, stream]) for stream in range(2))
    kind: Any = _recording(getattr(import_module(given.module), given.name))
    instance = kind.__new__(kind)
    if issubclass(kind, gymnasium.Env):
        instance._np_random = own  # which its constructor may draw from
    instance.__init__(
        *(own if each is RNG else each for each in given.arguments),
        **{name: own if each is RNG else each for name, each in given.named.items()},
    )
    if isinstance(instance, gymnasium.Env):
        instance.np_random = own
        for name in ("action_space", "observation_space"):
            if space := getattr(instance, name, None):
                space.seed(int(spare.integers(2**63)))
    recorder = vars(instance)[_RECORDER] = _Recorder(instance, spare)
    return instance, recorder.record


def repeated(given: Given, seed: Sequence[int], record: Sequence[Entry]) -> list[Entry]:
    """The record that a new instance makes of the same calls."""
    instance, repeat = built(given, seed)
    methods = _methods(instance.__class__)
    for name, arguments, named, *_ in record:
        with suppress(Exception):  # the student's code may have caught it too
            methods[name](instance, *map(_thawed, arguments), **_thawed_named(named))
    return repeat


def arguments_of(entry: Entry) -> tuple[list[Any], dict[str, Any]]:
    return plain([*map(_thawed, entry[1])]), plain(_thawed_named(entry[2]))


@cache
def _recording(kind: type) -> type:
    def recorded(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(self: Any, /, *given: Any, **named: Any) -> Any:
            recorder = vars(self).get(_RECORDER)
            if recorder is None or recorder.is_in_a_call:
                return method(self, *given, **named)
            return recorder.call(self, method, name, given, named)

        return call

    methods = {name: recorded(name, method) for name, method in _methods(kind).items()}
    return type(kind.__name__, (kind,), {**methods, "__module__": kind.__module__})


@cache
def _methods(kind: type) -> dict[str, Callable[..., Any]]:
    return {
        name: method
        for name, method in inspect.getmembers_static(kind, inspect.isfunction)
        if (not name.startswith("_") or name in _SPECIAL_METHODS)
        and method is not vars(gymnasium.Env).get(name)
    } | ({"reset": kind.reset} if issubclass(kind, gymnasium.Env) else {})


def _action(env: gymnasium.Env[Any, Any], action: Any) -> Any:
    """A discrete action is always recorded as an int, so a suite need expect nothing else."""
    space = getattr(env, "action_space", None)
    if not isinstance(space, gymnasium.spaces.Discrete):
        return action
    value = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
    actions = range(space.start, space.start + space.n)
    if isinstance(value, int | float | np.number | np.bool_) and value in actions:
        return int(value)
    raise ValueError(
        f"{action!r} is not an action: use an integer from {actions[0]} to {actions[-1]}"
    )


def _snapshot(result: Any) -> Any:
    """None for what is not data, such as an object in a step's `info`."""
    if type(result) in _SCALARS:
        return result
    if type(result) is tuple:
        return [*map(_snapshot, result)]
    with suppress(TypeError):
        return None if isinstance(result, Iterator) else plain(result)
    return None


def _frozen(value: Any) -> Any:
    """An argument as plain data that tells arrays and tuples from lists."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        is_usual = value.dtype.name in ("bool", "float32")
        dtype = value.dtype.name if is_usual else "float64" if value.dtype.kind == "f" else "int64"
        return ["array", value.tolist(), dtype]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", [*map(_frozen, value)]]
    if isinstance(value, dict):
        return ["dict", [[_frozen(key), _frozen(item)] for key, item in value.items()]]
    return _frozen(plain(value))


def _thawed(value: Any) -> Any:
    match value:
        case ["array", items, ("bool" | "float32" | "float64" | "int64") as dtype]:
            return np.array(items, dtype)
        case ["list", items]:
            return [*map(_thawed, items)]
        case ["tuple", items]:
            return tuple(map(_thawed, items))
        case ["dict", pairs]:
            return {_thawed(key): _thawed(item) for key, item in pairs}
    return value


def _thawed_named(named: dict[str, Any]) -> dict[str, Any]:
    return {name: _thawed(value) for name, value in named.items()}
