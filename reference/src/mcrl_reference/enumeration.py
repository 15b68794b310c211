"""Every episode of a small MDP with its probability, which turns expectations into finite sums."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from math import comb, factorial, prod
from typing import TypeVar

from mcrl.mdp import MDP, Episode, Policy, State, Step
from mcrl_reference.tables import policy_array

T = TypeVar("T")

# The most steps that a list of episodes, or episodes that a list of batches, may hold.
LIMIT = 2_000_000


def enumerate_episodes(
    mdp: MDP, policy: Policy, horizon: int | None = None, start: State | None = None
) -> list[tuple[float, Episode]]:
    """Each distinct episode of positive probability, as (probability, episode), shortest first.

    Episodes begin in `start`, or else as the MDP says. They are truncated after `horizon` steps,
    which is required if a state can repeat. The probabilities sum to 1.
    """
    if horizon is not None and horizon < 1:
        raise ValueError(f"horizon must be at least 1, not {horizon}")
    if start is not None and start not in mdp.transitions:
        raise ValueError(f"{start!r} is not a state of the MDP")
    policy_array(policy, mdp.states, mdp.n_actions)
    starts = mdp.start if start is None else {start: 1.0}
    ended: dict[tuple[Step, ...], float] = defaultdict(float)
    running: list[tuple[float, tuple[Step, ...], State]] = [
        (p, (), state) for state, p in starts.items() if p
    ]
    size = 0
    while running:
        prefixes, running = running, []
        for chance, prefix, state in prefixes:
            if horizon is None and any(step[0] == state for step in prefix):
                raise ValueError(f"state {state!r} can repeat, so enumeration needs a horizon")
            for action, outcomes in enumerate(mdp.transitions[state]):
                for p, after, reward in outcomes:
                    if not (branch := policy[state][action] * p):
                        continue
                    steps = (*prefix, (state, action, reward))
                    size += len(steps)
                    if after is None or len(steps) == horizon:
                        ended[steps] += chance * branch
                    else:
                        running.append((chance * branch, steps, after))
            if size > LIMIT:
                raise ValueError(f"the episodes hold over {LIMIT:,} steps: use a shorter horizon")
    return [(p, list(steps)) for steps, p in ended.items()]


def enumerate_batches(
    episodes: Sequence[tuple[float, Episode]], n: int
) -> list[tuple[float, list[Episode]]]:
    """Each batch of `n` independent draws from `episodes`, as (probability, batch).

    Batches that differ only in order are merged, so this suits estimators that ignore order.
    """
    if n < 1:
        raise ValueError(f"a batch needs at least 1 episode, not {n}")
    if n * comb(len(episodes) + n - 1, n) > LIMIT:
        raise ValueError(f"the batches hold over {LIMIT:,} episodes: use a smaller n")
    return [
        (orders * prod(chance for chance, _ in picks), [list(episode) for _, episode in picks])
        for picks, orders in multisets(episodes, n)
    ]


def multisets(items: Sequence[T], n: int) -> Iterator[tuple[list[T], int]]:
    """Each way to choose n with repeats, and the number of orders in which it can come."""
    for places in combinations_with_replacement(range(len(items)), n):
        repeats = prod(map(factorial, Counter(places).values()))
        yield [items[place] for place in places], factorial(n) // repeats
