"""The author's own modules that students get: those beside a source that its lesson imports."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from mcrl.libraries import ALLOWED_IMPORTS, DISPLAY_IMPORTS
from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.errors import UserError
from mcrl_grader.files import read_text

_OURS = re.compile(r"source|suite|public|mistakes|self_study|variant_answers|start|(test|right)_.*")


def lesson_modules(assignment: Assignment) -> dict[str, Path]:
    """By file name, with the modules that they import in turn. Solutions are not searched."""
    found: dict[str, Path] = {}
    code = [cell.stub for cell in source.read(assignment).cells if cell.is_code]
    importers = [(assignment.source, text) for text in code if "import" in text]
    for importer, text in importers:
        for name in _imported(importer, text):
            path = assignment.folder / f"{name}.py"
            if path.is_file() and path.name not in found:
                _require_free_name(assignment, importer, name)
                found[path.name] = path
                importers.append((path, read_text(path)))
    return found


def _imported(file: Path, code: str) -> Iterator[str]:
    try:
        tree = ast.parse(code)
    except SyntaxError as error:
        raise UserError(f"{file} is not valid Python: {error}.") from error
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _require_free_name(assignment: Assignment, importer: Path, name: str) -> None:
    if _OURS.fullmatch(name):
        raise UserError(
            f"{importer} imports {name}.py, which students must not get under that name. "
            "Move what they need into a module of its own."
        )
    taken = {assignment.name, *ALLOWED_IMPORTS, *DISPLAY_IMPORTS, *sys.stdlib_module_names}
    if name in taken:
        raise UserError(
            f"{assignment.folder / name}.py has the name of the assignment or of a library, "
            "so students could not import it. Rename it."
        )
