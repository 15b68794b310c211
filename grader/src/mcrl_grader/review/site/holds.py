"""What a person needs in order to settle a grade that is held."""

from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import Decision, work_id
from mcrl_grader.gradebook.grades import Hold

_GRADE_AGAIN = "Run `mcrl-grader grade` again."
ADVICE = {
    Hold.UNFINISHED: _GRADE_AGAIN,
    Hold.MISSING: "Nothing was handed in. Set a total, or wait for the work.",
    Hold.UNREADABLE: "Grade a readable copy of the file, or set a total.",
    Hold.GRADER_ERROR: "The fault is not the student's. Grade again, or set a total.",
    Hold.MISTAKE: "Put it right, then run `mcrl-grader report`.",
    Hold.OUTDATED: f"The points have changed. {_GRADE_AGAIN}",
    Hold.MISFILED: "Grade the right file, or accept this one.",
    Hold.DRAFT: "Accept the draft as the work, or set a total.",
    Hold.CHANGED: "Keep, scale or discard each earlier decision, or mark again.",
    Hold.AWAITING: "An answer has yet to be marked.",
    Hold.UNREAD_STATUS: "Enter the days late, which is 0 if it was on time.",
    Hold.DOUBTFUL_TIME: "Its two times give different days late. Enter the days that count.",
    Hold.LATE: "Enter the days late. 0 waives the penalty.",
    Hold.SLIP_DAYS: "Settle this student's earlier assignment first.",
}


def earlier_answer(book: Gradebook, stale: Decision, current: str) -> str:
    """The answer that a decision was made for, unless it is still the same."""
    for _, _, record in reversed(book.results(stale.student, stale.assignment)):
        result = record.exercises.get(stale.exercise)
        if result and work_id(record, stale.exercise) == stale.work:
            return "" if result.answer == current else result.answer
    return ""
