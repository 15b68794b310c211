"""Late penalties in the gradebook."""

from math import ceil

from nbgrader.api import SubmittedAssignment
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Configurable

from mcrl_grader.course.settings import Late

_DAY = 24 * 60 * 60


def penalise(submission: SubmittedAssignment, late: Late, parent: Configurable) -> None:
    """Set the larger of course.toml's penalty and that of nbgrader's plugin. The caller commits.

    Stock nbgrader does this once, before any manual mark or extension. We repeat it for feedback
    and for export.
    """
    seconds = submission.total_seconds_late
    for notebook in submission.notebooks:
        notebook.late_submission_penalty = None
        if seconds > 0:
            stock = AssignLatePenalties(parent=parent)
            stock.init_plugin()
            theirs = stock.plugin_inst.late_submission_penalty(
                submission.student_id, notebook.score, seconds
            )
            ours = ceil(seconds / _DAY) * late.percent_per_day / 100 * notebook.max_score
            notebook.late_submission_penalty = min(notebook.score, max(ours, theirs or 0))
