"""A grade as nbgrader holds it. Its own sum of these numbers is then the grade."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from mcrl_grader.gradebook.decisions import Decision, Kind, work_id
from mcrl_grader.gradebook.grades import Grade, Hold
from mcrl_grader.gradebook.lateness import DAY
from mcrl_grader.nbcourse.edits import POINTS, commented_exercise, comments_in
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX, PUBLIC_CHECKS
from mcrl_grader.nbcourse.tables import Box, Form
from mcrl_grader.records import Record


def form_for(
    grade: Grade,
    record: Record,
    decisions: Sequence[Decision],
    seen: Form,
    exercises: Collection[str],
    due: datetime | None,
) -> Form:
    """`record` is the engine's, `seen` is the form as it is, and `exercises` are those set."""
    boxes = {}
    for name, box in seen.boxes.items():
        own = [each for each in decisions if each.exercise == name]
        extra = sum(each.value for each in own if each.kind == Kind.ADJUSTMENT) or None
        box = _box(name, grade, record, own, box) if name in exercises else Box(0.0)
        is_open = bool(grade.hold) and (box.needs_manual_grade or name in grade.changed)
        boxes[name] = box._replace(extra_credit=extra, needs_manual_grade=is_open)

    # This cell is on no page and worth nothing, so it can carry what concerns only the total.
    total = grade.record.score
    rest = 0 if total is None else total + grade.penalty - sum(map(_score, boxes.values()))
    is_unflagged = bool(grade.hold) and not any(box.needs_manual_grade for box in boxes.values())
    boxes[PUBLIC_CHECKS] = boxes[PUBLIC_CHECKS]._replace(
        auto_score=round(rest, 9) or 0.0, needs_manual_grade=is_unflagged
    )
    extension = extension_seconds(decisions, due) if due else seen.extension
    return Form(boxes, _comments(grade, decisions, seen), extension, grade.penalty or None)


def extension_seconds(decisions: Sequence[Decision], due: datetime) -> float | None:
    """`due` is in UTC and has no zone, like all of nbgrader's times."""
    given = [each for each in decisions if each.kind == Kind.EXTENSION]
    if given and given[-1].text:
        until = datetime.fromisoformat(given[-1].text)
        return (until - due.replace(tzinfo=UTC)).total_seconds() or None
    return round(given[-1].value * DAY, 6) or None if given else None


def _box(name: str, grade: Grade, record: Record, own: Sequence[Decision], seen: Box) -> Box:
    is_finished = Hold.UNFINISHED not in grade.holds
    result = record.exercises.get(name) if is_finished else None
    # Formgrader counts any automatic score as a finished one once its box has been edited.
    automatic = result.score if result and (result.score or not result.pending) else None
    if name in grade.given:
        return Box(grade.record.exercises[name].score)
    if name in grade.marked or name in grade.overridden:
        return Box(automatic, grade.record.exercises[name].score)
    kinds = (Kind.OVERRIDE,) if result and not result.pending else POINTS
    typed = [each for each in own if each.kind in kinds]
    if not typed:
        return Box(automatic, needs_manual_grade=not result or bool(result.pending))
    if is_finished and not result and typed[-1].work == work_id(record):
        return Box(manual_score=typed[-1].value)
    earlier = typed[-1].value if seen.manual_score is None else seen.manual_score
    return Box(automatic, earlier, needs_manual_grade=True)


def _score(box: Box) -> float:
    points = box.auto_score if box.manual_score is None else box.manual_score
    return 0 if points is None else points + (box.extra_credit or 0)


def _comments(grade: Grade, decisions: Sequence[Decision], seen: Form) -> dict[str, str | None]:
    """A comment that was typed in formgrader stays where it was typed."""
    lasting = {d.exercise: d.text for d in decisions if d.kind == Kind.COMMENT and not d.work}
    wanted, shown, comments = lasting | grade.comments, comments_in(seen), dict(seen.comments)
    for cell in comments:
        name = commented_exercise(seen, cell)
        if wanted.get(name) != shown.get(name):
            comments[cell] = wanted.get(name) if cell == name + MARKS_SUFFIX else None
    return comments
