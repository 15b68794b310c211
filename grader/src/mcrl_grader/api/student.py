"""The `student` fixture: the only way from a suite to a student's work."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mcrl.calls import every_argument
from mcrl.following.draws import Deck
from mcrl.following.excess import Question
from mcrl.variants import Variant
from mcrl_grader.api import caps, following, sampling, screens, statistics
from mcrl_grader.api.draw import Case, Draw
from mcrl_grader.api.figures import figure_to_review
from mcrl_grader.api.given import verified_runs
from mcrl_grader.api.replay import Cases, Replay, for_all
from mcrl_grader.api.shapes import shaped
from mcrl_grader.api.trace import Run, verified
from mcrl_grader.api.trial import Trial
from mcrl_grader.course.rubric import Rubric
from mcrl_grader.errors import CodeRaised, NeedsReview, Wrong
from mcrl_grader.sandbox.protocol import Env, Given, Reply, pack
from mcrl_grader.sandbox.requests import Call, Read, Stack
from mcrl_grader.sandbox.session import Stopped

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")
MAX_WRITTEN_ANSWER = 10_000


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
        past_caps: bool = False,
    ) -> None:
        """On generated cases, the result equals `reference(*arguments)` to rounding error.

        With `past_caps`, code that names a cap gets one more case, whose `draw.size` is past it.
        """
        replay = Replay(
            self._trial, generate, reference, lambda case, got: case.expected.difference(got), Any
        )
        replay.run(cases, longest, past_caps)

    def verify(
        self,
        generate: Cases,
        judge: Callable[[Case, Any], str | None],
        *,
        returns: Any = Any,
        cases: int = 32,
        longest: int = 300,
        past_caps: bool = False,
    ) -> None:
        """On generated cases, `judge(case, result)` names no problem. The rest is as `replay`."""
        replay = Replay(
            self._trial, generate, None, lambda case, got: judge(case.case, got), returns
        )
        replay.run(cases, longest, past_caps)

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
        read: following.ReadDecisions,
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
        self, deck: Deck, stacks: following.Stacks, *, as_proof: bool = False
    ) -> list[following.Dealt | None]:
        """Call each case with its stack of cards. None where anything else was left to chance.

        Before failing work for such a result, see that it comes again `as_proof`.
        """
        return following.deal(self._trial, deck, stacks, as_proof)

    def expect_replacement(self, question: Question, *, deck: Deck | None = None) -> None:
        """No event of the `question` is too likely because dealt cards are not put back.

        This is slow for code that shuffles or uses up a shoe, so ask only about work that `follow`
        or `deal` did not clear. A `deck` replaces the student's helper that draws a card.
        """
        if excess := following.too_likely(self._trial, question, deck):
            raise Wrong(excess.explain(question))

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

    def past_caps(
        self,
        outlast: Callable[["Student", int], object],
        *,
        outlasted: int = 0,
        in_the_task: Collection[int] = (),
    ) -> None:
        """If the code names a number that could cap a length, call `outlast(student, size)`.

        The size is past that number: at least 1,100, or 60 for a small one that cannot grow,
        unless other inputs have `outlasted` that. Running out of time, memory, stack or the range
        of floats costs nothing, since the tasks do not ask for such sizes: 1,100 is then tried.
        Numbers that are `in_the_task`, such as a formula's, are taken for no cap.
        """
        caps.past_caps(
            self._trial, lambda trial, size: outlast(Student(trial), size), outlasted, in_the_task
        )

    def samples(self, count: int) -> int:
        """How many to draw for a statistical test: `count`, or more on the second look."""
        return count * statistics.SECOND_LOOK if self._trial.second_look else count

    def expect_law(
        self, what: str, seen: Iterable[Any], law: Mapping[Any, float] | Callable[[Any], ArrayLike]
    ) -> None:
        """`seen` are independent draws from `law`, and their number was fixed beforehand.

        `law` is each outcome's probability, or a distribution function that takes an array.
        """
        law = getattr(law, "cdf", law)  # one of scipy's distributions
        if callable(law):
            screens.expect_distribution(self._trial, what, seen, law)
        else:
            screens.expect_counts(self._trial, what, seen, law)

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
        screens.expect_mean(self._trial, what, values, mean, at_most, within)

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
        return Student(replace(self._trial, second_look=True, uses=Counter(), tests_made=0))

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
            raise CodeRaised(message, example=case)
        return shaped(reply.values, returns)
