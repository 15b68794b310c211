"""nbgrader as the host of our gradebook: every command and page opens the two together."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC
from pathlib import Path

from msgspec.structs import replace
from nbgrader import api, converters
from nbgrader.coursedir import CourseDirectory
from traitlets.config import LoggingConfigurable

from mcrl_grader.course.layout import Course
from mcrl_grader.course.settings import SETTINGS_FILE, Settings
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.announcing import change_lines
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import FEEDBACK
from mcrl_grader.gradebook.hosting import copy_records
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.nbcourse.folder import RECORDS_FOLDER
from mcrl_grader.nbcourse.late_plugin import LatePlugin
from mcrl_grader.nbcourse.notebooks import our_assignments
from mcrl_grader.nbcourse.posting import Poster
from mcrl_grader.nbcourse.tables import Tables
from mcrl_grader.text import one_line, print_lines


class Link:
    """`parent` carries nbgrader's settings. With a `student`, only theirs is exchanged."""

    book: Gradebook
    theirs: api.Gradebook
    tables: dict[str, Tables]

    def __init__(
        self, parent: LoggingConfigurable, coursedir: CourseDirectory, student: str | None = None
    ) -> None:
        self.coursedir, self._parent, self._student = coursedir, parent, student
        self.log = parent.log
        self.home = Path(coursedir.root, RECORDS_FOLDER)

    @contextmanager
    def opened(self) -> Iterator[Gradebook]:
        """For nbgrader's own commands, whose log gets the final grades that changed."""
        course = Course.open(Path(self.coursedir.root))
        with open_gradebook(self.home, course, grading=True, host=self) as book:
            yield book
            if self._student is None:
                for line in (course.description, *change_lines(book.take_changes())):
                    self.log.info("%s", one_line(line))
                for mistake in book.mistakes():
                    self.log.warning("%s", one_line(mistake))
                self._is_home_behind = True

    @contextmanager
    def attached(self, book: Gradebook) -> Iterator[Settings]:
        with api.Gradebook(self.coursedir.db_url, self.coursedir.course_id) as self.theirs:
            self.book, self._is_home_behind = book, book.out != book.home
            self.tables = {name: Tables(self.theirs, name) for name in our_assignments(self.theirs)}
            self.theirs.db.commit()
            yield self._with_due_dates(book.course.settings)

    def exchange(self) -> None:
        converter = converters.Autograde(coursedir=self.coursedir, parent=self._parent)
        students = self.students() if self._student is None else [self._student]
        posters = [Poster(self.book, each, converter, students) for each in self.tables.values()]
        plugin = LatePlugin(self._parent)
        for poster in posters:  # all of them first, since slip days carry over
            poster.take_in()
            poster.hold_superseded()
        for poster in posters:
            poster.charge(plugin)
            poster.post()
            self.theirs.db.commit()

    def rebuild_views(self) -> None:
        if self._student is not None:
            return
        for folder in self.book.folders:
            if folder.resolve() != self.home.resolve():
                copy_records(self.home, folder)
                is_behind = folder != self.book.out
            else:  # it has pages only if a command was once given it as its folder
                is_behind = self._is_home_behind and (folder / FEEDBACK).exists()
            if is_behind:
                self._publish(folder)

    def students(self) -> list[str]:
        return [student for (student,) in self.theirs.db.query(api.Student.id)]

    def _publish(self, folder: Path) -> None:
        from mcrl_grader.review.publishing import publish

        with closing(Gradebook(folder, self.book.course)) as book:
            if lines := list(change_lines(publish(book).changes)):
                print_lines(lines)

    def _with_due_dates(self, settings: Settings) -> Settings:
        assignments = dict(settings.assignments)
        for name, tables in self.tables.items():
            if tables.due:
                ours, theirs = settings.of(name).due, tables.due.replace(tzinfo=UTC)
                if ours and abs(ours - theirs).total_seconds() >= 60:
                    raise UserError(
                        f"{name} is due at {ours} in {SETTINGS_FILE}, but at {theirs} in "
                        "nbgrader. Make them the same, or remove one."
                    )
                assignments[name] = replace(settings.of(name), due=ours or theirs)
        return replace(settings, assignments=assignments)
