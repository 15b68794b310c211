"""Checking a saved file in another process, so that no loop or crash takes this one with it."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from mcrl.checking.misplaced import with_misplaced_answers
from mcrl.checking.packs import Pack, Problem, pack_for, read_work
from mcrl.checking.results import SECONDS, Result
from mcrl.submission import Cell

_GRACE = 2  # seconds for the worker to report a timeout itself, with the line


class Worker:
    """A process for one check. A `warm` one imports what checks need before it is asked."""

    def __init__(self, pack: Pack, *, warm: bool = False) -> None:
        command = [sys.executable, "-P", "-m", "mcrl.checking.worker"]
        self._process = subprocess.Popen(
            [*command, str(pack.kit), pack.name, *(["warm"] if warm else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1"},
        )
        self._events: SimpleQueue[list[Any] | None] = SimpleQueue()
        self.ready = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if event := json.loads(line):
                    self._events.put(event)
                self.ready.set()
        self._events.put(None)
        self.ready.set()

    def run(
        self, cells: list[Cell], wanted: list[str], done: dict[str, Result], seconds: float
    ) -> bool:
        """Add results to `done`. False if the process ended before the last of them."""
        assert self._process.stdin
        self.ready.wait()
        with suppress(OSError), self._process.stdin as job:
            job.write(json.dumps([cells, wanted, [*done.values()], seconds]).encode() + b"\n")
        running, before = None, len(done)
        try:
            while event := self._events.get(timeout=seconds + _GRACE if running else None):
                if event[0] == "end":
                    return True
                running = Result(*event[1])
                if event[0] == "done":
                    done[running.name] = running
                    running = None
        except Empty:
            assert running
            problem = f"It was still running after {seconds:g} s, in one very long calculation."
            done[running.name] = running._replace(status="timeout", problem=problem)
            return False
        if running:
            problem = (
                f"Python itself stopped (exit code {self._process.wait()}). Look for os._exit, "
                "a list that grows without end, or very deep recursion."
            )
            done[running.name] = running._replace(status="crashed", problem=problem)
        if len(done) == before:
            raise Problem("The checks could not start. Set the kit up again, as its README says.")
        return False

    def close(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()


def check_cells(
    pack: Pack,
    cells: list[Cell],
    exercise: str | None = None,
    seconds: float = SECONDS,
    worker: Worker | None = None,
) -> list[Result]:
    wanted, finished = pack.select(exercise), False
    done: dict[str, Result] = {}
    while not finished and not done.keys() >= set(wanted):
        worker = worker or Worker(pack)
        try:
            finished = worker.run(cells, wanted, done, seconds)
        finally:
            worker.close()
            worker = None
    return with_misplaced_answers(pack, [done[name] for name in wanted], lambda: cells)


def check_file(
    file: Path, exercise: str | None = None, seconds: float = SECONDS
) -> tuple[Pack, list[Result]]:
    cells = read_work(file)
    pack = pack_for(file, cells)
    return pack, check_cells(pack, cells, exercise, seconds)
