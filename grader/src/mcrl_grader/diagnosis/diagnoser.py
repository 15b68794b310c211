"""From a failed exercise to what its student is told."""

import runpy
from collections.abc import Callable
from functools import cached_property
from typing import Any

from mcrl.observations import LEAK, diagnose
from mcrl.public import Call, Exercise, ExerciseData
from mcrl_grader.api.checks import Check
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.public_data import exercises_of, public_data
from mcrl_grader.diagnosis import conditions
from mcrl_grader.diagnosis.catalogued import CataloguedModel
from mcrl_grader.diagnosis.examples import examples_of
from mcrl_grader.diagnosis.explanation import explain_outcomes
from mcrl_grader.diagnosis.glossary import Finding
from mcrl_grader.diagnosis.outcomes import Example, agree
from mcrl_grader.diagnosis.search import Search
from mcrl_grader.diagnosis.subject import Subject
from mcrl_grader.errors import Wrong
from mcrl_grader.sandbox.session import Session, Stopped

JOINER = " + "  # between the names of several mistakes in one function
_FIRST_CALLS = 4


class Diagnoser:
    """For one assignment. It reads and computes nothing until an exercise has failed."""

    def __init__(self, assignment: Assignment, checks: dict[str, list[Check]]) -> None:
        self._assignment, self._checks = assignment, checks
        self._examples: dict[str, dict[bytes, Example]] = {}
        self._searches: dict[tuple[str, bool], Search] = {}

    def diagnose(self, exercise: str, session: Session) -> tuple[str, str]:
        """The misconception and the diagnosis of the selected exercise. Either may be empty."""
        try:
            findings = list(dict.fromkeys(self._findings(exercise, Subject(session))))
        except (Stopped, Wrong):  # the function could not be followed
            return "", ""
        names = sorted({finding.name for finding in findings if finding.name})
        return JOINER.join(names), " ".join(finding.text for finding in findings)

    @cached_property
    def _mistakes(self) -> dict[str, Any]:
        path = self._assignment.folder / "mistakes.py"
        return runpy.run_path(str(path)) if path.is_file() else {}

    @cached_property
    def _source(self) -> source.Source:
        return source.read(self._assignment)

    @cached_property
    def _bugs(self) -> list[catalogue.Bug]:
        return catalogue.bugs(self._assignment)

    @cached_property
    def _public(self) -> dict[str, Exercise]:
        return exercises_of(self._assignment)

    @cached_property
    def _public_data(self) -> dict[str, ExerciseData]:
        return public_data(self._assignment)

    def _findings(self, exercise: str, subject: Subject) -> list[Finding]:
        watch: Callable[[Subject], list[Finding]] | None
        if watch := self._mistakes.get("WATCHES", {}).get(exercise):
            return watch(subject)
        if self._source.exercises[exercise].is_function and self.examples(exercise):
            return self._from_examples(exercise, subject)
        found = diagnose(self._public_data[exercise], subject.observe(self._assignment.public))
        return [Finding(*found)] if found else []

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

    def search(self, exercise: str, *, catalogued: bool = False) -> Search:
        """Over the exercise's model in `mistakes.py` if it has one, or else over `bugs.toml`."""
        model = None if catalogued else self._mistakes.get("MODELS", {}).get(exercise)
        if (key := (exercise, model is None)) not in self._searches:
            glossary = self._mistakes.get("GLOSSARY")
            if model is None:
                bugs = [bug for bug in self._bugs if bug.exercise == exercise]
                model = CataloguedModel(self._source, exercise, bugs)
                glossary = model.glossary
            assert glossary is not None
            self._searches[key] = Search(model, glossary, [*self.examples(exercise).values()])
        return self._searches[key]

    def _from_examples(self, exercise: str, subject: Subject) -> list[Finding]:
        search, packed = self.search(exercise), list(self.examples(exercise))
        outcomes = subject.outcomes(packed)
        failed = [
            index
            for index, example in enumerate(search.examples)
            if not agree(search.right(index), outcomes[index], example)
        ]
        if not failed:
            return []
        if self._leaks(subject, search, packed, outcomes, failed):
            return [Finding(*LEAK)]
        if found := explain_outcomes(search, outcomes):
            return found + ([] if found[0].name else conditions.describe(subject, search, failed))
        return conditions.describe(subject, search, failed)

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
            example, alone = search.examples[index], []
            while len(alone) < _FIRST_CALLS:
                subject.reload()
                alone += subject.outcomes([packed[index]])
                if agree(alone[-1], outcomes[index], example) or alone[-1] != alone[0]:
                    break
            else:
                return agree(search.right(index), alone[0], example) or len(failed) > 2
        return False
