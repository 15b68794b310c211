"""Giving up on code that does not end, with threads alone, so that it works on every system."""

import ctypes
import sys
import threading
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import TypeVar

T = TypeVar("T")


class TooSlow(BaseException):
    """Its traceback ends in the function that never returned, not in one that its loop calls.

    `stopped` is False if the code is running still.
    """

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
    try:
        thread.start()  # it waits for the thread, so Stop can arrive here with the work running
        thread.join(seconds / 2)
        halfway = _stack(thread)
        thread.join(seconds / 2)
    except KeyboardInterrupt:
        if thread.ident:
            _stop(thread)
        raise
    if thread.is_alive():
        stuck = [frame for frame in _stack(thread) if frame in halfway]
        late = TooSlow(f"still running after {seconds:g} s").with_traceback(_traceback(stuck))
        late.stopped = _stop(thread)
        raise late
    if errors:
        raise errors[0]
    return results[0]


def _stack(thread: threading.Thread) -> list[FrameType]:
    """The innermost frame first."""
    frame, frames = sys._current_frames().get(thread.ident or 0), []
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def _traceback(frames: list[FrameType]) -> TracebackType | None:
    trace = None
    for frame in frames:
        trace = TracebackType(trace, frame, frame.f_lasti, frame.f_lineno or 0)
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
