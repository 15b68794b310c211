"""A student's process's time on a core and asleep. Queueing for a core counts as neither."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

import psutil

from mcrl_grader.course.settings import Limits

_TICK = 0.1
_CPU_RESOLUTION = 0.01  # of the system's count


class Clocks:
    def __init__(self, limits: Limits) -> None:
        self.process: psutil.Process | None = None
        self.cpu_allowed = limits.cpu_seconds
        self._limits = limits
        self._cpu_at_start = self._last_reading = self._asleep = 0.0
        self._next_tick = self._next_reading = 0.0

    @property
    def until_tick(self) -> float:
        """The seconds until `overrun` should be asked again."""
        return self._next_tick - time.monotonic()

    def watch(self, pid: int) -> None:
        self.process, self._next_reading = psutil.Process(pid), 0.0
        self.restart()

    def restart(self) -> None:
        if self.process:
            self._cpu_at_start, self._asleep = self._cpu(), 0.0
            self._next_tick = time.monotonic() + _TICK

    def charge(self, seconds: float) -> None:
        """Count CPU time that was spent elsewhere as the process's."""
        self._cpu_at_start -= seconds

    @contextlib.contextmanager
    def apart(self, times: float) -> Iterator[Callable[[], float]]:
        """Allow `times` the CPU limit within, and then go on from the count as it stood."""

        def used() -> float:
            return self._cpu() - self._cpu_at_start if self.process else 0.0

        before, allowed = used(), self.cpu_allowed
        self._cpu_at_start, self.cpu_allowed = self._last_reading, times * self._limits.cpu_seconds
        try:
            yield used
        finally:
            self._cpu_at_start += used() - before
            self.cpu_allowed = allowed

    def overrun(self, *, waited: bool) -> str:
        """Which limit is passed, if any. `waited` says that the tick was spent waiting for it."""
        assert self.process
        self._next_tick = time.monotonic() + _TICK
        before, now = self._last_reading, self._cpu()
        if now - self._cpu_at_start > self.cpu_allowed:
            return (
                f"Stopped after {self.cpu_allowed:g} s of CPU time. "
                "Look for a loop that never ends."
            )
        if sys.platform == "linux":
            is_idle = self.process.status() == psutil.STATUS_SLEEPING
        else:
            is_idle = now == before
        if waited and is_idle:
            self._asleep += _TICK
        if self._asleep > self._limits.sleep_seconds:
            return f"Stopped after sleeping or waiting for {self._limits.sleep_seconds:g} s."
        return ""

    def _cpu(self) -> float:
        assert self.process
        if (now := time.monotonic()) >= self._next_reading:  # a reading costs as much as a request
            self._next_reading = now + _CPU_RESOLUTION
            with contextlib.suppress(psutil.NoSuchProcess):  # the channel will say how it ended
                self._last_reading = sum(self.process.cpu_times()[:2])
        return self._last_reading
