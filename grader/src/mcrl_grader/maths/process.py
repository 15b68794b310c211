"""Keep one comparing process for this process, and start another when a limit ends it."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache

from mcrl.maths import Line
from mcrl_grader.maths.question import Mark, Question

CPU_SECONDS = 1.0
READY = True
GAVE_UP = Mark("review", "This is too involved to check within the limits on time and memory.")


class _Comparer:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self.process is None or self.process.poll() is not None:
            self.stop()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "mcrl_grader.maths.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # Sympy's choices can follow the order of a set.
                env={**os.environ, "PYTHONHASHSEED": "0"},
            )
        return self.process

    def stop(self) -> int | None:
        """End the process and return its exit status."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        with suppress(BrokenPipeError), process:
            pass
        return process.wait()

    def disown(self) -> None:
        """After a fork: the process is the parent's, and must see its input close with it."""
        if self.process is not None:
            for pipe in (self.process.stdin, self.process.stdout):
                # The raw file, since another thread may have held the buffer's lock.
                pipe.raw.close()  # type: ignore[union-attr]
            self.process.returncode = 0
        self.lock, self.process = threading.Lock(), None

    def ask(self, request: bytes) -> Mark:
        process = self.start()
        assert process.stdin and process.stdout
        reply = None
        try:
            process.stdin.write(request)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
            if reply is READY:
                reply = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError) as error:
            process.wait()
            status = self.stop()
            if reply is READY and sys.platform != "win32" and status == -signal.SIGPROF:
                return GAVE_UP
            command = " ".join(map(str, process.args))  # type: ignore[arg-type]
            raise RuntimeError(f"`{command}` ended with status {status}") from error
        except BaseException:
            # An unread reply would be taken for the next question's.
            self.stop()
            raise
        if not isinstance(reply, Mark):
            raise RuntimeError(f"The maths comparison failed:\n{reply}")
        return reply


_comparer = _Comparer()
atexit.register(_comparer.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_comparer.disown)


def warm_up() -> None:
    """Start the comparing process without waiting, so that it loads sympy beside other work."""
    with _comparer.lock:
        _comparer.start()


@lru_cache(maxsize=4096)
def mark(question: Question, lines: tuple[Line, ...]) -> Mark:
    """The mark for numbered lines of working, or for the one line of a final answer."""
    with _comparer.lock:
        return _comparer.ask(pickle.dumps((question, lines)))
