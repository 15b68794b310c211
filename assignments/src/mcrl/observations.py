"""What probes see, as data for JSON or msgpack, and the misconceptions that it matches.

An observation is `{"value": encoded}` or `{"raised": "KeyError"}`. An exercise's observations are
one for each probe, then one more: None, or `[index, observation]` for the first call that gave
something else when it was repeated after other calls.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NotRequired, Protocol, TypedDict

from mcrl.calls import Calls, MethodCall
from mcrl.values import difference, plain

Observation = dict[str, Any]
Load = Callable[[], object]
Describe = Callable[[BaseException], str]

MAX_CHARACTERS = 50_000
LEAK = (
    "state leaks between calls",
    "Something survives from one call to the next, so the same input gives another result later. "
    "Look for a global table or a mutable default argument, and start afresh inside the function.",
)


class Observer(Protocol):
    """A probe of `mcrl.public`."""

    repeatable: bool
    observe: Callable[[Any], object]


class Observed(Protocol):
    """An exercise of `mcrl.public`."""

    blanks: list[float]

    @property
    def probes(self) -> Sequence[Observer]: ...


class KnownBug(TypedDict):
    name: str
    diagnosis: str
    observations: list[Any]
    fingerprint: NotRequired[float]  # of its results on the exercise's `inputs`


class KnownMistake(TypedDict):
    """A mistake that is known by its results on the exercise's `inputs` alone."""

    name: str
    diagnosis: str
    fingerprints: list[float]


class ExerciseData(TypedDict):
    """What the build stores for one exercise."""

    expected: list[Any]
    blanks: list[float]
    bugs: list[KnownBug]
    inputs: NotRequired[list[Any]]  # see `mcrl.public.confirmation`
    mistakes: NotRequired[list[KnownMistake]]


def encode(value: Any) -> Any:
    """A plain value in JSON's types, rounded so that it is the same on every machine."""
    if isinstance(value, Calls):
        return {"calls": encode(plain([list(step) for step in value.steps]))}
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, float) or (isinstance(value, int) and abs(value) >= 2**63):
        return float(f"{value:.13g}") if math.isfinite(value) else {"float": str(value)}
    return value


def decode(data: Any) -> Any:
    match data:
        case {"dict": pairs}:
            return {decode(key): decode(item) for key, item in pairs}
        case {"tuple": items}:
            return tuple(decode(item) for item in items)
        case {"calls": steps}:
            return Calls([MethodCall(*step) for step in decode(steps)])
        case {"float": text}:
            return float(text)
        case list():
            return [decode(item) for item in data]
    return data


def same(expected: Observation, got: Observation, blank: float) -> bool:
    if "raised" in expected or "raised" in got:
        return expected.get("raised") == got.get("raised")
    if expected["value"] == got["value"]:  # NaN too, which a bug may well produce
        return True
    return difference(decode(expected["value"]), decode(got["value"]), blank=blank, scale=1) is None


def all_same(expected: list[Any], got: list[Any], blanks: list[float]) -> bool:
    (*wanted, wanted_leak), (*seen, leak) = expected, got
    if len(wanted) != len(seen) or not all(map(same, wanted, seen, blanks)):
        return False
    if wanted_leak is None or leak is None:
        return wanted_leak is leak
    return bool(wanted_leak[0] == leak[0]) and same(wanted_leak[1], leak[1], blanks[leak[0]])


def _observe(probe: Observer, load: Load, describe: Describe | None) -> Observation:
    try:
        value = encode(plain(probe.observe(load())))
        if len(json.dumps(value)) > MAX_CHARACTERS:
            raise ValueError("the result is far larger than this input calls for")
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        raised = {"raised": type(error).__name__}
        return {**raised, "detail": describe(error)} if describe else raised
    return {"value": value}


def observe_each(exercise: Observed, load: Load, describe: Describe | None = None) -> Iterator[Any]:
    """The observations, each as soon as it is made."""
    calls = []
    for index, probe in enumerate(exercise.probes):
        yield (fresh := _observe(probe, load, describe))
        if probe.repeatable and "value" in fresh:
            calls.append((index, probe, fresh))
    loaded: list[object] = []

    def load_once() -> object:
        if not loaded:
            loaded.append(load())
        return loaded[0]

    for index, probe, fresh in calls + calls[:1]:
        if not same(fresh, later := _observe(probe, load_once, describe), exercise.blanks[index]):
            yield [index, later]
            return
    yield None


def observe_all(exercise: Observed, load: Load) -> list[Any]:
    """Run every probe. Each call of `load` gives the student's object from a fresh namespace."""
    return list(observe_each(exercise, load))


def diagnose(data: ExerciseData, observations: Any) -> tuple[str, str] | None:
    """The misconception and its diagnosis, if the observations show one. They may be forged."""
    try:
        for bug in data["bugs"]:
            if all_same(bug["observations"], observations, data["blanks"]):
                return bug["name"], bug["diagnosis"]
        if len(observations) == len(data["expected"]) and observations[-1] is not None:
            index, later = observations[-1]
            expected, blank = data["expected"][index], data["blanks"][index]
            if same(expected, observations[index], blank) and not same(expected, later, blank):
                return LEAK
    except Exception:  # whatever is malformed matches nothing
        return None
    return None
