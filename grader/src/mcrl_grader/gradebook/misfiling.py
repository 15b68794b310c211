"""Noticing a file that was written for another assignment, by the exercises that it defines."""

import re

from mcrl_grader.course import source
from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.text import squashed

# In a notebook's JSON, a line of code starts after a quote or an escaped line break.
_DEFINED = re.compile(rb'[\n\r"](?:def +(\w++)|(\w++) *+[:=])')


class MisfilingCheck:
    def __init__(self, course: Course, assignment: str) -> None:
        self._assignment, self._assignments = assignment, course.assignments
        self._exercises: dict[str, set[bytes]] = {}

    def doubt(self, filename: str, data: bytes) -> str:
        """Why the file seems to be for something else, or nothing."""
        found = _DEFINED.findall(b"\n" + data.replace(rb"\n", b"\n"))
        defined = {function or variable for function, variable in found}
        own = self._share(self._assignment, defined)
        is_named = squashed(self._assignment) in squashed(filename)
        if own >= 0.5 or (own and is_named):
            return ""
        share, other = max((self._share(name, defined), name) for name in self._assignments)
        if share >= 0.5:
            return f"{filename} looks like work on {other}."
        return "" if own or is_named else f"{filename} has no exercise of {self._assignment}."

    def _share(self, assignment: str, defined: set[bytes]) -> float:
        if assignment not in self._exercises:
            try:
                names = list(source.read(self._assignments[assignment]).exercises)
            except UserError:
                if assignment == self._assignment:
                    raise
                names = []  # one that is still being written
            self._exercises[assignment] = {name.encode() for name in names}
        exercises = self._exercises[assignment]
        return len(exercises & defined) / len(exercises) if exercises else 0
