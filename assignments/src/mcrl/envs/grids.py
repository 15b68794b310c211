"""The two 4×4 grids."""

from itertools import product

from mcrl.envs.policies import deterministic_policy, soften
from mcrl.mdp import MDP, Outcome, Policy, State

UP, DOWN, LEFT, RIGHT = range(4)

Cell = tuple[int, int]
MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))
_CELLS: list[Cell] = list(product(range(4), range(4)))
_OPEN_CELLS = [cell for cell in _CELLS if cell != (1, 1)]
_GOAL = (3, 3)
_CORNERS = ((0, 0), _GOAL)


def wall_grid() -> MDP:
    """A walk to the far corner, past a wall at (1, 1).

    States:  (row, column) with row 0 on top; 14 of them.
    Actions: 0 up, 1 down, 2 left, 3 right. A move into the wall or off the grid stays put.
    Rewards: −1 a step, but +9 for the step into the goal; γ = 0.9.
    Start:   (0, 0).
    End:     on reaching (3, 3).
    """
    return MDP(_transitions(_OPEN_CELLS, (_GOAL,), last_reward=9.0), {(0, 0): 1.0}, gamma=0.9)


def corner_grid() -> MDP:
    """A walk to either of two corners (Sutton & Barto, Example 4.1).

    States:  (row, column) with row 0 on top; 14 of them.
    Actions: 0 up, 1 down, 2 left, 3 right. A move off the grid stays put.
    Rewards: −1 a step, the last included; γ = 1.
    Start:   uniform over the states.
    End:     on reaching (0, 0) or (3, 3).
    """
    transitions = _transitions(_CELLS, _CORNERS, last_reward=-1.0)
    return MDP(transitions, dict.fromkeys(transitions, 1 / len(transitions)))


def wall_grid_policy(epsilon: float = 0.1) -> Policy:
    """The wall grid's ε-soft target: down where possible, otherwise right. Optimal at ε = 0."""
    actions: dict[State, int] = {
        cell: RIGHT if _neighbors(cell, _OPEN_CELLS)[DOWN] == cell else DOWN
        for cell in _OPEN_CELLS
        if cell != _GOAL
    }
    return soften(deterministic_policy(actions, len(MOVES)), epsilon)


def corner_grid_policy() -> Policy:
    """The corner grid's optimal policy, with ties going to the first of up, down, left, right."""
    actions: dict[State, int] = {}
    for cell in _CELLS:
        if cell not in _CORNERS:
            distances = [min(r + c, sum(_GOAL) - r - c) for r, c in _neighbors(cell, _CELLS)]
            actions[cell] = distances.index(min(distances))
    return deterministic_policy(actions, len(MOVES))


def _neighbors(cell: Cell, cells: list[Cell]) -> list[Cell]:
    aims = [(cell[0] + down, cell[1] + right) for down, right in MOVES]
    return [aim if aim in cells else cell for aim in aims]


def _transitions(
    cells: list[Cell], ends: tuple[Cell, ...], last_reward: float
) -> dict[State, tuple[tuple[Outcome, ...], ...]]:
    return {
        cell: tuple(
            (Outcome(1.0, None, last_reward) if after in ends else Outcome(1.0, after, -1.0),)
            for after in _neighbors(cell, cells)
        )
        for cell in cells
        if cell not in ends
    }
