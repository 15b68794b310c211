"""Generated inputs for the prediction suite, each kind built to show one kind of mistake."""

from collections.abc import Callable
from math import ceil

from mcrl.envs import random_mdp
from mcrl.mdp import MDP, Episode, Outcome, Policy, State
from mcrl_grader.api import Case, Draw, Env
from mcrl_grader.suites.shared import episodes

Generate = Callable[[Draw], Case]

# Each γ with the length that shows its faults. The 210th power of 0.01 underflows.
# A case is either short enough to read or too long to shrink, since shrinking can take seconds.
EDGES = ((0.0, 6), (0.01, 210), (0.99, 400), (1.0, 210))


def rewards(gamma: float | None = None) -> Generate:
    def generate(draw: Draw) -> Case:
        paid = [episodes.reward(draw) for _ in range(draw.size - 1)]
        last = draw.choice((4.0, -2.0, 0.0, 0.25)) if draw.size % 2 else 4.0
        return {
            "rewards": _typed(draw, [*paid, last]),
            "gamma": episodes.gamma(draw) if gamma is None else gamma,
        }

    return generate


def without_repeats(draw: Draw) -> Case:
    """No state occurs twice in an episode, and some episodes miss a state."""
    among = episodes.states(draw)
    played = [
        _episode(draw, draw.shuffled(among)[: draw.integer(1, len(among))])
        for _ in range(draw.integer(1, draw.size + 1))
    ]
    return {"episodes": played, "gamma": episodes.gamma(draw)}


def with_repeats(draw: Draw) -> Case:
    """One episode comes back to its first state, among others of any kind."""
    among = episodes.states(draw)
    visits = [draw.choice(among) for _ in range(episodes.length(draw))]
    others = episodes.episodes(draw, _any_action(among)) if draw.size > 1 else []
    played = draw.shuffled([_episode(draw, [*visits, visits[0]]), *others])
    return {"episodes": played, "gamma": episodes.gamma(draw)}


def zero_returns(draw: Draw) -> Case:
    """First-visit returns that cancel, so that 0 cannot stand for a state not seen yet."""
    state, gamma = episodes.states(draw)[0], draw.choice((1.0, 0.5))
    reward = draw.choice((2.0, 4.0, 10.0))
    cancelling = [(state, 0, -gamma * reward), (state, 0, reward)]
    return {"episodes": [cancelling, [(state, 0, 1.0)], [*cancelling]], "gamma": gamma}


def tiny_rewards(draw: Draw) -> Case:
    """Returns so small that a tolerance would take them for 0."""
    case = with_repeats(draw)
    scaled = [[(s, a, reward / 1e6) for s, a, reward in steps] for steps in case["episodes"]]
    return case | {"episodes": scaled}


def long_episode(gamma: float) -> Generate:
    """An episode of `size` steps and two more, in states that occur only at its two ends."""

    def generate(draw: Draw) -> Case:
        among = episodes.states(draw)
        inner = among[2:] or among
        visits = [among[0], *(draw.choice(inner) for _ in range(draw.size)), among[:2][-1]]
        return {"episodes": [_episode(draw, visits), _episode(draw, among)], "gamma": gamma}

    return generate


def many_episodes(draw: Draw) -> Case:
    """Over `size` short episodes of a few kinds, all from one state, so that its count is large."""
    among = episodes.states(draw)[:2]
    kinds = [_episode(draw, visits) for visits in (among, among[:1] * 2, *[among[:1]] * 6)]
    played = [draw.choice(kinds) for _ in range(draw.size)]
    return {"episodes": [*map(list, played), list(played[0])], "gamma": episodes.gamma(draw)}


def with_alpha(inner: Generate, alpha: float | None = None) -> Generate:
    def generate(draw: Draw) -> Case:
        drawn = draw.choice((0.5, 0.1, 0.25, draw.integer(1, 99) / 100))
        return inner(draw) | {"alpha": drawn if alpha is None else alpha}

    return generate


def with_checkpoints(inner: Generate, *, several: bool) -> Generate:
    def generate(draw: Draw) -> Case:
        case = inner(draw)
        count = len(case["episodes"])
        counts = {draw.integer(1, count) for _ in range(3)} if several else {count}
        return case | {"checkpoints": sorted(counts)}

    return generate


def hands(draw: Draw) -> list[list[int]]:
    """Every mix of aces with a total of other cards, with the aces first, last and anywhere."""
    found = []
    for aces in (0, 1, 2, 3, 11, 12):
        for rest in (0, *range(2, 24 - aces)):
            others = _cards_adding_to(draw, rest)
            ones = [1] * aces
            found += [ones + others, others + ones, draw.shuffled(ones + others)]
    found.append([10, 10, 10])
    return [list(hand) for hand in sorted(set(map(tuple, found)), key=_simplest) if hand]


def looping_world(draw: Draw) -> tuple[Env, Policy]:
    """Each state favours another action, and has one that the policy never takes."""
    mdp = random_mdp(draw.seed(), n_states=3, n_actions=4)
    row = draw.shuffled((0.6, 0.25, 0.15, 0.0))
    policy: Policy = {state: tuple(row[state:] + row[:state]) for state in range(3)}
    return Env(mdp), policy


def corridor(max_steps: int | None) -> tuple[Env, Policy]:
    """One way through a few tuple states, or with `max_steps` a ring of named ones."""
    places: list[State] = [f"room {n}" if max_steps else (n, 0) for n in range(7)]
    ahead = [*places[1:], places[0] if max_steps else None]
    transitions: dict[State, tuple[tuple[Outcome, ...], ...]] = {
        place: ((Outcome(1.0, ahead[n], n / 4 - 1),),) for n, place in enumerate(places)
    }
    return Env(MDP(transitions, {places[0]: 1.0}), max_steps), dict.fromkeys(places, (1.0,))


def _episode(draw: Draw, visits: list[State]) -> Episode:
    paid = _typed(draw, [episodes.reward(draw) for _ in visits])
    return [(state, draw.integer(0, 1), reward) for state, reward in zip(visits, paid, strict=True)]


def _typed(draw: Draw, paid: list[float]) -> list[float]:
    """Often all ints, since an array made like them cuts the fractions off returns."""
    return [ceil(reward) for reward in paid] if draw.integer(0, 1) else paid


def _any_action(among: list[State]) -> Policy:
    return dict.fromkeys(among, (0.5, 0.5))


def _cards_adding_to(draw: Draw, total: int) -> list[int]:
    cards = []
    while total:
        cards.append(draw.choice([c for c in range(2, min(total, 10) + 1) if total - c != 1]))
        total -= cards[-1]
    return cards


def _simplest(hand: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    return len(hand), hand
