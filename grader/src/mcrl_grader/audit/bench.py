"""Grading many simulated submissions to one assignment, on every core."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import msgspec
import psutil

from mcrl_grader.api.statistics import BUDGET, Look, Threshold
from mcrl_grader.api.trial import Shared
from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import Limits, Variants
from mcrl_grader.engine.grader import Grader
from mcrl_grader.engine.pool import worker_pool
from mcrl_grader.progress import with_progress
from mcrl_grader.records import ExerciseResult


@dataclass(frozen=True)
class Grading:
    text: str
    exercises: tuple[str, ...]
    seed: int
    limits: Limits | None = None  # none: the course's
    budget: float = BUDGET
    student: str = "s001"
    variants_key: str = ""
    explain: bool = False
    measure: bool = False  # whether to report the time and the statistical tests


@dataclass
class Graded:
    results: dict[str, ExerciseResult] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # by exercise, why it has no result
    cpu_seconds: float = 0
    looks: dict[tuple[str, int], Look | Threshold] = field(default_factory=dict)


class _Graders:
    """One process's graders: one for each memory limit, which is fixed when a grader starts."""

    def __init__(self, course: Course, name: str) -> None:
        self._course, self._name = course, name
        self._by_memory: dict[int, Grader] = {}
        self._shared = Shared(0, 0)

    def grade(self, grading: Grading) -> Graded:
        grader = self._grader_for(grading)
        before = _cpu_of_ended_submissions() if grading.measure else 0
        record = grader.grade(
            grading.student,
            f"{self._name}.py",
            grading.text.encode(),
            only=grading.exercises,
            explain=grading.explain,
        )
        outcome = Graded(record.exercises)
        if grading.measure:
            outcome.cpu_seconds = _cpu_of_ended_submissions() - before
            outcome.looks = dict(grader.shared.looks)
        if record.status != "graded" and len(grading.exercises) > 1:
            for exercise in grading.exercises:
                alone = self.grade(replace(grading, exercises=(exercise,)))
                outcome.results |= alone.results
                outcome.faults |= alone.faults
        if record.status != "graded" and not outcome.faults:
            outcome.faults = dict.fromkeys(grading.exercises, f"{record.status}\n{record.message}")
            outcome.results = {}
        return outcome

    def close(self) -> None:
        for grader in self._by_memory.values():
            grader.close()

    def _grader_for(self, grading: Grading) -> Grader:
        limits = grading.limits or self._course.settings.limits
        settings = msgspec.structs.replace(
            self._course.settings, limits=limits, variants=Variants(grading.variants_key)
        )
        course = replace(self._course, settings=settings)
        if limits.memory_mb not in self._by_memory:
            self._by_memory[limits.memory_mb] = Grader(course, self._name, 0, trusted=True)
        grader = self._by_memory[limits.memory_mb]
        level = grading.budget / max(1, grader.suite.random_tests)
        if (self._shared.secret, self._shared.level) != (grading.seed, level):
            self._shared = Shared(grading.seed, level)
        grader.course, grader.shared = course, self._shared
        return grader


def _cpu_of_ended_submissions() -> float:
    """They are children of this process, or of a server that it started."""
    own = psutil.Process()
    return sum(sum(parent.cpu_times()[2:4]) for parent in (own, *own.children()))


_graders: _Graders


def _start_worker(course: Course, name: str) -> None:
    global _graders
    _graders = _Graders(course, name)


def _grade(grading: Grading) -> Graded:
    return _graders.grade(grading)


class Bench:
    def __init__(self, course: Course, name: str, jobs: int) -> None:
        self.course, self.name = course, name
        self._graders, self._pool = _Graders(course, name), None
        if jobs > 1:
            self._pool = worker_pool(jobs, partial(_start_worker, course, name))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._graders.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def run(self, label: str, gradings: Sequence[Grading], together: int = 1) -> Iterator[Graded]:
        """Outcomes in order. Neighbours with one seed share their cases if they run `together`."""
        outcomes: Iterator[Graded] = map(self._graders.grade, gradings)
        if self._pool:
            outcomes = self._pool.map(_grade, gradings, chunksize=together)
        return with_progress(outcomes, f"{self.name}, {label}", len(gradings))
