"""`mcrl-grader test`: a pytest run that nothing in a student's folder can configure."""

from collections.abc import Sequence
from pathlib import Path

import pytest

from mcrl_grader import pytest_plugin
from mcrl_grader.course.layout import AUTHORED_FOLDER, Course
from mcrl_grader.course.settings import SETTINGS_FILE
from mcrl_grader.engine.collection import isolated_pytest
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.text import warn


def course_apart_from(file: Path, folder: Path | None) -> Course:
    """The course that is named, or the usual one unless it may have come with `file`."""
    beside = file.absolute().parent.resolve()
    if folder or not Path.cwd().resolve().is_relative_to(beside):
        return Course.open(folder)
    if Path(SETTINGS_FILE).exists() or Path(AUTHORED_FOLDER).exists():
        warn(f"The course beside {file.name} was not read. If it is yours, add `--course .`")
    return Course()


def run_suite(course: Course, name: str, exercises: Sequence[str], options: Sequence[str]) -> int:
    known = load_suite(course, name).checks
    for exercise in exercises:
        if exercise not in known:
            raise UserError(f"There is no exercise {exercise!r}. {did_you_mean(exercise, known)}")

    class Chosen:
        def pytest_configure(self, config: pytest.Config) -> None:
            config.stash[pytest_plugin.COURSE] = course

        def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
            chosen = list(exercises or known)
            items[:] = [item for item in items if item.function.claim.exercise in chosen]
            items.sort(key=lambda item: chosen.index(item.function.claim.exercise))

    with isolated_pytest(course.assignment(name)) as arguments:
        brief = ["--no-header", "--verbose", "-rN", "--tb=short"]
        return pytest.main([*arguments, *options, *brief], plugins=[pytest_plugin, Chosen()])
