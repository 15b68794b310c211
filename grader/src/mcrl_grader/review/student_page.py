"""A student's feedback page. Its template is given only what that student may see."""

from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from mcrl.submission import Unreadable
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.excerpts import Excerpts
from mcrl_grader.gradebook.folder import page_path
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.records import Record
from mcrl_grader.review import pages
from mcrl_grader.review.feedback import visible
from mcrl_grader.review.questions import questions

LONGEST_CODE = 20_000  # characters shown for one exercise


class StudentPages:
    """Those of one assignment."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self._book, self._level = book, book.settings.feedback_of(assignment)
        self._questions = questions(book.course, assignment)
        self._common = sha256(_version() + msgspec.json.encode((self._level, self._questions)))

    def render(self, grade: Grade) -> bytes:
        return pages.render(
            "student.html",
            record=visible(grade.record, self._level),
            questions=self._questions,
            code=own_code(self._book, grade.record),
            comments=grade.comments,
            overridden=grade.overridden + grade.given,
            days_late=grade.days_late,
            slip_days=grade.slip_days,
            penalty=grade.penalty,
            adjustment=grade.adjustment,
            final=not grade.hold,
        )

    def write(self, grade: Grade) -> None:
        """Unless nothing has changed."""
        if not self.is_current(grade):
            page = self._stamp(grade) + self.render(grade).partition(b"\n")[2]
            write_atomically(self._path(grade), page)

    def is_current(self, grade: Grade) -> bool:
        """By the checksum on the page's first line."""
        stamp = self._stamp(grade)
        try:
            with self._path(grade).open("rb", buffering=0) as page:
                return page.read(len(stamp)) == stamp
        except FileNotFoundError:
            return False

    def _stamp(self, grade: Grade) -> bytes:
        checksum = self._common.copy()
        checksum.update(msgspec.json.encode(grade))
        return f"<!doctype html><!-- {checksum.hexdigest()[:32]} -->\n".encode()

    def _path(self, grade: Grade) -> Path:
        return page_path(self._book.out, grade.record.student, grade.record.assignment)


def own_code(book: Gradebook, record: Record) -> dict[str, str]:
    """By exercise: its definition, with the helpers that are not exercises themselves."""
    data = book.file(record) if record.exercises else None
    if data is None:
        return {}
    try:
        excerpts = Excerpts(record.filename, data)
    except Unreadable:
        return {}
    return {
        name: result.recovered
        or shortened("\n\n".join(excerpts.code_for(name, leaving_out=record.exercises)))
        for name, result in record.exercises.items()
    }


def shortened(code: str, most: int = LONGEST_CODE) -> str:
    return code if len(code) <= most else f"{code[:most]}\n# ... and more, which is not shown"


@cache
def _version() -> bytes:
    sources = [*pages.TEMPLATES.iterdir(), *Path(__file__).parent.glob("*.py")]
    return sha256(b"".join(path.read_bytes() for path in sorted(sources))).digest()
