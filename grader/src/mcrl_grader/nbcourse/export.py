"""`nbgrader export`: the stock columns, safely quoted, and no score that is not final."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment
from nbgrader.plugins import CsvExportPlugin, ExportPlugin

from mcrl_grader.errors import UserError
from mcrl_grader.files import require_replaceable, write_atomically
from mcrl_grader.gradebook.grades import Grade, Hold
from mcrl_grader.nbcourse.notebooks import our_assignments
from mcrl_grader.nbcourse.students import folder_of
from mcrl_grader.sheets import csv_text
from mcrl_grader.text import one_line

if TYPE_CHECKING:
    from mcrl_grader.gradebook.ledger import Ledger

COLUMNS = (
    "assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email",
    "raw_score", "late_submission_penalty", "score", "max_score", "not_final",
)  # fmt: skip
_NO_SUBMISSION = "nothing handed in"
_NOT_AUTOGRADED = "not autograded yet"
_REASONS = {  # any other is given in the gradebook's words
    Hold.UNFINISHED: _NOT_AUTOGRADED,
    Hold.OUTDATED: _NOT_AUTOGRADED,
    Hold.GRADER_ERROR: "grader_error",
    Hold.CHANGED: "awaiting review",
}


class Export(ExportPlugin):
    """Stands in for the stock CSV exporter. Any other runs only if our grades are all final."""

    def __init__(self, chosen: ExportPlugin, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._chosen, self._coursedir = chosen, self.parent.coursedir

    def export(self, gradebook: Gradebook) -> None:
        from mcrl_grader.nbcourse.link import Link

        is_stock, ours = type(self._chosen) is CsvExportPlugin, our_assignments(gradebook)
        destination = Path(self._chosen.to or "grades.csv")
        try:
            if is_stock:
                require_replaceable(destination, "an export of nbgrader's", _is_export)
            with Link(self, self._coursedir).opened() if ours else nullcontext() as book:
                gradebook.db.expire_all()
                rows = list(self._rows(gradebook, ours, book))
        except (UserError, OSError) as error:
            self.parent.fail("%s", error)
        held = [row for row in rows if row[-1] not in ("", _NO_SUBMISSION)]
        for row in held:
            self.log.warning("Not final: %s/%s: %s", row[3], row[0], row[-1])
        if is_stock:
            self.log.info("Exporting grades to %s", destination)
            write_atomically(destination, csv_text([COLUMNS, *rows]).encode())
        elif held:
            self.parent.fail(
                "Nothing was exported, since this exporter would post those as grades. Finish "
                "them in formgrader, or leave them out with --assignment or --student."
            )
        else:
            self._chosen.export(gradebook)

    def _rows(
        self, gradebook: Gradebook, ours: list[str], book: "Ledger | None"
    ) -> Iterator[list[str]]:
        from mcrl_grader.intake import folder_name

        names, ids = set(map(str, self._chosen.assignment)), set(map(str, self._chosen.student))
        students = [student for student in gradebook.students if not ids or student.id in ids]
        for assignment in gradebook.assignments:
            if names and assignment.name not in names:
                continue
            entries = {entry.student_id: entry for entry in assignment.submissions}
            for student in students:
                entry = entries.get(student.id)
                due = assignment.duedate
                if book and assignment.name in ours:
                    due = due or _in_utc(book.settings.of(assignment.name).due)
                    grade = book.grade(folder_name(student.id, ()), assignment.name)
                    hold = self._reason(assignment.name, student.id, grade)
                    scores = _our_scores(grade) if grade and not hold else None
                else:
                    hold, scores = "", _stock_scores(entry)
                yield _row(assignment, due, student, entry, scores, hold)

    def _reason(self, name: str, student: str, grade: Grade | None) -> str:
        is_missing = not grade or grade.hold == Hold.MISSING
        if is_missing and not folder_of(self._coursedir, "submitted", student, name).exists():
            return _NO_SUBMISSION
        if not grade:
            return _NOT_AUTOGRADED
        return _REASONS.get(grade.hold, grade.hold[:1].lower() + grade.hold[1:])


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        heading = file.readline(1000)
    return all(column.encode() in heading for column in COLUMNS[:-1])


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment else None


def _our_scores(grade: Grade) -> tuple[float, float, float]:
    score = grade.final_score or 0
    return score + grade.penalty, grade.penalty, score


def _stock_scores(entry: SubmittedAssignment | None) -> tuple[float, float, float]:
    raw, penalty = (entry.score, entry.late_submission_penalty) if entry else (0, 0)
    return raw, penalty, max(0, raw - penalty)


def _row(
    assignment: Assignment,
    due: datetime | None,
    student: Student,
    entry: SubmittedAssignment | None,
    scores: tuple[float, float, float] | None,
    hold: str,
) -> list[str]:
    points = [round(float(each), 9) for each in scores] if scores else [None] * 3
    about = [assignment.name, due, entry and entry.timestamp]
    who = [student.id, student.last_name, student.first_name, student.email]
    cells = [*about, *who, *points, round(assignment.max_score, 9), hold]
    return ["" if cell is None else one_line(str(cell)) for cell in cells]
