"""What is true of a mistake that has no name: the conditions under which the work is right.

A condition is claimed only if imposing it on every example, the failed ones too, makes all right.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mcrl_grader.api.draw import Case
from mcrl_grader.diagnosis.glossary import Finding
from mcrl_grader.diagnosis.outcomes import Example, agree
from mcrl_grader.diagnosis.search import Search
from mcrl_grader.diagnosis.subject import Subject
from mcrl_grader.sandbox.protocol import pack

_SMALL = 3_000  # bytes


def _each_episode(case: Case, change: Callable[[Any], Any]) -> Case:
    changed: Case = {name: change(case[name]) for name in ("episode", "tail") if name in case}
    if "episodes" in case:
        changed["episodes"] = [change(episode) for episode in case["episodes"]]
    return case | changed


def _without_repeats(case: Case) -> Case:
    """Each repeat becomes a new state with the same rows, so that nothing else changes."""
    originals: dict[Any, Any] = {}

    def renamed(episode: Any) -> Any:
        visits: Counter[Any] = Counter()
        steps = []
        for state, action, reward in episode:
            name = f"{state}, visit {visits[state] + 1}" if visits[state] else state
            visits[state] += 1
            originals[name] = state
            steps.append((name, action, reward))
        return steps

    return {
        name: value | {new: value[old] for new, old in originals.items() if old in value}
        if isinstance(value, dict)
        else value
        for name, value in _each_episode(case, renamed).items()
    }


def _longest_episode(case: Case) -> Case:
    if "checkpoints" in case:
        return case
    return _set(case, episodes=sorted(case.get("episodes", []), key=len)[-1:])


def _shortened(case: Case, steps: int) -> Case:
    rewards = {"rewards": case["rewards"][:steps]} if "rewards" in case else {}
    return _each_episode(case, lambda episode: episode[:steps]) | rewards


def _set(case: Case, **values: Any) -> Case:
    return case | values if values.keys() <= case.keys() else case


_CONDITIONS: dict[str, Callable[[Case], Case]] = {
    "whenever γ = 1": lambda case: _set(case, gamma=1.0),
    "whenever no state repeats within an episode": _without_repeats,
    "on one episode": _longest_episode,
    "whenever the target is the behavior": lambda case: _set(case, target=case.get("behavior")),
}


def describe(subject: Subject, search: Search, failed: Sequence[int]) -> list[Finding]:
    tried = [e for i, e in enumerate(search.examples) if e.size <= _SMALL or i == failed[0]]

    def is_right_under(impose: Callable[[Case], Case]) -> bool:
        try:
            changed = [example._replace(case=impose(example.case)) for example in tried]
        except (TypeError, ValueError):  # an authored argument has the name but another form
            return False
        if any(impose(search.examples[i].case) == search.examples[i].case for i in failed):
            return False
        outcomes = subject.outcomes([pack(tuple(each.case.values())) for each in changed])
        return all(map(partial(_is_right, search), changed, outcomes))

    holding = [words for words, impose in _CONDITIONS.items() if is_right_under(impose)]
    for steps in (1000, 500, 200, 100, 50, 20, 10, 1):
        if is_right_under(partial(_shortened, steps=steps)):
            holding.append(f"on episodes of {f'up to {steps} steps' if steps > 1 else 'one step'}")
            break
    if not holding:
        return []
    return [Finding("", f"On the inputs tried, your function is right {', and '.join(holding)}.")]


def _is_right(search: Search, example: Example, outcome: Any) -> bool:
    try:
        return agree(search.model({}, *example.case.values()), outcome, example)
    except Exception:  # the condition made an input that the task does not allow
        return False
