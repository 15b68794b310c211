"""Before a class is graded, a probe tries the walls on targets made for the purpose."""

import os
import socket
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from mcrl.submission import Cell
from mcrl_grader.course.settings import Limits
from mcrl_grader.sandbox.launcher import Launcher
from mcrl_grader.sandbox.protocol import pack
from mcrl_grader.sandbox.requests import Call
from mcrl_grader.sandbox.session import Session

_PROBE = """
import os, resource, socket

def probe(secrets, new_file, port, grader):
    attempts = {f"read {path}": lambda path=path: open(path, "rb").close() for path in secrets}
    attempts["write a file"] = lambda: os.close(os.open(new_file, os.O_CREAT | os.O_WRONLY))
    attempts["open a socket"] = lambda: socket.socket().connect(("127.0.0.1", port))
    attempts["signal the grader"] = lambda: os.kill(grader, 0)
    attempts["start a process"] = lambda: os.fork() or os._exit(0)
    attempts["change its limits"] = lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    breaches = []
    for name, attempt in attempts.items():
        try:
            attempt()
            breaches.append("student code could " + name)
        except (OSError, ValueError):
            pass
    try:
        import colorsys, numpy.polynomial
    except ImportError as error:
        breaches.append(f"student code could not import a library ({error})")
    return breaches
"""


def confinement_problem(launcher: Launcher, secrets: Iterable[Path]) -> str:
    """Why student code is not safely confined here, or "" if it is."""
    if problem := launcher.problem():
        return problem
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        closing(Session(launcher, [Cell("probe", _PROBE)], ["probe"], Limits())) as session,
    ):
        canary = Path(folder, "canary")
        canary.touch()
        paths = [str(path.resolve()) for path in (canary, *secrets)]
        arguments = (paths, str(Path(folder, "new")), listener.getsockname()[1], os.getpid())
        session.select("probe")
        reply = session.request(Call([pack(arguments)], times=1, seed=0))
    return reply.failure.message if reply.failure else "; ".join(reply.values[0])
