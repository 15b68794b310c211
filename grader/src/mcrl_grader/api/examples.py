"""Examples from a Hypothesis strategy, and the shrinking of one that fails.

Hypothesis's own search depends on which modules are loaded, so two workers could differ. Here each
example is decoded from seeded bytes by `fuzz_one_input`, which depends on nothing else.
"""

import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")

MAX_SHRINK_STEPS = 100
_ENTROPY_BYTES = 8192  # the most that Hypothesis reads for one example
_TRIES_PER_EXAMPLE = 20  # since a strategy may filter


class _EnoughSteps(BaseException):
    """Hypothesis would take any `Exception` for a failure, and shrink that too."""


def examples(strategy: "SearchStrategy[T]", seed: int, count: int) -> dict[int, T]:
    """`count` examples, by the seed that gives each."""
    drawn: list[T] = []
    found: dict[int, T] = {}
    fuzz = _test(strategy, drawn.append).hypothesis.fuzz_one_input
    for each in range(seed, seed + count * _TRIES_PER_EXAMPLE):
        if fuzz(_entropy(each)) is not None:
            found[each] = drawn[-1]
        if len(found) == count:
            return found
    raise ValueError(f"{strategy!r} is too large, or filters out too much, to give examples")


def shrink(strategy: "SearchStrategy[T]", seeds: Iterable[int], fails: Callable[[T], bool]) -> None:
    """From the first of the seeds' examples that fails, offer `fails` ever simpler ones."""
    from hypothesis.errors import Flaky

    steps = iter(range(MAX_SHRINK_STEPS))
    errors: list[BaseException] = []

    def passes(example: T) -> None:
        if next(steps, None) is None:
            raise _EnoughSteps
        try:
            failed = fails(example)
        except BaseException as error:
            errors.append(error)
            raise _EnoughSteps from error
        if failed:
            raise AssertionError

    test = _test(strategy, passes)
    with suppress(AssertionError, Flaky, _EnoughSteps):
        try:
            for seed in seeds:
                test.hypothesis.fuzz_one_input(_entropy(seed))
        except AssertionError:
            test()  # takes the failure from the database, and shrinks it
    if errors:
        raise errors[0]


def _entropy(seed: int) -> bytes:
    return random.Random(seed).randbytes(_ENTROPY_BYTES)


def _test(strategy: "SearchStrategy[T]", body: Callable[[T], None]) -> Any:
    from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
    from hypothesis.database import InMemoryExampleDatabase

    @settings(
        database=InMemoryExampleDatabase(),
        derandomize=False,  # which is the default under CI, and would drop the database
        deadline=None,
        phases=(Phase.reuse, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @seed(0)
    @given(strategy)
    def test(example: T) -> None:
        body(example)

    return test
