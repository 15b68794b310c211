"""`nbgrader export`: the stock columns, safely quoted, and no score that is not final."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment
from nbgrader.plugins import CsvExportPlugin, ExportPlugin

from mcrl.submission import Unreadable
from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.nbcourse import receipts
from mcrl_grader.nbcourse.late import penalise
from mcrl_grader.nbcourse.notebooks import our_assignments
from mcrl_grader.nbcourse.students import folder_of, stored_record
from mcrl_grader.sheets import csv_text
from mcrl_grader.text import one_line

COLUMNS = (
    "assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email",
    "raw_score", "late_submission_penalty", "score", "max_score", "not_final",
)  # fmt: skip
_NO_SUBMISSION = "nothing handed in"


class Export(ExportPlugin):
    """Stands in for the stock CSV exporter. Any other runs only if our grades are all final."""

    def __init__(self, chosen: ExportPlugin, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._chosen, self._coursedir = chosen, self.parent.coursedir

    def export(self, gradebook: Gradebook) -> None:
        try:
            rows = list(self._rows(gradebook))
        except UserError as error:
            self.parent.fail("%s", error)
        held = [row for row in rows if row[-1] not in ("", _NO_SUBMISSION)]
        for row in held:
            self.log.warning("Not final: %s/%s: %s", row[3], row[0], row[-1])
        if type(self._chosen) is CsvExportPlugin:
            destination = Path(self._chosen.to or "grades.csv")
            self.log.info("Exporting grades to %s", destination)
            write_atomically(destination, csv_text([COLUMNS, *rows]).encode())
        elif held:
            self.parent.fail(
                "Nothing was exported, since this exporter would post those as grades. Finish "
                "them in formgrader, or leave them out with --assignment or --student."
            )
        else:
            self._chosen.export(gradebook)

    def _rows(self, gradebook: Gradebook) -> Iterator[list[str]]:
        ours = our_assignments(gradebook)
        names, ids = set(map(str, self._chosen.assignment)), set(map(str, self._chosen.student))
        students = [student for student in gradebook.students if not ids or student.id in ids]
        for assignment in gradebook.assignments:
            if names and assignment.name not in names:
                continue
            entries = {entry.student_id: entry for entry in assignment.submissions}
            if is_ours := assignment.name in ours:
                late = Course.open(Path(self._coursedir.root)).settings.late
                for entry in entries.values():
                    penalise(entry, late, self.parent)
                gradebook.db.commit()
            for student in students:
                entry = entries.get(student.id)
                hold = self._hold(assignment.name, student.id, entry) if is_ours else ""
                yield _row(assignment, student, entry, hold)

    def _hold(self, name: str, student: str, entry: SubmittedAssignment | None) -> str:
        """Why a grade is not final, if it is not."""
        submitted = folder_of(self._coursedir, "submitted", student, name)
        if entry is None:
            return "not autograded yet" if submitted.exists() else _NO_SUBMISSION
        record = stored_record(self._coursedir, student, name)
        try:
            is_current = not submitted.exists() or receipts.timestamp(submitted) == entry.timestamp
        except Unreadable:
            is_current = entry.timestamp is None
        # A failed stock `autograde` records the new timestamp, but removes the autograded folder.
        autograded = folder_of(self._coursedir, "autograded", student, name)
        if not record or not is_current or (submitted.exists() and not autograded.exists()):
            return "not autograded yet"
        if not entry.needs_manual_grade:
            return ""
        return "awaiting review" if record.status == "graded" else record.status


def _row(
    assignment: Assignment, student: Student, entry: SubmittedAssignment | None, hold: str
) -> list[str]:
    raw, penalty = (entry.score, entry.late_submission_penalty) if entry else (0.0, 0.0)
    scores = [None if hold else round(n, 9) for n in (raw, penalty, max(0.0, raw - penalty))]
    about = [assignment.name, assignment.duedate, entry and entry.timestamp]
    who = [student.id, student.last_name, student.first_name, student.email]
    cells = [*about, *who, *scores, round(assignment.max_score, 9), hold]
    return ["" if cell is None else one_line(str(cell)) for cell in cells]
