"""Handing a class's tasks to the workers that accept them, and seeing that none is lost."""

import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import chain, islice
from queue import Empty, SimpleQueue

import psutil
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm.addressing import get_address_host, resolve_address
from distributed.comm.core import CommClosedError

from mcrl_grader.engine.cluster import worker
from mcrl_grader.engine.job import Job, Task, suite_version
from mcrl_grader.errors import UserError
from mcrl_grader.records import Record

SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_REFRESHES = 1
_TASKS_PER_THREAD = 4


def grade_on_cluster(address: str, job: Job, tasks: Iterable[Task]) -> Iterator[Record]:
    waiting = iter(tasks)
    if (first := next(waiting, None)) is None:
        return
    try:
        _require_privacy(address)
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"Cannot use the Dask scheduler at {address}: {error}") from error
    with client:
        workers = _Workers(client, job)
        try:
            yield from _dispatch(client, workers, job, chain([first], waiting))
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise UserError(f"Lost the Dask scheduler at {address}. A rerun resumes.") from error
        finally:
            workers.release()


def _dispatch(
    client: Client, workers: "_Workers", job: Job, tasks: Iterator[Task]
) -> Iterator[Record]:
    running: dict[Future[Record], tuple[Task, set[str]]] = {}
    finished: SimpleQueue[Future[Record]] = SimpleQueue()
    again: list[Task] = []
    while True:
        workers.refresh()
        for future, (task, allowed) in list(running.items()):
            if allowed.isdisjoint(workers.threads):
                del running[future]
                future.cancel()
                again.append(task)
        room = max(0, _TASKS_PER_THREAD * sum(workers.threads.values()) - len(running))
        for task in (*again, *islice(tasks, room)):
            allowed = set(workers.threads)
            future = client.submit(worker.grade, workers.run, task, workers=allowed, pure=False)
            running[future] = task, allowed
            future.add_done_callback(finished.put)
        again = []
        if not running:
            return
        try:
            future = finished.get(timeout=_SECONDS_BETWEEN_REFRESHES)
            task, _ = running.pop(future)
        except (Empty, KeyError):
            continue
        try:
            # The worker that holds a result may die before it is fetched.
            yield future.result(timeout=30)
        except (worker.NotAccepted, TimeoutError):
            workers.start_over()
            again.append(task)
        except KilledWorker:
            yield job.ungraded(task.student, "grader_error", "Each worker that tried this died.")


class _Workers:
    """The workers that have accepted the job, as they come and go."""

    def __init__(self, client: Client, job: Job) -> None:
        self.run = secrets.token_hex(8)
        self.threads: dict[str, int] = {}
        self._client, self._job = client, job
        self._version = suite_version(job.course.assignment(job.assignment))
        self._refusals: dict[str, str] = {}
        self._next_refresh = 0.0

    def refresh(self) -> None:
        """Return once some worker has accepted the job."""
        deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
        while time.monotonic() >= self._next_refresh or not self.threads:
            self._next_refresh = time.monotonic() + _SECONDS_BETWEEN_REFRESHES
            present: dict[str, int] = self._client.nthreads()
            self._offer([name for name in present if name not in self.threads | self._refusals])
            self.threads = {name: n for name, n in present.items() if name not in self._refusals}
            if self.threads:
                return
            if present or time.monotonic() > deadline:
                raise UserError("The cluster has no worker that accepts the job. A rerun resumes.")
            time.sleep(_SECONDS_BETWEEN_REFRESHES)

    def start_over(self) -> None:
        self.threads = {}

    def release(self) -> None:
        if self._client.status != "running":
            return
        with suppress(OSError):
            self._client.run(worker.forget, self.run, workers=[*self.threads], on_error="ignore")

    def _offer(self, names: list[str]) -> None:
        if not names:
            return
        for name in names:
            _require_privacy(name)
        terms = self.run, self._job, self._version, self._job.course.authored_files()
        answers = self._client.run(worker.accept, *terms, workers=names, on_error="return")
        for name, refusal in answers.items():
            if refusal is not None:
                self._refusals[name] = str(refusal)
                print(f"The worker {name} refuses the work: {refusal}", file=sys.stderr)


def _require_privacy(address: str) -> None:
    if address.startswith("tls://"):
        return
    host = get_address_host(resolve_address(address))
    here = {entry.address for entries in psutil.net_if_addrs().values() for entry in entries}
    if host not in here:
        raise UserError(
            f"{address} would carry the seed and the students' work over the network unencrypted. "
            "Start the cluster with TLS and give its tls:// address (see docs/cluster.md)."
        )
