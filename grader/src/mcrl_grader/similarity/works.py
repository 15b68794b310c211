"""Gathering what is compared: the class, earlier terms and the key."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from mcrl.submission import Unreadable, read_cells
from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import DATABASE
from mcrl_grader.gradebook.hosting import home_of
from mcrl_grader.intake import Missing, find_submissions
from mcrl_grader.similarity.parts import ComparedWork, Cutter
from mcrl_grader.text import warn

KEY = "solution"


class Works:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment, authored = assignment, source.read(assignment)
        stub = read_cells("stub.py", source.stub_text(assignment).encode())
        self._cutter = Cutter(list(authored.exercises), stub)
        parts = self._cutter.parts(read_cells("key.py", authored.text.encode()), {})
        self.key = ComparedWork(KEY, author="", parts=parts, is_classmate=False)

    def of_class(self, book: Gradebook) -> Iterator[ComparedWork]:
        name, not_kept = self._assignment.name, 0
        for student in book.students(name):
            record = book.record(student, name)
            if not record or record.status != "graded":
                continue
            if (data := book.file(record)) is None:
                not_kept += 1
                continue
            author = min(book.with_teammates(student, name) + list(record.origin.members))
            parts = self._cutter.parts(read_cells(record.filename, data), record.exercises)
            passed = [
                each for each, result in record.exercises.items() if result.status == "passed"
            ]
            yield ComparedWork(student, author, parts, frozenset(passed))
        if not_kept:
            raise UserError(
                f"{book.out} does not hold the files of {not_kept:,} students, because an earlier "
                "release graded them. Run `mcrl-grader grade` on their download again."
            )

    def of_past(self, folder: Path) -> Iterator[ComparedWork]:
        """From an earlier term's results, or from its download. Neither is changed."""
        found = list(self._past_files(folder))
        if not found:
            raise UserError(f"{folder} holds no submission to {self._assignment.name}.")
        label = folder.resolve().name
        for work in found:
            # A student who takes the course again may hand in their own work.
            yield ComparedWork(f"{label}/{work.name}", work.name, work.parts, is_classmate=False)

    def _past_files(self, folder: Path) -> Iterator[ComparedWork]:
        if (home_of(folder) / DATABASE).exists():
            with closing(Gradebook(folder)) as book:
                yield from self.of_class(book)
            return
        unread = 0
        for each in find_submissions(folder, self._assignment.name, source=self._assignment.source):
            try:
                with suppress(Missing):
                    parts = self._cutter.parts(read_cells(*each.candidates()[0]), {})
                    yield ComparedWork(each.student, each.student, parts)
            except Unreadable:
                unread += 1
        if unread:
            warn(f"{unread:,} of the submissions in {folder} could not be read.")
