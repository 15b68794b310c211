"""Grading on this machine's cores."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, nullcontext
from itertools import islice
from typing import TYPE_CHECKING

from mcrl_grader.engine.job import Job, Task
from mcrl_grader.records import Record
from mcrl_grader.sandbox.launcher import WarmServer, launcher_for

if TYPE_CHECKING:
    from mcrl_grader.engine.grader import Grader

_IN_HAND = 4  # tasks for each worker, so that none waits while a record is stored

_grader: "Grader | None" = None
_server: WarmServer | None = None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def grade_locally(job: Job, tasks: Iterable[Task], workers: int) -> Iterator[Record]:
    """If a worker dies, what the pool had in hand is tried again, one task at a time."""
    waiting = iter(tasks)
    while True:
        with _loaded_for_workers(job) if workers > 1 else nullcontext():
            suspects = yield from _grade_until_broken(job, waiting, workers)
        if not suspects:
            return
        for task in suspects:
            if (yield from _grade_until_broken(job, iter([task]), 1)):
                yield job.ungraded(task.student, "grader_error", "The grading process died twice.")


@contextmanager
def _loaded_for_workers(job: Job) -> Iterator[None]:
    """The suite and a server load once and side by side. Workers that fork get copies of both."""
    global _server
    with closing(launcher_for(job.course, job.assignment)) as launcher:
        from mcrl_grader.engine.suite import load_suite

        load_suite(job.course, job.assignment)
        _server = launcher if isinstance(launcher, WarmServer) else None
        try:
            yield
        finally:
            _server = None


def _grade_until_broken(
    job: Job, tasks: Iterator[Task], workers: int
) -> Generator[Record, None, list[Task]]:
    pool = worker_pool(workers)
    running: dict[Future[Record], Task] = {}
    suspects: list[Task] = []
    try:
        while True:
            room = 0 if suspects else _IN_HAND * workers - len(running)
            for task in islice(tasks, room):
                try:
                    running[pool.submit(_grade, job, task)] = task
                except BrokenProcessPool:
                    suspects.append(task)
            if not running:
                return suspects
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    suspects.append(task)
                else:
                    yield future.result()
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)


def worker_pool(workers: int, start: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Processes that each call `start` once, and exit when this one is killed or interrupted."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    return ProcessPoolExecutor(workers, context, _start_worker, (start,))


def _start_worker(start: Callable[[], None] | None) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    # Decoding replies makes many containers, and each collection would scan the libraries.
    gc.freeze()
    gc.set_threshold(50_000)
    if start:
        start()


def _grade(job: Job, task: Task) -> Record:
    global _grader
    if not _grader:
        _grader = job.grader(_server.forked() if _server else None)
    return _grader.grade(*task)
