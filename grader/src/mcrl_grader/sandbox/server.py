"""The warm server: it loads the libraries once, and forks a confined child on request.

It never holds a suite, a solution, a seed or a submission, so neither does a fresh child.
"""

import contextlib
import gc
import os
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

from mcrl import stand_ins
from mcrl.lesson_modules import provide
from mcrl_grader.sandbox import child, drawing
from mcrl_grader.sandbox.protocol import NEW_CHILD, NEW_SERVER
from mcrl_grader.sandbox.readable import OtherPackages, libraries, packages
from mcrl_grader.sandbox.signals import prepare_signals


def main(
    control: socket.socket, memory_mb: int, data_folder: str, extra_imports: list[str]
) -> None:
    gc.set_threshold(20_000)  # episodes are thousands of tuples, none of them garbage
    child.warm_up()
    data = [Path(data_folder).resolve()] if data_folder else []
    os.chdir(data_folder or "/")
    allowed = packages(extra_imports)
    if drawing.LIBRARY in extra_imports:
        drawing.warm_up()
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    address_space = pages * resource.getpagesize() + memory_mb * 2**20
    _, most_memory = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    nowhere = os.open(os.devnull, os.O_WRONLY)
    with contextlib.ExitStack() as cleanup, contextlib.suppress(ConnectionError):
        enter_walls: Callable[[], None] | None = None
        problem = ""
        try:
            from mcrl_grader.sandbox.confine import build_walls

            enter_walls = build_walls(libraries(allowed) + data, cleanup)
        except (OSError, RuntimeError) as error:  # a missing libseccomp is a RuntimeError
            problem = str(error)
        if most_memory != resource.RLIM_INFINITY and most_memory < address_space:
            problem = (
                f"a process may use {most_memory >> 20:,} MB of memory and needs "
                f"{address_space >> 20:,} MB (raise `ulimit -v`, or lower limits.memory_mb)"
            )
            address_space = most_memory
        sys.meta_path.insert(0, OtherPackages(allowed))
        provide(path for folder in data for path in folder.iterdir())
        gc.freeze()  # or each child's first collection would copy every page
        live = partial(_live, nowhere=nowhere, memory=address_space, enter_walls=enter_walls)
        _serve(control, problem, live)


def _serve(control: socket.socket, problem: str, live: Callable[[int], NoReturn]) -> None:
    """Until `control` closes. The children that it started then end too."""
    children: set[int] = set()
    try:
        control.send(problem.encode(errors="replace") + b"\n")  # an empty message means the end
        while True:
            request, channels, _, _ = socket.recv_fds(control, 32, 1)
            if not request:
                return
            if not channels:
                children.remove(int(request))
                control.send(b"%d" % _end(int(request)))
                continue
            if (pid := os.fork()) == 0:
                control.close()
                if request == NEW_SERVER:
                    _serve_as_copy(channels[0], problem, live)
                live(channels[0])
            os.close(channels[0])
            if request == NEW_CHILD:  # a copy answers on its own channel, and ends with that
                children.add(pid)
                control.send(b"%d" % pid)
    finally:
        for pid in children:
            _end(pid)


def _serve_as_copy(channel: int, problem: str, live: Callable[[int], NoReturn]) -> NoReturn:
    try:
        _serve(socket.socket(fileno=channel), problem, live)
    finally:
        os._exit(0)  # the jail is the first server's to remove


def _live(
    channel: int, nowhere: int, memory: int, enter_walls: Callable[[], None] | None
) -> NoReturn:
    try:
        prepare_signals()
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        if enter_walls:
            enter_walls()
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        stand_ins.discard_writes(nowhere)
        child.serve(open(channel, "rb"), open(channel, "wb", closefd=False))  # noqa: SIM115
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), sys.argv[3], sys.argv[4:])
    os._exit(0)  # tearing down the interpreter would only keep the grader waiting
