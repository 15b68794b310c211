"""`export` from end to end: final grades into an LMS's sheet, and feedback into its zip."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from mcrl_grader.course.layout import Course
from mcrl_grader.errors import UserError
from mcrl_grader.exporting.groups import ADVICE, spreading_grades
from mcrl_grader.exporting.log import ExportLog
from mcrl_grader.exporting.returning import return_feedback
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.announcing import print_changes
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import OWN_ENTRIES
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.gradebook.submissions import entries
from mcrl_grader.lms.filling import StudentResult, fill, lms_of, require_fillable
from mcrl_grader.lms.roster import Roster, read_roster
from mcrl_grader.review.publishing import publish_if_stale
from mcrl_grader.text import one_line, print_lines

_STALE = (
    "Changed since an earlier export of this same worksheet. If you uploaded that, Moodle will "
    "skip these: download the worksheet again and export into the new one"
)


def export_grades(
    graded: Path,
    assignment: str,
    into: Path,
    out: Path,
    *,
    column: str,
    scale: bool,
    feedback: Path | None,
    course: Course | Path | None,
    individually: bool = False,
) -> None:
    _require_distinct(graded, into, out, feedback)
    roster = read_roster(into)
    lms = lms_of(roster)
    with open_gradebook(graded, course) as book:
        book.require_finished(assignment)
        if mistakes := book.mistakes():
            raise UserError("\n".join(["Nothing was exported.", *map(one_line, mistakes)]))
        index = lms.grade_column(assignment, book.course.assignments, column)
        # What a sheet says of lateness changes grades, so one that is refused must say nothing.
        _refuse_another_assignments(book, assignment, roster)
        require_fillable(roster, index, _results(book, assignment, set()), scale=scale)
        resubmitted = _take_in_facts(book, assignment, roster)
        print_changes(book.course, publish_if_stale(book))

        results = _results(book, assignment, resubmitted)
        spreading = {} if individually else spreading_grades(roster, index, results)
        results = [each._replace(hold=spreading.get(each.student, each.hold)) for each in results]
        filled = fill(roster, index, results, scale=scale)
        files, unreturned = {}, list[str]()
        if feedback:
            files[feedback], unreturned = return_feedback(book, assignment, lms, filled.posted)
        files[out] = lms.upload(index, filled.posted)

        log = ExportLog(book, assignment)
        log.note_files(files)
        for path, content in files.items():
            write_atomically(path, content)
        cells = {result.student: person.row[index] for person, result in filled.posted.items()}
        stale = log.note_grades(lms.edition(), cells)

    heading = roster.sheet.header[index]
    lines = [f"Grades filled in under {heading!r} in {out}: {len(filled.posted):,}"]
    if feedback:
        lines.append(f"Feedback is in {feedback}, for {lms.feedback_upload}.")
    for title, students in (
        (f"Grades in {into.name} that an upload replaces", filled.overwritten),
        ("Not posted, and left as they were", filled.held),
        (f"Graded, but not found in {into.name}", filled.not_in_sheet),
        (f"In {into.name}, but with no result", filled.without_result),
        ("Posted, but with no feedback file", unreturned),
        (_STALE, stale),
    ):
        if students:
            lines += [f"{title} ({len(students):,}):", *(f"  {each}" for each in students)]
    print_lines([*lines, ADVICE] if spreading else lines)


def _require_distinct(graded: Path, into: Path, out: Path, feedback: Path | None) -> None:
    if feedback and feedback.suffix.lower() != ".zip":
        raise UserError("--feedback names the zip to write, such as feedback.zip.")
    paths = [path.resolve() for path in (into, out, feedback) if path]
    if len(set(paths)) < len(paths):
        raise UserError("--into, --out and --feedback must be different files.")
    for path in paths[1:]:
        if path.is_relative_to(graded.resolve()):
            place = path.relative_to(graded.resolve()).parts
            if len(place) != 1 or place[0].casefold() in OWN_ENTRIES or place[0].startswith("."):
                raise UserError(f"{path} belongs to the results in {graded}. Choose another name.")


def _refuse_another_assignments(book: Gradebook, assignment: str, roster: Roster) -> None:
    """A Moodle worksheet does not name its assignment, but numbers the students anew for each."""

    def is_sheet_of(name: str) -> bool:
        return any(
            origin.lms == "moodle" and origin.lms_id == person.origin.lms_id
            for student, (_, origin, _) in entries(book, name).items()
            for person in roster.rows_of(student, origin)
        )

    if lms_of(roster).name != "moodle" or is_sheet_of(assignment):
        return
    if other := next(filter(is_sheet_of, book.assignments()), None):
        raise UserError(
            f"Nothing was exported, because {roster.sheet.path} is the worksheet of {other}. "
            f"Download that of {assignment}."
        )


def _take_in_facts(book: Gradebook, assignment: str, roster: Roster) -> set[str]:
    """Store what the sheet says of lateness and drafts. Returns those who have handed in anew."""
    resubmitted, updates = set(), {}
    for grade in book.grades(assignment):
        student, origin = grade.record.student, grade.record.origin
        if origin.submitted_at and datetime.fromisoformat(origin.submitted_at).tzinfo:
            continue  # nbgrader collected and timed it: a worksheet's times have no zone
        stated = [roster.with_facts(origin, each) for each in roster.rows_of(student, origin)]
        if not stated:
            continue
        # One result for a whole group has the extension of any member.
        newest = min(stated, key=lambda each: (each.late, each.seconds_late or 0))
        if origin.submitted_at and origin.lms and newest.submitted_at != origin.submitted_at:
            if newest.submitted_at > origin.submitted_at:
                resubmitted.add(student)
        elif newest != origin:
            updates[student] = newest
    with book.transaction():
        for student, origin in updates.items():
            book.update_origin(student, assignment, origin)
    return resubmitted


def _results(book: Gradebook, assignment: str, resubmitted: set[str]) -> Sequence[StudentResult]:
    again = "Handed in again. Grade a new download, with this worksheet as --roster"
    results = []
    for grade in book.grades(assignment):
        record = grade.record
        hold = again if record.student in resubmitted else grade.hold
        results.append(
            StudentResult(record.student, record.origin, record.score, record.max_score, hold)
        )
    return results
