"""From what an instructor downloads to one file for each student."""

import stat
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from mcrl.submission import Unreadable
from mcrl_grader.course.layout import BUILT_IN, Assignment
from mcrl_grader.gradebook.folder import OWN_ENTRIES
from mcrl_grader.intake.choice import Missing, OnlyOtherWork, choose
from mcrl_grader.intake.enrolment import enrolled
from mcrl_grader.intake.layout import bundles_in
from mcrl_grader.intake.rivals import Ambiguous, settle
from mcrl_grader.intake.search import Search, Wanted
from mcrl_grader.intake.tree import Node, OnDisk
from mcrl_grader.lms.roster import read_roster
from mcrl_grader.records import Origin
from mcrl_grader.text import one_line, squashed

__all__ = [
    "Ambiguous",
    "Missing",
    "OnlyOtherWork",
    "Submission",
    "find_submissions",
    "folder_name",
    "settle",
    "submission_from",
]

_LONGEST_NAME = 200  # bytes, with room for a suffix under the usual limit of 255


@dataclass(frozen=True, slots=True)
class Submission:
    """Where one student's work is. A download is opened once, so read it from one process."""

    student: str
    origin: Origin
    nodes: tuple[Node, ...]
    wanted: Wanted

    def candidates(self) -> list[tuple[str, bytes]]:
        """The name and content of the work, or of each file that could be it: see `settle`.

        Raises Missing or Unreadable.
        """
        if not self.nodes:
            raise Missing("Nothing was handed in.")
        try:
            with ExitStack() as cleanup:
                search = Search(self.wanted, cleanup)
                search.visit(self.nodes)
                chosen = choose(search)
                # Where names repeat, only the paths tell the files apart.
                is_clear = len({each.node.name for each in chosen}) == len(chosen)
                names = [each.node.name if is_clear else each.path for each in chosen]
                return [(one_line(n), each.read()) for n, each in zip(names, chosen, strict=True)]
        except (Missing, Unreadable) as error:
            error.args = (one_line(str(error)),)
            raise


def find_submissions(
    path: Path,
    assignment: str,
    *,
    roster: Path | None = None,
    other_assignments: Collection[str] = (),
    source: Path | None = None,
) -> list[Submission]:
    """A class's submissions, sorted by student.

    `source` is the authored source of a course's own assignment: it tells what was released.
    """
    wanted = _wanted(assignment, other_assignments, source)
    bundles = bundles_in(path, wanted)
    if roster:
        bundles = enrolled(bundles, read_roster(roster))
    submissions = []
    taken: set[str] = set()
    for bundle in sorted(bundles, key=lambda bundle: bundle.student):
        student = folder_name(bundle.student, taken)
        taken.add(student.casefold())
        submissions.append(Submission(student, bundle.origin, bundle.nodes, wanted))
    return sorted(submissions, key=lambda submission: submission.student)


def submission_from(
    path: Path,
    student: str,
    assignment: str,
    *,
    other_assignments: Collection[str] = (),
    source: Path | None = None,
) -> Submission:
    """One student's folder, zip or file."""
    nodes: tuple[Node, ...] = ()
    if path.is_symlink() or path.exists():
        kind = stat.S_IFMT(path.lstat().st_mode)
        nodes = (OnDisk("" if kind == stat.S_IFDIR else path.name, kind, str(path)),)
    wanted = _wanted(assignment, other_assignments, source)
    return Submission(folder_name(student, ()), Origin(one_line(path.name)), nodes, wanted)


def _wanted(assignment: str, others: Iterable[str], source: Path | None) -> Wanted:
    names = frozenset(map(squashed, (*BUILT_IN, *others))) - {squashed(assignment)}
    return Wanted(assignment, names, source or Assignment.built_in(assignment).source)


def folder_name(student: str, taken: Collection[str]) -> str:
    """The student's id itself where that is safe; otherwise a likeness with a checksum."""
    name = unicodedata.normalize("NFC", student)
    safe = one_line(name).replace("/", "_").replace("\\", "_").lstrip(". ")
    safe = safe.encode()[:_LONGEST_NAME].decode(errors="ignore")
    if (
        safe
        and safe == name
        and safe.casefold() not in OWN_ENTRIES
        and safe.casefold() not in taken
    ):
        return safe
    return f"{safe}-{sha256(student.encode(errors='surrogateescape')).hexdigest()[:8]}"
