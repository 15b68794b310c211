"""Finding rounded results, which pass the probes' round examples and would still cost marks."""

import re
from contextlib import suppress
from random import Random
from types import CodeType, FunctionType
from typing import Any

from mcrl.precision import Rounding, numbers_in, roundings_in
from mcrl.public import Exercise
from mcrl.values import plain

_ROUNDS = {"round", "round_", "around", "quantize", "float16"}
_FORMAT = re.compile(r"\.\d+[fge]\b")
_FEWEST_NUMBERS = 3  # fewer could be round by chance


class _Seen(BaseException):
    """One result of a probe is enough."""


def costly_rounding(exercise: Exercise, function: Any) -> Rounding | None:
    """How the function rounds its results, if that loses marks."""
    if not _may_round(function):
        return None
    first, second = (_results_on_other_numbers(exercise, function, seed) for seed in (1, 2))
    if len({number for number in first ^ second if number % 1}) < _FEWEST_NUMBERS:
        return None
    rounding = next(iter(roundings_in([*first, *second])), None)
    return rounding if rounding and (exercise.gives_weights or not rounding.is_free) else None


def _results_on_other_numbers(exercise: Exercise, function: Any, seed: int) -> set[float]:
    found: set[float] = set()
    random = Random(seed)

    def on_other_numbers(*arguments: Any) -> None:
        found.update(numbers_in(plain(function(*_nudged(arguments, random)))))
        raise _Seen

    for probe in exercise.probes:
        with suppress(_Seen, Exception):
            probe.observe(on_other_numbers)
    return found


def _may_round(function: object) -> bool:
    """Results can be round by chance, so the code that it reaches must speak of rounding too."""
    if not isinstance(function := getattr(function, "__wrapped__", function), FunctionType):
        return False
    pending = [function.__code__]
    seen: set[str] = set()
    for code in pending:
        words = {*code.co_names, *(each for each in code.co_consts if isinstance(each, str))}
        if words & _ROUNDS or ("float" in words and any(map(_FORMAT.search, words))):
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


def _nudged(value: Any, random: Random, in_a_table: bool = False) -> Any:
    """With each real number a little smaller, and no longer round."""
    if type(value) is dict:
        return {key: _nudged(entry, random, in_a_table=True) for key, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_nudged(each, random) for each in value)
    is_real = type(value) is float or (in_a_table and type(value) is int)
    return value * random.uniform(0.8, 1) if is_real else value
