"""Loading a hidden suite, with the course's points applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mcrl_grader.api.checks import Check
from mcrl_grader.course import attachments, source
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.engine.collection import Collected, collect
from mcrl_grader.errors import UserError, did_you_mean

_collected: dict[Assignment, tuple[list[bytes], list[Collected]]] = {}


@dataclass(frozen=True)
class Suite:
    order: list[str]  # every exercise that has checks, skipped or not, as in the source
    checks: dict[str, list[Check]]  # of the exercises that count
    has_maths: bool

    def points(self, exercise: str) -> float:
        return round(sum(check.points for check in self.checks[exercise]), 6)

    @property
    def max_score(self) -> float:
        return round(sum(map(self.points, self.checks)), 6)

    @property
    def random_tests(self) -> int:
        return sum(check.random_tests for checks in self.checks.values() for check in checks)


def load_suite(course: Course, name: str) -> Suite:
    assignment, settings = course.assignment(name), course.settings.of(name)
    source.require_clean_drops(assignment)
    collected = collected_checks(assignment)
    by_exercise = _by_exercise(assignment, collected)
    for exercise in (*settings.skip, *settings.points):
        if exercise not in by_exercise:
            hint = did_you_mean(exercise, by_exercise)
            raise UserError(f"course.toml: {name} has no exercise {exercise!r}. {hint}")

    checks = {}
    for exercise, its_checks in by_exercise.items():
        running = [each.check for each in its_checks if not each.skipped]
        if running and not any(check.points > 0 and not check.supporting for check in running):
            raise UserError(
                f"{assignment.folder}: {exercise} needs a check with points that is not supporting."
            )
        if running and exercise not in settings.skip:
            declared = sum(each.check.points for each in its_checks)
            checks[exercise] = _worth(settings.points.get(exercise, declared), running)
    imported = {name for each in collected for name in vars(each.item.module)}
    return Suite(list(by_exercise), checks, bool({"expect_answer", "expect_working"} & imported))


def collected_checks(assignment: Assignment) -> list[Collected]:
    """Collected once in a process, unless the suite is edited. A dropped exercise has none."""
    attachments.provide_modules(assignment)
    code = [path.read_bytes() for path in sorted(assignment.folder.rglob("*.py"))]
    if assignment not in _collected or _collected[assignment][0] != code:
        _collected[assignment] = code, collect(assignment)
    dropped = source.dropped(assignment)
    return [each for each in _collected[assignment][1] if each.check.exercise not in dropped]


def _by_exercise(assignment: Assignment, checks: Sequence[Collected]) -> dict[str, list[Collected]]:
    found: dict[str, list[Collected]] = {name: [] for name in source.read(assignment).exercises}
    for each in checks:
        if (exercise := each.check.exercise) not in found:
            raise UserError(
                f"{each.item.path}: {each.check.name} checks {exercise!r}, which "
                f"{assignment.source.name} does not set. {did_you_mean(exercise, found)}"
            )
        found[exercise].append(each)
    if source.inherited(assignment) and (bare := [name for name in found if not found[name]]):
        raise UserError(
            f"{assignment.source} sets {bare[0]}, but no @check in {assignment.folder} marks it. "
            "Write one or, if you renamed an exercise, rename it in every file there."
        )
    return {exercise: its_checks for exercise, its_checks in found.items() if its_checks}


def _worth(points: float, checks: Sequence[Check]) -> list[Check]:
    scale = points / sum(check.points for check in checks)
    return [replace(check, points=check.points * scale) for check in checks]
