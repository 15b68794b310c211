"""The fewest mistakes under which a model gives all of a student's results.

Examples run from simple to hard. At the first one that the mistakes so far do not explain, the
search adds each mistake that the model asked about there. Whatever fits that example must go on to
fit all the others, which is what confirms it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any

from mcrl_grader.diagnosis.glossary import Glossary, Made, Model
from mcrl_grader.diagnosis.outcomes import Example, Raised, agree, numeric_entries, outcome_of

MOST_MISTAKES = 3
_VARIED = 4  # distinct results; with fewer, some pair of mistakes may well fit by chance
_SMALL = 2_000  # bytes of an example on which pairs are tried
# The work allowed, in bytes of examples and results. It is no time, so load changes no diagnosis.
_BUDGET = 1_500_000
_HALVINGS = 34
_ROUND_NUMBERS = (15, 16, 25, 30, 32, 40, 60, 64, 75, 80, 128, 150, 250, 256, 300, 400, 512)

Hypothesis = tuple[tuple[str, float], ...]
Results = dict[int, Any]  # by the example's index


class _OutOfBudget(Exception):
    pass


class _Asking(dict[str, float]):
    """Notes which mistakes a model asks about."""

    def __init__(self, made: Hypothesis) -> None:
        super().__init__(made)
        self.asked: dict[Any, None] = {}

    def __contains__(self, name: object) -> bool:
        self.asked[name] = None
        return super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


class Search:
    """Keeps what the model gave, so that a class pays for each hypothesis once."""

    def __init__(self, model: Model, glossary: Glossary, examples: Sequence[Example]) -> None:
        self.model, self.glossary, self.examples = model, glossary, examples
        self._predicted = lru_cache(maxsize=20_000)(
            lambda made, index: self._run(dict(made), index)
        )
        self._asked = lru_cache(maxsize=5_000)(self._ask)
        self._ranks = {name: rank for rank, name in enumerate(glossary)}  # the first is preferred
        self._spent = 0
        self._costs: dict[int, int] = {}

    def right(self, index: int) -> Any:
        return self._predicted((), index)

    def outcomes(self, made: Hypothesis) -> list[Any]:
        return [self._predicted(made, index) for index in range(len(self.examples))]

    def single_mistakes(self) -> list[Hypothesis]:
        """Each mistake in every usual way, also under each choice that is the student's own."""
        names = dict.fromkeys(n for i in range(len(self.examples)) for n in self._asked((), i))
        singles = [(name, setting) for name in names for setting in self.glossary[name].settings]
        choices = [(), *((single,) for single in singles if not self._count((single,)))]
        return [_with(c, *single) for single in singles if self._count((single,)) for c in choices]

    def is_right(self, outcomes: Sequence[Any]) -> bool:
        return all(agree(self.right(i), outcomes[i], e) for i, e in enumerate(self.examples))

    def explain(
        self,
        outcomes: Sequence[Any],
        *,
        most: int = MOST_MISTAKES,
        but_for_exceptions: bool = False,
    ) -> Made | None:
        """The mistakes that give these outcomes, one for each example, or None if none do."""
        results = {
            index: outcome
            for index, outcome in enumerate(outcomes)
            if not (but_for_exceptions and isinstance(outcome, Raised))
        }
        self._spent = 0
        texts = {index: repr(result) for index, result in results.items()}
        self._costs = {i: self.examples[i].size + len(text) // 8 for i, text in texts.items()}
        if len(set(texts.values())) < _VARIED:
            most = min(most, 1)
        with suppress(_OutOfBudget):
            for count in range(most + 1):
                for fitting in (False, True):
                    for made in self._extended((), results, count, fitting):
                        if self._each_is_needed(made, results):
                            return dict(made)
        return None

    def _run(self, made: Made, index: int) -> Any:
        try:
            return outcome_of(self.model(made, *self.examples[index].case.values()))
        except Exception as error:  # a mistake may well raise
            return Raised(type(error).__name__)

    def _ask(self, made: Hypothesis, index: int) -> list[str]:
        self._run(asking := _Asking(made), index)
        return sorted(asking.asked.keys() - dict(made), key=self._ranks.__getitem__)

    def _predict(self, made: Hypothesis, index: int) -> Any:
        self._spent += self._costs[index]
        if self._spent > _BUDGET:
            raise _OutOfBudget
        return self._predicted(made, index)

    def _fits(self, made: Hypothesis, index: int, results: Results) -> bool:
        return agree(self._predict(made, index), results[index], self.examples[index])

    def _misfits(self, made: Hypothesis, results: Results) -> Iterator[int]:
        return (index for index in results if not self._fits(made, index, results))

    def _count(self, made: Hypothesis) -> int:
        return sum(bool(self.glossary[name].text) for name, _ in made)

    def _extended(
        self, made: Hypothesis, results: Results, most: int, fitting: bool, after: int = -1
    ) -> Iterator[Hypothesis]:
        """Every explanation that holds `made`, which must fit the examples up to `after`."""
        is_small = after >= 0 and self.examples[after].size <= _SMALL
        if is_small and not self._fits(made, after, results):
            return
        index = next(self._misfits(made, results), None)
        if index is None:
            yield made
        elif index > after:
            for more in self._additions(made, index, results, most - self._count(made), fitting):
                yield from self._extended(tuple(sorted(made + more)), results, most, fitting, index)
        else:  # the newest mistake may have raised a choice at an earlier example
            for name in self._asked(made, index):
                if self.glossary[name].text:
                    continue
                for setting in self.glossary[name].settings:
                    if self._fits(chosen := _with(made, name, setting), index, results):
                        yield from self._extended(chosen, results, most, fitting, after)

    def _additions(
        self, made: Hypothesis, index: int, results: Results, room: int, fitting: bool
    ) -> Iterator[Hypothesis]:
        names = [name for name in self._asked(made, index) if room or not self.glossary[name].text]
        singles = [(name, value) for name in names for value in self.glossary[name].settings]
        if fitting and room == 1 and not made:  # the usual constants have all been tried
            singles = [single for single in singles if not self._count((single,))]
        yield from ((single,) for single in singles)
        if fitting:
            for name in names:
                yield from (((name, c),) for c in self._fitted(made, name, index, results))
        if self.examples[index].size <= _SMALL:
            for single in singles:  # with choices that only show once it is made
                for name in self._asked(_with(made, *single), index):
                    if not self.glossary[name].text:
                        yield from ((single, (name, s)) for s in self.glossary[name].settings)
        if room and self.examples[index].size <= _SMALL:
            before = self._predict(made, index)
            showing = [s for s in singles if self._predict(_with(made, *s), index) != before]
            for pair in combinations(showing, 2):
                if pair[0][0] != pair[1][0] and self._count(pair) <= room:
                    yield pair
            if fitting and room > 1:
                for single in showing:
                    if not self.glossary[single[0]].usual:
                        for name in dict(showing):
                            fitted = self._fitted(_with(made, *single), name, index, results)
                            yield from ((single, (name, c)) for c in fitted)

    def _fitted(self, made: Hypothesis, name: str, index: int, results: Results) -> Iterator[float]:
        """Constants between the usual ones, by bisection on the sum of the result's numbers."""
        mistake, blank = self.glossary[name], self.examples[index].blank
        if "{c}" not in mistake.text or isinstance(results[index], Raised):
            return
        earlier = {i: results[i] for i in results if i < index}
        ends = (_with(made, name, mistake.usual[end]) for end in (0, -1))
        if all(next(self._misfits(end, earlier), None) is not None for end in ends):
            return
        wanted = sum(number - blank for number in numeric_entries(results[index]))

        def is_above(constant: float) -> bool:
            predicted = self._predict(_with(made, name, constant), index)
            return sum(number - blank for number in numeric_entries(predicted)) > wanted

        whole = all(isinstance(usual, int) for usual in mistake.usual)
        for constant in _ROUND_NUMBERS if whole else ():  # a cap's effect seldom grows steadily
            if mistake.usual[0] < constant < mistake.usual[-1]:
                yield constant
            if self._predict(_with(made, name, constant), index) == self._predict(made, index):
                break
        for low, high in pairwise(mistake.usual):
            if (side := is_above(low)) == is_above(high):
                continue
            for _ in range(_HALVINGS):
                middle = (low + high) // 2 if whole else (low + high) / 2
                if middle == low:
                    break
                low, high = (middle, high) if is_above(middle) == side else (low, middle)
            # A person types few digits, so any other constant is a coincidence.
            yield from (low, high) if whole else {float(f"{low:.4g}")}

    def _each_is_needed(self, made: Hypothesis, results: Results) -> bool:
        """One of several mistakes must show twice, or it may only patch over an unknown one."""
        if self._count(made) < 2:
            return True
        for name, _ in made:
            misfits = self._misfits(tuple(each for each in made if each[0] != name), results)
            shown = [next(misfits, None), next(misfits, None)]
            if self.glossary[name].text and None in shown:
                return False
        return True


def _with(made: Hypothesis, name: str, setting: float) -> Hypothesis:
    return tuple(sorted((*made, (name, setting))))
