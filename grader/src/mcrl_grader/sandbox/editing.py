"""Seeing whether a student's helper changes a list, a dict or an array that its caller gave it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mcrl.values import plain


class Edited(BaseException):
    """Holds the helper's name. The student's `except Exception` must not see this."""


def watched(name: str, helper: Callable[..., Any]) -> Callable[..., Any]:
    """`helper`, but raising `Edited` after a call that changed an argument."""

    def call(*positional: Any, **named: Any) -> Any:
        given = (*positional, *named.values())
        editable = [each for each in given if isinstance(each, list | dict | np.ndarray)]
        before = plain(editable)
        result = helper(*positional, **named)
        if plain(editable) != before:
            raise Edited(name)
        return result

    return call
