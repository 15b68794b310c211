"""Judging random code by the paths of its draws, which its process reports and this one reads.

A report can only clear work by giving the right results for every path, and work is only failed
once the paths that show its fault have given the same results again.
"""

import hashlib
import math
import pickle
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from mcrl.calls import every_argument
from mcrl.following.draws import Deck
from mcrl.following.excess import Excess, Question
from mcrl.following.laws import TOLERANCE, Decision, Fault, first_fault, is_complete
from mcrl.values import Placeholder
from mcrl_grader.api.draw import Case
from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.statistics import Threshold
from mcrl_grader.api.trace import Run, verified
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import Wrong
from mcrl_grader.sandbox.protocol import Env, pack
from mcrl_grader.sandbox.requests import FindExcess, Retrace, Stack, Walk
from mcrl_grader.sandbox.session import Stopped

ReadDecisions = Callable[[Run], Iterable[Decision]]

_LEAST_REPEATS, _MOST_REPEATS = 40, 1000
_PATHS_ONCE_FAILED = 300
_MOST_REMEMBERED = 2000
_SEARCH_TIME = 10  # times an exercise's CPU limit, for proving that it has a shoe
_WALK_SHARE = 0.3  # of an exercise's CPU limit, after which a walk gives what it has


class _Path(msgspec.Struct, array_like=True, gc=False):
    chance: Annotated[float, msgspec.Meta(gt=0, le=1 + TOLERANCE)]
    picks: tuple[int, ...]
    cards: list[int]
    result: tuple[Any, Any]  # the value, and the environment's record


class Stacks:
    """Cases, each with its stack of cards. Packing them is slow, so keep this for the class."""

    def __init__(self, stacks: Sequence[tuple[Case, Stack]]) -> None:
        cases = {id(case): case for case, _ in stacks}
        packed = {key: pack(tuple(case.values())) for key, case in cases.items()}
        self.scripts = pickle.dumps([(packed[id(case)], *stack, ()) for case, stack in stacks])
        self.count = len(stacks)


class Dealt(NamedTuple):
    """One call with a stacked deck, and nothing else left to chance."""

    value: Any
    cards: list[int]  # those that it took


def follow(
    trial: Trial,
    case: Case,
    read: ReadDecisions,
    returns: Any,
    deck: Deck | None,
    stack: Stack | None,
    most: int,
) -> bool:
    test, packed = trial.next_test(), pack(tuple(case.values()))
    if trial.has_failed:
        most = min(most, _PATHS_ONCE_FAILED)
    walk = Walk(packed, deck, stack or Stack(), most, _WALK_SHARE * trial.session.cpu_seconds)
    paths = [path for path in _paths(trial, walk) if path]
    chances = [path.chance for path in paths]
    if not paths or sum(chances) > 1 + TOLERANCE:
        return False
    # Most of a class draws in one of a few ways, and the same paths get the same verdict.
    key = test, packed, trial.variant, hashlib.sha256(msgspec.msgpack.encode(paths)).digest()
    if key in trial.shared.cleared:
        return True
    env = next((value for value in every_argument(case.values()) if isinstance(value, Env)), None)
    try:
        runs, decisions = _read(paths, read, returns, env)
    except Wrong:  # perhaps only because a followed draw is not the number that it seems
        return False
    if not all(decisions):  # a report of nothing would have no fault
        return False
    if fault := first_fault(chances, decisions):
        if _recurs(trial, walk, paths, fault):
            shown = max(fault.witnesses, key=chances.__getitem__)
            raise Wrong(str(fault), example=_example(case, paths[shown], runs[shown]))
        return False
    what = decisions[0][-1].what
    trial.shared.looks[test] = Threshold(what, len(paths), trial.shared.level, 1e-6)
    if is_complete(chances) and len(trial.shared.cleared) < _MOST_REMEMBERED:
        trial.shared.cleared.add(key)
    return is_complete(chances)


def deal(trial: Trial, deck: Deck, stacks: Stacks, as_proof: bool) -> list[Dealt | None]:
    paths = _paths(trial, Retrace(stacks.scripts, deck, as_proof))
    if len(paths) != stacks.count:
        return [None] * stacks.count
    return [
        Dealt(path.result[0], path.cards) if path and path.chance > 1 - TOLERANCE else None
        for path in paths
    ]


def too_likely(trial: Trial, question: Question, deck: Deck | None) -> Excess | None:
    """The student's process does the proving here, since a false report can only cost it marks."""
    trial.next_test()
    session = trial.session
    if session.hangs_when_followed or trial.has_failed:
        return None
    seconds = _SEARCH_TIME * session.cpu_seconds
    request = FindExcess(question, deck, trial.shared.level, trial.seed("steering"), seconds)
    try:
        with session.own_clock(_SEARCH_TIME + 1):
            (found,) = msgspec.convert(session.request(request).values, tuple[Excess | None])
    except Stopped as stop:
        session.hangs_when_followed = stop.status == "timeout"
        return None
    except msgspec.ValidationError:
        return None
    return found if found and found.event in question.law else None


def _paths(trial: Trial, request: Walk | Retrace) -> list[_Path | None]:
    """Empty if the draws cannot be followed. Steering them may be what made the code fail."""
    session = trial.session
    if session.hangs_when_followed:
        return []
    try:
        with session.own_clock():
            reply = session.request(request)
        paths = msgspec.convert(reply.values, list[_Path | None])
    except Stopped as stop:
        session.hangs_when_followed = stop.status == "timeout"
        return []
    except msgspec.ValidationError:
        return []
    cards = {card for path in paths if path for card in path.cards}
    deck = {*request.deck.ranks, *request.deck.spare} if request.deck else set()
    return [] if reply.failure or not cards <= deck else paths


def _read(
    paths: list[_Path], read: ReadDecisions, returns: Any, env: Env | None
) -> tuple[list[Run], list[list[Decision]]]:
    values = shaped([path.result[0] for path in paths], returns)
    runs = [
        Run(value, verified(path.result[1], env) if env else [])
        for value, path in zip(values, paths, strict=True)
    ]
    return runs, [list(read(run)) for run in runs]


def _recurs(trial: Trial, walk: Walk, paths: list[_Path], fault: Fault) -> bool:
    """Whether paths drawn by their chances, among the witnesses and among all, repeat themselves.

    If the code is right, some unseen source turns `fault.share` of the witnesses' runs elsewhere,
    and that many repeats all miss it with probability at most the test's level.
    """
    needed = math.ceil(-math.log(trial.shared.level) / fault.share)
    count = min(max(needed, _LEAST_REPEATS), _MOST_REPEATS)
    choices = random.Random(trial.seed("repeats")).choices
    again = [
        path
        for among in ([paths[n] for n in fault.witnesses], paths)
        for path in choices(among, [path.chance for path in among], k=count)
    ]
    scripts = [(walk.case, *walk.stack, path.picks) for path in again]
    return _paths(trial, Retrace(pickle.dumps(scripts), walk.deck, as_proof=True)) == again


def _example(case: Case, path: _Path, run: Run) -> dict[str, Any]:
    example = {name: v for name, v in case.items() if not isinstance(v, Placeholder)}
    if path.cards:
        example["cards drawn"] = path.cards
    if run.episodes:
        example["played"] = [episode.steps for episode in run.episodes]
    return example | {"got": run.value}
