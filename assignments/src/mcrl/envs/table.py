"""The one Gymnasium environment, which plays out the tables of any MDP."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from functools import cached_property
from operator import index
from random import Random
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, Space

from mcrl.mdp import MDP, Lottery, Move, State

StepResult = tuple[State, float, bool, bool, dict[str, Any]]
# (start state, whether it was forced, [(action, reward, next state or None, truncated), ...])
TracedEpisode = tuple[State, bool, list[tuple[int, float, State | None, bool]]]


class ActionSpace(Discrete[np.int64]):
    """Most code only reads `n`, so this is seeded when it is first sampled."""

    def __init__(self, n: int, env_seed: int | None) -> None:
        super().__init__(n)
        self._env_seed = env_seed

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self.seed(_seed_for("actions", self._env_seed))
        return super().np_random


class StateSpace(Space[State]):
    """The states of an MDP, as a Gymnasium space."""

    def __init__(self, states: list[State], seed: int | None = None) -> None:
        super().__init__(seed=seed)
        self._states = states
        self._originals = {state: state for state in states}
        self.n = len(states)

    def find(self, value: Any) -> State | None:
        """The state that equals `value`, which may be a list, an array or a numpy scalar."""
        if isinstance(value, np.ndarray):
            value = value.tolist()
        try:
            return self._originals.get(tuple(value) if isinstance(value, list) else value)
        except TypeError:
            return None

    def contains(self, x: Any) -> bool:
        return self.find(x) is not None

    def sample(self, mask: Any = None, probability: Any = None) -> State:
        if mask is not None or probability is not None:
            raise ValueError("states are sampled uniformly, without a mask or probabilities")
        return self._states[self.np_random.integers(self.n)]

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StateSpace) and self._states == other._states

    def __repr__(self) -> str:
        return f"StateSpace({self.n} states)"


class TableEnv(gymnasium.Env[State, int]):
    """Plays episodes of `mdp`, truncated after `max_steps` steps if that is given.

    Observations are the MDP's states. The step that terminates an episode repeats the state it
    was taken in, so every observation is in `env.states`. `reset(options={"state": s})` starts
    in `s`. `seed` fixes the dynamics, `np_random` and the samples of both spaces.
    """

    def __init__(self, mdp: MDP, max_steps: int | None = None, seed: int | None = None) -> None:
        if not isinstance(mdp, MDP):
            raise TypeError(f"expected an MDP, such as wall_grid(), not {type(mdp).__name__}")
        if max_steps is not None and index(max_steps) < 1:
            raise ValueError(f"max_steps must be at least 1, not {max_steps}")
        self.mdp = mdp
        self.max_steps = None if max_steps is None else index(max_steps)
        self._seed = seed
        self._random = _stream("dynamics", seed)
        self._starts = mdp.start_lottery
        self._lotteries = mdp.step_lotteries
        self._listed, self._order = mdp.states, mdp.states
        self._state = self._order[0]
        self._steps = 0
        self._choices: dict[int, Lottery[Move]] = {}  # empty unless an episode is under way

    # Spaces and numpy generators cost more than a short episode, so they are built on first use.
    @cached_property
    def action_space(self) -> Discrete[np.int64]:  # type: ignore[override]
        return ActionSpace(self.mdp.n_actions, self._seed)

    @cached_property
    def observation_space(self) -> StateSpace:  # type: ignore[override]
        return StateSpace(self.mdp.states, seed=_seed_for("states", self._seed))

    @cached_property
    def _np_random(self) -> np.random.Generator:  # type: ignore[override]
        if self._np_random_seed is None:
            self._np_random_seed = _seed_for("np_random", self._seed)
        return np.random.default_rng(self._np_random_seed)

    @property
    def np_random(self) -> np.random.Generator:
        return self._np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, -1
        self._random = _stream("dynamics", int(value.integers(2**63)))

    @cached_property
    def _finder(self) -> StateSpace:
        return StateSpace(self.mdp.states)

    @property
    def states(self) -> list[State]:
        """The non-terminal states. A shuffle of this list lasts; any other change is undone."""
        try:
            if self._listed == self._order:
                return self._listed
            shuffled = Counter(self._listed) == Counter(self._order)
        except (TypeError, ValueError):  # lists or arrays were put in
            shuffled = False
        if shuffled:
            self._order = self._listed.copy()
        else:
            self._listed = self._order.copy()
        return self._listed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        if seed is not None:
            if index(seed) < 0:
                raise gymnasium.error.Error(f"a seed must be 0 or more, not {seed}")
            self._np_random_seed = index(seed)
            vars(self).pop("_np_random", None)
            self._random = _stream("dynamics", seed)
        if options:
            state = self._requested_state(options)
        else:
            cuts, states = self._starts
            state = states[bisect(cuts, self._random.random())]
        self._state = state
        self._choices = self._lotteries[state]
        self._steps = 0
        return state, {}

    def step(self, action: int) -> StepResult:
        try:
            cuts, moves = self._choices[action]
        except (KeyError, TypeError):
            cuts, moves = self._choices[self._plain_action(action)]
        state, reward = moves[bisect(cuts, self._random.random())] if cuts else moves[0]
        if state is None:
            self._choices = {}
            return self._state, reward, True, False, {}
        self._state = state
        self._steps += 1
        if self._steps == self.max_steps:
            self._choices = {}
            return state, reward, False, True, {}
        self._choices = self._lotteries[state]
        return state, reward, False, False, {}

    def _requested_state(self, options: dict[str, Any]) -> State:
        if not isinstance(options, dict) or list(options) != ["state"]:
            raise ValueError(f'the only option of reset is {{"state": s}}, not {options!r}')
        state = self._finder.find(options["state"])
        if state is None:
            raise ValueError(
                f"cannot start in {options['state']!r}: it is not in env.states, "
                f"whose entries look like {self.mdp.states[0]!r}"
            )
        return state

    def _plain_action(self, action: object) -> int:
        if not self._choices:
            raise ResetNeeded(
                "no episode is under way: call env.reset() first, and again once a step "
                "returns terminated or truncated"
            )
        value = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
        if isinstance(value, int | float | np.number | np.bool_) and value in self._choices:
            return int(value)
        raise ValueError(
            f"{action!r} is not an action: use an integer from 0 to {self.mdp.n_actions - 1}"
        )


class RecordingEnv(TableEnv):
    """A `TableEnv` that appends one entry to `trace` for each reset, in plain Python values."""

    def __init__(self, mdp: MDP, max_steps: int | None = None, seed: int | None = None) -> None:
        super().__init__(mdp, max_steps, seed)
        self.trace: list[TracedEpisode] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        result = TableEnv.reset(self, seed=seed, options=options)
        self.trace.append((result[0], bool(options), []))
        return result

    def step(self, action: int) -> StepResult:
        if type(action) is not int:
            action = self._plain_action(action)
        state, reward, terminated, truncated, _ = result = TableEnv.step(self, action)
        self.trace[-1][2].append((action, reward, None if terminated else state, truncated))
        return result


def _seed_for(purpose: str, seed: int | None) -> int:
    return _stream(purpose, seed).getrandbits(63)


def _stream(purpose: str, seed: int | None) -> Random:
    # Hashing in the purpose keeps each stream independent of a caller's with the same seed.
    return Random(None if seed is None else f"{purpose} {index(seed)}")
