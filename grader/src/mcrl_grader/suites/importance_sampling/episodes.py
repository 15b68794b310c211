"""Cases of (episodes, target, behavior, gamma) that hold a telling situation by construction.

One of these does the work of dozens of random cases. All the episodes of a case begin in the same
state. The products of π alone and of b alone stay far from underflow, so that dividing one by the
other is a right method.
"""

from collections.abc import Callable

from mcrl.mdp import Episode, Policy, State
from mcrl_grader.api import Case, Draw
from mcrl_grader.suites.shared import episodes as plain
from mcrl_grader.suites.shared.off_policy_cases import HEAVIEST, LIGHTEST

Generate = Callable[[Draw], Case]
Move = tuple[State, int]
TRIPLES: tuple[list[State], ...] = (["A", "B", "C"], [0, 1, 2], [(0, 1), (1, 0), (1, 1)])


def zero_ratios(draw: Draw) -> Case:
    """A zero ratio at the start, middle and end; a state with no weight; a repeat; a 0 return."""
    x, y, z = among = _states(draw)
    (one, other, never), target, behavior = _with_a_ruled_out_action(draw, among)
    episodes = [
        _paid(draw, (x, one), (y, never), (x, other)),
        _paid(draw, (x, other), (y, one)),
        _paid(draw, (x, one), (z, one), (y, never)),
        _paid(draw, (x, one), (y, other), (x, one)),
        _paid(draw, (x, never), (y, one)),
        [(x, one, 0.0)],
    ]
    return _case([*episodes, list(episodes[1])], target, behavior, plain.gamma(draw))


def crowd(draw: Draw) -> Case:
    """`size` episodes of one step."""
    state = _states(draw)[0]
    actions, target, behavior = _with_a_ruled_out_action(draw, [state])
    episodes = [_paid(draw, (state, draw.choice(actions))) for _ in range(draw.size)]
    return _case(episodes, target, behavior, plain.gamma(draw))


def light(draw: Draw) -> Case:
    """Three episodes that fall to a weight of about LIGHTEST in `size` steps."""
    return _reaching(draw, [LIGHTEST * factor for factor in (1.000001, 2, 5)])


def heavy(draw: Draw) -> Case:
    """Three episodes that rise to a weight of about HEAVIEST in `size` steps."""
    return _reaching(draw, [HEAVIEST / factor for factor in (1.000001, 2, 5)])


def long_walk(gamma: float) -> Generate:
    """An episode of over `size` steps and a short one, whose weights all stay near 1.

    So every step counts in the start state's value. One state occurs only at the last step.
    """

    def generate(draw: Draw) -> Case:
        x, y, z = among = _states(draw)
        tenths = {state: draw.integer(3, 6) for state in among}
        behavior: Policy = {state: (n / 10, (10 - n) / 10) for state, n in tenths.items()}
        target: Policy = {state: ((n + 1) / 10, (9 - n) / 10) for state, n in tenths.items()}

        def walk(length: int) -> Episode:
            moves, weight = [], 1.0
            for state in (x, *(draw.choice((x, y)) for _ in range(length - 1)), z):
                action = draw.integer(0, 1) if 0.5 < weight < 2 else int(weight > 1)
                weight *= target[state][action] / behavior[state][action]
                moves.append((state, action))
            return _paid(draw, *moves)

        return _case([walk(draw.size), walk(2)], target, behavior, gamma)

    return generate


def _reaching(draw: Draw, weights: list[float]) -> Case:
    """One episode for each weight: an on-policy step, then an action of its own, `size` times."""
    x, y, _ = _states(draw)
    ratios = [weight ** (1 / draw.size) for weight in weights]

    def policy(shares: list[float]) -> Policy:
        chances = [min(1.0, share) / 4 for share in shares]
        return {x: (0.25,) * 4, y: (*chances, 1 - sum(chances))}

    episodes = [_paid(draw, (x, 0), *[(y, action)] * draw.size) for action in range(len(weights))]
    return _case(episodes, policy(ratios), policy([1 / r for r in ratios]), plain.gamma(draw))


def _with_a_ruled_out_action(draw: Draw, among: list[State]) -> tuple[list[int], Policy, Policy]:
    """Three of four actions, a target that takes the first two, and a behavior that takes all."""
    actions = draw.shuffled(range(4))

    def row(taken: int) -> tuple[float, ...]:
        chances = dict(zip(actions, plain.distribution(draw, taken), strict=False))
        return tuple(chances.get(action, 0.0) for action in range(4))

    return actions[:3], {s: row(2) for s in among}, {s: row(3) for s in reversed(among)}


def _states(draw: Draw) -> list[State]:
    return draw.shuffled(draw.choice(TRIPLES))


def _paid(draw: Draw, *moves: Move) -> Episode:
    """Rewards that are never 0 and seldom equal, so that they hide no mistake in a weight."""
    return [(*move, draw.integer(1, 60) / draw.choice((4, -4))) for move in moves]


def _case(episodes: list[Episode], target: Policy, behavior: Policy, gamma: float) -> Case:
    return {"episodes": episodes, "target": target, "behavior": behavior, "gamma": gamma}
