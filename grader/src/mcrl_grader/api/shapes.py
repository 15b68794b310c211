"""Types for `returns=`. A result of another shape is the student's mistake, never a crash."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import msgspec

from mcrl.values import MAX_DEPTH
from mcrl_grader.errors import Wrong

Number = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]  # finite, even when squared
_Scalar = int | float | bool
AnyState = _Scalar | str | tuple[_Scalar, ...]
AnyEpisode = Annotated[list[tuple[AnyState, _Scalar, Number]], msgspec.Meta(min_length=1)]


def shaped(values: list[Any], shape: Any) -> list[Any]:
    """Each of `values` as `shape`, with lists turned into tuples where it says so."""
    if shape is Any:
        return values
    try:
        return msgspec.convert(values, list[shape])
    except msgspec.ValidationError:
        return [_shaped(value, shape) for value in values]


def _shaped(value: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        with suppress(msgspec.ValidationError):
            return msgspec.convert(_with_whole_numbers(value), shape)
        if value is None:
            raise Wrong("The result is None. Is a `return` missing?") from error
        reason = str(error).replace("`$", "`result").replace("`array`", "a list or tuple")
        reason = reason.replace("`object`", "a dict").replace("`null`", "None")
        for bound in ("`float` >= -1e+100", "`float` <= 1e+100"):
            reason = reason.replace(bound, "a finite number")
        message = f"The result does not have the shape that the task describes. {reason[:200]}."
        raise Wrong(message, example={"got": value}) from error


def _with_whole_numbers(value: Any, depth: int = 0) -> Any:
    """`np.floor` gives 5.0, which is as good an `int` as 5."""
    if depth > MAX_DEPTH:
        return value
    inner = partial(_with_whole_numbers, depth=depth + 1)
    if type(value) is dict:
        return {inner(key): inner(entry) for key, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(inner, value))
    return int(value) if type(value) is float and value.is_integer() else value
