"""The public checks as pytest tests, for the `test_<assignment>.py` files of a release."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from mcrl.checking import report
from mcrl.checking.packs import Problem, kit_for, open_pack, read_work
from mcrl.checking.results import Result, count_unanswered
from mcrl.checking.runner import check_cells


def public_checks(test_file: str, assignment: str) -> Callable[[str], None]:
    """A test of each exercise, in whichever of the script and the notebook has more answers."""
    folder = Path(test_file).parent
    pack = open_pack(kit_for(folder, assignment), assignment)

    @cache
    def checked() -> tuple[Path, list[Result]]:
        files = [folder / f"{assignment}{suffix}" for suffix in (".py", ".ipynb")]
        newest_first = sorted(filter(Path.is_file, files), key=lambda file: -file.stat().st_mtime)
        both = [(file, check_cells(pack, read_work(file))) for file in newest_first or files[:1]]
        return min(both, key=lambda pair: count_unanswered(pair[1]))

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
