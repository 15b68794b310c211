"""Sources of randomness that take their choices from a `Draws`, and a watch on all the others."""

import gc
import os
import pickle
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from operator import index
from threading import get_ident
from typing import Any

import numpy as np
from numpy.random import mtrand

from mcrl.envs import RecordingEnv
from mcrl.following.draws import Draws, Lost
from mcrl.following.shoes import is_deck
from mcrl.following.shuffles import face_down
from mcrl.mdp import MDP, State

_MOST_AT_ONCE = 6  # draws in one call: each of them multiplies the number of paths
_MOST_SHUFFLED = 4  # items whose every order is walked, as when ties are broken by a shuffle
_MOST_UNMERGED = 13  # in a longer list, such as a shoe, equal items are one option
_SUM_TOLERANCE = 1e-6  # numpy refuses more, and plain calls find that out
_GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)


class FollowedGenerator(np.random.Generator):
    """Its other methods move the real state beneath it, which `following` notices."""

    def __init__(self, draws: Draws) -> None:
        self.beneath = np.random.PCG64(0)
        super().__init__(self.beneath)
        self._draws = draws

    def random(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        if size is not None or out is not None:
            self._draws.lose()
        return self._draws.uniform()

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return self.random(size) * (high - low) + low

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: Any = False,
    ) -> Any:
        start, stop = (0, index(low)) if high is None else (index(low), index(high))
        count = stop + bool(endpoint) - start
        if count < 1:
            self._draws.lose()
        if size is None:
            kind = dtype if isinstance(dtype, type) else np.dtype(dtype).type
            return kind(start + self._draws.below(count))
        return self._several(size, lambda: start + self._draws.below(count)).astype(dtype)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: Any = True,
        p: Any = None,
        axis: Any = 0,
        shuffle: Any = True,
    ) -> Any:
        items = None if isinstance(a, int | np.integer) else np.asarray(a)
        count = index(a) if items is None else len(items)
        if axis or count < 1:
            self._draws.lose()
        if not replace and size not in (None, 1):
            return self.permutation(a)[: index(size)] if p is None else self._draws.lose()
        if p is None and items is not None and count > _MOST_UNMERGED and is_deck(items):
            items, counts = np.unique(items, return_counts=True)
            p, count = counts / count, len(items)
        if p is None:
            draw = partial(self._draws.below, count)
        else:
            draw = partial(self._draws.pick, self._chances(p, count))
        place = draw() if size is None else self._several(size, draw)
        return place if items is None else items[place]

    def permutation(self, x: Any, axis: Any = 0) -> Any:
        items: Any = np.arange(x) if isinstance(x, int | np.integer) else np.asarray(x)
        if len(items) <= _MOST_SHUFFLED and not axis:
            return items[self._order(len(items))]
        kind = object if self._draws.real is None else items.dtype
        return np.fromiter(face_down(self._draws, items, len(items)), dtype=kind)

    def shuffle(self, x: Any, axis: Any = 0) -> None:
        if type(x) is np.ndarray and len(x) <= _MOST_SHUFFLED and not axis:
            x[:] = x[self._order(len(x))]
        elif type(x) is not list:
            self._draws.lose()
        elif len(x) <= _MOST_SHUFFLED:
            x[:] = [x[place] for place in self._order(len(x))]
        else:
            x[:] = face_down(self._draws, x, len(x))

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        if n != 1 or size is not None:
            self._draws.lose()
        return self.choice(2, p=(1 - p, p))

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        if n != 1 or size is not None:
            self._draws.lose()
        return np.eye(len(pvals), dtype=np.int64)[self.choice(len(pvals), p=pvals)]

    @property
    def bit_generator(self) -> Any:
        self._draws.lose()

    def spawn(self, n_children: int) -> Any:
        self._draws.lose()

    def __reduce__(self) -> Any:
        self._draws.lose()

    def _order(self, count: int) -> list[int]:
        left = list(range(count))
        return [left.pop(self._draws.below(len(left))) for _ in range(count)]

    def _several(self, size: Any, draw: Callable[[], int]) -> Any:
        if (count := int(np.prod(size))) > _MOST_AT_ONCE:
            self._draws.lose()
        return np.array([draw() for _ in range(count)], dtype=np.int64).reshape(size)

    def _chances(self, given: Any, count: int) -> list[float]:
        chances = [*map(float, given)]
        total = sum(chances)
        if len(chances) != count or min(chances) < 0 or not abs(total - 1) < _SUM_TOLERANCE:
            self._draws.lose()
        return [chance / total for chance in chances]


class FollowedEnv(RecordingEnv):
    """Its dynamics and the samples of its spaces are followed too. One serves every path."""

    def __init__(self, mdp: MDP, max_steps: int | None, rng: FollowedGenerator, draws: Draws):
        super().__init__(mdp, max_steps, 0)
        self._draws, self._random = draws, rng  # type: ignore[assignment]
        self._np_random = self.action_space._np_random = self.observation_space._np_random = rng
        for space in (self.action_space, self.observation_space):
            vars(space)["seed"] = draws.use_seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        self._draws.use_seed(seed)
        return super().reset(options=options)

    def restart(self) -> None:
        self.trace, self._choices = [], {}
        self._listed, self._order = self.mdp.states, self.mdp.states


@contextmanager
def following(draws: Draws, rng: FollowedGenerator, others: Iterable[object]) -> Iterator[None]:
    """Have `random` and `np.random` take their usual draws from `draws`.

    Raises `Lost` if anything else was drawn from them, from the system's entropy, or from a
    generator among `others`.
    """
    watched: list[Any] = [rng.beneath, vars(random)["_inst"]]
    watched += [each for each in others if _is_real_generator(type(each))]
    before = [*map(_state, watched)]
    numpy_own = mtrand.get_bit_generator()
    try:
        mtrand.set_bit_generator(rng.beneath)  # whose state is far quicker to read
        with replaced(_replacements(draws, rng)):
            yield
    finally:
        mtrand.set_bit_generator(numpy_own)
        draws.start((), None)  # so that the last run's cards count as kept too
    if before != [*map(_state, watched)]:
        raise Lost


@contextmanager
def replaced(by_owner: Mapping[Any, Mapping[str, object]]) -> Iterator[None]:
    """Replace these functions of modules and classes, for this thread."""
    replacements = [(owner, *entry) for owner, own in by_owner.items() for entry in own.items()]
    originals = [vars(owner).get(name) for owner, name, _ in replacements]
    try:
        for owner, name, replacement in replacements:
            setattr(owner, name, _in_this_thread(replacement, getattr(owner, name, None)))
        yield
    finally:
        for (owner, name, _), original in zip(replacements, originals, strict=True):
            if original is None:
                delattr(owner, name)
            else:
                setattr(owner, name, original)


def _in_this_thread(replacement: Any, original: Any) -> Callable[..., Any]:
    """A notebook's other threads go on drawing real numbers."""
    thread = get_ident()

    def either(*positional: Any, **named: Any) -> Any:
        return (replacement if get_ident() == thread else original)(*positional, **named)

    return either


def every_generator() -> list[object]:
    """Wherever the code keeps them. This is slow."""
    objects = gc.get_objects()
    kinds = set(filter(_is_real_generator, set(map(type, objects))))
    return [each for each in objects if type(each) in kinds]


def _is_real_generator(kind: type) -> bool:
    stateless = (FollowedGenerator, random.SystemRandom)
    return issubclass(kind, _GENERATORS) and not issubclass(kind, stateless)


def _state(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
    else:
        state = getattr(generator, "bit_generator", generator).state
    return pickle.dumps(state)


def _replacements(draws: Draws, rng: FollowedGenerator) -> dict[Any, dict[str, object]]:
    def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return rng.integers(low, high, size, dtype)

    def seed(_: object, a: object = None, version: int = 2) -> None:
        draws.use_seed(a)

    def shuffle(items: Any) -> None:
        (rng.shuffle if is_deck(items) else random.Random().shuffle)(items)

    def sample(population: Any, k: Any, *, counts: Any = None) -> Any:
        if counts is None and k > 1 and is_deck(population) and len(population) > _MOST_UNMERGED:
            return face_down(draws, population, k)
        return random.Random().sample(population, k, counts=counts)

    def choice(seq: Any) -> Any:
        if len(seq) <= _MOST_UNMERGED or not is_deck(seq):
            return seq[draws.below(len(seq))]
        cards, counts = zip(*sorted(Counter(seq).items()), strict=True)
        return cards[draws.pick([count / len(seq) for count in counts])]

    def default_rng(seed: object = None) -> FollowedGenerator:
        draws.use_seed(None if seed is rng else seed)
        return rng

    return {
        # The other methods of `Random`, and the module's functions, are written with these.
        random.Random: {
            "random": lambda _: draws.uniform(),
            "_randbelow": lambda _, count: draws.below(count),
            "getrandbits": lambda _, bits: draws.below(1 << bits),
            "seed": seed,
        },
        random: {
            "random": rng.random,
            "choice": choice,
            "shuffle": shuffle,
            "sample": sample,
            "seed": draws.use_seed,
            "_urandom": draws.lose,
        },
        os: {"urandom": draws.lose},
        np.random: {
            "random": rng.random,
            "random_sample": rng.random,
            "rand": rng.random,
            "binomial": rng.binomial,
            "multinomial": rng.multinomial,
            "uniform": rng.uniform,
            "choice": rng.choice,
            "randint": randint,
            "shuffle": rng.shuffle,
            "permutation": rng.permutation,
            "seed": draws.use_seed,
            "default_rng": default_rng,
        },
        # Every seed of a new numpy generator passes through here.
        np.random.bit_generator: {"_coerce_to_uint32_array": draws.lose},
    }
