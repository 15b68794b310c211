"""Late penalties in the gradebook."""

from nbgrader.api import SubmittedAssignment
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Configurable

from mcrl_grader.course.settings import Late, Settings
from mcrl_grader.gradebook import lateness
from mcrl_grader.records import Origin


def penalise(submission: SubmittedAssignment, late: Late, parent: Configurable) -> None:
    """Set the larger of course.toml's penalty and that of nbgrader's plugin. The caller commits.

    Stock nbgrader does this once, before any manual mark or extension. We repeat it for feedback
    and for export.
    """
    seconds = submission.total_seconds_late
    days = lateness.days_late(Origin(seconds_late=seconds), Settings(late=late), "") or 0
    for notebook in submission.notebooks:
        notebook.late_submission_penalty = None
        if seconds > 0:
            stock = AssignLatePenalties(parent=parent)
            stock.init_plugin()
            theirs = stock.plugin_inst.late_submission_penalty(
                submission.student_id, notebook.score, seconds
            )
            ours = lateness.penalty(days, notebook.score, notebook.max_score, late)
            notebook.late_submission_penalty = min(notebook.score, max(ours, theirs or 0))
