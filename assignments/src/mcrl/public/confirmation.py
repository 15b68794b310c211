"""Naming a mistake at home, from one number that sums up a function's results on further inputs.

The build stores the inputs, and the number that each known mistake gives on them. The names come
from the grader's own search, so the two agree, and no result can be read back from a number.
"""

import math
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from mcrl.calls import invoke
from mcrl.observations import ExerciseData, decode, diagnose
from mcrl.values import plain

# Python raises where numpy gives NaN, so all failures of arithmetic are of one kind.
ARITHMETIC_ERRORS = ("ZeroDivisionError", "FloatingPointError", "OverflowError")
NOT_A_NUMBER = "not a number"
UNCONFIRMED = "These few checks cannot confirm it, but your results look like a known mistake."
_TOLERANCE = 1e-7


def _weight(label: object) -> float:
    return 1 + zlib.crc32(repr(label).encode(errors="replace")) / 2**32


def _key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_key, key))
    return int(key) if isinstance(key, bool) else key


def _terms(value: Any, path: tuple[Any, ...], scale: float, blank: float) -> Iterator[float]:
    """An entry that holds `blank` adds nothing, just as an absent one does."""
    if isinstance(value, dict | list | tuple):
        if not path and not isinstance(value, dict):
            yield len(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _terms(item, (*path, _key(key)), scale, blank)
    elif isinstance(value, int | float):
        yield _weight(path) * math.asinh((value - blank) / (scale or 1.0))
    else:
        yield _weight((path, value))


def value_fingerprint(value: Any, scale: float, blank: float) -> float:
    total = sum(_terms(value, (), scale, blank))
    return total if math.isfinite(total) else error_fingerprint(NOT_A_NUMBER)


def error_fingerprint(kind: str) -> float:
    return _weight(NOT_A_NUMBER if kind in ARITHMETIC_ERRORS else kind)


def fingerprint(function: Callable[..., Any], inputs: list[Any]) -> float:
    """Each input is (encoded arguments, scale, blank)."""
    total = 0.0
    for number, (arguments, scale, blank) in enumerate(inputs):
        try:
            part = value_fingerprint(plain(function(*decode(arguments))), scale, blank)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            part = error_fingerprint(type(error).__name__)
        total += _weight(number) * part
    return total


def is_close(one: float, other: float) -> bool:
    return abs(one - other) <= _TOLERANCE


def confirmed_diagnosis(data: ExerciseData, observations: list[Any], function: Any) -> str:
    """What to tell a student whose `function`, or answer, failed a probe. It may be nothing."""
    found = diagnose(data, observations)
    leaks = observations[-1] is not None  # and then further calls say nothing
    if leaks or not callable(function):
        return found[1] if found else ""
    if "inputs" not in data:
        return f"{UNCONFIRMED} {found[1]}" if found else ""
    seen = fingerprint(lambda *arguments: invoke(function, arguments), data["inputs"])
    confirmed = [bug for bug in data["bugs"] if is_close(bug["fingerprint"], seen)]
    if found := diagnose({**data, "bugs": confirmed}, observations):
        return found[1]
    for mistake in data["mistakes"]:
        if any(is_close(known, seen) for known in mistake["fingerprints"]):
            return mistake["diagnosis"]
    return ""
