"""Watching on-policy control. Its Q is held against the episodes that it played."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import add
from typing import Any

from mcrl.mdp import Episode
from mcrl.observations import LEAK
from mcrl_grader.api import RNG, Env
from mcrl_grader.diagnosis import (
    Example,
    Finding,
    Made,
    Played,
    Search,
    Subject,
    explain_outcomes,
)
from mcrl_grader.suites.shared.mistakes import GLOSSARY, acting
from mcrl_grader.suites.shared.mistakes.estimators import action_values
from mcrl_grader.suites.shared.mistakes.playing import (
    LONG,
    N_ACTIONS,
    ending_mistakes,
    raising_mistake,
    recorded,
    ring,
)

_LETTERS, _NUMBERS, _PAIRS = ("A", "B"), (7, 3, 5), ((0, 1), (1, 0))
_MANY = 3000  # episodes
# The world, the number of episodes and γ, from simple to hard.
_RUNS = (
    (ring(_LETTERS, None), 1, 1.0),
    (ring(_LETTERS, 1), 1, 1.0),
    (ring(_LETTERS, 1), 8, 1.0),
    (ring(_NUMBERS, 2), 1, 0.7),
    (ring(_LETTERS, 7), 1, 1.0),
    (ring(_PAIRS, 7), 1, 0.6),
    (ring(_PAIRS, None), 4, 0.6),
    (ring(_NUMBERS, None), 6, 0.0),
    (ring(_LETTERS, 5), 5, 0.8),
    (ring(_NUMBERS, None), 12, 0.9),
    (ring(("A",), 1), 240, 1.0),
    (ring(("A",), LONG), 1, 1.0),
)


def _q(made: Made, episodes: Sequence[Episode], gamma: float, env: Env) -> Any:
    if env.max_steps and "truncated episodes dropped" in made:
        return {}
    episodes = [recorded(made, episode, env) for episode in episodes]
    if "episode list never cleared" in made:
        episodes = list(accumulate(episodes, add))
    q = action_values(made, episodes, gamma, N_ACTIONS)
    if start := made.get("starts from another value"):
        return dict.fromkeys(env.mdp.states, [start] * N_ACTIONS) | q
    return q


def _watch(
    subject: Subject,
    arguments: Callable[..., dict[str, Any]],
    acts: Callable[[Any, int], list[Finding]],
) -> list[Finding]:
    def play(env: Env, epsilons: Sequence[float], gamma: float, times: int = 1) -> Played:
        subject.reload()
        return subject.play(arguments(env, epsilons, gamma), times, len(epsilons))[-1]

    runs = [(env, play(env, [0.7] * n, gamma)) for env, n, gamma in _RUNS]
    if raising := raising_mistake(runs):
        return [raising]
    if not any(run.episodes for _, run in runs):
        return [GLOSSARY.finding("no episode played")]

    def example(env: Env, run: Played, gamma: float) -> Example:
        episodes = [episode.steps for episode in run.episodes]
        return Example(
            {"episodes": episodes, "gamma": gamma, "env": env}, 150 + 25 * sum(map(len, episodes))
        )

    examples = [
        example(env, run, gamma) for (env, run), (_, _, gamma) in zip(runs, _RUNS, strict=True)
    ]
    outcomes = [run.outcome for _, run in runs]
    search = Search(_q, GLOSSARY, examples)
    is_right = search.is_right(outcomes)
    found = ending_mistakes(runs) + _count_mistakes([len(run.episodes) for _, run in runs])
    if is_right:
        env, n, gamma = _RUNS[-3]
        again = play(env, [0.7] * n, gamma, times=2)
        if not Search(_q, GLOSSARY, [example(env, again, gamma)]).is_right([again.outcome]):
            return [Finding(*LEAK)]
    elif _share_a_row(outcomes):
        return [*found, GLOSSARY.finding("one row shared by all states")]
    else:
        found += explain_outcomes(search, outcomes) or [_WRONG_Q]
    found += acts(play, 1)
    if not found and len(play(ring(_LETTERS, 1), [0.7] * _MANY, 1.0).episodes) != _MANY:
        return [GLOSSARY.finding("n_episodes not followed")]
    return found or acts(play, 10)


_WRONG_Q = Finding(
    "", "Q is not the mean of the first-visit returns of the episodes that you played."
)


def _share_a_row(outcomes: Sequence[Any]) -> bool:
    if not all(isinstance(q, dict) for q in outcomes):
        return False
    rows = [{repr(row) for row in q.values()} for q in outcomes if len(q) > 1]
    return all(len(each) == 1 for each in rows) and len(set().union(*rows)) > 3


def _count_mistakes(played: Sequence[int]) -> list[Finding]:
    asked = [n for _, n, _ in _RUNS]
    gaps = {count - n for count, n in zip(played, asked, strict=True)}
    if gaps == {0}:
        return []
    if len(gaps) == 1 and gaps <= {-1, 1}:
        return [GLOSSARY.finding("one episode short" if gaps == {-1} else "one episode too many")]
    return [GLOSSARY.finding("n_episodes not followed")]


def watch_exploring_starts(subject: Subject) -> list[Finding]:
    def arguments(env: Env, epsilons: Sequence[float], gamma: float) -> dict[str, Any]:
        return {"env": env, "n_episodes": len(epsilons), "gamma": gamma, "rng": RNG}

    return _watch(subject, arguments, acting.with_exploring_starts)


def watch_epsilon_soft(subject: Subject) -> list[Finding]:
    def arguments(env: Env, epsilons: Sequence[float], gamma: float) -> dict[str, Any]:
        return {"env": env, "n": len(epsilons), "gamma": gamma, "epsilon": epsilons[0], "rng": RNG}

    return _watch(subject, arguments, acting.with_one_epsilon)


def watch_schedule(subject: Subject) -> list[Finding]:
    def arguments(env: Env, epsilons: Sequence[float], gamma: float) -> dict[str, Any]:
        return {"env": env, "epsilons": list(epsilons), "gamma": gamma, "rng": RNG}

    return _watch(subject, arguments, acting.with_a_schedule)
