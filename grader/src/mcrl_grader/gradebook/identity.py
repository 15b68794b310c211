"""One id for each student, whether or not each download came with a roster."""

from collections import defaultdict
from collections.abc import Mapping

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.gradebook.submissions import entries, rename
from mcrl_grader.records import Origin
from mcrl_grader.text import folded


def known_ids(book: Ledger, assignment: str, today: Mapping[str, Origin]) -> dict[str, str]:
    """For each of today's ids, the one that the student has in the gradebook.

    A student who was entered under a download's name moves to the id that a roster now gives.
    """
    present = set(book.students(assignment))
    ids = {student: student for student in today}
    if new := [student for student in today if student not in present]:
        by_case = {folded(each): each for each in present - today.keys()}
        accounts = _accounts(book, assignment)
        for student in new:
            origin = today[student]
            lms_id = origin.lms_id
            same = [*accounts[origin.lms, lms_id], *accounts["", lms_id]] if origin.lms else []
            same = [(other, name) for other, name in same if other not in today]
            if known := by_case.pop(folded(student), None):
                ids[student] = known
            elif not _is_a_downloads_name(student, origin):
                _move(
                    book, [pair for pair in same if _is_a_downloads_name(pair[0], origin)], student
                )
            elif same:
                ids[student] = min(same, key=lambda pair: pair[1] != assignment)[0]
    if book.settings.late.slip_days and any(
        origin.lms == "moodle" and _is_a_downloads_name(ids[student], origin)
        for student, origin in today.items()
        if not origin.members
    ):
        raise UserError(
            "Slip days follow a student through the term, but Moodle numbers students anew in each "
            "assignment. Give a worksheet that lists everyone, with their e-mails, as --roster."
        )
    return ids


def _accounts(book: Ledger, assignment: str) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """By LMS and its id, each student and assignment. Only Canvas's ids hold in all assignments."""
    accounts: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for name in book.assignments():
        for student, (_, origin, _) in entries(book, name).items():
            if origin.lms_id and (name == assignment or origin.lms == "canvas"):
                accounts[origin.lms, origin.lms_id].append((student, name))
    return accounts


def _move(book: Ledger, formerly: list[tuple[str, str]], student: str) -> None:
    for former, assignment in formerly:
        if not book.grade(student, assignment):
            with book.transaction():
                book.refresh(rename(book, assignment, former, student))


def _is_a_downloads_name(student: str, origin: Origin) -> bool:
    return bool(origin.lms) and student.endswith(f"_{origin.lms_id}")
