"""`nbgrader generate_feedback` and `release_feedback`: no page with a grade that has changed."""

import re
from fnmatch import fnmatchcase
from typing import Any

from nbgrader import converters
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from traitlets.config import LoggingConfigurable

from mcrl_grader.errors import UserError
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX, our_assignments
from mcrl_grader.nbcourse.students import folder_of
from mcrl_grader.text import listed, one_line

# The stock template calls every task cell "Task", and links to an anchor that it does not write.
_ENTRY = re.compile(rf'(<a href="#(\w+){MARKS_SUFFIX}">)Task(?=</a>)')
_HEADING = re.compile(
    rf'(<a name="comment-(\w+){MARKS_SUFFIX}"></a>[^<]*<div[^>]*>[^<]*<span[^>]*>)[^<]*'
)


class GenerateFeedback(converters.GenerateFeedback):
    def start(self) -> None:
        try:
            self._ours = bring_up_to_date(self, self.coursedir)
        except (UserError, OSError) as error:
            self.log.error("%s", error)
            raise converters.NbGraderException(str(error)) from error
        super().start()

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        """A page that was out of date is gone, even if other files have kept its folder."""
        is_wanted = super().init_destination(assignment_id, student_id)
        if assignment_id not in self._ours or _is_excluded(self.coursedir, student_id):
            return bool(is_wanted)
        return not _has_page(self.coursedir, student_id, assignment_id)

    def write_single_notebook(self, output: str, resources: Any) -> None:
        if resources["nbgrader"]["assignment"] in self._ours:
            output = _ENTRY.sub(r"\1\2", output)
            output = _HEADING.sub(rf'<a id="\2{MARKS_SUFFIX}"></a>\1\2', output)
        super().write_single_notebook(output, resources)


def bring_up_to_date(parent: LoggingConfigurable, coursedir: CourseDirectory) -> list[str]:
    """Remove the pages whose grades have changed. Returns those of ours that were asked for."""
    with Gradebook(coursedir.db_url, coursedir.course_id) as gradebook:
        ours = our_assignments(gradebook)
    if asked := [name for name in ours if fnmatchcase(name, coursedir.assignment_id)]:
        from mcrl_grader.nbcourse.link import Link

        with Link(parent, coursedir).opened():
            pass
    return asked


def check_before_release(parent: LoggingConfigurable, coursedir: CourseDirectory) -> None:
    from mcrl_grader.nbcourse.receipts import can_fetch_feedback

    for name in bring_up_to_date(parent, coursedir):
        with Gradebook(coursedir.db_url, coursedir.course_id) as gradebook:
            everyone = [entry.student_id for entry in gradebook.assignment_submissions(name)]
        students = [
            student
            for student in sorted(everyone)
            if fnmatchcase(student, coursedir.student_id or "*")
            if not _is_excluded(coursedir, student)
        ]
        if unreached := [
            student
            for student in students
            if not can_fetch_feedback(folder_of(coursedir, "submitted", student, name), name)
        ]:
            parent.log.warning(
                "`fetch_feedback` finds a page only for those who submitted %s.ipynb themselves. "
                "Send each of these their page from %s: %s.",
                name,
                folder_of(coursedir, "feedback", "STUDENT", name),
                one_line(", ".join(unreached)),
            )
        if without := [each for each in students if not _has_page(coursedir, each, name)]:
            parent.log.warning(
                "There is no page with the current grade of %s. Run `nbgrader generate_feedback "
                "%s`, and release again.",
                one_line(listed(without)),
                name,
            )


def _is_excluded(coursedir: CourseDirectory, student: str) -> bool:
    return student in coursedir.student_id_exclude.split(",")


def _has_page(coursedir: CourseDirectory, student: str, name: str) -> bool:
    return (folder_of(coursedir, "feedback", student, name) / f"{name}.html").exists()
