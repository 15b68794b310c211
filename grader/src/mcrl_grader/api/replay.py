"""Judging a function on generated cases, and finding a small one to show when it fails."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from mcrl.calls import invoke
from mcrl.values import difference, plain
from mcrl_grader.api import caps
from mcrl_grader.api.draw import Case, Draw
from mcrl_grader.api.examples import examples, shrink
from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.trial import Trial
from mcrl_grader.errors import CodeRaised, Wrong
from mcrl_grader.sandbox.protocol import pack
from mcrl_grader.sandbox.requests import Call
from mcrl_grader.sandbox.session import Stopped

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")
Cases: TypeAlias = "Callable[[Draw], Case] | SearchStrategy[Case]"

READABLE_SIZE = 6
_MOST_CHOICES_TO_SHRINK = 100  # Hypothesis takes seconds over more
_TRIES_TO_FAIL_AGAIN = 12


@dataclass(frozen=True)
class Expected:
    """What a reference may return to say how its value is compared.

    Rounding error is allowed relative to the value or `scale`, whichever is larger: give the size
    of the terms that may cancel in it. Entries that are absent from a table count as `blank`.
    Results that `are_weights` span many powers of ten, so even six decimal places are too few.
    """

    value: Any
    scale: float | None = None
    blank: float = 0.0
    are_weights: bool = False

    def difference(self, got: Any) -> str | None:
        if got == self.value:  # as for most right work, and much quicker to find out
            return None
        return difference(
            self.value, got, blank=self.blank, scale=self.scale, are_weights=self.are_weights
        )


@dataclass(frozen=True)
class Prepared:
    seed: int
    draw: Draw | None  # none for an example of a strategy
    case: Case
    packed: bytes
    expected: Expected


@dataclass(frozen=True)
class Replay:
    trial: Trial
    generate: Cases
    reference: Callable[..., Any] | None
    judge: Callable[[Prepared, Any], str | None]
    returns: Any

    def run(self, count: int, longest: int, past_caps: bool = False) -> None:
        if past_caps and not callable(self.generate):
            raise TypeError("`past_caps` needs a function of a `Draw`, as a strategy has no size")
        cases = self.trial.once(self.generate, lambda seed: self._cases(seed, count, longest))
        found = self._first_failure(cases)
        if found:
            case, wrong = found
            if self.trial.explain:
                # The verdict is in. Looking for a better example must not change it.
                with suppress(Stopped):
                    wrong = self._explained(case, wrong)
            raise wrong
        if past_caps:
            caps.past_caps(
                self.trial, lambda trial, size: replace(self, trial=trial).run(1, size), longest
            )

    def _cases(self, seed: int, count: int, longest: int) -> list[Prepared]:
        """The smallest come first."""
        cases = []
        if callable(self.generate):
            for each, size in enumerate(_sizes(count, longest), seed):
                draw = Draw.seeded(each, size)
                cases.append(self._prepare(self.generate(draw), each, draw))
        else:
            found = examples(self.generate, seed, count)
            cases = [self._prepare(case, each) for each, case in found.items()]
        distinct = {case.packed: case for case in cases}
        return sorted(distinct.values(), key=lambda case: len(case.packed))

    def _prepare(self, case: Case, seed: int = 0, draw: Draw | None = None) -> Prepared:
        packed = pack(tuple(case.values()))
        value = self.reference and invoke(self.reference, [*case.values()])
        expected = value if isinstance(value, Expected) else Expected(value)
        return Prepared(seed, draw, case, packed, replace(expected, value=plain(expected.value)))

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
        return case, CodeRaised(message, example=case.case)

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

        def fails(simpler: Case) -> bool:
            found = self._alone(self._prepare(simpler))
            if found:
                failures.append(found)
            return found is not None

        if self.trial.wants_example:
            self._shrink(case, fails)
        return min(reversed(failures), key=lambda failure: len(failure[0].packed))[1]

    def _shrink(self, case: Prepared, fails: Callable[[Case], bool]) -> None:
        if not callable(self.generate):
            shrink(self.generate, [case.seed], fails)
            return
        assert case.draw
        if case.draw.size > READABLE_SIZE and case.draw.choices_made <= _MOST_CHOICES_TO_SHRINK:
            # Hypothesis cannot be handed our case, so it first finds one of that size for itself.
            seeds = range(case.seed, case.seed + _TRIES_TO_FAIL_AGAIN)
            shrink(_as_strategy(self.generate, case.draw.size), seeds, fails)


def for_all(
    trial: Trial, strategy: "SearchStrategy[T]", holds: Callable[[T], None], count: int
) -> None:
    """Raise what `holds` raises on the simplest example that it can be made to fail on."""
    failures: list[Wrong | AssertionError] = []

    def fails(example: T) -> bool:
        try:
            holds(example)
        except (Wrong, AssertionError) as failure:
            failures.append(failure)
            return True
        return False

    for seed, example in trial.once(holds, lambda seed: examples(strategy, seed, count)).items():
        if fails(example):
            if trial.wants_example:
                with suppress(Stopped):
                    shrink(strategy, [seed], fails)
            raise failures[-1]


def _sizes(count: int, longest: int) -> Iterable[int]:
    """Mostly tiny ones, then a few that grow to `longest`."""
    small, growing = min(longest, READABLE_SIZE), max(1, count // 8)
    yield from (1 + small * rung // (count - growing) for rung in range(count - growing))
    yield from (round(small * (longest / small) ** (n / growing)) for n in range(1, growing + 1))


def _as_strategy(generate: Callable[[Draw], Case], size: int) -> "SearchStrategy[Case]":
    from hypothesis import strategies as st

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        return generate(Draw(lambda low, high: draw(st.integers(low, high)), size))

    return cases()
