"""Small generated MDPs for judging a learner. Every pair's reward is random."""

from collections.abc import Mapping, Sequence

from mcrl.mdp import MDP, Outcome, State
from mcrl_grader.api import Draw

LETTERS: list[State] = list("ABCD")
NUMBERS: list[State] = [7, 0, 12, 3]
CELLS: list[State] = [(0, 1), (2, 0), (0, 0), (1, 1)]

# With costs alone an untried action is greedy, so the greedy action keeps changing.
COSTS = [-quarters / 4 for quarters in range(1, 17)]
MIXED = [quarters / 4 for quarters in range(-9, 14, 2)]
SIGNS = [-1.0, 0.0, 0.0, 1.0]
SMALL = [reward / 2000 for reward in MIXED]
WIDE = [-1250.3, -112.7, -0.1, 0.003, 137.9, 1000.1]
LUCK = 0.25
# Gaps that six decimal places, single precision and `isclose` all see: at 0, and at a size of 1.
SLIGHT, NEAR = 4e-6, 4e-5
CLOSE_PAIRS = ((0.0, SLIGHT), (-1 - NEAR, -1.0))  # the lower value first


def world(
    draw: Draw,
    states: Sequence[State],
    n_actions: int,
    rewards: Sequence[float],
    *,
    stop: float = 0.25,
    loops: bool = False,
) -> MDP:
    """Each step ends the episode with probability `stop`, or else moves on down `states`.

    The last state always ends it, unless `loops` lets every move go anywhere. Episodes start in
    the first state five times in six, and otherwise in the second.
    """

    def outcomes(place: int) -> tuple[Outcome, ...]:
        onward = states if loops else states[place + 1 : place + 2]
        end = stop if onward else 1.0
        moves = [*((after, (1 - end) / len(onward)) for after in onward), (None, end)]
        return tuple(
            Outcome(chance / 2, after, reward)
            for after, chance in moves
            if chance
            for reward in draw.shuffled(rewards)[:2]
        )

    transitions = {
        state: tuple(outcomes(place) for _ in range(n_actions))
        for place, state in enumerate(states)
    }
    return MDP(transitions, {states[0]: 5 / 6, states[1]: 1 / 6})


def arcade(
    draw: Draw, exits: Mapping[State, State | None], n_actions: int, *, stop: float = 0.0
) -> MDP:
    """Each action pays a whole prize of its own, plus `LUCK` half the time, so few values tie.

    Each step ends the episode with probability `stop`, or else takes its state's exit. Episodes
    start in either of the first two states.
    """

    def outcomes(after: State | None, prize: int) -> tuple[Outcome, ...]:
        return tuple(
            Outcome(chance / 2, to, prize + luck)
            for chance, to in ((1 - stop, after), (stop, None))
            if chance
            for luck in (0.0, LUCK)
        )

    transitions = {
        state: tuple(outcomes(after, prize) for prize in draw.shuffled(range(1, n_actions + 1)))
        for state, after in exits.items()
    }
    entrances = list(exits)[:2]
    return MDP(transitions, dict.fromkeys(entrances, 1 / len(entrances)))
