"""What earlier exports wrote, as the gradebook remembers it."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from mcrl_grader.files import require_replaceable
from mcrl_grader.gradebook.book import Gradebook

_FILES = "exported files"


class History:
    def __init__(self, book: Gradebook) -> None:
        self._book = book

    def note_files(self, files: Mapping[Path, bytes]) -> None:
        """Refuse unless each file is new, or would replace an export that nobody has edited."""
        known = {*(self._book.fact(_FILES, list[str]) or ()), *map(_digest, files.values())}
        kind = f"an export of {self._book.out}, as that left it"
        for path in files:
            require_replaceable(path, kind, lambda old: _digest(old.read_bytes()) in known)
        self._book.set_fact(_FILES, sorted(known))

    def note_grades(self, assignment: str, edition: str, cells: Mapping[str, str]) -> list[str]:
        """Returns the students who were given another grade in this same download of the sheet."""
        if not edition:
            return []
        name = f"grades of {assignment} exported into {edition}"
        given = self._book.fact(name, dict[str, list[str]]) or {}
        for student, cell in cells.items():
            given[student] = sorted({*given.get(student, ()), cell})
        self._book.set_fact(name, given)
        return [student for student in cells if len(given[student]) > 1]


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
