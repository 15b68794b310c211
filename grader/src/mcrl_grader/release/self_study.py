"""What the kit gets in a self-study course, so that it can say whether an answer is right."""

import ast
import tomllib
from typing import Any

from mcrl.checking.self_study import digests
from mcrl.public import Maths
from mcrl.submission import Program, read_cells
from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment, Course
from mcrl_grader.course.public_data import exercises_of
from mcrl_grader.files import read_text

JUDGES_FILE = "self_study.py"


def self_study_data(course: Course, assignment: Assignment) -> dict[str, Any]:
    """Empty unless the course has the setting on."""
    if not course.settings.self_study:
        return {}
    pack, text = exercises_of(assignment), source.read(assignment).text
    solution = Program(read_cells("source.py", text.encode()), list(pack))
    # The kit does not know whose numbers an answer is meant to use.
    personal = _personal(assignment) if course.settings.variants.key else set()
    formulas = {
        name: digests(exercise, solution.load(name))
        for name, exercise in pack.items()
        if isinstance(exercise, Maths) and name not in personal
    }
    path = assignment.folder / JUDGES_FILE
    judges = read_text(path) if path.is_file() else ""
    witnesses = [name for name in _functions(judges) if name in pack and name not in personal]
    return {"formulas": formulas, "witnesses": witnesses, "judges": judges if witnesses else ""}


def _functions(code: str) -> list[str]:
    return [node.name for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]


def _personal(assignment: Assignment) -> set[str]:
    """The answers that may depend on a student's own numbers."""
    listed, solvers = assignment.folder / "variants.toml", assignment.folder / "variant_answers.py"
    if listed.is_file() or solvers.is_file():
        typed = tomllib.loads(read_text(listed)) if listed.is_file() else {}
        return {*typed, *_functions(read_text(solvers) if solvers.is_file() else "")}
    uses_variants = any(".variant" in read_text(path) for path in assignment.folder.glob("*.py"))
    return set(source.read(assignment).exercises) if uses_variants else set()
