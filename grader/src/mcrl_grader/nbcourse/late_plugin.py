"""Asking nbgrader's late plugin what it would take. The one late rule decides what is late."""

from collections.abc import Sequence
from datetime import UTC, datetime

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Configurable

from mcrl_grader.course.settings import Settings
from mcrl_grader.gradebook.decisions import Decision, Kind
from mcrl_grader.gradebook.grades import Grade
from mcrl_grader.gradebook.lateness import DAY
from mcrl_grader.nbcourse.forms import extension_seconds


class LatePlugin:
    def __init__(self, parent: Configurable) -> None:
        stock = AssignLatePenalties(parent=parent)
        stock.init_plugin()
        self._plugin = plugin = stock.plugin_inst
        self.is_set = type(plugin) is not LateSubmissionPlugin or plugin.penalty_method != "none"

    def penalty(
        self, student: str, grade: Grade, decisions: Sequence[Decision], settings: Settings
    ) -> float:
        record, days = grade.record, grade.days_late
        if not self.is_set or not days or record.score is None:
            return 0
        seconds = days * DAY
        if (due := settings.of(record.assignment).due) and record.origin.submitted_at:
            due = due.astimezone(UTC)
            submitted = datetime.fromisoformat(record.origin.submitted_at).astimezone(UTC)
            exact = (submitted - due).total_seconds() - (extension_seconds(decisions, due) or 0)
            # Slip days, or days that a person entered, leave only whole days to go by.
            if 0 <= seconds - exact + 60 * settings.late.grace_minutes < DAY:
                seconds = exact
        after = [d.value for d in grade.applied if d.kind == Kind.ADJUSTMENT and not d.exercise]
        score = round(record.score + grade.penalty - sum(after), 9)
        return float(self._plugin.late_submission_penalty(student, score, seconds) or 0)
