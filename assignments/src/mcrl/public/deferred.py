"""The probes of `exact`, imported at their first call so that a blank stub needs no numpy."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exact(name: str) -> Callable[..., Any]:
    return lambda *arguments: getattr(import_module("mcrl.public.exact"), name)(*arguments)
