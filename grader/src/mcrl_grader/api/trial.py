"""The state behind the `student` fixture: one check's run, and what a whole class shares."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from mcrl.variants import Variant
from mcrl_grader.api.checks import Check
from mcrl_grader.api.statistics import Look, Threshold
from mcrl_grader.records import ExerciseResult
from mcrl_grader.sandbox.session import Session

T = TypeVar("T")


@dataclass
class Shared:
    """The same for every submission. What one adds only saves the others time."""

    secret: int
    level: float  # of each statistical test
    prepared: dict[Hashable, Any] = field(default_factory=dict)
    cleared: set[Hashable] = field(default_factory=set)  # walks that were found right
    helper_results: dict[Hashable, Any] = field(default_factory=dict)  # by the call
    looks: dict[tuple[str, int], Look | Threshold] = field(default_factory=dict)

    def seed(self, *labels: Hashable) -> int:
        """Student code sees some of these, so none may reveal the secret."""
        return _hashed(self.secret, *labels)


@lru_cache(maxsize=4096, typed=True)
def _hashed(*labels: Hashable) -> int:
    return int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()[:15])


@dataclass
class Trial:
    check: Check
    session: Session
    shared: Shared
    variant: Variant
    so_far: ExerciseResult  # of the checks before this one
    explain: bool = True  # whether to spend time on a better message
    second_look: bool = False
    uses: Counter[str] = field(default_factory=Counter)  # seeds that were drawn, by purpose
    tests_made: int = 0

    @property
    def wants_example(self) -> bool:
        """Shrinking is slow, and one small example of an exercise's mistake is enough."""
        return self.explain and not any(check.example for check in self.so_far.checks)

    @property
    def has_failed(self) -> bool:
        """Whether the exercise has already lost marks, so that only partial credit is at stake."""
        return any(check.status != "passed" for check in self.so_far.checks)

    def seed(self, purpose: str) -> int:
        """The next seed for `purpose`."""
        self.uses[purpose] += 1
        return self.shared.seed(self.check.name, self.second_look, purpose, self.uses[purpose])

    def next_test(self) -> tuple[str, int]:
        """Take one of the check's shares of the false-fail budget, and name it."""
        self.tests_made += 1
        if self.tests_made > self.check.random_tests:
            raise RuntimeError(
                f"{self.check.name} makes more tests than its random_tests says. In its @check, "
                "set that to the most calls that it makes of `follow` and the `expect_` methods."
            )
        return self.check.name, self.tests_made

    def once(self, source: object, make: Callable[[int], T]) -> T:
        """`make(seed)`, kept for the rest of the class under the name of its `source`."""
        seed = self.seed(getattr(source, "__qualname__", ""))
        if seed not in self.shared.prepared:
            self.shared.prepared[seed] = make(seed)
        return self.shared.prepared[seed]  # type: ignore[no-any-return]
