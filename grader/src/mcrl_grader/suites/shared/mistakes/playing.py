"""Small worlds to watch a function play in, and the mistakes of recording what it played."""

import math
from collections.abc import Sequence
from typing import Any

from mcrl.mdp import MDP, Episode, Outcome, State
from mcrl_grader.api import Env
from mcrl_grader.diagnosis import Finding, Made, Played, Raised, cause_of
from mcrl_grader.suites.shared.mistakes import GLOSSARY

N_ACTIONS = 3
LONG = 1200  # steps
_SURE = 5  # standard deviations, which chance exceeds less than once in a million


def ring(states: Sequence[State], max_steps: int | None) -> Env:
    """Action a moves a places on, and pays one of two rewards. Episodes end in only one way."""

    def outcomes(place: int, action: int) -> tuple[Outcome, ...]:
        after, pay = states[(place + action) % len(states)], 1.3 + 0.7 * place + 1.1 * action
        if max_steps:
            other = pay * (-0.6 if max_steps < LONG else 2)
            return Outcome(0.5, after, pay), Outcome(0.5, after, other)
        return (
            Outcome(0.4, after, pay),
            Outcome(0.3, after, -0.6 * pay),
            Outcome(0.3, None, 3 * pay),
        )

    rows = {s: tuple(outcomes(i, a) for a in range(N_ACTIONS)) for i, s in enumerate(states)}
    return Env(MDP(rows, dict.fromkeys(states, 1 / len(states))), max_steps)


def recorded(made: Made, episode: Episode, env: Env) -> Episode:
    """The steps that a function writes down when it plays `episode` in a `ring`."""
    states, actions, rewards = (list(column) for column in zip(*episode, strict=True))
    if "next state recorded" in made:
        last = env.mdp.transitions[states[-1]][actions[-1]][0][1] if env.max_steps else states[-1]
        states = [*states[1:], last]
    elif "state never advanced" in made:
        states = [states[0]] * len(states)
    elif "previous state recorded" in made:
        states = [states[0], *states[:-1]]
    if "rewards recorded as running totals" in made:
        rewards = [sum(rewards[: t + 1]) for t in range(len(rewards))]
    elif "rewards cut to integers" in made:
        rewards = [int(reward) for reward in rewards]
    return list(zip(states, actions, rewards, strict=True))


def ending_mistakes(runs: Sequence[tuple[Env, Played]]) -> list[Finding]:
    """From episodes that were left before the environment ended them."""
    episodes = [(env, each) for env, run in runs for each in run.episodes]
    lengths = {len(each.steps) for _, each in episodes if not each.finished}
    if lengths == {1} and all(len(each.steps) == 1 for _, each in episodes):
        return [GLOSSARY.finding("episode left after one step")]
    if len(lengths) == 1:
        return [GLOSSARY.finding("length capped", *lengths)]
    return [GLOSSARY.finding("episode left unfinished")] if lengths else []


def raising_mistake(runs: Sequence[tuple[Env, Played]]) -> Finding | None:
    """The cause of the first exception, if there was one."""
    raised = [(e, r.outcome) for e, r in runs if isinstance(r.outcome, Raised) and not r.episodes]
    if not raised:
        return None
    if raised[0][1].kind != "ResetNeeded":
        return cause_of(raised[0][1])
    raising, working = [env for env, _ in raised], [env for env, run in runs if run.episodes]
    if all(env.max_steps for env in raising) and not any(env.max_steps for env in working):
        return GLOSSARY.finding("truncation ignored")
    if not any(env.max_steps for env in raising) and all(env.max_steps for env in working):
        return GLOSSARY.finding("termination ignored")
    return GLOSSARY.finding("step after the end")


def strays(flags: Sequence[Any], chance: float, deviations: float = _SURE) -> bool:
    """Whether independent flags are too many or too few for that chance."""
    spread = math.sqrt(len(flags) * max(0, chance * (1 - chance)))
    return bool(abs(sum(flags) - chance * len(flags)) > deviations * spread + 1e-9)


def rate(flags: Sequence[Any]) -> float:
    return float(sum(flags) / max(1, len(flags)))
