"""`generate_assignment` and `release_assignment` hand out a lesson only as its source has it."""

from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.exchange.default import ExchangeReleaseAssignment

from mcrl.checking.packs import RELEASED_KIT
from mcrl_grader.course.copies import matches_stamp, where_to_edit
from mcrl_grader.course.layout import RELEASE_MANIFEST, Course
from mcrl_grader.errors import UserError
from mcrl_grader.files import written_files

_stock_init_notebooks = GenerateAssignment.init_notebooks
_stock_init_src = ExchangeReleaseAssignment.init_src


def install() -> None:
    GenerateAssignment.init_notebooks = _init_notebooks
    ExchangeReleaseAssignment.init_src = _init_src


def _init_notebooks(generate: GenerateAssignment) -> None:
    """This comes before nbgrader deletes the earlier release or changes its gradebook."""
    _stock_init_notebooks(generate)
    try:
        for place in map(Path, generate.assignments):
            if f"{place.name}/{place.name}.ipynb" in written_files(place.parent / RELEASE_MANIFEST):
                from mcrl_grader.nbcourse.sources import bring_up_to_date  # slow: it needs pytest

                bring_up_to_date(Course.open(Path(generate.coursedir.root)), place.name, place)
    except UserError as error:
        generate.log.error("%s", error)
        raise NbGraderException(str(error)) from error


def _init_src(exchange: ExchangeReleaseAssignment) -> None:
    _stock_init_src(exchange)
    name = exchange.coursedir.assignment_id
    notebook = Path(exchange.src_path, f"{name}.ipynb")
    try:
        if Path(exchange.src_path, RELEASED_KIT).is_dir() and matches_stamp(notebook) is False:
            assignment = Course.open(Path(exchange.coursedir.root)).assignment(name)
            raise UserError(
                f"{notebook} has been edited, but it is only a copy. {where_to_edit(assignment)} "
                f"Then run `nbgrader generate_assignment {name} --force`."
            )
    except UserError as error:
        exchange.fail(str(error))
