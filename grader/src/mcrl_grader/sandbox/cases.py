"""One case in the student's process, with real things in the place of its placeholders."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mcrl.calls import Calls, every_argument, invoke, substituted
from mcrl.envs import RecordingEnv
from mcrl_grader.sandbox import given
from mcrl_grader.sandbox.generator import seeded
from mcrl_grader.sandbox.protocol import RNG, Env, Given, pack

_PLAIN = frozenset({bool, dict, float, int, list, str, tuple})


class LiveCase:
    """`record` is that of its `Env`, or else of its first `Given`. Cases are numbered from 1.

    Among `Calls`, equal placeholders are one object, so that two methods can be given the same.
    """

    def __init__(
        self, packed: bytes, rng: np.random.Generator | None, seed: int, number: int
    ) -> None:
        self.rng = rng  # made for the first case that takes one, and handed on to the next
        self.record: list[Any] | None = None
        self._arguments = arguments = pickle.loads(packed)
        self._has_calls = self._has_given = False
        if not _PLAIN.issuperset(map(type, arguments)):
            self._seed, self._number = seed, number
            self._fill_placeholders()

    def _fill_placeholders(self) -> None:
        self._envs: list[tuple[Env, RecordingEnv]] = []
        self._instances: dict[bytes | int, Any] = {}
        self._turn = 0
        self._has_calls = isinstance(self._arguments[-1], Calls)
        self._arguments = arguments = substituted(self._arguments, self._lasting)
        self._has_given = any(isinstance(each, Given) for each in every_argument(arguments))

    def result_of(self, exercise: Callable[..., Any]) -> Any:
        arguments = self._arguments
        if self._has_given:
            self._instances.clear()
            arguments = substituted(arguments, self._fresh)
            self._turn += 1
        arguments = [each.copy() if type(each) in (dict, list) else each for each in arguments]
        return invoke(exercise, arguments) if self._has_calls else exercise(*arguments)

    def _lasting(self, argument: Any) -> Any:
        if argument is RNG:
            self.rng = self.rng or seeded(self._seed)
            return self.rng
        if not isinstance(argument, Env):
            return argument
        for placeholder, env in self._envs:
            if self._has_calls and placeholder == argument:
                return env
        env = RecordingEnv(argument.mdp, argument.max_steps, self._seed + self._number)
        self._envs.append((argument, env))
        self.record = env.trace
        return env

    def _fresh(self, argument: Any) -> Any:
        if not isinstance(argument, Given):
            return argument
        key = pack((argument,)) if self._has_calls else len(self._instances)
        if key not in self._instances:
            seed = self._seed, self._number, self._turn, len(self._instances)
            instance, record = given.built(argument, seed)
            if not self._instances and not self._envs:
                self.record = record
            self._instances[key] = instance
        return self._instances[key]


def repeat_first_given(packed: bytes, seed: int, turn: int, record: Sequence[Any]) -> list[Any]:
    """As the first `Given` of the first case was made, on that case's call number `turn`."""
    return given.repeated(pickle.loads(packed)[0], (seed, 1, turn, 0), record)
