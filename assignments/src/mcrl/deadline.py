"""Giving up on code that does not end, with threads alone, so that it works on every system."""

import ctypes
import sys
import threading
from collections.abc import Callable
from types import TracebackType
from typing import TypeVar

T = TypeVar("T")


class TooSlow(BaseException):
    """Its traceback is where the code was. `stopped` is False if the code is running still."""

    stopped = True


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of `work()`, or `TooSlow`."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        thread.join(seconds)
    except KeyboardInterrupt:
        _stop(thread)
        raise
    if thread.is_alive():
        late = TooSlow(f"still running after {seconds:g} s").with_traceback(_position(thread))
        late.stopped = _stop(thread)
        raise late
    if errors:
        raise errors[0]
    return results[0]


def _position(thread: threading.Thread) -> TracebackType | None:
    frame, trace = sys._current_frames().get(thread.ident or 0), None
    while frame:
        trace = TracebackType(trace, frame, frame.f_lasti, frame.f_lineno or 0)
        frame = frame.f_back
    return trace


def _stop(thread: threading.Thread) -> bool:
    # A bare `except:` swallows the exception, so it is raised until one lands outside the `try`.
    for _ in range(50):
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(TooSlow)
        )
        thread.join(0.005)
        if not thread.is_alive():
            return True
    return False
