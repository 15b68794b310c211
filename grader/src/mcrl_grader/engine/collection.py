"""Having pytest collect a suite, and refusing whatever the engine could not run as pytest does.

pytest only collects: a session for each submission would take most of the time that it is allowed.
"""

import ast
import inspect
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from mcrl_grader.api.checks import Check
from mcrl_grader.course.layout import PACKAGE, Assignment
from mcrl_grader.errors import UserError

_UNUSED_PLUGINS = ("faulthandler", "logging", "terminal", "threadexception", "unraisableexception")
_one_at_a_time = threading.Lock()  # collecting changes `sys.path` and `sys.modules`


class Collected(NamedTuple):
    check: Check
    item: pytest.Function
    skipped: bool


def collect(assignment: Assignment) -> list[Collected]:
    if sys.flags.optimize:
        raise UserError("Python is set to ignore `assert`, so checks would pass. Unset -O.")
    if (conftest := assignment.folder / "conftest.py").exists():
        raise UserError(f"{conftest}: grading runs no hooks or fixtures. Import a module instead.")
    if not assignment.suite_files:
        raise UserError(f"{assignment.folder} has no checks. Put them in suite.py or test_*.py.")
    items = [_runnable(item) for item in _pytest_items(assignment)]
    _refuse_uncollected(assignment, items)
    # A check that one file imports from another is collected in both.
    items = list({(_test_of(item), item.name): item for item in items}.values())
    cases = Counter(map(_test_of, items))
    names = Counter(map(name_in_file, items))
    found = []
    for item in items:
        claim, name = item.function.claim, name_in_file(item)
        case_id = item.name.removeprefix(item.originalname)
        label, points = f"{claim.label} {case_id}".strip(), claim.points / cases[_test_of(item)]
        declared: dict[str, Any] = asdict(claim) | {"label": label, "points": points}
        unique = name if names[name] == 1 else f"{item.path.name}::{name}"
        check = Check(**declared, name=unique, test=partial(_run, item))
        found.append(Collected(check, item, _is_skipped(item)))
    return found


def name_in_file(item: pytest.Item) -> str:
    """Such as `TestMean::test_is_inside[3]`."""
    return item.nodeid.partition("::")[2]


@contextmanager
def isolated_pytest(assignment: Assignment) -> Iterator[list[str]]:
    """The arguments for a run of this suite that reads no configuration from anywhere."""
    settings = {name: os.environ.pop(name, None) for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS")}
    folder = str(assignment.folder)
    try:
        yield [
            *("--config-file", os.devnull, "--rootdir", folder, "--noconftest"),
            *("--disable-plugin-autoload", "-p", "no:cacheprovider", "--assert=plain"),
            *map(str, assignment.suite_files),
        ]
    finally:
        os.environ.update({name: value for name, value in settings.items() if value is not None})


class _Collector:
    """A pytest plugin that keeps the tests, and what stopped a file from giving any."""

    def __init__(self) -> None:
        self.items: list[pytest.Item] = []
        self.problems: list[str] = []

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.items.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.problems.append(f"{report.nodeid} skips itself. Mark its checks as skipped.")
        elif report.failed:
            lines = report.longreprtext.splitlines()
            errors = [line.removeprefix("E").strip() for line in lines if line.startswith("E ")]
            self.problems.append(f"{report.nodeid} does not load: {' '.join(errors or lines)}")


def _pytest_items(assignment: Assignment) -> list[pytest.Item]:
    collector = _Collector()
    quiet = [word for name in _UNUSED_PLUGINS for word in ("-p", f"no:{name}")]
    with _one_at_a_time, _own_modules(assignment.folder), isolated_pytest(assignment) as arguments:
        options = ["--collect-only", "--capture=no", "-W", "ignore", *quiet]
        code = pytest.main([*arguments, *options], plugins=[collector])
    if collector.problems:
        raise UserError(f"{assignment.folder}{os.sep}{collector.problems[0]}")
    if code != pytest.ExitCode.OK:
        raise UserError(f"pytest collected no checks from {assignment.folder}.")
    return collector.items


@contextmanager
def _own_modules(folder: Path) -> Iterator[None]:
    """Forget a course's modules afterwards: another assignment may have files of those names."""
    path, known, no_bytecode = sys.path.copy(), set(sys.modules), sys.dont_write_bytecode
    is_installed = folder.is_relative_to(PACKAGE)
    sys.dont_write_bytecode |= not is_installed  # bytecode can miss an edit within one second
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode
        if not is_installed:
            for name in set(sys.modules) - known:
                file = getattr(sys.modules[name], "__file__", None)
                if file and Path(file).is_relative_to(folder):
                    del sys.modules[name]


def _runnable(item: pytest.Item) -> pytest.Function:
    problem = _problem(item) if type(item) is pytest.Function else "is not a plain pytest function"
    if problem:
        raise UserError(f"{item.path}: {name_in_file(item)} {problem}.")
    assert isinstance(item, pytest.Function)
    return item


def _problem(item: pytest.Function) -> str:
    if not hasattr(item.function, "claim"):
        return "needs the @check decorator"
    written = inspect.unwrap(item.function)
    if getattr(item.function, "is_hypothesis_test", False):
        return "uses @given. Pass the strategy to `student.replay` or `student.verify` instead"
    if inspect.iscoroutinefunction(written) or inspect.isgeneratorfunction(written):
        return "is async or yields, so its body would never run"
    if "student" not in item.fixturenames:
        return "does not take the `student` fixture"
    if item.get_closest_marker("xfail"):
        return "is marked xfail, which gives no verdict. Skip it instead"
    if any(mark.kwargs.get("indirect") for mark in item.iter_markers("parametrize")):
        return "is parametrized indirectly, but grading runs no fixtures"
    if any(isinstance(condition, str) for condition in _skip_conditions(item)):
        return "has a skipif condition in quotes. Write it as a Python expression"
    if fixtures := sorted(set(item.fixturenames) - {"student", *_parameters(item)}):
        return (
            f"needs a fixture or a set-up method ({', '.join(fixtures)}), but grading provides "
            "only `student`. Call a plain function, or use `student.prepare`"
        )
    return ""


def _refuse_uncollected(assignment: Assignment, items: Sequence[pytest.Function]) -> None:
    """A check that pytest passes over would let wrong work through."""
    codes = [inspect.unwrap(item.function).__code__ for item in items]
    collected = {(Path(code.co_filename).name, code.co_firstlineno) for code in codes}
    for path in sorted(assignment.folder.glob("*.py")):
        text = path.read_bytes()
        if b"mcrl_grader" not in text or b"check(" not in text:
            continue
        for node in ast.walk(ast.parse(text, path)):
            if not isinstance(node, ast.FunctionDef) or not any(
                map(_is_check, node.decorator_list)
            ):
                continue
            if (path.name, node.decorator_list[0].lineno) not in collected:
                raise UserError(
                    f"{path}, line {node.lineno}: pytest does not collect the check {node.name}. "
                    "It needs a name of its own that starts with test_, in suite.py or test_*.py. "
                    "A class needs a name that starts with Test, and no __init__."
                )


def _is_check(decorator: ast.expr) -> bool:
    match decorator:
        case ast.Call(func=ast.Name(id="check") | ast.Attribute(attr="check")):
            return True
    return False


def _test_of(item: pytest.Function) -> tuple[object, object]:
    """What the cases of one parametrized test have in common."""
    return item.cls, item.function


def _parameters(item: pytest.Function) -> dict[str, Any]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def _skip_conditions(item: pytest.Item) -> Iterator[object]:
    for mark in item.iter_markers("skipif"):
        yield from mark.args or [mark.kwargs.get("condition", True)]


def _is_skipped(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker("skip")) or any(_skip_conditions(item))


def _run(item: pytest.Function, student: object) -> None:
    """As under pytest, a method gets a new instance of its class each time."""
    test = getattr(item.cls(), item.originalname) if item.cls else item.function
    test(student=student, **_parameters(item))
