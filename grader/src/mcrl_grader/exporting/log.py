"""What earlier exports wrote, as the gradebook remembers it."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from mcrl_grader.files import require_replaceable
from mcrl_grader.gradebook.book import Gradebook


class ExportLog:
    """Of one assignment."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self._book, self._assignment = book, assignment

    def note_files(self, files: Mapping[Path, bytes]) -> None:
        """Refuse unless each file is new, or would replace an export that nobody has edited."""
        name = f"exported files of {self._assignment}"
        known = {*(self._book.fact(name, list[str]) or ()), *map(_digest, files.values())}
        kind = f"an unedited export of {self._assignment} from {self._book.out}"
        for path in files:
            require_replaceable(path, kind, lambda old: _digest(old.read_bytes()) in known)
        self._book.set_fact(name, sorted(known))

    def note_grades(self, edition: str, cells: Mapping[str, str]) -> list[str]:
        """Returns the students who were given another grade in this same download of the sheet."""
        if not edition:
            return []
        name = f"grades of {self._assignment} exported into {edition}"
        given = self._book.fact(name, dict[str, list[str]]) or {}
        for student, cell in cells.items():
            given[student] = sorted({*given.get(student, ()), cell})
        self._book.set_fact(name, given)
        return [student for student in cells if len(given[student]) > 1]


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
