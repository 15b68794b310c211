"""The public checks as pytest tests, for the `test_<assignment>.py` files of a release."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from mcrl.checking import report
from mcrl.checking.packs import Problem, kit_for, open_pack, read_work
from mcrl.checking.results import Result
from mcrl.checking.runner import check_cells


def public_checks(test_file: str, assignment: str) -> Callable[[str], None]:
    """A test of each exercise, in whichever of the script and the notebook has more answers."""
    folder = Path(test_file).parent
    pack = open_pack(kit_for(folder, assignment), assignment)

    @cache
    def checked() -> tuple[Path, list[Result]]:
        files = [folder / f"{assignment}{suffix}" for suffix in (".py", ".ipynb")]
        present = [file for file in files if file.is_file()] or files[:1]
        present.sort(key=lambda file: -file.stat().st_mtime if len(present) > 1 else 0)
        both = [(file, check_cells(pack, read_work(file))) for file in present]
        return min(both, key=lambda pair: sum(each.status == "unanswered" for each in pair[1]))

    @pytest.mark.parametrize("exercise", pack.asked)
    def test(exercise: str) -> None:
        try:
            file, results = checked()
            result = results[pack.asked.index(exercise)]
            message = (
                "" if result.status == "passed" else f"{file.name}: {report.explanation(result)}"
            )
        except Problem as problem:
            message = str(problem)
        if message:
            pytest.fail(message, pytrace=False)

    return test
