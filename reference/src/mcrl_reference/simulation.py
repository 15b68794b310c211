"""A vectorised simulator for any MDP: all the episodes take each time step together."""

from collections.abc import Iterator

import numpy as np

from mcrl.mdp import MDP, Policy, State
from mcrl_reference.batch import Batch
from mcrl_reference.tables import Floats, Indices, Tables, divide

# Episodes that run together; their arrays then fit in the processor's cache.
_CHUNK = 16_384


class _Alias:
    """Walker's alias method: a draw in constant time from the law of any one group of items."""

    def __init__(self, group: Indices, chance: Floats) -> None:
        laws: list[list[tuple[float, int]]] = [[] for _ in range(group.max() + 1)]
        for item, (owner, p) in enumerate(zip(group.tolist(), chance.tolist(), strict=True)):
            if p:
                laws[owner].append((p, item))
        self.width = max(map(len, laws))
        columns = [column for law in laws for column in self._columns(law)]
        shares, own, other = zip(*columns, strict=True)
        self._cuts = np.arange(len(columns)) + np.array(shares)
        self._items = np.array([own, other], dtype=np.intp).T.ravel()

    def _columns(self, law: list[tuple[float, int]]) -> Iterator[tuple[float, int, int]]:
        scaled = [(p * self.width, item) for p, item in law]
        scaled += [(0.0, law[0][1])] * (self.width - len(law))
        small = [entry for entry in scaled if entry[0] < 1]
        large = [entry for entry in scaled if entry[0] >= 1]
        while small and large:
            (share, item), (mass, donor) = small.pop(), large.pop()
            yield share, item, donor
            mass -= 1 - share
            (small if mass < 1 else large).append((mass, donor))
        for _, item in small + large:
            yield 1.0, item, item

    def draw(self, groups: Indices, rng: np.random.Generator) -> Indices:
        point = rng.random(len(groups))
        point *= self.width * (1 - 2**-36)  # so that rounding never reaches the next group
        point += groups * self.width
        column = point.astype(np.intp)
        beyond = point >= self._cuts.take(column)
        column += column
        column += beyond
        return self._items.take(column)


class Simulator:
    """Draws episodes of `mdp` under `policy`, from `start` if given, up to `max_steps` long."""

    def __init__(
        self, mdp: MDP, policy: Policy, max_steps: int | None = None, start: State | None = None
    ) -> None:
        if max_steps is not None and max_steps < 1:
            raise ValueError(f"max_steps must be at least 1, not {max_steps}")
        if start is not None and start not in mdp.transitions:
            raise ValueError(f"{start!r} is not a state of the MDP")
        self._tables = tables = Tables(mdp)
        self._policy = tables.policy(policy)
        self._max_steps = max_steps
        chance = tables.chance(self._policy)
        if max_steps is None:
            tables.require_ending(chance)
        self._may_repeat = tables.has_loop(chance)
        self._outcomes = _Alias(tables.source, chance)
        law = tables.start if start is None else np.array([s == start for s in tables.states])
        self._starts = _Alias(np.zeros(tables.n, dtype=np.intp), law.astype(float))

    def batch(self, n_episodes: int, rng: np.random.Generator) -> Batch:
        """Whole episodes, for any of the estimators."""
        tables = self._tables
        # Fresh memory costs more than the draws, so they are kept small until their count is known.
        small = np.min_scalar_type(max(len(tables.source), _CHUNK))
        walks = {
            chunk: [(a.astype(small), b.astype(small)) for a, b in self._walk(len(chunk), rng)]
            for chunk in _chunks(n_episodes)
        }
        size = sum(len(outcome) for walk in walks.values() for outcome, _ in walk)
        index: type[np.signedinteger] = np.int32 if size < 2**31 else np.int64
        episode, state, action, following = (np.empty(size, dtype=index) for _ in range(4))
        reward, waves, done = np.empty(size), [], 0
        for chunk, walk in walks.items():
            numbers = np.arange(chunk.start, chunk.stop)
            for drawn in walk:
                outcome, running = (each.astype(np.intp) for each in drawn)
                waves.append(wave := slice(done, done := done + len(outcome)))
                episode[wave], following[wave] = numbers, -1
                following[wave][running] = np.arange(done, done + len(running))
                state[wave], action[wave] = tables.source.take(outcome), tables.action.take(outcome)
                reward[wave] = tables.reward.take(outcome)
                numbers = numbers.take(running)
        return Batch(
            states=tables.states,
            n_episodes=n_episodes,
            episode=episode,
            state=state,
            action=action,
            reward=reward,
            following=following,
            waves=waves,
            may_repeat=self._may_repeat,
        )

    def weighted_returns(
        self, target: Policy, n_episodes: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Each episode's weight ρ_{0:T−1} and return G_0, without storing its steps."""
        tables = self._tables
        ratio = divide(tables.policy(target), self._policy)[tables.source, tables.action]
        chunks = _chunks(n_episodes)
        weights, returns = np.empty(n_episodes), np.empty(n_episodes)
        for chunk in chunks:
            episode = np.arange(chunk.start, chunk.stop)
            weight, gain, discount = np.ones(len(episode)), np.zeros(len(episode)), 1.0
            for outcome, running in self._walk(len(episode), rng):
                weight *= ratio.take(outcome)
                gain += (discount * tables.reward).take(outcome)
                discount *= tables.gamma
                if len(running) < len(episode):
                    weights[episode], returns[episode] = weight, gain
                    episode = episode.take(running)
                    weight, gain = weight.take(running), gain.take(running)
        return weights, returns

    def _walk(self, n: int, rng: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
        """For each time step, the running episodes' outcomes, and which of them run on."""
        state = self._starts.draw(np.zeros(n, dtype=np.intp), rng)
        steps = 0
        while len(state):
            outcome = self._outcomes.draw(state, rng)
            state = self._tables.after.take(outcome)
            steps += 1
            running = (state < (0 if steps == self._max_steps else self._tables.n)).nonzero()[0]
            yield outcome, running
            state = state.take(running)


def _chunks(n_episodes: int) -> list[range]:
    if n_episodes < 1:
        raise ValueError(f"n_episodes must be at least 1, not {n_episodes}")
    return [range(i, min(i + _CHUNK, n_episodes)) for i in range(0, n_episodes, _CHUNK)]
