"""Habits that pass the probes' small, round examples and would still cost marks."""

import re
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from mcrl.precision import Rounding, roundings_in
from mcrl.public import Exercise
from mcrl.values import plain

_ROUNDS = re.compile(r"(?:a?round_?|quantize|float16)$|.*\.\d+[fge]\b")
_NUDGE = 0.9 + 1 / 11.3  # leaves no number round, and each probability a probability


class _Seen(BaseException):
    """One result of a probe is enough."""


def costly_rounding(exercise: Exercise, load: Callable[[], Any]) -> Rounding | None:
    """How the function rounds its results, if that loses marks."""
    function = load()
    if not _may_round(function):
        return None
    results = []

    def on_other_numbers(*arguments: Any) -> None:
        results.append(plain(function(*map(_nudged, arguments))))
        raise _Seen

    for probe in exercise.probes:
        with suppress(_Seen, Exception):
            probe.observe(on_other_numbers)
    rounding = next(iter(roundings_in(results)), None)
    return rounding if rounding and (exercise.gives_weights or not rounding.is_free) else None


def _may_round(function: object) -> bool:
    """Results can be round by chance, so the code that it reaches must speak of rounding too."""
    if not isinstance(function := getattr(function, "__wrapped__", function), FunctionType):
        return False
    pending = [function.__code__]
    seen: set[str] = set()
    for code in pending:
        words = {*code.co_names, *(each for each in code.co_consts if isinstance(each, str))}
        if any(map(_ROUNDS.match, words)):
            return True
        reached = [function.__globals__.get(word) for word in words - seen]
        seen |= words
        pending += [each for each in code.co_consts if isinstance(each, CodeType)]
        pending += [
            each.__code__
            for each in reached
            if isinstance(each, FunctionType) and each.__module__ == function.__module__
        ]
    return False


def _nudged(value: Any) -> Any:
    if type(value) is dict:
        return {key: _nudged(entry) for key, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_nudged, value))
    return value * _NUDGE if type(value) is float else value
