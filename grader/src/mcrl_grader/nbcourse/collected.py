"""Entering what `nbgrader collect` has gathered, for `nbgrader autograde` and `grade` alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace
from nbgrader import api

from mcrl_grader.engine.suite import load_suite
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook import submissions as kept
from mcrl_grader.intake import Submission, folder_name, submission_from
from mcrl_grader.nbcourse import receipts
from mcrl_grader.nbcourse.link import Link
from mcrl_grader.nbcourse.posting import submitted_at
from mcrl_grader.nbcourse.students import folder_of, students_in
from mcrl_grader.receiving import receive
from mcrl_grader.records import Record
from mcrl_grader.text import listed, one_line


@dataclass(frozen=True, slots=True)
class Collected(Submission):
    """A submission whose `folder` may hold a timestamp."""

    folder: Path

    def candidates(self) -> list[tuple[str, bytes]]:
        receipts.timestamp(self.folder)
        return Submission.candidates(self)


def receive_collected(link: Link, name: str, *, enrol: bool = True) -> set[str]:
    """Returns our ids of the students whom nbgrader's options choose, and of their teammates."""
    _require_generated(link, name)
    found = dict(_find(link, name, enrol))
    receive(link.book, name, list(found.values()))

    tables, enrolled = link.tables[name], set(link.students())
    handed_in = {student: each.folder for student, each in found.items() if each.nodes}
    chosen = {each.student for each in found.values()}
    stored = kept.entries(link.book, name)
    teammates = {
        member for each in chosen & stored.keys() for member in stored[each].origin.members
    }
    strangers = teammates - {folder_name(student, ()) for student in (*enrolled, *handed_in)}
    if strangers and not enrol:
        link.log.error("Not in the gradebook, so not exported: %s.", listed(sorted(strangers)))
    for student in (handed_in.keys() - enrolled) | (strangers if enrol else set()):
        link.theirs.db.add(api.Student(id=student))
    link.theirs.db.flush()
    tables.add(handed_in.keys() - tables.read().keys())
    entries = tables.read()
    tables.set_timestamps(
        {entries[student].id: receipts.time_if_any(folder) for student, folder in handed_in.items()}
    )
    link.theirs.db.commit()
    return chosen | teammates


def posting(link: Link, records: Iterable[Record]) -> Iterator[Record]:
    """The scores that are being replaced come down at once, so that a killed run leaves none."""
    for done, record in enumerate(records):
        if not done:
            link.exchange()
        yield record


def _require_generated(link: Link, name: str) -> None:
    generate = f"`nbgrader generate_assignment {name} --force`"
    if name not in link.tables:
        raise UserError(f"The gradebook does not have our {name}. Run {generate}.")
    suite = load_suite(link.book.course, name)
    if new := [each for each in suite.checks if each not in link.tables[name].task_cells]:
        raise UserError(
            f"{name} was generated without {', '.join(new)}. Skip that in course.toml, "
            f"or run `mcrl-grader init` and then {generate}."
        )
    # A record would tell these too, but there may be none that could be graded.
    link.book.set_fact(f"exercises of {name}", {each: suite.points(each) for each in suite.checks})


def _find(link: Link, name: str, enrol: bool) -> Iterator[tuple[str, Collected]]:
    coursedir, course = link.coursedir, link.book.course
    people = link.theirs.db.query(api.Student.id, api.Student.first_name, api.Student.last_name)
    enrolled = {student: one_line(" ".join(filter(None, names))) for student, *names in people}
    pattern, excluded = coursedir.student_id, coursedir.student_id_exclude.split(",")

    def chosen(students: Iterable[str]) -> list[str]:
        matching = (s for s in students if s == pattern or fnmatchcase(s, pattern))
        return sorted(student for student in matching if student not in excluded)

    handed_in = chosen(students_in(coursedir, name))
    if not handed_in:
        place = folder_of(coursedir, "submitted", pattern, name)
        raise UserError(f"There is no submission in {place}. Run `nbgrader collect`.")
    others, source = course.assignments, course.assignment(name).source
    for student in chosen({*handed_in, *enrolled}):
        if student != one_line(student):
            link.log.error("Not graded: rename the folder %r.", student)
        elif student not in enrolled and not enrol:
            link.log.error("Not graded: %r is not in the gradebook.", student)
        else:
            folder = folder_of(coursedir, "submitted", student, name)
            found = submission_from(folder, student, name, other_assignments=others, source=source)
            time = submitted_at(receipts.time_if_any(folder))
            origin = replace(
                found.origin,
                name=enrolled.get(student, ""),
                submitted_at=time,
                changed_at=receipts.last_change(folder),
            )
            yield student, Collected(found.student, origin, found.nodes, found.wanted, folder)
