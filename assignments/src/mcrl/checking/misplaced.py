"""Telling a student of an answer in a text cell or a comment, found as the grader finds it."""

import json
import textwrap
from collections.abc import Callable
from pathlib import Path

from mcrl.checking.packs import Pack
from mcrl.checking.results import Result
from mcrl.submission import Cell

FOLDER = "lessons"  # in a released kit: each assignment's `LessonText`
_QUOTED = 50


def with_misplaced_answers(
    pack: Pack,
    results: list[Result],
    read: Callable[[], list[Cell]],
    is_missing: Callable[[Result], bool] = lambda result: result.status == "unanswered",
) -> list[Result]:
    """Each missing answer gains a warning, if the cells have text beside its task."""
    path = Path(pack.kit, FOLDER, f"{pack.name}.json")
    if not any(map(is_missing, results)) or not path.is_file():
        return results
    from mcrl.submission.stray_answers import Lesson, LessonText

    found = Lesson(LessonText(*json.loads(path.read_bytes()))).stray_answers(read())
    return [
        result._replace(warnings=[*result.warnings, _warning(result.name, found[result.name])])
        if is_missing(result) and result.name in found
        else result
        for result in results
    ]


def _warning(name: str, text: str) -> str:
    start = textwrap.shorten(text, _QUOTED, placeholder=" ...")
    return (
        f'A text cell or a comment beside the task says "{start}". That cannot be checked, so it '
        f"would be left for a person to mark. If it is your answer, put it into code, as `{name}`."
    )
