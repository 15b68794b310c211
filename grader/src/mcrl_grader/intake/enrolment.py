"""Holding a download against a roster: students' own ids, groups and absentees."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mcrl_grader.errors import UserError
from mcrl_grader.intake.layout import Bundle
from mcrl_grader.lms.canvas import may_be_a_groups
from mcrl_grader.lms.interface import Person
from mcrl_grader.lms.roster import Roster, downloaded_name
from mcrl_grader.text import listed, squashed, warn


def enrolled(bundles: list[Bundle], roster: Roster) -> list[Bundle]:
    """A bundle for each person on the roster, empty for an absentee, and the unmatched ones."""
    if any(bundle.origin.lms_id.startswith("anon_") for bundle in bundles):
        raise UserError("This download is anonymous, so no roster can match it. Leave that out.")
    roster.require_whole_ids()
    matches = [(bundle, roster.owners(bundle.student, bundle.origin)) for bundle in bundles]
    if any(bundle.student.isdigit() and not owners for bundle, owners in matches):
        roster.require_whole_ids(every_column=True)
    claims = Counter(person for _, owners in matches for person in owners)
    if len(bundles) > 1 and not claims:  # or each student would be in the class twice
        raise UserError(
            f"Nothing was graded, because {roster.sheet.path} matches none of these submissions: "
            f"{listed([bundle.student for bundle in bundles], 3)}. Is it for this course and "
            "assignment?"
        )
    absent, present = dict.fromkeys(roster.people), []
    for bundle, owners in matches:
        if not owners or any(claims[person] > 1 for person in owners):
            warn(f"{bundle.student} matches no one student on the roster, and is graded as named.")
            present.append(bundle)
            continue
        for person in owners:
            del absent[person]
            present.append(_as_theirs(bundle, person, owners, roster))
    _warn_of_unread_statuses(present, roster)
    if absent:
        _warn_of_unknown_groups(matches)
    return present + [_as_absent(person) for person in absent]


def _as_absent(person: Person) -> Bundle:
    """Canvas passes a grade on within a group even if the group handed in nothing."""
    group = person.group if person.origin.lms == "canvas" else ""
    return Bundle(person.student, replace(person.origin, group=group), ())


def _as_theirs(bundle: Bundle, person: Person, owners: Sequence[Person], roster: Roster) -> Bundle:
    if not bundle.origin.lms:
        origin = replace(person.origin, file=bundle.origin.file)
        return Bundle(bundle.student, roster.with_facts(origin, person), bundle.nodes)
    origin = replace(roster.with_facts(bundle.origin, person), name=person.origin.name)
    if person.origin.lms == origin.lms:
        origin = replace(origin, lms_id=person.origin.lms_id)
    if len(owners) > 1 or (person.group and squashed(person.group) == downloaded_name(origin)):
        members = tuple(member.student for member in owners)
        origin = replace(origin, group=person.group, members=members)
    return Bundle(person.student, origin, bundle.nodes)


def _warn_of_unread_statuses(bundles: Sequence[Bundle], roster: Roster) -> None:
    if unread := [bundle for bundle in bundles if bundle.origin.unread_status]:
        warn(
            f"{roster.sheet.path} does not show that the work of "
            f"{listed([bundle.student for bundle in unread])} was handed in: it says "
            f"{unread[0].origin.unread_status!r}. These grades are held. Download the worksheet "
            "again, with Moodle's language set to English if need be."
        )


def _warn_of_unknown_groups(matches: Sequence[tuple[Bundle, Sequence[Person]]]) -> None:
    names = [
        bundle.origin.name
        for bundle, owners in matches
        if len(owners) == 1 and not owners[0].group and may_be_a_groups(bundle.origin, owners[0])
    ]
    if names:
        warn(
            f"{listed(names)} may be groups, whose other members would count as missing. If so, "
            "give as --roster the group set's own (People, the group set, Download Course Roster)."
        )
