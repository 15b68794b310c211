"""The data behind the public checks: what the probes see of the solution and of each bug."""

import io
import json
import time
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from mcrl.deadline import TooSlow, within
from mcrl.observations import KnownBug, all_same, observe_each
from mcrl.public import Exercise, ExerciseData, diagnose, load_numbers, load_pack
from mcrl.submission import Program, read_cells
from mcrl.variants import OwnNumbers
from mcrl_grader.course import attachments, built, catalogue, source
from mcrl_grader.course.built import PublicData as PublicData
from mcrl_grader.course.layout import KIT, Assignment
from mcrl_grader.errors import UserError
from mcrl_grader.files import read_text

_SECONDS = 20  # for all the probes of one exercise


@dataclass
class Build:
    data: PublicData = field(default_factory=dict)
    diagnosed: list[catalogue.Bug] = field(default_factory=list)
    undiagnosed: list[tuple[catalogue.Bug, str]] = field(default_factory=list)  # with the reason


def public_data(assignment: Assignment) -> PublicData:
    """By exercise, what the probes see. Only an authored assignment's is built."""
    if not assignment.public.is_relative_to(KIT):
        kept = built.kept(assignment, complete=False)
        return kept or built.keep(assignment, build(assignment).data, complete=False)
    data: PublicData = json.loads(assignment.public.with_suffix(".json").read_bytes())
    return data


def exercises_of(assignment: Assignment) -> dict[str, Exercise]:
    """The public checks, which must cover exactly the exercises of the source."""
    text, names = read_text(assignment.public), list(source.read(assignment).exercises)
    attachments.provide_modules(assignment)
    try:
        pack = load_pack(compile(text, assignment.public, "exec"))
    except Exception as error:
        raise UserError(f"{assignment.public}: {type(error).__name__}: {error}") from error
    listed = set(pack).difference(source.dropped(assignment))
    source.require_same_exercises(assignment, listed, assignment.public, "entry in EXERCISES")
    if bare := [name for name in names if not pack[name].probes]:
        raise UserError(f"{assignment.public} has no probe for: {', '.join(bare)}.")
    return {name: pack[name] for name in names}


def own_numbers(assignment: Assignment) -> OwnNumbers:
    """The per-student numbers that the assignment declares beside its public checks."""
    attachments.provide_modules(assignment)
    try:
        return load_numbers(assignment.public) if assignment.public.is_file() else {}
    except Exception as error:
        raise UserError(f"{assignment.public}: {type(error).__name__}: {error}") from error


def build(assignment: Assignment) -> Build:
    with attachments.within_reach(assignment):
        return _build(assignment)


def _build(assignment: Assignment) -> Build:
    pack, text = exercises_of(assignment), source.read(assignment).text
    result, solution = Build(), _program(text, pack)
    patience = {}  # a bug that takes far longer than the solution is taken to be endless
    for name, exercise in pack.items():
        start = time.perf_counter()
        expected = _expected(assignment, exercise, solution)
        patience[name] = 1.5 + 10 * (time.perf_counter() - start)
        result.data[name] = {"expected": expected, "blanks": exercise.blanks, "bugs": []}
    seen = []
    for bug in catalogue.bugs(assignment):
        program = _program(catalogue.apply(bug, text), pack)
        seen.append((bug, _observe(pack[bug.exercise], program, patience[bug.exercise])))
    for bug, observations in seen:
        data = result.data[bug.exercise]
        rivals = [
            (other.name, theirs)
            for other, theirs in seen
            if other.exercise == bug.exercise and other.name != bug.name and theirs
        ]
        if reason := _why_not_diagnosed(observations, data, rivals):
            result.undiagnosed.append((bug, reason))
            continue
        result.diagnosed.append(bug)
        data["bugs"].append(KnownBug(name=bug.name, diagnosis=bug.text, observations=observations))
    return result


def false_alarms(assignment: Assignment, data: PublicData) -> list[str]:
    """Where the public checks fail or diagnose one of the catalogue's right solutions."""
    pack, problems = exercises_of(assignment), []
    for file, text in catalogue.right_solutions(assignment).items():
        program = _program(text, pack)
        for name, exercise in pack.items():
            observations, known = _observe(exercise, program), data[name]
            if found := diagnose(known, observations):
                problems.append(f"{file}: {name} is diagnosed with {found[0]!r}")
            elif not observations or not all_same(known["expected"], observations, known["blanks"]):
                problems.append(f"{file}: {name} fails a probe: {observations or 'it never ends'}")
    return problems


def to_json(data: PublicData) -> str:
    """One line for each bug, so that a change reads well in a diff."""
    text = json.dumps(data, ensure_ascii=False)
    return (
        text.replace('{"name": ', '\n {"name": ')
        .replace('{"expected": ', '{\n "expected": ')
        .replace('"inputs": ', '\n "inputs": ')
        + "\n"
    )


def _program(text: str, pack: dict[str, Exercise]) -> Program:
    return Program(read_cells("source.py", text.encode()), list(pack))


def _observe(
    exercise: Exercise, program: Program, seconds: float = _SECONDS, *, explain: bool = False
) -> list[Any]:
    """The observations, or none if the code does not end."""
    describe = program.describe if explain else None
    each = observe_each(exercise, lambda: program.load(exercise.name), describe)
    try:
        with redirect_stdout(io.StringIO()):
            return within(seconds, lambda: list(each))
    except TooSlow:
        return []


def _expected(assignment: Assignment, exercise: Exercise, solution: Program) -> list[Any]:
    where = f"{assignment.name}: the solution of {exercise.name}"
    expected = _observe(exercise, solution, explain=True)
    if not expected:
        raise UserError(f"{where} does not finish its public checks in {_SECONDS} s.")
    for probe, seen in zip(exercise.probes, expected, strict=False):
        if "raised" in seen:
            advice = f"\nNote that {attachments.ADVICE}." * (seen["raised"] == "FileNotFoundError")
            raise UserError(
                f"{where} fails the public check {probe.claim!r}: {seen['detail']}{advice}"
            )
    if expected[-1] or not all_same(expected, _observe(exercise, solution), exercise.blanks):
        raise UserError(f"{where} gives its public checks another result each time.")
    return expected


def _why_not_diagnosed(
    observations: list[Any], data: ExerciseData, rivals: list[tuple[str, list[Any]]]
) -> str:
    if not observations:
        return "it never ends"
    if all_same(data["expected"], observations, data["blanks"]):
        return "no probe tells it from the solution"
    if all("raised" in seen for seen in observations[:-1]):
        return f"it raises {observations[0]['raised']} on every probe, as many mistakes would"
    twins = [name for name, theirs in rivals if all_same(theirs, observations, data["blanks"])]
    return f"no probe tells it from {twins[0]!r}" if twins else ""
