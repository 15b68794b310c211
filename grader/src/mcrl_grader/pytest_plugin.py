"""Runs a hidden suite under pytest: `--submission=FILE` and the `student` fixture."""

import secrets
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

# pytest loads this plugin in every run, so the engine is imported only when a suite is.
if TYPE_CHECKING:
    from mcrl_grader.api import Student
    from mcrl_grader.course.layout import Course
    from mcrl_grader.engine.grader import Grader

COURSE: "pytest.StashKey[Course]" = pytest.StashKey()
_BORROWING: pytest.StashKey[str] = pytest.StashKey()
_RETRY: pytest.StashKey[Callable[[], bool]] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mcrl", "mcrl's hidden suites")
    group.addoption("--submission", type=Path, help="the file to check, as --submission=FILE")
    group.addoption("--submission-seed", type=int, help="the seed (default: a fresh one)")
    group.addoption("--submission-student", help="whose variant (default: the folder's name)")
    group.addoption("--trust-submissions", action="store_true", help="run even unconfined")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(args: list[str]) -> None:
    """pytest takes a path that stands alone for one of its own, and obeys a pytest.ini there."""
    for option, value in pairwise(args):
        if option == "--submission" or (option == "--submission-student" and Path(value).exists()):
            raise pytest.UsageError(
                f"With a space after {option}, pytest runs code from the student's folder "
                f"unconfined. Use `mcrl-grader test FILE --assignment NAME`, or {option}={value}."
            )


@pytest.fixture(scope="session")
def _mcrl_graders() -> Iterator[dict[Path, "Grader"]]:
    """One for each suite's folder."""
    graders: dict[Path, Grader] = {}
    yield graders
    for grader in graders.values():
        grader.close()


@pytest.fixture
def student(
    request: pytest.FixtureRequest, _mcrl_graders: dict[Path, "Grader"]
) -> Iterator["Student"]:
    from mcrl.submission import Unreadable, read_cells
    from mcrl_grader.course.source import dropped
    from mcrl_grader.engine.collection import name_in_file
    from mcrl_grader.engine.questions import borrowing
    from mcrl_grader.engine.suite import collected_checks
    from mcrl_grader.records import ExerciseResult

    option, folder = request.config.option, request.path.parent
    if not option.submission or not option.submission.is_file():
        pytest.exit("Name the file to check with --submission=FILE.", pytest.ExitCode.USAGE_ERROR)
    if folder not in _mcrl_graders:
        _mcrl_graders[folder] = _grader(request.config, folder)
    grader, path = _mcrl_graders[folder], option.submission.resolve()
    if (exercise := request.function.claim.exercise) in dropped(grader.assignment):
        pytest.skip(f"{exercise} is dropped from this fork.")
    try:
        cells = read_cells(path.name, path.read_bytes(), with_text=True)
    except Unreadable as error:
        pytest.exit(f"{path.name} is unreadable: {error}", pytest.ExitCode.TESTS_FAILED)

    # The engine's own check has the name that seeds derive from, so both see the same cases.
    checks = {each.check.name: each.check for each in collected_checks(grader.assignment)}
    name = name_in_file(request.node)
    check = checks.get(name) or checks[f"{request.path.name}::{name}"]
    who = option.submission_student or path.parent.name
    request.node.stash[_RETRY] = lambda: check.exercise in _passed_when_graded(grader, who, path)
    with closing(grader.session(cells)) as session:
        session.select(check.exercise)
        if off_limits := grader.off_limits.get(check.exercise):
            request.node.stash[_BORROWING] = borrowing(session, off_limits)
        yield grader.student(who, session, check, ExerciseResult("passed", 0, 0, ""))


@cache
def _passed_when_graded(grader: "Grader", student: str, file: Path) -> set[str]:
    """With the plain readings and the allowance for rounding, but with no right helper."""
    results = grader.grade(student, file.name, file.read_bytes()).exercises
    return {name for name, each in results.items() if each.status == "passed" and not each.helpers}


def _grader(config: pytest.Config, folder: Path) -> "Grader":
    from mcrl_grader.course.layout import AUTHORED_FOLDER, Course, UnclearCourse
    from mcrl_grader.engine.grader import Grader
    from mcrl_grader.errors import UserError
    from mcrl_grader.text import warn

    option = config.option
    seed = secrets.randbits(128) if option.submission_seed is None else option.submission_seed
    root = folder.parents[1] if folder.parent.name == AUTHORED_FOLDER else None
    try:
        try:
            course = config.stash.get(COURSE, None) or Course.open(root)
        except UnclearCourse:  # pytest has no --course, and no grade is stored
            warn("The default settings apply. For a course's, use `mcrl-grader test --course`.")
            course = Course()
        return Grader(course, folder.name, seed, trusted=option.trust_submissions)
    except UserError as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """Report a verdict as the student would read it, without a traceback."""
    if "_mcrl_graders" not in pyfuncitem.fixturenames:
        return (yield)
    from mcrl_grader.errors import NeedsReview, Wrong
    from mcrl_grader.sandbox.session import Stopped

    if reason := pyfuncitem.stash.get(_BORROWING, ""):
        pytest.fail(reason, pytrace=False)
    claim = pyfuncitem.function.claim
    try:
        return (yield)
    except NeedsReview as review:
        pytest.skip(str(review))
    except Wrong as wrong:
        parts = [str(wrong), wrong.example, claim.advice]
    except Stopped as stop:
        parts = [str(stop)]
    if pyfuncitem.stash[_RETRY]():
        return True
    pytest.fail("\n".join(filter(None, [claim.label, *parts])), pytrace=False)
