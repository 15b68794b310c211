"""A lesson has one source, so nothing is handed out while a copy of it has been edited."""

from pathlib import Path

from mcrl_grader.course import source
from mcrl_grader.course.copies import edited_copies, where_to_edit
from mcrl_grader.course.layout import BUILT_IN, KIT_PROJECT, Assignment, Course
from mcrl_grader.errors import UserError
from mcrl_grader.files import read_text
from mcrl_grader.release.contents import points_of

_FILLED_IN = ("raise NotImplementedError", "= None", "RUN_DEMOS = False")


def require_one_source(course: Course, assignment: Assignment) -> None:
    for problem in edited_copies(course, assignment):
        raise UserError(problem)
    stub = stub_path(assignment)
    if assignment.name in BUILT_IN and stub.is_file() and _is_reworded(assignment):
        raise UserError(
            f"{stub} is generated from {assignment.source}, and the two differ. "
            f"{where_to_edit(assignment)} Or edit that source. Then run `make generate`."
        )


def stub_path(assignment: Assignment) -> Path:
    """Only a checkout has one."""
    return KIT_PROJECT.with_name(f"{assignment.name}.py")


def default_stub(assignment: Assignment) -> str:
    return source.stub_text(assignment, points=points_of(Course(), assignment.name))


def _is_reworded(assignment: Assignment) -> bool:
    """Answering the exercises in a checkout's stub, as a student would, changes no lesson."""
    found, generated = read_text(stub_path(assignment)), default_stub(assignment)
    ours = {line for line in generated.split("\n") if not line.endswith(_FILLED_IN)}
    return not ours <= set(found.split("\n")) or _prose(found) != _prose(generated)


def _prose(script: str) -> list[str]:
    return [cell.strip() for cell in script.split("# %%") if cell.startswith(" [markdown]")]
