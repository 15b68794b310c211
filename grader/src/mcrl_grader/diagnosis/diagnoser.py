"""From a failed exercise to what its student is told."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from mcrl.observations import LEAK, diagnose
from mcrl.public import Call, Exercise, ExerciseData
from mcrl_grader.api.checks import Check
from mcrl_grader.course import attachments, catalogue, source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.modules import load_module
from mcrl_grader.course.public_data import exercises_of, public_data
from mcrl_grader.diagnosis import conditions
from mcrl_grader.diagnosis.catalogued import CataloguedModel
from mcrl_grader.diagnosis.examples import examples_of
from mcrl_grader.diagnosis.explanation import explain_outcomes
from mcrl_grader.diagnosis.glossary import Finding, Model, joined
from mcrl_grader.diagnosis.outcomes import Example, agree
from mcrl_grader.diagnosis.search import Search
from mcrl_grader.diagnosis.subject import Subject
from mcrl_grader.errors import Wrong
from mcrl_grader.records import ExerciseResult
from mcrl_grader.sandbox.session import Session, Stopped

# A slip that shows in every check would otherwise cost more than two that each show in one.
ONE_SLIP_SHARE = 0.25
_ONE_SLIP_NOTE = "Your function is right but for one slip, so it earns a quarter of the points."
_FIRST_CALLS = 4
_MALFORMED = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RecursionError)


class Diagnoser:
    """For one assignment. It reads and computes nothing until an exercise has failed."""

    def __init__(self, assignment: Assignment, checks: dict[str, list[Check]]) -> None:
        self._assignment, self._checks = assignment, checks
        self._examples: dict[str, dict[bytes, Example]] = {}
        self._searches: dict[str, Search] = {}
        self._catalogue_searches: dict[str, Search] = {}

    def diagnose(self, exercise: str, session: Session, result: ExerciseResult) -> None:
        """Add to the selected exercise's `result` what is wrong with it, if that can be told."""
        with attachments.within_reach(self._assignment):
            find = self._finder(exercise)
            try:
                findings = list(dict.fromkeys(find(Subject(session))))
            except (Stopped, Wrong, *_MALFORMED):  # it, or its results, cannot be followed
                return
        result.misconception, result.diagnosis = joined(findings)
        least = round(ONE_SLIP_SHARE * result.max_score, 6)
        if result.score < least and not result.helpers and self._is_one_slip(exercise, findings):
            result.score = least
            result.notes.append(_ONE_SLIP_NOTE)

    def _is_one_slip(self, exercise: str, findings: list[Finding]) -> bool:
        """Whether a model with one small mistake gives every result that the function does."""
        if exercise not in self._models or len(findings) != 1:
            return False
        mistake = self._mistakes["GLOSSARY"].get(findings[0].name)
        return mistake is not None and not mistake.misses_the_point

    @cached_property
    def _mistakes(self) -> dict[str, Any]:
        path = self._assignment.folder / "mistakes.py"
        return vars(load_module(self._assignment, path.stem)) if path.is_file() else {}

    @cached_property
    def _models(self) -> dict[str, Model]:
        return dict(self._mistakes.get("MODELS", {}))

    @cached_property
    def _bugs(self) -> list[catalogue.Bug]:
        return catalogue.bugs(self._assignment)

    @cached_property
    def _watches(self) -> dict[str, Callable[[Subject], list[Finding]]]:
        return dict(self._mistakes.get("WATCHES", {}))

    @cached_property
    def _source(self) -> source.Source:
        return source.read(self._assignment)

    @cached_property
    def _public(self) -> dict[str, Exercise]:
        return exercises_of(self._assignment)

    @cached_property
    def _public_data(self) -> dict[str, ExerciseData]:
        return public_data(self._assignment)

    def _finder(self, exercise: str) -> Callable[[Subject], list[Finding]]:
        if exercise in self._watches:
            return self._watches[exercise]
        find = self._from_examples if self.has_examples(exercise) else self._from_probes
        return partial(find, exercise)

    def _from_probes(self, exercise: str, subject: Subject) -> list[Finding]:
        found = diagnose(self._public_data[exercise], subject.observe(self._assignment.public))
        return [Finding(*found)] if found else []

    def has_examples(self, exercise: str) -> bool:
        """Whether the exercise is a function whose results depend on its arguments alone."""
        is_function = self._source.exercises[exercise].is_function
        return is_function and exercise not in self._watches and bool(self.examples(exercise))

    def examples(self, exercise: str) -> dict[bytes, Example]:
        if exercise not in self._examples:
            public = self._public[exercise]
            more = [
                Example(probe.arguments, blank=blank)
                for probe, blank in zip(public.probes, public.blanks, strict=True)
                if isinstance(probe, Call)
            ]
            more += map(Example, self._mistakes.get("CASES", {}).get(exercise, ()))
            self._examples[exercise] = examples_of(self._checks[exercise], more)
        return self._examples[exercise]

    def search(self, exercise: str) -> Search:
        """Over the exercise's model in `mistakes.py` if it has one, or else over `bugs.toml`."""
        if exercise not in self._models:
            return self._catalogue_search(exercise)
        if exercise not in self._searches:
            examples = list(self.examples(exercise).values())
            model, glossary = self._models[exercise], self._mistakes["GLOSSARY"]
            self._searches[exercise] = Search(model, glossary, examples)
        return self._searches[exercise]

    def _catalogue_search(self, exercise: str) -> Search:
        if exercise not in self._catalogue_searches:
            bugs = [bug for bug in self._bugs if bug.exercise == exercise]
            model = CataloguedModel(self._source, exercise, bugs)
            examples = list(self.examples(exercise).values())
            self._catalogue_searches[exercise] = Search(model, model.glossary, examples)
        return self._catalogue_searches[exercise]

    def _from_examples(self, exercise: str, subject: Subject) -> list[Finding]:
        search, packed = self.search(exercise), list(self.examples(exercise))
        outcomes = subject.outcomes(packed)
        failed = [
            index
            for index, example in enumerate(search.examples)
            if not agree(search.right(index), outcomes[index], example)
        ]
        if not failed:
            return self._from_probes(exercise, subject)
        if self._leaks(subject, search, packed, outcomes, failed):
            return [Finding(*LEAK)]
        found = explain_outcomes(search, outcomes, partial(self._catalogue_search, exercise))
        if any(finding.name for finding in found):
            return found
        return found + conditions.describe(subject, search, failed)

    @staticmethod
    def _leaks(
        subject: Subject,
        search: Search,
        packed: list[bytes],
        outcomes: list[Any],
        failed: list[int],
    ) -> bool:
        """Whether a failed call gives something else as a first call, and does so steadily."""
        for index in failed[:_FIRST_CALLS]:
            example = search.examples[index]
            alone: list[Any] = []
            while len(alone) < _FIRST_CALLS:
                subject.reload()
                alone += subject.outcomes([packed[index]])
                if agree(alone[-1], outcomes[index], example) or alone[-1] != alone[0]:
                    break
            else:
                return agree(search.right(index), alone[0], example) or len(failed) > 2
        return False
