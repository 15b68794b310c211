"""Quiet stand-ins for what only shows things: plots, progress bars, logs and the terminal."""

import builtins
import io
import os
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from opcode import opmap
from operator import length_hint
from types import ModuleType
from typing import Any

from mcrl.libraries import DISPLAY_IMPORTS


class Output(io.TextIOBase):
    """Keeps the first `room` characters printed."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.room = 0
        self._parts: list[str] = []

    def write(self, text: str) -> int:
        if self.room > 0 and text:
            self._parts.append(text[: self.room])
            self.room -= len(text)
        return len(text)

    @property
    def buffer(self) -> io.BytesIO:
        return io.BytesIO()

    def take(self) -> str:
        parts, self._parts = self._parts, []
        return "".join(parts)


class Inert:
    """Accepts any use and does nothing."""

    def __call__(self, *_: Any, **__: Any) -> "Inert":
        return self

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    __getitem__ = __setitem__ = __enter__ = __call__

    def __exit__(self, *_: Any) -> None:
        return None

    def __iter__(self) -> Iterator[Any]:
        """As many items as the caller unpacks, as in `figure, (a, b, c) = plt.subplots(1, 3)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if operation == opmap["UNPACK_SEQUENCE"] else 2))


class ProgressBar(Inert):
    def __init__(self, iterable: Iterable[Any] = (), *_: Any, **__: Any) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        return iter(self._iterable)

    def __len__(self) -> int:
        return length_hint(self._iterable)

    def __bool__(self) -> bool:
        return True

    write = staticmethod(print)


class DisplayModules:
    """The finder and loader of every module in the libraries that only show things."""

    def __init__(self, but: str = "") -> None:
        self._libraries = set(DISPLAY_IMPORTS) - {but}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        shows = name.partition(".")[0] in self._libraries
        return ModuleSpec(name, loader, is_package=True) if shows else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__.startswith("tqdm"):  # a bar must pass its items on
            vars(module).update(tqdm=ProgressBar, tqdm_notebook=ProgressBar, trange=_progress_range)
        else:
            vars(module)["__getattr__"] = Inert().__getattr__


def _progress_range(*limits: int, **_: Any) -> ProgressBar:
    return ProgressBar(range(*limits))


def replace_displays() -> None:
    sys.meta_path.insert(0, DisplayModules())


def discard_writes(nowhere: int) -> None:
    """Send a log or a saved result to the open null device, where the walls would refuse it."""
    real_open = builtins.open

    def open_or_discard(file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
        if not isinstance(file, int) and set(mode) & set("wax"):
            file, options["closefd"] = nowhere, False
        return real_open(file, mode, *more, **options)

    for module in (builtins, io):
        vars(module)["open"] = open_or_discard
    vars(os)["mkdir"] = Inert()
    discard_saved_arrays()


def discard_saved_arrays() -> None:
    """numpy goes back to the file that it wrote. It is slow to import, so this does not."""
    if numpy := sys.modules.get("numpy"):
        vars(numpy).update(dict.fromkeys(("savetxt", "savez", "savez_compressed"), Inert()))
