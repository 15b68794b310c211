"""Watching `generate_episode`: what it writes down, and how it draws its actions."""

from collections.abc import Sequence
from itertools import pairwise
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
from mcrl_grader.suites.shared.mistakes import GLOSSARY
from mcrl_grader.suites.shared.mistakes.playing import (
    LONG,
    ending_mistakes,
    raising_mistake,
    recorded,
    ring,
    strays,
)

_ROWS = ((0.14, 0.23, 0.63), (0.66, 0.34, 0.0), (0.26, 0.55, 0.19))
_WORLDS = (ring("ABC", None), ring((7, 3, 5), 1), ring(((0, 1), (1, 0)), 4), ring("ABC", None))
_DRAWN = ring("ABC", 6)


def _written(made: Made, episode: Episode, env: Env) -> Any:
    steps: list[Any] = recorded(made, episode, env)
    if "rewards one step late" in made:
        steps = [(s, a, r) for (s, a, _), (*_, r) in zip(steps, [(0, 0, 0), *steps], strict=False)]
    if form := made.get("last step dropped"):
        steps = steps[:-1] if form == 1 or bool(env.max_steps) == (form == 2) else steps
    elif "first step dropped" in made:
        steps = steps[1:]
    elif "only the last steps kept" in made:
        steps = steps[-made["only the last steps kept"] :]
    elif "steps in reverse order" in made:
        steps = steps[::-1]
    elif env.max_steps and "truncated episodes dropped" in made:
        steps = []
    if "parts of a step in another order" in made:
        return [
            (s, r, a) if made["parts of a step in another order"] == 1 else (a, s, r)
            for s, a, r in steps
        ]
    return list(zip(*steps, strict=True)) if "three lists for one" in made else steps


def _play(subject: Subject, env: Env, times: int, seed: int = 0) -> list[Played]:
    subject.reload()
    policy = dict(zip(env.mdp.states, _ROWS, strict=False))
    return subject.play({"env": env, "policy": policy, "rng": RNG}, times, seed)


def watch(subject: Subject) -> list[Finding]:
    worlds = [*_WORLDS * 3, ring("ABC", LONG)]
    runs = [(env, _play(subject, env, 1, seed)[0]) for seed, env in enumerate(worlds)]
    if raising := raising_mistake(runs):
        return [raising]
    if not all(run.episodes for _, run in runs):
        return [GLOSSARY.finding("no episode played")]
    examples = [Example({"episode": run.episodes[-1].steps, "env": env}) for env, run in runs]
    search, outcomes = Search(_written, GLOSSARY, examples), [run.outcome for _, run in runs]
    found = ending_mistakes(runs)
    if not search.is_right(outcomes):
        return found + (explain_outcomes(search, outcomes) or _odd_steps(examples, outcomes))
    if any(episode.start_was_chosen for _, run in runs for episode in run.episodes):
        found.append(GLOSSARY.finding("start state chosen"))
    second = _play(subject, _DRAWN, 2)[-1]
    if second.episodes and len(second.outcome) > len(second.episodes[-1].steps):
        return [Finding(*LEAK)]
    for times in (150, 2000):
        episodes = [each.steps for run in _play(subject, _DRAWN, times) for each in run.episodes]
        if found := found + _drawing_mistakes(episodes):
            break
    return found


def _odd_steps(examples: Sequence[Example], outcomes: Sequence[Any]) -> list[Finding]:
    """Results whose steps are the ones played, with something more."""
    try:
        pairs = [
            ([*map(list, e.case["episode"])], got)
            for e, got in zip(examples, outcomes, strict=True)
        ]
        if any(len(got) > len(steps) for steps, got in pairs) and all(
            len(got) - len(steps) in (0, 1) and got[0][1:] == steps[0][1:] for steps, got in pairs
        ):
            return [GLOSSARY.finding("a step for the final state")]
        if all(len(step) != 3 for _, got in pairs for step in got):
            return [GLOSSARY.finding("steps of another length")]
    except (TypeError, LookupError):
        pass
    return []


def _drawing_mistakes(episodes: Sequence[Episode]) -> list[Finding]:
    rows: dict[Any, Any] = dict(zip("ABC", _ROWS, strict=True))
    steps = [step for episode in episodes for step in episode]
    named = GLOSSARY.finding
    if len(steps) < 600:
        return []
    found = []
    if len({episode[0][0] for episode in episodes}) == 1:
        found.append(named("fixed seed at reset"))

    def follows(law: Any, deviations: float = 4) -> bool:
        return not any(
            strays([a == action for at, a, _ in steps if at == state], chance, deviations)
            for state, row in rows.items()
            for action, chance in enumerate(law(row))
        )

    laws = {
        "likeliest action taken": lambda row: [float(p == max(row)) for p in row],
        "policy ignored": lambda row: [1 / 3] * 3,
        "possible actions equally likely": lambda row: [bool(p) / sum(map(bool, row)) for p in row],
        "only two actions drawn": lambda row: [row[0], 1 - row[0], 0],
        "probabilities in reverse order": lambda row: row[::-1],
        "probabilities rounded": lambda row: [
            round(p, 1) / sum(round(q, 1) for q in row) for p in row
        ],
        "probabilities not accumulated": lambda row: [
            row[0],
            max(0, row[1] - row[0]),
            1 - max(row[:2]),
        ],
        "a fresh draw for each action": lambda row: [row[0], (1 - row[0]) * row[1]],
    }
    if follows(list, 5):
        repeats = [a[1] == b[1] for e in episodes for a, b in pairwise(e) if a[0] == b[0] == "C"]
        if len(repeats) > 30 and all(repeats):
            found.append(named("one draw for each state and episode"))
        return found
    if fitting := [name for name, law in laws.items() if follows(law)]:
        return [*found, named(fitting[0])] if len(fitting) == 1 else found
    if all(len({action for _, action, _ in episode}) == 1 for episode in episodes):
        return [*found, named("first action kept throughout")]
    if all(len({step[:2] for step in e}) == len({step[0] for step in e}) for e in episodes):
        is_replayed = len({step[:2] for step in steps}) <= len(rows)
        name = (
            "generator seeded again and again" if is_replayed else "one draw for the whole episode"
        )
        return [*found, named(name)]
    if len({(e[0][0], t, step[0], step[1]) for e in episodes for t, step in enumerate(e)}) <= 18:
        return [*found, named("generator seeded again and again")]
    from_start = [(rows[e[0][0]], action) for e in episodes for _, action, _ in e[1:]]
    if not any(strays([a == 0 for r, a in from_start if r == row], row[0], 4) for row in _ROWS):
        return [*found, named("the first state's probabilities throughout")]
    return [
        *found,
        Finding("", "The steps are recorded rightly, but the actions do not follow the policy."),
    ]
