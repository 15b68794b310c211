"""Further inputs for an exercise, from the generators that its hidden checks replay."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import pytest

from mcrl.calls import every_argument, invoke
from mcrl_grader.api.checks import Check
from mcrl_grader.api.draw import Case, Draw
from mcrl_grader.api.examples import examples
from mcrl_grader.api.replay import Cases, Expected
from mcrl_grader.diagnosis.outcomes import Example
from mcrl_grader.sandbox.protocol import RNG, Env, Given, pack

_SIZES = (1, 2, 3, 3, 4, 5, 6, 6)
_AT_LEAST = 40  # draws for an exercise, where results can say as little as True or False
_MOST_LISTED = 40


class _NeedsAStudent(Exception):
    pass


class _Collector:
    """Stands in for the `student` fixture, and keeps what a check would call the function on."""

    def __init__(self) -> None:
        self.sources: list[tuple[Cases, Any, int, int]] = []
        self.listed: list[Case] = []

    def replay(
        self, generate: Any, reference: Any, *, cases: int = 32, longest: int = 300, **_: Any
    ) -> None:
        self.sources.append((generate, reference, cases, longest))

    def verify(self, generate: Any, judge: Any, **options: Any) -> None:
        self.replay(generate, None, **options)

    def prepare(self, make: Callable[[Draw], Any]) -> Any:
        return make(Draw.seeded(0))

    def call_each(self, cases: Sequence[Case], *_: Any, **__: Any) -> NoReturn:
        self.listed += cases[:: max(1, len(cases) // _MOST_LISTED)]
        raise _NeedsAStudent

    def __getattr__(self, name: str) -> NoReturn:
        raise _NeedsAStudent


def examples_of(checks: Sequence[Check], more: Sequence[Example] = ()) -> dict[bytes, Example]:
    """By their packed arguments, smallest first. They are the same at every seed."""
    collector = _Collector()
    for check in checks:
        with suppress(_NeedsAStudent, pytest.skip.Exception):
            check.test(student=collector)
    found = [*more, *map(Example, collector.listed)]
    rounds = max(1, _AT_LEAST // max(1, len(_SIZES) * len(collector.sources)))
    for number, (generate, reference, count, longest) in enumerate(collector.sources):
        if not callable(generate):  # a Hypothesis strategy
            found += [_example(case, reference) for case in examples(generate, 0, count).values()]
            continue
        sizes = [min(size, longest) for size in _SIZES * rounds] if count > 4 else [min(4, longest)]
        for draw, size in enumerate([*sizes, longest]):
            found.append(_example(generate(Draw.seeded(1000 * number + draw, size)), reference))
    packed = {
        pack(tuple(example.case.values())): example
        for example in found
        if not any(map(_is_random, every_argument(example.case.values())))
    }
    return {key: packed[key]._replace(size=len(key)) for key in sorted(packed, key=len)}


def _is_random(argument: Any) -> bool:
    return argument is RNG or isinstance(argument, Env | Given)


def _example(case: Case, reference: Any) -> Example:
    expected = reference and invoke(reference, [*case.values()])
    if isinstance(expected, Expected):
        return Example(
            case, scale=1.0 if expected.scale is None else expected.scale, blank=expected.blank
        )
    return Example(case)
