"""A groups file: who hands in together."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.sheets import KnownIds, read_sheet
from mcrl_grader.text import folded, squashed

# Canvas's export of a group set has `group_name` and `login_id`.
_GROUP = ("group", "group name", "team", "team name")
_STUDENT = ("student id", "id", "login id", "username", "login", "student", "email")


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
        group = names.setdefault(folded(row[group_column]), row[group_column])
        student = ids.find(typed, where) or typed
        if folded(student) not in group_of:
            group_of[folded(student)] = group
            groups[group].append(student)
        elif (other := group_of[folded(student)]) != group:
            raise UserError(f"{where}: {typed!r} is already in the group {other!r}.")
    return dict(groups)


def _is_header(headings: set[str]) -> bool:
    return all(headings & set(map(squashed, names)) for names in (_GROUP, _STUDENT))
