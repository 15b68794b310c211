"""The kit's share of diagnosis: further inputs, and a fingerprint of each mistake on them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from traceback import extract_tb
from typing import Any

from mcrl.calls import substituted
from mcrl.observations import ExerciseData, KnownMistake, encode
from mcrl.public.confirmation import error_fingerprint, fingerprint, is_close, value_fingerprint
from mcrl.values import plain
from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.public_data import Build, PublicData
from mcrl_grader.diagnosis import Raised, Search, explain_outcomes
from mcrl_grader.diagnosis.catalogued import CataloguedModel
from mcrl_grader.diagnosis.diagnoser import Diagnoser
from mcrl_grader.diagnosis.glossary import joined
from mcrl_grader.diagnosis.search import Hypothesis
from mcrl_grader.engine.suite import collected_checks
from mcrl_grader.errors import UserError

_SMALL = 2_000  # bytes of an input that the kit may hold
_CONFIRMING = 3  # inputs beyond those that tell the known mistakes apart, for the unknown ones


def diagnoser_of(assignment: Assignment) -> Diagnoser:
    checks: dict[str, list[Any]] = {name: [] for name in source.read(assignment).exercises}
    for each in collected_checks(assignment):
        if not each.skipped and each.check.exercise in checks:
            checks[each.check.exercise].append(each.check)
    return Diagnoser(assignment, checks)


def with_fingerprints(assignment: Assignment, built: Build) -> PublicData:
    diagnoser, authored = diagnoser_of(assignment), source.read(assignment)
    for exercise, data in built.data.items():
        if _has_examples(assignment, diagnoser, exercise):
            _add_mistakes(data, diagnoser.search(exercise))
            bugs = [bug for bug in built.diagnosed if bug.exercise == exercise]
            for bug, known in zip(bugs, data["bugs"], strict=True):
                known["fingerprint"] = _stored(as_function(authored, bug), data)
    return built.data


def _has_examples(assignment: Assignment, diagnoser: Diagnoser, exercise: str) -> bool:
    """This is the first run of an author's checks, generators and references, which may raise."""
    try:
        return diagnoser.has_examples(exercise)
    except UserError:
        raise
    except Exception as error:
        theirs = [
            f"\n  {frame.filename}, line {frame.lineno}: {frame.line}"
            for frame in extract_tb(error.__traceback__)
            if Path(frame.filename).is_relative_to(assignment.folder)
        ]
        raise UserError(
            f"{assignment.name}: a check of {exercise}, or what it calls, raises "
            f"{type(error).__name__}: {error}{''.join(theirs[-3:])}"
        ) from error


def as_function(authored: source.Source, bug: catalogue.Bug) -> Callable[..., Any]:
    return partial(CataloguedModel(authored, bug.exercise, [bug]), {bug.name: bug.constant})


def _stored(function: Callable[..., Any], data: ExerciseData) -> float:
    return round(fingerprint(function, data["inputs"]), 9)


def _add_mistakes(data: ExerciseData, whole: Search) -> None:
    search = Search(whole.model, whole.glossary, [e for e in whole.examples if e.size <= _SMALL])
    results = {made: search.outcomes(made) for made in [(), *search.single_mistakes()]}
    chosen = [search.examples[index] for index in _separating(search, [*results.values()])]
    data["inputs"] = [
        [encode(substituted([*e.case.values()], plain)), e.scale, e.blank] for e in chosen
    ]

    def stored(made: Hypothesis) -> float:
        return _stored(partial(search.model, dict(made)), data)

    findings = {stored(()): joined([])}
    for made, outcomes in results.items():
        if not all(isinstance(outcome, Raised) for outcome in outcomes):
            number, found = stored(made), joined(explain_outcomes(search, outcomes))
            number = next((known for known in findings if is_close(known, number)), number)
            # Mistakes that these inputs cannot tell apart are left to the grader.
            findings[number] = found if findings.get(number, found) == found else joined([])
    mistakes: dict[Any, KnownMistake] = {}
    for number, (name, text) in findings.items():
        if name:
            known = KnownMistake(name=name, diagnosis=text, fingerprints=[])
            mistakes.setdefault((name, text), known)["fingerprints"].append(number)
    data["mistakes"] = list(mistakes.values())


def _separating(search: Search, results: Sequence[Sequence[Any]]) -> list[int]:
    """Few examples that tell apart all the mistakes that any of them do, found greedily."""
    columns = [
        [
            round(error_fingerprint(outcome.kind), 5)
            if isinstance(outcome := outcomes[index], Raised)
            else round(value_fingerprint(plain(outcome), example.scale, example.blank), 5)
            for outcomes in results
        ]
        for index, example in enumerate(search.examples)
    ]

    def groups(indices: Sequence[int]) -> int:
        return len(set(zip(*(columns[index] for index in indices), strict=True)))

    chosen: list[int] = []
    everything = range(len(columns))
    while groups(chosen) < groups(everything):
        chosen.append(max(everything, key=lambda index: groups([*chosen, index])))
    others = sorted(set(everything) - set(chosen), key=lambda index: -groups([index]))
    return sorted(chosen + others[:_CONFIRMING])
