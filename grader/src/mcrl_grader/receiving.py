"""Entering a download in the gradebook: whose each file is, and what it replaces."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from mcrl.submission import Unreadable
from mcrl_grader.errors import UserError
from mcrl_grader.gradebook import submissions as kept
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.groups import read_groups
from mcrl_grader.gradebook.identity import known_ids
from mcrl_grader.gradebook.misfiling import MisfilingCheck
from mcrl_grader.gradebook.submissions import Entry, Work
from mcrl_grader.intake import Missing, Submission, submission_from
from mcrl_grader.records import Origin
from mcrl_grader.sheets import KnownIds
from mcrl_grader.text import listed, squashed, warn

_NOTHING = Work(status="missing", message="Nothing was handed in.")

_HandIn = tuple[Work, Origin]


def receive(book: Gradebook, assignment: str, submissions: Sequence[Submission]) -> None:
    """Keep each new file. A student who is absent from the download keeps the work they had."""
    ids = known_ids(book, assignment, {each.student: each.origin for each in submissions})
    with book.transaction():
        entries = kept.entries(book, assignment)
        today: dict[str, _HandIn] = {}
        absent: dict[str, _HandIn] = {}
        look = MisfilingCheck(book.course, assignment)
        for submission in submissions:
            student = ids[submission.student]
            entry = entries.get(student)
            if submission.nodes:
                work = _work(book, submission, entry, look)
                today[student] = work, _merged(submission.origin, work, entry)
            elif not entry or (entry.work and entry.work.status == "missing"):
                absent[student] = _NOTHING, submission.origin
        _refuse_another_assignments(today.values(), assignment)
        groups = book.course.settings.of(assignment).groups
        if groups or any(entry.work and entry.work.group for entry in entries.values()):
            known = {*entries, *today, *absent}
            members = read_groups(Path(book.course.folder or "", groups), known) if groups else {}
            today = _shared(members, today, absent, entries, assignment)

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
    if entry.work and _digests(entry.work) == _digests(work):
        return replace(before, file=origin.file, name=origin.name)
    # Newer work cannot have come any sooner, and nothing says that a draft has been handed in.
    return replace(origin, late=before.late, draft=before.draft)


def _digests(work: Work) -> list[str]:
    return [file.sha256 for file in work.files]


def _refuse_another_assignments(handed_in: Iterable[_HandIn], assignment: str) -> None:
    files = [work for work, _ in handed_in if work.files]
    doubts = [work.misfiled for work in files if work.misfiled]
    if len(doubts) > max(1, len(files) / 2):
        raise UserError(
            f"Nothing was graded, because {len(doubts):,} of these {len(files):,} files do not "
            f"seem to be for {assignment}: {doubts[0]} Check the download and --assignment."
        )


def _shared(
    groups: Mapping[str, Sequence[str]],
    today: Mapping[str, _HandIn],
    absent: Mapping[str, _HandIn],
    entries: Mapping[str, Entry],
    assignment: str,
) -> dict[str, _HandIn]:
    """Today's work, and for each member of a group the file that one of them handed in."""
    earlier = {name: (entry.work, entry.origin) for name, entry in entries.items() if entry.work}
    known = {**earlier, **absent, **today}
    own = {name: _alone(*each) for name, each in earlier.items() if not each[0].submitter}
    result = {name: own.get(name, _without(o)) for name, (w, o) in earlier.items() if w.group}
    result |= today
    for group, typed in groups.items():
        members = [submission_from(Path("/dev/null"), each, assignment).student for each in typed]
        for stranger in (each for each in members if each not in known and each not in entries):
            warn(f"{stranger}, of the group {group}, is on no roster and is entered as named.")
        hand_ins = _handed_in(members, today) or _handed_in(members, own)
        if not hand_ins:
            result |= {
                name: (_NOTHING, Origin()) for name in members if name not in {**entries, **known}
            }
            continue
        submitter, (work, origin) = next(iter(hand_ins.items()))
        if len({(*_digests(each), each.message) for each, _ in hand_ins.values()}) > 1:
            who = listed(list(hand_ins))
            work = Work(message=f"{who}, of {group}, handed in different files. Keep only one.")
        for member in members:
            person = known[member][1] if member in known else Origin()
            result[member] = (
                replace(work, group=group, submitter="" if member == submitter else submitter),
                replace(
                    origin,
                    name=person.name,
                    lms=person.lms,
                    lms_id=person.lms_id,
                    locked=person.locked,
                    file=person.file,
                    group=group,
                    members=tuple(members),
                ),
            )
    return result


def _handed_in(members: Sequence[str], among: Mapping[str, _HandIn]) -> dict[str, _HandIn]:
    return {
        name: among[name]
        for name in members
        if name in among and among[name][0].status != "missing"
    }


def _alone(work: Work, origin: Origin) -> _HandIn:
    return replace(work, group=""), replace(origin, group="", members=())


def _without(origin: Origin) -> _HandIn:
    """For one who has left the group whose file they had."""
    return _NOTHING, Origin(name=origin.name, lms=origin.lms, lms_id=origin.lms_id)
