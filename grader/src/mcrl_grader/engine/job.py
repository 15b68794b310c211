"""The unit of work that every pool runs, on this machine or another."""

import hashlib
import platform
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mcrl_grader.course.layout import Assignment, Course, files_in, product_files
from mcrl_grader.records import Record, RecordStatus

if TYPE_CHECKING:
    from mcrl_grader.engine.grader import Grader
    from mcrl_grader.sandbox.launcher import Launcher

_LIBRARIES = ("gymnasium", "hypothesis", "mpmath", "numpy", "scipy", "sympy")


class Task(NamedTuple):
    student: str
    filename: str
    data: bytes


@dataclass(frozen=True)
class Job:
    """Everything but the submission that decides a grade."""

    course: Course
    assignment: str
    seed: int
    trusted: bool = False

    def grader(self, launcher: "Launcher | None" = None) -> "Grader":
        from mcrl_grader.engine.grader import Grader

        return Grader(
            self.course, self.assignment, self.seed, trusted=self.trusted, launcher=launcher
        )

    def ungraded(self, student: str, status: RecordStatus, message: str) -> Record:
        return Record.ungraded(student, self.assignment, self.max_score, status, message)

    @cached_property
    def max_score(self) -> float:
        from mcrl_grader.engine.suite import load_suite

        return load_suite(self.course, self.assignment).max_score

    @cached_property
    def fingerprint(self) -> bytes:
        settings = self.course.settings
        deciding = (
            settings.limits,
            settings.variants,
            settings.extra_imports,
            settings.of(self.assignment).scheme,
        )
        suite = suite_version(self.course.assignment(self.assignment))
        return hashlib.sha256(repr((suite, self.seed, deciding)).encode()).digest()


class Pool(Protocol):
    def __call__(self, job: Job, tasks: Iterable[Task]) -> Iterator[Record]:
        """One record for each task, in any order, reading only a few tasks ahead."""


def suite_version(assignment: Assignment) -> str:
    """A digest of all the code that grades this assignment, with Python's and the libraries'."""
    files = product_files().union(files_in(assignment.folder))
    digests = sorted(hashlib.sha256(p.read_bytes()).digest() for p in (*files, assignment.source))
    return hashlib.sha256(b"".join(digests) + repr(library_versions()).encode()).hexdigest()


def library_versions() -> dict[str, str]:
    """The versions of what a verdict depends on besides our own code."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
