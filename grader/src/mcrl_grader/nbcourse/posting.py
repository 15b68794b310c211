"""Writing records into nbgrader's gradebook, for `nbgrader autograde` and for `grade` alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace
from nbgrader.api import Grade, Gradebook, MissingEntry, SubmittedAssignment
from nbgrader.converters import Autograde

from mcrl.submission import Cell, Unreadable, read_cells
from mcrl_grader.course.layout import Course
from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.folder import locked
from mcrl_grader.intake import Missing, Submission, submission_from
from mcrl_grader.nbcourse import receipts
from mcrl_grader.nbcourse.answers import Lesson
from mcrl_grader.nbcourse.folder import RECORDS_FOLDER
from mcrl_grader.nbcourse.late import penalise
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX, PUBLIC_CHECKS, our_assignments
from mcrl_grader.nbcourse.students import Step, folder_of, students_in
from mcrl_grader.records import ExerciseResult, Record, read_record, record_path, write_record
from mcrl_grader.text import one_line


@dataclass(frozen=True, slots=True)
class Collected(Submission):
    """A submission whose `folder` may hold a timestamp."""

    folder: Path

    def candidates(self) -> list[tuple[str, bytes]]:
        receipts.timestamp(self.folder)
        return Submission.candidates(self)


class Poster:
    """One of our assignments in a gradebook. `converter` carries nbgrader's settings."""

    def __init__(self, converter: Autograde, gradebook: Gradebook, course: Course, name: str):
        self._converter, self._gradebook = converter, gradebook
        self._course, self._name = course, name
        self.records = Path(converter.coursedir.root, RECORDS_FOLDER)
        self._points = self._update_points()
        self._lesson = Lesson(course, name, self._points)
        self._ids: dict[str, str] = {}  # from a record's student, which is safe as a file name
        self.submissions = list(self._find_submissions())

    def posting(self, records: Iterable[Record], due: Sequence[str], out: Path) -> Iterator[Record]:
        """Post the new records as they pass, then those in `out` that were not `due`."""
        waiting = {submission.student: submission for submission in self.submissions}
        for done, record in enumerate(records):
            if not done:
                self._withdraw(due)
            self._post(waiting.pop(record.student), record)
            yield record
        for student, submission in waiting.items():
            self._post(submission, read_record(record_path(out, student, self._name)))

    def _update_points(self) -> dict[str, float]:
        """Bring the cells' points in line with course.toml. A skipped exercise is worth 0."""
        generate = f"`nbgrader generate_assignment {self._name} --force`"
        if self._name not in our_assignments(self._gradebook):
            raise UserError(f"The gradebook does not have our {self._name}. Run {generate}.")
        notebooks = self._gradebook.find_assignment(self._name).notebooks
        if [notebook.name for notebook in notebooks] != [self._name]:
            raise UserError(f"{self._name}.ipynb must be its assignment's only notebook.")
        suite = load_suite(self._course, self._name)
        cells = {cell.name.removesuffix(MARKS_SUFFIX): cell for cell in notebooks[0].task_cells}
        if new := [exercise for exercise in suite.checks if exercise not in cells]:
            raise UserError(
                f"{self._name} was generated without {', '.join(new)}. Skip that in course.toml, "
                f"or run `mcrl-grader init` and then {generate}."
            )
        for exercise, cell in cells.items():
            cell.max_score = suite.points(exercise) if exercise in suite.checks else 0
        self._gradebook.db.commit()
        return {exercise: cell.max_score for exercise, cell in cells.items()}

    def _find_submissions(self) -> Iterator[Submission]:
        coursedir = self._converter.coursedir
        enrolled = {student.id for student in self._gradebook.students}
        excluded = coursedir.student_id_exclude.split(",")

        def chosen(students: Iterable[str]) -> list[str]:
            pattern = coursedir.student_id
            matching = (s for s in students if s == pattern or fnmatchcase(s, pattern))
            return sorted(student for student in matching if student not in excluded)

        handed_in = chosen(students_in(coursedir, self._name))
        if not handed_in:
            place = self._folder("submitted", coursedir.student_id)
            raise UserError(f"There is no submission in {place}. Run `nbgrader collect`.")
        for student in chosen({*handed_in, *enrolled}):
            if student != one_line(student):
                self._converter.log.error("Not graded: rename the folder %r.", student)
            elif student not in enrolled and not self._converter.create_student:
                self._converter.log.error("Not graded: %r is not in the gradebook.", student)
            else:
                folder = self._folder("submitted", student)
                found = submission_from(
                    folder,
                    student,
                    self._name,
                    other_assignments=self._course.assignments,
                    source=self._course.assignment(self._name).source,
                )
                self._ids[found.student] = student
                origin = replace(found.origin, late=self._is_late(student, folder))
                yield Collected(found.student, origin, found.nodes, found.wanted, folder)

    def _is_late(self, student: str, folder: Path) -> bool:
        """So that the files of `grade`, which lack the penalty, do not call the score final."""
        if due := self._gradebook.find_assignment(self._name).duedate:
            entry = self._entry(student, create=False)
            with suppress(Unreadable):
                time = receipts.timestamp(folder)
                return bool(time and time > (entry.duedate if entry else due))
        return False

    def _withdraw(self, due: Sequence[str]) -> None:
        """Clear the scores that are about to be replaced, so that a killed run leaves none."""
        students = {self._ids[student] for student in due}
        for entry in self._gradebook.assignment_submissions(self._name):
            if entry.student_id in students:
                for grade in entry.notebooks[0].grades:
                    _set_score(grade, None, changed=False)
        self._gradebook.db.commit()
        for student in students:
            self._remove_feedback(student)

    def _post(self, submission: Submission, record: Record) -> None:
        student = self._ids[submission.student]
        entry = self._entry(student, create=bool(submission.nodes))
        if entry is None:
            return
        folder, time = self._folder("submitted", student), None
        with suppress(Unreadable):
            time = receipts.timestamp(folder)
        cells: list[Cell] = []
        with suppress(Missing, Unreadable):
            cells = read_cells(*submission.candidates()[0])
        notebook, code = self._lesson.answered(cells)

        stored = record_path(self.records, record.student, self._name)
        digests = stored.with_suffix(".marked")
        before = json.loads(digests.read_bytes()) if digests.exists() else {}
        now = {}
        # Names are read first: a query after each change would write the grades one at a time.
        grades = {g.name.removesuffix(MARKS_SUFFIX): g for g in entry.notebooks[0].grades}
        for name, grade in grades.items():
            result = record.exercises.get(name)
            if name == PUBLIC_CHECKS or not (result or self._points.get(name)):
                result = ExerciseResult("passed", 0, 0, "")
            work = (result and result.answer) or code.get(name) or (not cells and time)
            now[name] = sha256(repr((work, self._points.get(name))).encode()).hexdigest()
            _set_score(grade, result, changed=now[name] != before.get(name))
        entry.timestamp = time
        penalise(entry, self._course.settings.late, self._converter)

        if not stored.exists() or read_record(stored) != record:
            self._remove_feedback(student)
            write_record(self.records, record)
        files = {f"{self._name}.ipynb": notebook}
        for filename, data in (files | receipts.receipts(folder)).items():
            write_atomically(self._folder("autograded", student) / filename, data)
        self._converter.set_permissions(self._name, student)
        self._gradebook.db.commit()
        write_atomically(digests, json.dumps(now).encode())

    def _entry(self, student: str, *, create: bool) -> SubmittedAssignment | None:
        with suppress(MissingEntry):
            return self._gradebook.find_submission(self._name, student)
        if not create:
            return None
        self._gradebook.update_or_create_student(student)
        with self._gradebook.db.no_autoflush:  # or SQLAlchemy warns about the half-built rows
            return self._gradebook.add_submission(self._name, student)

    def _remove_feedback(self, student: str) -> None:
        """Otherwise `generate_feedback` would keep the page with the earlier score."""
        folder = self._folder("feedback", student)
        for filename in (f"{self._name}.html", receipts.TIMESTAMP, receipts.SECRET):
            (folder / filename).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()

    def _folder(self, step: Step, student: str) -> Path:
        return folder_of(self._converter.coursedir, step, student, self._name)


def _set_score(grade: Grade, result: ExerciseResult | None, *, changed: bool) -> None:
    """A manual score is never touched. If the work under it has changed, it awaits a new look."""
    # Formgrader counts any automatic score as a finished one once its box has been edited.
    grade.auto_score = result.score if result and (result.score or not result.pending) else None
    if grade.manual_score is None:
        grade.needs_manual_grade = not result or bool(result.pending)
    elif changed:
        grade.needs_manual_grade = True


@contextmanager
def open_poster(converter: Autograde, course: Course, name: str) -> Iterator[Poster]:
    """Be the one grader that writes to this course."""
    coursedir = converter.coursedir
    with (
        locked(Path(coursedir.root, RECORDS_FOLDER)),
        Gradebook(coursedir.db_url, coursedir.course_id) as gradebook,
    ):
        yield Poster(converter, gradebook, course, name)
