"""The comparing process. It is sent trees and questions, and runs nothing of a student's.

It ends when its input closes, so it outlives its parent by one bounded comparison at most.
"""

import gc
import pickle
import signal
import sys
import traceback

from mcrl_grader.maths.process import CPU_SECONDS, GAVE_UP, READY

MEMORY_BYTES = 1 << 30
QUESTION_CPU_SECONDS = 30


def _limit_cpu(seconds: float) -> None:
    # SIGPROF's default action ends the process even in the middle of a big multiplication.
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _reply(value: object) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def serve() -> None:
    gc.set_threshold(50_000)  # importing sympy makes many containers, and hardly any garbage
    from mcrl_grader.maths.marking import marker

    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if hard == resource.RLIM_INFINITY or hard > MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    gc.freeze()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        question, lines = pickle.load(sys.stdin.buffer)
        try:
            _limit_cpu(QUESTION_CPU_SECONDS)
            prepared = marker(question)
            _reply(READY)
            _limit_cpu(CPU_SECONDS)
            try:
                mark = prepared.mark(lines)
            except (MemoryError, RecursionError):
                mark = GAVE_UP
            _limit_cpu(0)
            _reply(mark)
        except Exception:
            _limit_cpu(0)
            _reply(traceback.format_exc())


if __name__ == "__main__":
    serve()
