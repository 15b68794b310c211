"""Canvas gives a grade that is posted for one member of a group to all of its members."""

from collections import defaultdict
from collections.abc import Sequence

from mcrl_grader.lms.canvas import Canvas, may_be_a_groups
from mcrl_grader.lms.filling import StudentResult, lms_of
from mcrl_grader.lms.roster import Roster, downloaded_name

_UNEQUAL = "Not all of {} have this grade, and Canvas would give it to them all"
_UNPLACED = "They may be in a group such as {}, and Canvas would give this grade to all of it"
ADVICE = (
    "To post the grades that are held for a group's sake, tick Assign Grades to Each Student "
    "Individually in Canvas, and export with --individually. If a group's members are not known, "
    "grade with the group set's roster as --roster."
)


def spreading_grades(
    roster: Roster, column: int, results: Sequence[StudentResult]
) -> dict[str, str]:
    """The students whose grade could reach a teammate who has another, each with the reason."""
    lms = lms_of(roster)
    if lms.name != Canvas.name:
        return {}
    rows = [(each, row) for each in results for row in roster.rows_of(each.student, each.origin)]
    downloaded = {each.student for each, _ in rows if downloaded_name(each.origin)}
    of_groups = [each for each, row in rows if may_be_a_groups(each.origin, row)]
    if downloaded and not of_groups:
        return {}  # Canvas gave out each student's own copy, so it grades them one by one
    unknown = [downloaded_name(each.origin) for each in of_groups if not each.origin.group]
    # Canvas passes over a member who is excused.
    gradable = [each for each, row in rows if not lms.why_closed(row, column)]
    grades: dict[str, set[float | None]] = defaultdict(set)
    for result in gradable:
        grades[result.origin.group].add(None if result.hold else result.score)
    reasons = {}
    for result in (each for each in gradable if not each.hold):
        if (group := result.origin.group) and len(grades[group]) > 1:
            reasons[result.student] = _UNEQUAL.format(group)
        elif unknown and not group and result.student not in downloaded:
            reasons[result.student] = _UNPLACED.format(unknown[0])
    return reasons
