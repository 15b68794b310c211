"""A groups file: who hands in together, and whose file each member is graded on."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.submissions import NOTHING, Entry, HandIn, Work
from mcrl_grader.records import Origin
from mcrl_grader.sheets import KnownIds, read_sheet
from mcrl_grader.text import folded, listed, squashed, warn

# Canvas's export of a group set has `group_name` and `login_id`.
_GROUP = ("group", "group name", "team", "team name")
_STUDENT = ("student id", "id", "login id", "username", "login", "student", "email")
_PERSONAL = ("name", "lms", "lms_id", "file")  # the rest of an origin is the submitter's


def read_groups(path: Path, known: Collection[str]) -> dict[str, list[str]]:
    """Each group's members. An id that matches one of `known` is spelled as it is there."""
    sheet = read_sheet(path, _is_header, "the columns 'group' and 'student'")
    group_column, student_column = sheet.column(*_GROUP), sheet.column(*_STUDENT)
    ids, names = KnownIds(known), dict[str, str]()
    groups: dict[str, list[str]] = defaultdict(list)
    group_of: dict[str, str] = {}
    for row in sheet.rows:
        sheet.require_fit(row)
        typed, where = row[student_column], sheet.where(row)
        if not typed or not row[group_column] or row.cells == sheet.header.cells:
            continue
        group = names.setdefault(" ".join(folded(row[group_column]).split()), row[group_column])
        student = ids.find(typed, where) or typed
        if folded(student) not in group_of:
            group_of[folded(student)] = group
            groups[group].append(student)
        elif (other := group_of[folded(student)]) != group:
            raise UserError(f"{where}: {typed!r} is already in the group {other!r}.")
    if not groups:
        raise UserError(f"{path} puts no student in a group.")
    return dict(groups)


def _is_header(headings: set[str]) -> bool:
    return all(headings & set(map(squashed, names)) for names in (_GROUP, _STUDENT))


def share_work(
    groups: Mapping[str, Sequence[str]],
    today: Mapping[str, HandIn],
    absent: Mapping[str, HandIn],
    entries: Mapping[str, Entry],
) -> dict[str, HandIn]:
    """Today's work, and for each member of a group the file that one of them handed in."""
    origins = {student: entry.origin for student, entry in entries.items()}
    origins |= {student: origin for student, (_, origin) in {**absent, **today}.items()}
    # What each student has by themselves, which is what they keep if they have left their group.
    alone = {
        student: _alone(work, origin) for student, (work, origin, _) in entries.items() if work
    }
    shared = {
        name: alone[name] for name, entry in entries.items() if entry.work and entry.work.group
    }
    shared |= today
    for group, members in groups.items():
        for stranger in (student for student in members if student not in origins):
            warn(f"{stranger}, of the group {group}, is on no roster and is entered as named.")
            shared[stranger] = NOTHING, Origin()
        hand_ins = _handed_in(members, today) or _handed_in(members, alone)
        if not hand_ins:
            continue
        submitter, (work, origin) = min(hand_ins.items(), key=_soonest)
        if len({(*each.digests, each.message) for each, _ in hand_ins.values()}) > 1:
            who = listed(list(hand_ins))
            work = Work(message=f"{who}, of {group}, handed in different files. Keep only one.")
        origin = replace(origin, group=group, members=tuple(members))
        for member in members:
            own = origins.get(member, Origin())
            shared[member] = (
                replace(work, group=group, submitter="" if member == submitter else submitter),
                replace(origin, **{field: getattr(own, field) for field in _PERSONAL}),
            )
    return shared


def _soonest(member: tuple[str, HandIn]) -> tuple[bool, str]:
    """A second copy of the same file does not make the group late."""
    _, (_, origin) = member
    return origin.late, origin.submitted_at


def _handed_in(members: Sequence[str], among: Mapping[str, HandIn]) -> dict[str, HandIn]:
    present = {student: among[student] for student in members if student in among}
    return {student: each for student, each in present.items() if each[0].status != "missing"}


def _alone(work: Work, origin: Origin) -> HandIn:
    if work.submitter:
        return NOTHING, Origin(**{field: getattr(origin, field) for field in _PERSONAL})
    return replace(work, group=""), replace(origin, group="", members=())
