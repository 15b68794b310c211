"""The whole numbers that a function can reach. A limit on steps or episodes is made of them."""

import dis
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from inspect import getattr_static
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

_NUMBERS = (int, float, np.integer, np.floating)
_MOST_ITEMS = 32  # a longer container is a table of data, and no setting
_STEP_SIZES = (0.001, 0.02)  # below them a fraction is a tolerance, and above them plain to see
_LEAST_FACTOR = 5
_UNKNOWN_FACTORS = [2**power for power in range(12)]


def whole_numbers(function: object) -> list[int]:
    """From its code, its defaults, and the helpers, classes and settings in its namespace.

    A fraction counts as its reciprocal, since a least step size of 0.01 caps a count at 100.
    """
    namespace = getattr(function, "__globals__", {})
    waiting = [function, *(value for name, value in namespace.items() if name[:2] != "__")]
    seen: dict[int, object] = {}
    numbers = set()
    while waiting:
        if whole := _whole(value := waiting.pop()):
            numbers.add(whole)
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting += _parts(value, namespace)
    if max(numbers, default=0) >= _LEAST_FACTOR:
        for code in seen.values():
            if isinstance(code, CodeType):
                numbers.update(_products(code, namespace))
    return sorted(numbers)


def _whole(value: Any) -> int:
    """0 for anything that is no size."""
    if not isinstance(value, _NUMBERS) or not -(2**53) < value < 2**53:
        return 0
    if _STEP_SIZES[0] <= (number := float(value)) <= _STEP_SIZES[1]:
        return round(1 / number)
    return abs(int(number)) if number.is_integer() else 0


def _products(code: CodeType, namespace: dict[str, object]) -> Iterator[int]:
    """What a line such as `500 * len(policy)` may come to."""
    factors: dict[int | None, list[int]] = defaultdict(list)
    multiplying = set()
    for step in dis.get_instructions(code):
        line = step.positions and step.positions.lineno
        if step.argrepr in ("*", "*="):
            multiplying.add(line)
        elif step.opname in ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_GLOBAL"):
            value = namespace.get(step.argval) if step.opname == "LOAD_GLOBAL" else step.argval
            if (whole := _whole(value)) >= _LEAST_FACTOR:
                factors[line].append(whole)
    for line in multiplying & factors.keys():
        if (product := math.prod(factors[line])) < 2**53:
            yield from (product * unknown for unknown in _UNKNOWN_FACTORS)


def _parts(value: Any, namespace: dict[str, object]) -> Iterable[object]:
    own = namespace.get("__name__")
    match value:
        case CodeType():
            return value.co_consts
        case FunctionType() if value.__globals__ is namespace:
            return value.__code__, value.__defaults__, value.__kwdefaults__, *_closure(value)
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case partial():
            return value.func, value.args, value.keywords
        case type():
            return vars(value).values() if value.__module__ == own else ()
        case range():
            return [value.stop]
        case deque():
            return [value.maxlen]
        case dict() if len(value) <= _MOST_ITEMS:
            return value.values()
        case tuple() | list() if len(value) <= _MOST_ITEMS:
            return value
        case _ if isinstance(value, SimpleNamespace) or type(value).__module__ == own:
            return [getattr(value, "__dict__", None)]
    # Never through `__getattr__`, with which the stand-in for a display makes objects without end.
    return [getattr_static(value, "__wrapped__", None)] if callable(value) else ()


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            yield cell.cell_contents
