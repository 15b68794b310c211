"""The one late rule: how many days late a submission is, and what that costs."""

from datetime import UTC, datetime
from math import ceil

from mcrl_grader.course.settings import Late, Settings
from mcrl_grader.gradebook.decisions import Decision
from mcrl_grader.records import Origin

DAY = 24 * 60 * 60


def days_late(
    origin: Origin,
    settings: Settings,
    assignment: str,
    extension: Decision | None = None,
    typed_days: float | None = None,
) -> float | None:
    """The days begun since the student's deadline and its grace period. None if unknown.

    `typed_days` is a person's count of the days since the class's due date.
    """
    due = settings.of(assignment).due
    until = datetime.fromisoformat(extension.text) if extension and extension.text else None
    if until and due and seconds_between(due, until, settings) < 0:
        until = due  # the class's deadline has since been moved past it
    extended = round(extension.value * DAY, 6) if extension else 0
    if until and due:
        extended = seconds_between(due, until, settings)
    if typed_days is not None:
        return max(0.0, typed_days - extended / DAY)

    seconds = origin.seconds_late
    deadline = until or due
    if origin.submitted_at and deadline and (seconds is None or extension):
        submitted = datetime.fromisoformat(origin.submitted_at)
        by_clock = seconds_between(deadline, submitted, settings) - (0 if until else extended)
        # An LMS counts from its own extensions, which ours must not cut short.
        seconds = by_clock if seconds is None else min(seconds, by_clock)
    elif seconds and until and not due:
        return None
    elif seconds is not None:
        seconds -= extended
    if seconds is None:
        return None if origin.late else 0
    return max(0, ceil((seconds - 60 * settings.late.grace_minutes) / DAY))


def penalty(days: float, score: float, max_score: float, late: Late) -> float:
    return min(score, days * late.percent_per_day / 100 * max_score)


def seconds_between(deadline: datetime, moment: datetime, settings: Settings) -> float:
    """By the course's clocks, so that a day is still a day when they go forward or back."""
    zone = settings.zone or deadline.tzinfo or UTC
    start, end = (
        (each.astimezone(zone) if each.tzinfo else each).replace(tzinfo=None)
        for each in (deadline, moment)
    )
    return (end - start).total_seconds()
