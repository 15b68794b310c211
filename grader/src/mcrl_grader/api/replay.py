"""Judging a function on generated cases, and finding a small one to show when it fails."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mcrl.values import difference, plain
from mcrl_grader.api.draw import Case, Draw, shrink
from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import Wrong
from mcrl_grader.sandbox.protocol import pack
from mcrl_grader.sandbox.requests import Call
from mcrl_grader.sandbox.session import Stopped

READABLE_SIZE = 6


class Raised(Wrong):
    """The student's code raised an exception."""


@dataclass(frozen=True)
class Expected:
    """What a reference may return to say how its value is compared.

    Rounding error is allowed relative to the value or `scale`, whichever is larger: give the size
    of the terms that may cancel in it. Entries that are absent from a table count as `blank`.
    """

    value: Any
    scale: float = 1.0
    blank: float = 0.0

    def difference(self, got: Any) -> str | None:
        return difference(self.value, got, blank=self.blank, scale=self.scale)


@dataclass(frozen=True)
class Prepared:
    draw: Draw
    case: Case
    packed: bytes
    expected: Expected


@dataclass(frozen=True)
class Replay:
    trial: Trial
    generate: Callable[[Draw], Case]
    reference: Callable[..., Any] | None
    judge: Callable[[Prepared, Any], str | None]
    returns: Any

    def run(self, count: int, longest: int) -> None:
        cases = self.trial.once(self.generate, lambda seed: self._ladder(seed, count, longest))
        found = self._first_failure(cases)
        if found:
            case, wrong = found
            if self.trial.explain:
                # The verdict is in. Looking for a better example must not change it.
                with suppress(Stopped):
                    wrong = self._explained(case, wrong)
            raise wrong

    def _ladder(self, seed: int, count: int, longest: int) -> list[Prepared]:
        """Mostly tiny cases, then a few that grow to `longest`; the smallest come first."""
        small, growing = min(longest, READABLE_SIZE), max(1, count // 8)
        sizes = [1 + small * rung // (count - growing) for rung in range(count - growing)]
        sizes += [round(small * (longest / small) ** (n / growing)) for n in range(1, growing + 1)]
        cases = (self._prepare(Draw.seeded(seed + n, size)) for n, size in enumerate(sizes))
        distinct = {case.packed: case for case in cases}
        return sorted(distinct.values(), key=lambda case: len(case.packed))

    def _prepare(self, draw: Draw) -> Prepared:
        case = self.generate(draw)
        packed = pack(tuple(case.values()))
        value = self.reference and self.reference(*case.values())
        expected = value if isinstance(value, Expected) else Expected(value)
        return Prepared(draw, case, packed, replace(expected, value=plain(expected.value)))

    def _first_failure(self, cases: list[Prepared]) -> tuple[Prepared, Wrong] | None:
        packed = [case.packed for case in cases]
        reply = self.trial.session.request(Call(packed, 1, self.trial.seed("rng")))
        for case, value in zip(cases, reply.values, strict=False):
            try:
                problem = self.judge(case, shaped([value], self.returns)[0])
            except Wrong as wrong:
                problem = str(wrong)
            if problem:
                expected = {"expected": case.expected.value} if self.reference else {}
                example = case.case | expected | {"got": value}
                return case, Wrong(problem[0].upper() + problem[1:], example=example)
        if len(reply.values) >= len(cases):
            return None
        case = cases[len(reply.values)]
        message = reply.failure.message if reply.failure else "The call gave no result."
        return case, Raised(message, example=case.case)

    def _alone(self, case: Prepared) -> tuple[Prepared, Wrong] | None:
        self.trial.session.reload()
        return self._first_failure([case])

    def _explained(self, case: Prepared, wrong: Wrong) -> Wrong:
        if not self._alone(case):
            return Wrong(
                "This input gets the right result on a first call, but not after other calls. "
                "Something is kept between calls, such as a global or a mutable default argument.",
                example=wrong.example,
            )
        failures = [(case, wrong)]

        def fails(draw: Draw) -> bool:
            found = self._alone(self._prepare(draw))
            failures.extend([found] if found else [])
            return found is not None

        # Shrinking is slow, and one small example of a mistake is enough.
        has_example = any(check.example for check in self.trial.so_far.checks)
        if case.draw.size > READABLE_SIZE and not has_example:
            shrink(case.draw, fails)
        return min(reversed(failures), key=lambda failure: len(failure[0].packed))[1]
