"""The whole numbers that a function can reach. A limit on steps or episodes is one of them."""

from collections.abc import Iterable
from functools import partial
from types import CodeType, FunctionType

_MOST_ITEMS = 32  # a longer container is a table of data, and no setting
_LEAST_STEP_SIZE = 0.001  # a smaller fraction is a tolerance


def whole_numbers(function: object) -> list[int]:
    """From its code, its defaults, and the helpers, classes and settings in its namespace.

    A fraction counts as its reciprocal, since a least step size of 0.01 caps a count at 100.
    """
    namespace = getattr(function, "__globals__", {})
    waiting = [function, *(value for name, value in namespace.items() if name[:2] != "__")]
    seen: dict[int, object] = {}
    numbers = set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, int | float):
            if abs(value) < 2**63 and value == int(value):
                numbers.add(abs(int(value)))
            elif _LEAST_STEP_SIZE <= value < 1:
                numbers.add(round(1 / value))
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting += _parts(value, namespace)
    return sorted(numbers)


def _parts(value: object, namespace: dict[str, object]) -> Iterable[object]:
    match value:
        case CodeType():
            return value.co_consts
        case FunctionType() if value.__globals__ is namespace:
            return value.__code__, value.__defaults__, value.__kwdefaults__
        case staticmethod() | classmethod():
            return [value.__func__]
        case partial():
            return value.args, value.keywords
        case type() if value.__module__ == namespace.get("__name__"):
            return vars(value).values()
        case dict() if len(value) <= _MOST_ITEMS:
            return value.values()
        case tuple() | list() if len(value) <= _MOST_ITEMS:
            return value
    return ()
