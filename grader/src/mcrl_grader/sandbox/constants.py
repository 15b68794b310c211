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

from mcrl_grader.sandbox.growth import LITERALS, Use, Uses, instructions

LEAST_CAP, LARGEST_CAP = 5, 10_000
_GROWN = 1000  # stands for whatever a number may grow to
_NUMBERS = (int, float, np.integer, np.floating)
_MOST_ITEMS = 32  # a longer container is a table of data, and no setting
_STEP_SIZES = (0.001, 0.02)  # below them a fraction is a tolerance, and above them plain to see
_UNKNOWN_FACTORS = [2**power for power in range(12)]
_SMALL_INT = dis.opmap.get("LOAD_SMALL_INT")  # from Python 3.14, these are not in `co_consts`

# A value, and the code that holds it as a literal or the variable that it is in, if that is known.
_Found = tuple[object, CodeType | str | None]


def whole_numbers(function: object) -> dict[int, int]:
    """Each that could be in a cap, and how large a cap it could make.

    They come from its code, its defaults, and the helpers, classes and settings in its namespace.
    A fraction counts as its reciprocal, since a least step size of 0.01 caps a count at 100.
    """
    namespace = getattr(function, "__globals__", {})
    waiting: list[_Found] = [(function, None)]
    waiting += [(value, name) for name, value in namespace.items() if name[:2] != "__"]
    seen: dict[int, object] = {}
    found: list[_Found] = []
    while waiting:
        value, place = waiting.pop()
        if isinstance(value, _NUMBERS):
            if _cap(value):
                found.append((value, place))
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting += _placed_parts(value, namespace)
    codes = [code for code in seen.values() if isinstance(code, CodeType)]
    uses, caps = Uses(codes), []
    for value, place in found:
        if use := _use(value, place, uses):
            caps.append((_cap(value), max(_cap(value), _GROWN if use is Use.GROWS else 0)))
    if caps:
        caps += [product for code in codes for product in _products(code, namespace)]
    return dict(sorted(caps))  # which keeps the largest for each number


def _cap(value: Any) -> int:
    """0 for anything that is no cap."""
    if not isinstance(value, _NUMBERS) or not -LARGEST_CAP <= value <= LARGEST_CAP:
        return 0
    if _STEP_SIZES[0] <= (number := float(value)) <= _STEP_SIZES[1]:
        return round(1 / number)
    return abs(int(number)) if number.is_integer() and abs(number) >= LEAST_CAP else 0


def _use(value: object, place: CodeType | str | None, uses: Uses) -> Use:
    if place is None:
        return Use.GROWS
    return uses.of_variable(place) if isinstance(place, str) else uses.of_literal(place, value)


def _literals(code: CodeType) -> list[object]:
    steps = zip(code.co_code[::2], code.co_code[1::2], strict=True) if _SMALL_INT else ()
    return [*code.co_consts, *(number for opcode, number in steps if opcode == _SMALL_INT)]


def _products(code: CodeType, namespace: dict[str, object]) -> Iterator[tuple[int, int]]:
    """Each factor of a line such as `500 * len(policy)`, and what the line may come to."""
    if not any(map(_cap, (*_literals(code), *map(namespace.get, code.co_names)))):
        return
    factors: dict[int | None, list[int]] = defaultdict(list)
    multiplying = set()
    for step in instructions(code):
        line = step.positions and step.positions.lineno
        if step.argrepr in ("*", "*="):
            multiplying.add(line)
        elif step.opname in (*LITERALS, "LOAD_GLOBAL"):
            value = namespace.get(step.argval) if step.opname == "LOAD_GLOBAL" else step.argval
            if factor := _cap(value):
                factors[line].append(factor)
    for line in multiplying & factors.keys():
        products = (math.prod(factors[line]) * unknown for unknown in _UNKNOWN_FACTORS)
        largest = max(map(_cap, products))
        yield from ((factor, largest) for factor in factors[line])


def _placed_parts(value: Any, namespace: dict[str, object]) -> Iterable[_Found]:
    if isinstance(value, CodeType):
        return [(literal, value) for literal in _literals(value)]
    if isinstance(value, FunctionType) and value.__globals__ is namespace:
        code = value.__code__
        parameters = reversed(code.co_varnames[: code.co_argcount])
        return [
            *zip(reversed(value.__defaults__ or ()), parameters, strict=False),
            *((default, name) for name, default in (value.__kwdefaults__ or {}).items()),
            *((part, None) for part in (code, *_closure(value))),
        ]
    return [(part, None) for part in _parts(value, namespace)]


def _parts(value: Any, namespace: dict[str, object]) -> Iterable[object]:
    own = namespace.get("__name__")
    match value:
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
        case FunctionType():  # a library's, so this is the quick way for most of a namespace
            return [vars(value).get("__wrapped__")]
    # Never through `__getattr__`, with which the stand-in for a display makes objects without end.
    return [getattr_static(value, "__wrapped__", None)] if callable(value) else ()


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            yield cell.cell_contents
