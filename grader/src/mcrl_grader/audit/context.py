"""The assignment under audit, and what every part of the audit needs to know about it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from mcrl_grader.api.statistics import BUDGET
from mcrl_grader.audit.bench import Bench, Graded, Grading
from mcrl_grader.audit.findings import ExerciseFindings, Findings, StatisticalTest
from mcrl_grader.audit.plan import Part, Plan
from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.settings import Limits
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.records import ExerciseResult

SLOWDOWN = 20  # how many times the solution's CPU time a mutant may take
_LEAST_SECONDS = 0.25
_TIGHT_MEMORY_MB = 256
_ROUNDING = 1e-6


def accepted(result: ExerciseResult) -> bool:
    """Full marks, but for a written answer's. Maths that goes to a person is not accepted."""
    return result.score + (result.pending if result.rubric else 0) > result.max_score - _ROUNDING


def loses_marks(result: ExerciseResult) -> bool:
    return result.score + result.pending < result.max_score - _ROUNDING


def marks(result: ExerciseResult) -> str:
    return f"gets {result.score:g} of {result.max_score:g}"


class Audit:
    def __init__(self, bench: Bench, plan: Plan) -> None:
        self.bench, self.plan = bench, plan
        self.assignment = bench.course.assignment(bench.name)
        self.is_built_in = self.assignment == Assignment.built_in(bench.name)
        self.source = source.read(self.assignment)
        self.suite = load_suite(bench.course, bench.name)
        folder = self.assignment.folder
        source.require_same_exercises(self.assignment, self.suite.order, folder, "@check")
        self.exercises = tuple(
            name
            for name in self.suite.checks
            if self.suite.points(name) and (name in plan.exercises or not plan.exercises)
        )
        rows = {name: ExerciseFindings() for name in self.exercises}
        self.findings = Findings(bench.name, BUDGET if self.suite.random_tests else 0, rows)
        self.written: set[str] = set()  # the exercises that only a person marks
        self._needs: dict[str, Limits] = {}

    def fall_short(self, exercise: str, problem: str) -> None:
        self.findings.shortfalls.append(f"{exercise}: {problem}")

    def command(self, exercise: str, part: Part, *options: object) -> str:
        """The command that runs one part again on one exercise."""
        words: list[object] = ["mcrl-grader", "audit", "--assignment", self.assignment.name]
        words += ["--course", self.bench.course.folder] if self.bench.course.folder else []
        return shlex.join(map(str, [*words, "--exercise", exercise, "--part", part, *options]))

    def tight_limits(self, exercises: Sequence[str]) -> Limits:
        """Limits under which endless code ends soon, and which the solution is far inside."""
        needs = [self._needs[name] for name in exercises if name in self._needs]
        return msgspec.structs.replace(
            needs[0],
            cpu_seconds=max(need.cpu_seconds for need in needs),
            memory_mb=max(need.memory_mb for need in needs),
        )

    def measure_solution(self) -> bool:
        """Note each exercise's cost and statistical tests. Is the solution accepted?"""
        usual = self.bench.course.settings.limits
        tight = msgspec.structs.replace(usual, memory_mb=min(usual.memory_mb, _TIGHT_MEMORY_MB))
        gradings = [
            Grading(self.source.text, (name,), self.plan.seed, tight, measure=True)
            for name in self.exercises
        ]
        outcomes = list(self.bench.run("solution", gradings))
        for name, grading, outcome in zip(self.exercises, gradings, outcomes, strict=True):
            limits = tight
            if outcome.faults or not accepted(outcome.results[name]):
                limits = usual
                (outcome,) = self.bench.run("solution", [replace(grading, limits=usual)])
            seconds = min(usual.cpu_seconds, max(_LEAST_SECONDS, SLOWDOWN * outcome.cpu_seconds))
            self._needs[name] = msgspec.structs.replace(limits, cpu_seconds=seconds)
            self._note_solution(name, outcome)
        return not self.findings.shortfalls

    def _note_solution(self, name: str, outcome: Graded) -> None:
        if outcome.faults:
            self.fall_short(name, f"the solution causes a {outcome.faults[name]}")
            return
        result = outcome.results[name]
        if not accepted(result):
            at = f"at seed {self.plan.seed}"
            self.fall_short(name, f"the solution {marks(result)} {at}: {result.message}")
        elif not result.score:
            self.written.add(name)
        checks = {check.name for check in self.suite.checks[name]}
        self.findings.exercises[name].tests = [
            StatisticalTest(check, look.what, look.level, look.samples, look.smallest_effect())
            for (check, _), look in outcome.looks.items()
            if check in checks
        ]
