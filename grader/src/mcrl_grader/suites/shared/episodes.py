"""Generators of episodes and policies, shared by the suites.

They avoid what hides bugs in the famous examples: states repeat, every step pays, γ varies, and
the behavior differs from state to state and from action to action.
"""

from itertools import pairwise

from mcrl.mdp import Episode, Policy, State
from mcrl_grader.api import Draw

_NAMES: tuple[list[State], ...] = (
    list("ABCDEFGHIJKL"),
    [0, 1, 2, 5, 3, 10, -1, 7, 12, 100, 4, 6],
    [(row, column) for row in range(3) for column in range(4)],
    [(total, 1, ace) for total in range(12, 18) for ace in (0, 1)],
)


def states(draw: Draw) -> list[State]:
    """A few states of one kind: letters, integers or tuples."""
    names = draw.choice(_NAMES)
    return names[: draw.integer(1, min(len(names), 2 + draw.size // 3))]


def gamma(draw: Draw) -> float:
    """A discount from 0 to 1, with both ends likely."""
    return draw.choice((0.5, 1.0, 0.9, 0.0, 0.99, draw.integer(1, 99) / 100))


def reward(draw: Draw) -> float:
    """Mostly small whole numbers, which are easy to follow by hand."""
    return draw.choice((1.0, 2.0, -1.0, 4.0, 0.0, -3.0, 10.0, draw.integer(-2000, 2000) / 100))


def length(draw: Draw) -> int:
    """At most `size`, and often exactly that."""
    return min(draw.size, draw.integer(1, 2 * draw.size))


def distribution(draw: Draw, n_actions: int, *, zeros: bool = False) -> tuple[float, ...]:
    """Probabilities in twentieths. With `zeros`, some may be 0."""
    floor = 0 if zeros else 1
    spare = 20 - floor * n_actions
    cuts = sorted(draw.integer(0, spare) for _ in range(n_actions - 1))
    if zeros and draw.integer(0, 1):
        cuts = [draw.choice((0, cut, spare)) for cut in cuts]
    edges = sorted([0, *cuts, spare])
    return tuple((floor + high - low) / 20 for low, high in pairwise(edges))


def policy(draw: Draw, among: list[State], n_actions: int, *, zeros: bool = False) -> Policy:
    return {state: distribution(draw, n_actions, zeros=zeros) for state in among}


def episode(draw: Draw, behavior: Policy) -> Episode:
    """Any states in any order, with actions that `behavior` can take."""
    possible = [(s, [a for a, p in enumerate(row) if p]) for s, row in behavior.items()]
    visits = (draw.choice(possible) for _ in range(length(draw)))
    return [(state, draw.choice(actions), reward(draw)) for state, actions in visits]


def episodes(draw: Draw, behavior: Policy) -> list[Episode]:
    """A few episodes as long as `size` allows."""
    return [episode(draw, behavior) for _ in range(draw.integer(1, min(4, draw.size + 1)))]


def many_episodes(draw: Draw, behavior: Policy) -> list[Episode]:
    """As many short episodes as `size` allows, with repeats among them."""
    count, draw_size = length(draw), draw.size
    draw.size = min(4, draw_size)
    found: list[Episode] = []
    for _ in range(count):
        repeat = found and not draw.integer(0, 5)
        found.append(list(draw.choice(found)) if repeat else episode(draw, behavior))
    draw.size = draw_size
    return found
