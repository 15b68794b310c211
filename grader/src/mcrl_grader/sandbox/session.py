"""A conversation with one file's process, under the limits of each exercise."""

import contextlib
import pickle
import re
import signal
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import psutil

from mcrl.submission import Cell, Reading
from mcrl.values import printable
from mcrl_grader.course.settings import Limits
from mcrl_grader.records import Status
from mcrl_grader.sandbox.clocks import Clocks
from mcrl_grader.sandbox.decoding import decoded
from mcrl_grader.sandbox.launcher import Launcher
from mcrl_grader.sandbox.protocol import (
    LENGTH,
    MAX_REPLY_BYTES,
    TOO_LARGE,
    HelperCall,
    Reply,
    frame,
)
from mcrl_grader.sandbox.requests import Call, Open, Request, Reseed, Select
from mcrl_grader.sandbox.signals import is_own_crash

MAX_MESSAGE = 2000
_FIRST_CALLS = 6
_MOST_RETURNED = 400
_MOST_RETURNED_BYTES = 2**19  # decoded, data can take 70 times as much memory
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]+")


class Stopped(Exception):
    """The student's code cannot go on with this exercise."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def without_addresses(text: str) -> str:
    """Printable too. Objects' addresses would make two runs' records differ."""
    return printable(_ADDRESS.sub(lambda address: "." * len(address[0]), text))


class Session:
    """One process serves every exercise, and is replaced when an exercise ends it."""

    def __init__(
        self, launcher: Launcher, cells: list[Cell], exercises: list[str], limits: Limits
    ) -> None:
        self._launcher, self._limits = launcher, limits
        self._opening = Open(cells, exercises)
        self._selection = Select("", (), 0, {})
        self._seeding = Reseed(0)
        self._queued: list[Request] = []
        self._twin: Session | None = None
        self._clocks = Clocks(limits)
        self._help: Callable[[HelperCall], bytes] | None = None
        self.cpu_seconds = limits.cpu_seconds
        self.output = ""
        self.returned: list[Any] = []  # a sample of what the selected function has returned
        self.first_calls: list[Call] = []  # of the selected function
        self.caps: dict[int, int] | None = None  # by the numbers in its code, once they are listed
        self.bytes_received = 0  # since the exercise was selected
        self.hangs_when_followed = False  # the selected exercise, so no other walk is waited for

    def select(
        self,
        exercise: str,
        right_helpers: Sequence[str] = (),
        help_with: Callable[[HelperCall], bytes] | None = None,
        readings: Mapping[str, Reading] | None = None,
    ) -> None:
        """Turn to an exercise, with a fresh namespace and fresh limits."""
        self._selection = Select(
            exercise, right_helpers, self._limits.output_kb * 1024, readings or {}
        )
        self._help, self.hangs_when_followed = help_with, False
        self.output, self.returned, self.bytes_received = "", [], 0
        self.first_calls, self.caps = [], None
        self._queued = [self._selection]
        self._clocks.restart()

    def reload(self) -> None:
        """Give the next request a fresh namespace, within the limits already running."""
        self._queued.append(self._selection)

    def reseed(self, seed: int) -> None:
        """Seed the global generators before the next request, and in any later process."""
        self._seeding = Reseed(seed)
        self._queued.append(self._seeding)

    def own_clock(self, times: float = 1) -> contextlib.AbstractContextManager[Callable[[], float]]:
        """Requests within get `times` the CPU limit, and use none of the exercise's.

        Yields a function that tells the CPU seconds that they have used.
        """
        return self._clocks.apart(times)

    def charge(self, seconds: float) -> None:
        """Count CPU time that was spent on this process's behalf as its own."""
        self._clocks.charge(seconds)

    def request(self, request: Request) -> Reply:
        """The reply may tell of an exception. Anything worse raises `Stopped`."""
        if not self._clocks.process:
            self._start()
        if isinstance(request, Call) and len(self.first_calls) < _FIRST_CALLS:
            self.first_calls.append(request)
        requests, self._queued = [*self._queued, request], []
        self._send(pickle.dumps(requests))
        while isinstance(reply := self._receive(), HelperCall):
            if not self._help or reply.name not in self._selection.right_helpers:
                self._stop("error", "Your code interfered with the grader's connection.")
            try:
                answer = self._help(reply)
            except Stopped as stop:
                # The process would take the next exercise's request for the helper's answer.
                self._stop(stop.status, str(stop))
            self._send(answer)
        is_full = len(self.returned) >= _MOST_RETURNED or self.bytes_received > _MOST_RETURNED_BYTES
        if isinstance(request, Call) and not is_full:
            self.returned += reply.values[: _MOST_RETURNED // 8]
        if reply.output:
            room = self._limits.output_kb * 1024 - len(self.output)
            self.output += without_addresses(reply.output[:room])[:room]
        if failure := reply.failure:
            failure.message = without_addresses(failure.message[:MAX_MESSAGE])
            if failure.kind == "memory":
                limit = self._limits.memory_mb
                self._stop("error", f"Your code ran out of memory (the limit is {limit} MB).")
            if failure.kind == "not_attempted":
                raise Stopped("not_attempted", "Not attempted.")
            if failure.kind == "broken":
                raise Stopped("error", failure.message)
        return reply

    def without_student_code(self) -> "Session":
        """A second process, with fresh limits. It ends with this one."""
        self._twin = self._twin or Session(self._launcher, [], [], self._limits)
        self._twin.select("")
        self._twin._clocks.cpu_allowed = self._clocks.cpu_allowed
        return self._twin

    def close(self) -> int:
        if self._twin:
            self._twin.close()
        process, self._clocks.process = self._clocks.process, None
        if not process:
            return 0
        with self._channel:
            return self._launcher.end(process.pid)

    def _start(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            pid = self._launcher.start(theirs)
        # No student code has run yet, so a child that says nothing is our fault.
        header = self._channel.recv(LENGTH.size, socket.MSG_WAITALL)
        if not header:
            raise RuntimeError(f"a confined process exited with {self._launcher.end(pid)} at birth")
        self._channel.recv(LENGTH.unpack(header)[0], socket.MSG_WAITALL)
        self._queued = [self._opening, self._selection, self._seeding, *self._queued]
        self._clocks.watch(pid)

    def _send(self, body: bytes) -> None:
        unsent = memoryview(frame(body))
        while unsent:
            unsent = unsent[self._patiently(self._channel.send, unsent) :]

    def _receive(self) -> Reply | HelperCall:
        (length,) = LENGTH.unpack(self._read(LENGTH.size))
        if length > MAX_REPLY_BYTES:
            self._stop("error", TOO_LARGE)
        self.bytes_received += length
        data, mark = self._read(length), time.thread_time()

        def charge() -> None:
            """Time spent on the student's data counts as the student's."""
            nonlocal mark
            if self._clocks.until_tick < 0:
                self._clocks.charge(time.thread_time() - mark)
                mark = time.thread_time()
                self._check_clocks(waited=False)

        try:
            return decoded(data, charge)
        except ValueError:
            self._stop("error", "The result is not plain data, or too long or deeply nested.")

    def _read(self, length: int) -> bytearray:
        data = bytearray(length)
        unfilled = memoryview(data)
        while unfilled:
            unfilled = unfilled[self._patiently(self._channel.recv_into, unfilled) :]
        return data

    def _patiently(self, transfer: Callable[[memoryview], int], buffer: memoryview) -> int:
        """Move some bytes, looking at the child's clocks every tick."""
        while True:
            wait = self._clocks.until_tick
            if wait <= 0:
                self._check_clocks(waited=False)
                continue
            self._channel.settimeout(wait)
            try:
                moved = transfer(buffer)
            except TimeoutError:
                self._check_clocks(waited=True)
                continue
            except ConnectionError:
                moved = 0
            return moved or self._died()

    def _check_clocks(self, *, waited: bool) -> None:
        if overrun := self._clocks.overrun(waited=waited):
            self._stop("timeout", overrun)

    def _died(self) -> NoReturn:
        # A process that closed its channel but lives on must not look like one killed by others.
        assert self._clocks.process
        with contextlib.suppress(psutil.NoSuchProcess):
            while self._clocks.process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.001)
                if self._clocks.until_tick < 0:
                    self._check_clocks(waited=True)
        code = self.close()
        if code < 0 and not is_own_crash(-code, confined=not self._launcher.problem()):
            raise RuntimeError(
                f"the student's process was ended from outside ({signal.strsignal(-code)}), "
                "perhaps for memory or at a shutdown"
            )
        if code < 0:
            raise Stopped("error", f"Your code crashed Python ({signal.strsignal(-code)}).")
        raise Stopped("error", f"Your code made Python exit with code {code}, as os._exit does.")

    def _stop(self, status: Status, message: str) -> NoReturn:
        self.close()
        raise Stopped(status, message)
