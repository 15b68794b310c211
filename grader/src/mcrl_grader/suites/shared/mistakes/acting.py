"""Mistakes in how a learner starts and acts, in a world whose greedy action is never in doubt."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import isclose
from typing import Any

from mcrl.mdp import MDP, Episode, Outcome
from mcrl_grader.api import Env
from mcrl_grader.diagnosis import Finding, Played
from mcrl_grader.suites.shared.mistakes import GLOSSARY
from mcrl_grader.suites.shared.mistakes.playing import rate, strays

Play = Callable[[Env, Sequence[float], float], Played]

_BEST, _WORST, _N = 2, 3, 4
_OFF = 1 - 1 / _N  # the share of uniform picks that are not greedy
_WARM = 30  # episodes, by which every action has been tried
_COSTS, _LAST_PAY = (-3, -2, -1, -4), (-3, -2, 1, -4)
_NAMED = GLOSSARY.finding


def _row(pays: Sequence[float], after: str | None, scale: int) -> Any:
    return tuple(
        tuple(Outcome(0.5, after, scale * pay + luck) for luck in (0, 0.125)) for pay in pays
    )


# Each step's rewards dwarf those of the next, so that no later action changes which is best.
_STAIRS = Env(
    MDP(
        {"A": _row(_COSTS, "B", 400), "B": _row(_COSTS, "C", 20), "C": _row(_LAST_PAY, None, 1)},
        {"A": 1.0},
    )
)
_TREADMILL = Env(MDP({"A": _row(_COSTS, "A", 1)}, {"A": 1.0}), 4)


def _steps(run: Played, skip: int = 0) -> list[Episode]:
    return [episode.steps for episode in run.episodes[skip:]]


def _has_learned(run: Played) -> bool:
    """If Q itself is off, the greedy action is unknown, and actions say nothing."""
    rewards: dict[Any, list[float]] = {}
    for state, action, reward in (step for steps in _steps(run) for step in steps):
        rewards.setdefault((state, action), []).append(reward)

    def holds_means(phantoms: int) -> bool:
        return all(
            isclose(
                run.outcome[state][action],
                sum(paid) / (len(paid) + phantoms),
                rel_tol=1e-6 if state == "C" else 0.3,
            )
            for (state, action), paid in rewards.items()
        )

    try:
        return holds_means(0) or holds_means(1)  # counts that start at 1 keep the same order
    except (TypeError, LookupError):
        return False


def _luck_mistakes(episodes: Sequence[Episode]) -> list[Finding]:
    if len({steps[0][2] % 1 for steps in episodes}) == 1:
        return [_NAMED("fixed seed at reset")]
    return []


def _favourite_mistakes(steps: Sequence[Any]) -> list[Finding]:
    """From the action that is clearly commonest in B, where all values are negative, and in C."""
    favourites = []
    for state in "BC":
        actions = [action for at, action, _ in steps if at == state]
        action = max(range(_N), key=actions.count)
        takes_it = [each == action for each in actions]
        if not strays(takes_it, 0.3) or sum(takes_it) < 0.3 * len(actions):
            return []
        favourites.append(action)
    if favourites == [_BEST, _BEST]:
        return []
    if favourites == [_WORST, _WORST]:
        return [_NAMED("lowest value favoured")]
    if favourites == [0, _BEST]:
        return [_NAMED("best value starts at 0")]
    return [_NAMED("policy never improved" if favourites == [0, 0] else "actions do not follow Q")]


def with_exploring_starts(play: Play, size: int) -> list[Finding]:
    run = play(_STAIRS, [0] * 300 * size, 0.5)
    episodes = _steps(run, 100)
    if len(episodes) < 100:
        return []
    found = _luck_mistakes(episodes) + _start_mistakes(run, episodes)
    if not _has_learned(run):
        return found
    later = [step for steps in episodes for step in steps[1:]]
    tried = {step[:2] for steps in _steps(run)[:100] for step in steps}
    off = [action != _BEST for state, action, _ in later if (state, _BEST) in tried]
    if not any(off) and off:
        late = _steps(play(_TREADMILL, [0] * 60, 0.0), _WARM)
        if len({steps[0][1] for steps in late}) > 1 and all(
            _is_one_action(steps) for steps in late
        ):
            found.append(_NAMED("first action forced again"))
        return found
    if (
        later
        and len({steps[0][1] for steps in episodes}) > 1
        and all(map(_is_one_action, episodes))
    ):
        return [*found, _NAMED("first action kept throughout")]
    if favoured := _favourite_mistakes(later):
        return found + favoured
    if len(off) > 50:
        is_uniform = not strays(off, _OFF)
        found.append(
            _NAMED("random actions throughout" if is_uniform else "explores after the start")
        )
    return found


def _is_one_action(steps: Episode) -> bool:
    return len({action for _, action, _ in steps}) == 1


def _start_mistakes(run: Played, episodes: Sequence[Episode]) -> list[Finding]:
    states, actions = ([steps[0][part] for steps in episodes] for part in (0, 1))
    found = []
    if not any(episode.start_was_chosen for episode in run.episodes):
        found.append("start state not chosen")
    elif len(set(states)) == 1:
        found.append("one start state for all episodes")
    elif missing := set("ABC") - set(states):
        found.append("last state never starts" if missing == {"C"} else "a state never starts")
    elif any(states[period:] == states[:-period] for period in (3, 3 * _N)):
        found.append("starts taken in turn")
    elif any(strays([state == each for state in states], 1 / 3) for each in "ABC"):
        found.append("starts not uniform")
    if any(strays([action == each for action in actions], 1 / _N) for each in range(_N)):
        found.append(_first_action_mistake(run, {steps[0][:2] for steps in episodes}))
    return [_NAMED(name) for name in found]


def _first_action_mistake(run: Played, late_starts: set[Any]) -> str:
    states, actions = map(set, zip(*late_starts, strict=True))
    if len(late_starts) == len(states):
        has_changed = len({steps[0][:2] for steps in _steps(run)}) > len(states)
        is_greedy = actions == {_BEST} or has_changed
        return "exploring action not forced" if is_greedy else "first action fixed"
    if _N - 1 in actions:
        return "first action not uniform"
    return "last action never drawn" if len(actions) == _N - 1 else "only two actions drawn"


def _off_greedy(episodes: Sequence[Episode]) -> list[bool]:
    return [action != _BEST for steps in episodes for _, action, _ in steps]


# The chance of a non-greedy action under each mistake, given ε.
_RATES: dict[str, Callable[[float], float]] = {
    "ε ignored": lambda epsilon: 0,
    "random actions throughout": lambda epsilon: _OFF,
    "ε and 1 − ε swapped": lambda epsilon: _OFF * (1 - epsilon),
    "exploring twice over": lambda epsilon: _OFF * epsilon * (2 - epsilon),
    "ε applied twice": lambda epsilon: _OFF * epsilon**2,
    "explores with ε/n": lambda epsilon: _OFF * epsilon / _N,
    "greedy chance used for the coin": lambda epsilon: _OFF * _OFF * epsilon,
}


def with_one_epsilon(play: Play, size: int) -> list[Finding]:
    middle = play(_STAIRS, [0.6] * 330 * size, 0.5)
    episodes = _steps(middle, _WARM)
    if len(episodes) < 100:
        return []
    found = _luck_mistakes(episodes)
    if any(episode.start_was_chosen for episode in middle.episodes):
        found.append(_NAMED("exploring starts kept"))
    if not _has_learned(middle):
        return found
    whole = {0.6: middle, **{e: play(_STAIRS, [e] * 130, 0.5) for e in (0.0, 1.0)}}
    runs = {epsilon: _steps(run, _WARM) for epsilon, run in whole.items()}
    # A greedy learner has found its best actions by episode _N.
    early = _off_greedy([steps for run in whole.values() for steps in _steps(run, _N)[:_WARM]])
    late = _off_greedy(episodes[-200:])
    follows_epsilon = any(_off_greedy(episodes)) or not any(_off_greedy(_steps(whole[0.0], _N)))
    if sum(early) >= 3 and rate(late) < 0.08 and rate(early) > 3 * rate(late) and follows_epsilon:
        return [*found, _NAMED("ε decays")]
    plays = {tuple(step[1] for step in steps) for steps in runs[1.0]}
    if len(plays) == 1 and len(set(*plays)) > 1 and len({s[0][1] for s in _steps(middle)}) == 1:
        return [*found, _NAMED("generator seeded again and again")]
    if mistakes := _spread_mistakes(runs) or _rate_mistakes(runs, size):
        return found + mistakes
    if all(map(_is_one_action, _steps(play(_TREADMILL, [1.0] * 20, 0.0)))):
        return [*found, _NAMED("one draw for each state and episode")]
    opening = [steps[0][1] for steps in _steps(play(_STAIRS, [0.0] * _N, 0.5))]
    if not found and size > 1 and len(set(opening)) < len(opening):
        return [_NAMED("policy improved late")]
    return found


def _spread_mistakes(runs: dict[float, list[Episode]]) -> list[Finding]:
    """Mistakes that are not in how often the learner explores."""
    episodes = runs[0.6]
    steps = [step for each in episodes for step in each]
    if favoured := _favourite_mistakes(steps):
        return favoured
    off = _off_greedy(episodes)
    first, later = _off_greedy([s[:1] for s in episodes]), _off_greedy([s[1:] for s in episodes])
    if not any(first) and sum(later) > 30:
        return [_NAMED("first action always greedy")]
    if not any(later) and sum(first) > 30:
        return [_NAMED("explores at the first step only")]
    if (
        not strays(later, _OFF * 0.6, 3)
        and strays(first, _OFF * 0.6)
        and not strays(first, _OFF, 3)
    ):
        return [_NAMED("first action always random")]
    if sum(off) > 60 and all(map(_is_one_action, episodes)):
        return [_NAMED("one draw for the whole episode")]
    half = len(off) // 2
    if rate(off[half:]) < rate(off[:half]) and strays(off[half:], rate(off), 3.6):
        return [_NAMED("ε decays")]
    followers = [b[1] != _BEST for each in episodes for a, b in pairwise(each) if a[1] != _BEST]
    if strays(followers, rate(off)) and not strays(followers, _OFF):
        return [_NAMED("exploring decided once an episode")]
    explored = {action for _, action, _ in steps} - {_BEST}
    if sum(off) > 60 and len(explored) < _N - 1:
        return [_NAMED("an action is never explored")]
    return []


def _rate_mistakes(runs: dict[float, list[Episode]], size: int) -> list[Finding]:
    off = {epsilon: _off_greedy(episodes) for epsilon, episodes in runs.items()}

    def fits(chance: Callable[[float], float], deviations: float = 4) -> bool:
        return not any(strays(flags, chance(e), deviations) for e, flags in off.items())

    if fits(lambda epsilon: _OFF * epsilon, 5):
        return []
    # At ε = 1 such a learner never takes its greedy action, which may be one that it never tried.
    taken = {action for steps in runs[1.0] for state, action, _ in steps if state == "B"}
    if len(taken) == _N - 1 and not any(off[0.0]) and not strays(off[0.6], 0.6, 4):
        return [_NAMED("ε spread over the non-greedy actions only")]
    fitting = [name for name, chance in _RATES.items() if fits(chance)]
    if len(fitting) == 1:
        return [_NAMED(fitting[0])]
    level, floor = rate(off[0.6]), rate(off[0.0])
    if floor and fits(lambda epsilon: level):
        return [_NAMED("ε fixed", round(level / _OFF, 2))]
    if floor and fits(lambda epsilon: max(floor, _OFF * epsilon)):
        return [_NAMED("a floor under ε")]
    # Only a long run tells a steady rate from a slow decay.
    if size > 1 and not floor and strays(off[0.6], _OFF * 0.6):
        name = "explores too often" if level > _OFF * 0.6 else "explores too seldom"
        return [_NAMED(name, round(level / _OFF, 2))]
    return []


def with_a_schedule(play: Play, size: int) -> list[Finding]:
    run = play(_STAIRS, [1.0] * _WARM + [1.0, 0.0, 0.0] * 30, 0.5)
    episodes = _steps(run, _WARM + 3)[:-3]
    explores = [any(_off_greedy(episodes[place::3])) for place in range(3)]
    if _has_learned(run) and len(run.episodes) == _WARM + 90:
        if explores == [False, True, False]:
            return [_NAMED("the previous episode's ε")]
        if explores == [False, False, True] and any(_off_greedy(_steps(run)[-_WARM + 1 :: 3])):
            return [_NAMED("schedule in reverse order")]
        if explores == [False, False, True]:
            return [_NAMED("the next episode's ε")]
    found = with_one_epsilon(play, size)
    if found or not _has_learned(run) or explores == [True, False, False]:
        return found
    is_steady = not any(explores) or not strays(_off_greedy(episodes), _OFF)
    return [_NAMED("ε never changes" if is_steady else "schedule not followed")]
