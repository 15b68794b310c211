"""The `student` fixture: the only way from a suite to a student's work."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mcrl.calls import every_argument
from mcrl.following.draws import Deck
from mcrl.values import plain, show
from mcrl.variants import Variant
from mcrl_grader.api import following, sampling, statistics
from mcrl_grader.api.checks import LookAgain
from mcrl_grader.api.draw import Case, Draw
from mcrl_grader.api.figures import figure_to_review
from mcrl_grader.api.given import verified_runs
from mcrl_grader.api.replay import Cases, Raised, Replay, for_all
from mcrl_grader.api.shapes import Number, shaped
from mcrl_grader.api.trace import Run, verified
from mcrl_grader.api.trial import Trial
from mcrl_grader.course.rubric import Rubric
from mcrl_grader.errors import NeedsReview, Wrong
from mcrl_grader.sandbox.protocol import TOO_LARGE, Env, Given, Reply, pack
from mcrl_grader.sandbox.requests import Call, ListNumbers, Read, Stack
from mcrl_grader.sandbox.session import Stopped

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")
MAX_WRITTEN_ANSWER = 10_000
_LEAST_CAP, _LARGEST_CAP = 5, 10_000  # a small number may be a factor, as in `20 * len(states)`
_PAST_CAPS = (1100, 2200, 5500, 11_000)  # a few sizes, so that a class shares their cases


class Student:
    """One student's answer to the exercise under check. Methods raise `Wrong` when it is.

    Arguments are given by name and passed by position; `RNG` and `Env` stand for a generator and
    an environment. Results are plain data, with lists for tuples. `returns` names a type such as
    `dict[AnyState, Number]` that they must fit: give it whenever the suite looks inside a result.
    """

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        trial.session.reseed(trial.seed("globals"))

    @property
    def variant(self) -> Variant:
        """This student's numbers, which are the chapter's unless variants are on."""
        return self._trial.variant

    def prepare(self, make: Callable[[Draw], T]) -> T:
        """`make(draw)`, computed once for the class. It must not depend on the student."""
        return self._trial.once(make, lambda seed: make(Draw.seeded(seed)))

    def value(self, returns: Any = Any) -> Any:
        """The value of an exercise that is a variable."""
        reply = self._trial.session.request(Read())
        return self._values(reply, [{}], 1, returns)[0]

    def call(self, *, returns: Any = Any, **case: Any) -> Any:
        return self.call_each([case], returns)[0]

    def call_each(self, cases: Sequence[Case], returns: Any = Any) -> list[Any]:
        return self._values(self._request(cases, 1), cases, 1, returns)

    def sample(self, times: int, /, *, returns: Any = Any, **case: Any) -> list[Any]:
        """The results of many calls with the same arguments and one running generator."""
        return self._values(self._request([case], times), [case], times, returns)

    def drive(self, times: int = 1, /, *, returns: Any = Any, **case: Any) -> list[Run]:
        """Like `sample`, with what each call did in its one `Env` or `Given` argument."""
        arguments = every_argument(case.values())
        recording = {pack((each,)): each for each in arguments if isinstance(each, Env | Given)}
        if len(recording) != 1:
            raise TypeError("`drive` needs exactly one Env or Given among its arguments")
        (env,), seed = recording.values(), self._trial.seed("rng")
        reply = self._request([case], times, seed)
        values = self._values(reply, [case], times, returns)
        if len(reply.traces) != times:
            raise Wrong("The environment's record is missing.")
        if isinstance(env, Given):
            return verified_runs(self._trial.session, env, seed, values, reply.traces)
        return [Run(v, verified(trace, env)) for v, trace in zip(values, reply.traces, strict=True)]

    def replay(
        self,
        generate: Cases,
        reference: Callable[..., Any],
        *,
        cases: int = 32,
        longest: int = 300,
    ) -> None:
        """On generated cases, the result equals `reference(*arguments)` to rounding error."""
        Replay(
            self._trial, generate, reference, lambda case, got: case.expected.difference(got), Any
        ).run(cases, longest)

    def verify(
        self,
        generate: Cases,
        judge: Callable[[Case, Any], str | None],
        *,
        returns: Any = Any,
        cases: int = 32,
        longest: int = 300,
    ) -> None:
        """On generated cases, `judge(case, result)` names no problem."""
        Replay(self._trial, generate, None, lambda case, got: judge(case.case, got), returns).run(
            cases, longest
        )

    def for_all(
        self, strategy: "SearchStrategy[T]", holds: Callable[[T], None], *, cases: int = 8
    ) -> None:
        """`holds(example)` raises nothing. Use it for a property that takes several calls."""
        for_all(self._trial, strategy, holds, cases)

    def expectation(
        self,
        outcomes: Sequence[tuple[float, Case]],
        measure: Callable[[Any], ArrayLike],
        returns: Any = Any,
    ) -> Any:
        """The exact mean of `measure(result)` over every (probability, case) that can occur."""
        results = self.call_each([case for _, case in outcomes], returns)
        chances = np.array([chance for chance, _ in outcomes])
        return (chances @ np.array([measure(result) for result in results], dtype=float)).tolist()

    def follow(
        self,
        case: Case,
        read: following.Read,
        *,
        returns: Any = Any,
        deck: Deck | None = None,
        stack: Stack | None = None,
        most: int = 2000,
    ) -> bool:
        """Over every path of the call's draws, each `Decision` in `read(run)` has its law.

        False if that could not be settled within `most` paths: then use `expect_events`. A `deck`
        replaces the student's helper that draws a card, and a `stack` fixes what it deals.
        """
        return following.follow(self._trial, case, read, returns, deck, stack, most)

    def deal(
        self, deck: Deck, stacks: Sequence[tuple[Case, Stack]], *, as_proof: bool = False
    ) -> list[following.Dealt | None]:
        """Call each case with its stack of cards. None where anything else was left to chance.

        Before failing work for such a result, see that it comes again `as_proof`.
        """
        return following.deal(self._trial, deck, stacks, as_proof)

    def expect_events(
        self,
        sample: Callable[[int], list[sampling.Event]],
        *,
        effect: float = sampling.EFFECT,
        one_run: bool = False,
    ) -> None:
        """The events in `sample(size)` have their chances, to within `effect` of all the trials.

        It is called with growing sizes, on a clock of its own. With `one_run` its samples are not
        pooled, since a learner that seeds its own generator repeats itself.
        """
        sampling.expect_events(self._trial, sample, effect, one_run)

    def past_caps(self, outlast: Callable[["Student", int], object]) -> None:
        """If the code names a number that could cap a length, call `outlast(student, size)`.

        The size is past that number, and at least 1,100. Running out of time, memory or stack at
        such a size costs nothing, since the tasks do not ask for it: 1,100 is then tried instead.
        """
        trial = self._trial
        numbers = self._values(trial.session.request(ListNumbers()), [{}], 1, list[int])[0]
        if not (caps := [number for number in numbers if _LEAST_CAP <= number <= _LARGEST_CAP]):
            return
        past = next(size for size in _PAST_CAPS if size >= 1.05 * max(caps) or size > _LARGEST_CAP)
        for size in dict.fromkeys((past, _PAST_CAPS[0])):
            # What is prepared for one size is kept under a name of its own.
            check = replace(trial.check, name=f"{trial.check.name} at {size}")
            try:
                with suppress(Stopped), trial.session.own_clock():
                    outlast(Student(replace(trial, check=check, explain=False)), size)
                    return
            except Raised as error:
                if not str(error).startswith(("RecursionError", TOO_LARGE)):
                    raise

    def samples(self, count: int) -> int:
        """How many to draw for a statistical test: `count`, or more on the second look."""
        return count * statistics.SECOND_LOOK if self._trial.second_look else count

    def expect_law(
        self, what: str, seen: Iterable[Any], law: Mapping[Any, float] | Callable[[Any], ArrayLike]
    ) -> None:
        """`seen` are independent draws from `law`, and their number was fixed beforehand.

        `law` is each outcome's probability, or a distribution function that takes an array.
        """
        if callable(law):
            self._expect_distribution(what, np.array(shaped(list(map(plain, seen)), Number)), law)
            return
        counts = Counter(seen)
        for outcome in counts:
            if not law.get(outcome):
                raise Wrong(f"{what}: {show(outcome)} came up, which is impossible.")
        total = counts.total()
        law = {outcome: chance for outcome, chance in law.items() if chance}
        level = self._level(partial(statistics.Look, what, total, chances=tuple(law.values())))
        for stray in statistics.stray_outcomes(counts, law, level):
            self._reject(
                f"{what}: {show(stray)} came up in {counts[stray] / total:.2%} of {total:,} "
                f"draws, but its probability is {law[stray]:.2%}."
            )

    def expect_mean(
        self,
        what: str,
        values: ArrayLike,
        mean: ArrayLike,
        *,
        at_most: ArrayLike | None = None,
        within: tuple[float, float] = (0, 1),
    ) -> None:
        """Given those before it, each value has this mean, or one from `mean` to `at_most`.

        Both may hold one number for each value. The values may depend on each other, as the
        actions of a learner do, and their number may depend on them.
        """
        low, width = within[0], within[1] - within[0]
        x = (np.asarray(values, dtype=float) - low) / width
        if not np.all((x >= -1e-9) & (x <= 1 + 1e-9)):
            raise Wrong(f"{what}: a value lies outside {show(within)}, which is impossible.")
        if not x.size:
            return
        lowest, highest = (
            (np.broadcast_to(bound, x.shape) - low) / width
            for bound in (mean, mean if at_most is None else at_most)
        )
        means = lowest.mean(), highest.mean()
        level = self._level(partial(statistics.Look, what, x.size, chances=means, width=width))
        if statistics.mean_strays(x.clip(0, 1), lowest, highest, level):
            ends = sorted({low + width * lowest.mean(), low + width * highest.mean()})
            self._reject(
                f"{what}: the average of {x.size:,} was {low + width * x.mean():.3g}, "
                f"too far from {' to '.join(f'{end:.3g}' for end in ends)} to be chance."
            )

    def review(self, rubric: str = "", *, items: Mapping[str, float] | None = None) -> NoReturn:
        """Leave a written answer's points pending for a person, who sees the rubric.

        `items` are what the marker ticks, each with its share of the points, as in
        `{"Names the bias.": 2 / 3, "Gives its sign.": 1 / 3}`. A negative share deducts.
        """
        rubric = Rubric.checked(rubric, items).text if items else rubric
        answer = self.value()
        if isinstance(answer, list) and all(isinstance(line, str) for line in answer):
            answer = "\n".join(answer)
        if not isinstance(answer, str):
            raise Wrong("Write this answer as text, between triple quotes.")
        if not answer.strip():
            raise Stopped("not_attempted", "Not attempted.")
        if len(answer := answer.strip()) > MAX_WRITTEN_ANSWER:
            answer = f"{answer[:MAX_WRITTEN_ANSWER]}\n[The rest is in the submitted file.]"
        raise NeedsReview("A person will mark this answer.", answer=answer, rubric=rubric)

    def review_figure(
        self, rubric: str = "", *, items: Mapping[str, float] | None = None
    ) -> NoReturn:
        """Like `review`, for the figure that a function with no arguments draws."""
        rubric = Rubric.checked(rubric, items).text if items else rubric
        raise figure_to_review(self._trial.session, rubric or "Mark the figure.")

    def note(self, text: str) -> None:
        """Feedback that carries no marks."""
        if text not in self._trial.so_far.notes:
            self._trial.so_far.notes.append(text)

    def second_look(self) -> "Student":
        """For the `check` decorator alone."""
        return Student(replace(self._trial, second_look=True, uses=Counter()))

    def _request(self, cases: Sequence[Case], times: int, seed: int | None = None) -> Reply:
        packed = [pack(tuple(case.values())) for case in cases]
        call = Call(packed, times, self._trial.seed("rng") if seed is None else seed)
        session = self._trial.session
        if not self._trial.second_look:
            return session.request(call)
        with session.own_clock(statistics.SECOND_LOOK * statistics.SAMPLING_TIME):
            return session.request(call)

    def _values(self, reply: Reply, cases: Sequence[Case], times: int, returns: Any) -> list[Any]:
        if reply.failure or len(reply.values) != len(cases) * times:
            case = cases[min(len(reply.values) // times, len(cases) - 1)]
            message = reply.failure.message if reply.failure else "The call gave no result."
            raise Raised(message, example=case)
        return shaped(reply.values, returns)

    def _expect_distribution(self, what: str, values: Any, cdf: Callable[[Any], ArrayLike]) -> None:
        if not (total := len(values)):
            return

        def look(screen: float, level: float) -> statistics.Threshold:
            effect = statistics.smallest_gap(total, screen, level)
            return statistics.Threshold(what, total, level, effect)

        point, share, chance = statistics.widest_gap(values, cdf)
        if abs(share - chance) > statistics.band(total, self._level(look)):
            self._reject(
                f"{what}: {share:.1%} of {total:,} draws were at most {point:.4g}, "
                f"but the probability of that is {chance:.1%}."
            )

    def _level(
        self, look: Callable[[float, float], statistics.Look | statistics.Threshold]
    ) -> float:
        """The level of the next test. `look(screen_level, level)` describes it for the audit."""
        trial = self._trial
        test, level = trial.next_test(), trial.shared.level
        if trial.second_look:
            return level
        screen = max(level, statistics.SCREEN_LEVEL / trial.check.random_tests)
        trial.shared.looks[test] = look(screen, level)
        return screen

    def _reject(self, message: str) -> NoReturn:
        raise Wrong(message) if self._trial.second_look else LookAgain()
