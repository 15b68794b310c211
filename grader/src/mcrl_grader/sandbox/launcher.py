"""Starting and ending students' processes, from the trusted side."""

import multiprocessing
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Protocol

import msgspec

from mcrl.lesson_modules import provide
from mcrl_grader.course.attachments import attachments
from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Settings
from mcrl_grader.sandbox.data_folder import DataFolder
from mcrl_grader.sandbox.protocol import NEW_CHILD, NEW_SERVER
from mcrl_grader.sandbox.signals import prepare_signals

_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PATH", "TMPDIR")
_NO_FILES: Mapping[str, Path] = MappingProxyType({})


class Launcher(Protocol):
    def problem(self) -> str:
        """Why children are not confined, or "" if they are."""

    def start(self, channel: socket.socket) -> int:
        """Start a child that serves `channel`, and return its process id."""

    def end(self, pid: int) -> int:
        """Kill a child if it still runs, and return its exit code."""

    def close(self) -> None: ...


def launcher_for(course: Course, name: str) -> Launcher:
    """Its children can import the assignment's libraries, and read its lesson's files."""
    assignment, settings = course.assignment(name), course.settings
    files = attachments(assignment)
    if sys.platform != "linux":
        return Spawner(files)
    libraries = (*settings.extra_imports, *assignment.drawing_libraries)
    return WarmServer(msgspec.structs.replace(settings, extra_imports=libraries), files)


class ServerConnection:
    """The trusted end of `server`, which exits with its children when this process does."""

    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._problem: str | None = None

    def problem(self) -> str:
        if self._problem is None:
            self._problem = self._answer().decode().removesuffix("\n")
        return self._problem

    def start(self, channel: socket.socket) -> int:
        self.problem()
        socket.send_fds(self._control, [NEW_CHILD], [channel.fileno()])
        return int(self._answer())

    def end(self, pid: int) -> int:
        self._control.send(b"%d" % pid)
        return int(self._answer())

    def close(self) -> None:
        self._control.close()

    def _answer(self) -> bytes:
        if answer := self._control.recv(4096):
            return answer
        raise RuntimeError("the server that starts students' processes has stopped")


class WarmServer(ServerConnection):
    """Starts a server, without waiting for it to load its libraries."""

    def __init__(self, settings: Settings, files: Mapping[str, Path] = _NO_FILES) -> None:
        self._data = DataFolder(files)
        control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        super().__init__(control)
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= {
            "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path)),
            "PYTHONHASHSEED": "0",  # the order of a set must not change a grade
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
        }
        arguments = [str(theirs.fileno()), str(settings.limits.memory_mb), self._data.path]
        arguments += settings.extra_imports
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "mcrl_grader.sandbox.server", *arguments],
                pass_fds=[theirs.fileno()],
                env=environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def forked(self) -> ServerConnection:
        """A copy that has nothing left to load, and that lasts until its connection closes.

        Processes that were forked from this one may all ask for theirs at once.
        """
        control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            socket.send_fds(self._control, [NEW_SERVER], [theirs.fileno()])
        return ServerConnection(control)

    def close(self) -> None:
        with suppress(OSError):  # it may be closed already
            self._control.shutdown(socket.SHUT_RDWR)  # since forks may hold this end too
        super().close()
        self._process.wait()
        self._data.remove()


class Spawner:
    """A fresh, unconfined interpreter for each child, where there is no Linux."""

    def __init__(self, files: Mapping[str, Path] = _NO_FILES) -> None:
        self._data = DataFolder(files)
        self._children: dict[int, multiprocessing.context.SpawnProcess] = {}

    def problem(self) -> str:
        return "confinement needs Linux"

    def start(self, channel: socket.socket) -> int:
        spawning = multiprocessing.get_context("spawn")
        process = spawning.Process(target=_serve, args=(channel, self._data.path))
        process.start()
        assert process.pid
        self._children[process.pid] = process
        return process.pid

    def end(self, pid: int) -> int:
        process = self._children.pop(pid)
        process.kill()
        process.join()
        return process.exitcode or 0

    def close(self) -> None:
        for pid in list(self._children):
            self.end(pid)
        self._data.remove()


def _serve(channel: socket.socket, data_folder: str) -> None:
    from mcrl_grader.sandbox import child

    child.warm_up()
    prepare_signals()
    os.chdir(data_folder or os.curdir)
    provide(Path(data_folder).iterdir() if data_folder else ())
    child.serve(channel.makefile("rb"), channel.makefile("wb"))
