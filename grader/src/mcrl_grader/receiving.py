"""Entering a download in the gradebook: whose each file is, and what it replaces."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from mcrl.submission import Unreadable
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook import submissions as kept
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.groups import read_groups, share_work
from mcrl_grader.gradebook.identity import known_ids
from mcrl_grader.gradebook.misfiling import MisfilingCheck
from mcrl_grader.gradebook.submissions import NOTHING, Entry, HandIn, Work
from mcrl_grader.intake import Missing, OnlyOtherWork, Submission, folder_name
from mcrl_grader.intake.tree import Node, OnDisk
from mcrl_grader.lms.roster import downloaded_name
from mcrl_grader.records import Origin
from mcrl_grader.sheets import KnownIds
from mcrl_grader.text import squashed, warn


def receive(book: Gradebook, assignment: str, submissions: Sequence[Submission]) -> None:
    """Keep each new file. A student who is absent from the download keeps the work they had."""
    submissions = _for_whole_groups(book, assignment, submissions)
    ids = known_ids(book, assignment, {each.student: each.origin for each in submissions})
    with book.transaction():
        entries = kept.entries(book, assignment)
        today: dict[str, HandIn] = {}
        absent: dict[str, HandIn] = {}
        other_work: dict[str, HandIn] = {}
        look = MisfilingCheck(book.course, assignment)
        for submission in submissions:
            student = ids[submission.student]
            entry = entries.get(student)
            if submission.nodes:
                try:
                    work = _work(book, submission, entry, look)
                except OnlyOtherWork as error:
                    work = Work(status="missing", message=str(error))
                    other_work[student] = work, submission.origin
                    continue
                had = entry.work if entry and not _has_nothing(entry) else None
                is_other = had and had != replace(work, group=had.group)
                if is_other and _was_replaced(book, student, assignment, submission, work):
                    warn(f"{student} keeps the newer work that came after this download was made.")
                else:
                    today[student] = work, _merged(submission.origin, work, entry)
            elif _has_nothing(entry):
                group = submission.origin.group or (entry.origin.group if entry else "")
                absent[student] = NOTHING, replace(submission.origin, group=group)
        _refuse_another_assignments([*today.values()], [*other_work.values()], assignment)
        for student, (work, origin) in other_work.items():
            if _has_nothing(entries.get(student)):
                today[student] = work, _merged(origin, work, entries.get(student))
            else:
                warn(f"{student} keeps the work that they had. {work.message}")
        groups = book.course.settings.of(assignment).groups
        if groups or any(entry.work and entry.work.group for entry in entries.values()):
            path, known = Path(book.course.folder or "", groups), {*entries, *today, *absent}
            members = {
                group: [folder_name(student, ()) for student in students]
                for group, students in (read_groups(path, known) if groups else {}).items()
            }
            today = share_work(members, today, absent, entries)

        affected = []
        for student, (work, origin) in (absent | today).items():
            entry = entries.get(student)
            if entry and not entry.work and kept.attach(book, student, assignment, work):
                entry = entry._replace(work=work)
            if not entry or entry.work != work:
                kept.hand_in(book, student, assignment, work, origin)
                affected.append(student)
            elif entry.origin != origin:
                affected += kept.set_origin(book, student, assignment, origin)
        book.refresh(affected + _claim_extensions(book, assignment))


def _has_nothing(entry: Entry | None) -> bool:
    return not entry or (entry.work is not None and entry.work.status == "missing")


def _for_whole_groups(
    book: Gradebook, assignment: str, submissions: Sequence[Submission]
) -> list[Submission]:
    """An LMS's group that a roster once named stays one in a download that comes without it."""
    groups: dict[tuple[str, str], dict[str, Origin]] = defaultdict(dict)
    for student, (work, origin, _) in kept.entries(book, assignment).items():
        if origin.members and squashed(origin.group) and not (work and work.group):
            groups[origin.lms, squashed(origin.group)][student] = origin
    found = {each.student: each for each in submissions}
    for submission in submissions if groups else ():
        today = submission.origin
        members = {} if today.members else groups.get((today.lms, downloaded_name(today)), {})
        if members:
            del found[submission.student]
        for student, own in members.items():
            if student not in found or not found[student].nodes:
                origin = replace(
                    today, name=own.name, lms_id=own.lms_id, group=own.group, members=own.members
                )
                found[student] = dataclasses.replace(submission, student=student, origin=origin)
    return list(found.values())


def _claim_extensions(book: Gradebook, assignment: str) -> list[str]:
    """An extension may have been given, and its id typed, before the student's work came."""
    students, claimed = set(book.students(assignment)), []
    given = book.select_decisions(
        "kind = 'extension' AND withdrawn_at = '' AND assignment = ?", assignment
    )
    for extension in (each for each in given if each.student not in students):
        if student := KnownIds(students).find(extension.student, "An extension"):
            book.db.execute(
                "UPDATE decisions SET student = ? WHERE id = ?", (student, extension.id)
            )
            claimed += book.with_teammates(student, assignment)
        else:
            warn(f"{extension.student} has an extension, but no work has come under that id.")
    return claimed


def _work(
    book: Gradebook, submission: Submission, entry: Entry | None, look: MisfilingCheck
) -> Work:
    try:
        files = submission.candidates()
    except OnlyOtherWork:
        raise
    except Missing as error:
        return Work(status="missing", message=str(error))
    except Unreadable as error:
        return Work(message=str(error))
    stored = tuple(kept.keep_file(book, name, data) for name, data in files)
    if entry and entry.work and entry.work.files == stored:
        return Work(stored, misfiled=entry.work.misfiled)
    return Work(stored, misfiled=look.doubt(*files[0]))


def _merged(origin: Origin, work: Work, entry: Entry | None) -> Origin:
    """Today's origin, with what an earlier roster or worksheet told and today's download omits."""
    if not entry:
        return origin
    before = entry.origin
    is_plain = not origin.lms
    if is_plain:
        origin = replace(origin, lms=before.lms, lms_id=before.lms_id or origin.lms_id)
    if before.name and (not origin.name or squashed(origin.name) == squashed(before.name)):
        origin = replace(origin, name=before.name)
    is_timed = origin.submitted_at or origin.seconds_late is not None
    if is_timed or origin.late or origin.draft or origin.unread_status:
        return origin
    if not before.lms or (origin.lms == "canvas" and not is_plain):  # its names say what is late
        return origin
    if entry.work and entry.work.digests == work.digests:
        return replace(before, file=origin.file, name=origin.name)
    # Newer work cannot have come any sooner, and nothing says that a draft has been handed in.
    return replace(origin, late=before.late, draft=before.draft)


def _was_replaced(
    book: Gradebook, student: str, assignment: str, submission: Submission, work: Work
) -> bool:
    """Whether this is work that was graded before, in files older than the work that followed.

    So grading last week's download again does not undo a resubmission that came by e-mail.
    """
    earlier = [result.record for result in book.results(student, assignment)[:-1]]
    if not any(work.is_that_of(record) for record in earlier):
        return False
    return max(map(_last_touched, submission.nodes)) < kept.received_at(book, student, assignment)


def _last_touched(node: Node) -> float:
    top = Path(node.path if isinstance(node, OnDisk) else node.archive.filename or "")
    within = (Path(parent, name) for parent, dirs, files in os.walk(top) for name in dirs + files)
    return max(path.lstat().st_ctime for path in (top, *(() if top.is_symlink() else within)))


def _refuse_another_assignments(
    handed_in: Sequence[HandIn], other_work: Sequence[HandIn], assignment: str
) -> None:
    files = [work for work, _ in handed_in if work.files]
    # A download is of one assignment, but a plain folder may collect the whole term's work.
    misnamed = [work.message for work, origin in other_work if downloaded_name(origin) or not files]
    doubts = [work.misfiled for work in files if work.misfiled] + misnamed
    total = len(files) + len(misnamed)
    if len(doubts) > max(1, total / 2):
        raise UserError(
            f"Nothing was graded, because {len(doubts):,} of these {total:,} files do not "
            f"seem to be for {assignment}: {doubts[0]} Check the download and --assignment."
        )
