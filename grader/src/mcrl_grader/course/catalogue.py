"""The catalogue: known bugs as edits of an authored source, and right solutions written otherwise.

An assignment's folder holds `right_*.py` and `bugs.toml`:

    [[bug]]
    exercise = "first_visit_prediction"
    name = "last-visit values"
    diagnosis = "These are last-visit values: ..."
    edits = [["old text, once in that exercise's definition", "new text"]]

In place of `edits`, `code` replaces the whole definition. With `constant = 500`, "{c}" in the new
text and in the diagnosis stands for that number, and the grader fits the student's own.
"""

import re

import msgspec

from mcrl_grader.course.experiments import names_in
from mcrl_grader.course.layout import Assignment
from mcrl_grader.course.source import dropped, inherited, parse, read
from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import read_text, read_toml


class Bug(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    exercise: str
    name: str
    diagnosis: str  # shown to students: it names the misconception, never the code
    edits: tuple[tuple[str, str], ...] = ()
    code: str = ""
    constant: int | float | None = None

    def __post_init__(self) -> None:
        if bool(self.edits) == bool(self.code):
            raise ValueError(f"the bug {self.name!r} needs either `edits` or `code`")

    @property
    def text(self) -> str:
        """The diagnosis on one line, with the catalogue's constant."""
        return " ".join(self.diagnosis.replace("{c}", f"{self.constant or 0:g}").split())


class _BugFile(msgspec.Struct, forbid_unknown_fields=True):
    bug: list[Bug] = []


def bugs(assignment: Assignment) -> list[Bug]:
    listed, unset = read_toml(assignment.folder / "bugs.toml", _BugFile).bug, dropped(assignment)
    return [bug for bug in listed if bug.exercise not in unset]


def apply(bug: Bug, source_text: str) -> str:
    """A whole simulated submission: the authored source with this one bug in it."""
    exercises = parse(source_text).exercises
    if bug.exercise not in exercises:
        advice = did_you_mean(bug.exercise, exercises)
        raise UserError(
            f"The bug {bug.name!r} in bugs.toml is in no exercise: {bug.exercise!r}. Delete it, or "
            f"correct its `exercise`. {advice}"
        )
    span, lines = exercises[bug.exercise].span, source_text.split("\n")
    lines[span] = [edited(bug, "\n".join(lines[span]), bug.constant)]
    return "\n".join(lines)


def edited(bug: Bug, definition: str, constant: float | None) -> str:
    definition = bug.code.strip("\n") or definition
    for old, new in bug.edits:
        if (count := definition.count(old)) != 1:
            raise UserError(
                f"The bug {bug.name!r} edits {old!r}, which occurs {count} times in "
                f"{bug.exercise}. It must occur exactly once."
            )
        definition = definition.replace(old, new)
    return definition if bug.constant is None else definition.replace("{c}", repr(constant))


def right_solutions(assignment: Assignment) -> dict[str, str]:
    """Whole simulated right submissions, by file name without `.py`."""
    paths = sorted(assignment.folder.glob("right_*.py"))
    return {path.stem: _with_added_exercises(assignment, read_text(path)) for path in paths}


def _with_added_exercises(assignment: Assignment, text: str) -> str:
    """A right solution that came with a fork borrows the source's answers to what was added."""
    authored, original = read(assignment), inherited(assignment)
    added = authored.exercises.keys() - original if original else set()
    wanted = {name for name in added if not re.search(rf"(?m)^(\w+ )?{name}\b", text)}
    borrowed = []
    for cell in reversed(authored.cells):
        if not wanted or not cell.is_code or cell.exercise in original:
            continue
        bound, needed = names_in(cell.text)
        if bound & wanted:
            borrowed.append(cell.text)
            wanted |= needed
    return "\n\n".join([text, *reversed(borrowed)])
