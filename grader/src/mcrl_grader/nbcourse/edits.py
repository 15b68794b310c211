"""Turning what a person changed in nbgrader into decisions."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import ROUNDING, WHOLE, Decision, Kind, current_user, work_id
from mcrl_grader.gradebook.lateness import DAY
from mcrl_grader.nbcourse.notebooks import MARKS_SUFFIX
from mcrl_grader.nbcourse.tables import Box, Form, Posted
from mcrl_grader.records import Record
from mcrl_grader.text import warn

POINTS = (Kind.MARK, Kind.OVERRIDE)
EARLIER_WORK = "earlier"  # in place of a `work_id` that is not known, and is not the current one


def comments_in(form: Form) -> dict[str, str]:
    """By exercise. Each has two places for a comment: under its code, and under its result."""
    texts = defaultdict(list)
    for cell, text in sorted(form.comments.items()):
        if text and text.strip():
            texts[commented_exercise(form, cell)].append(text)
    return {name: "\n\n".join(parts) for name, parts in texts.items()}


def commented_exercise(form: Form, cell: str) -> str:
    name = cell.removesuffix(MARKS_SUFFIX)
    return name if name in form.boxes else WHOLE


class Edits:
    """One submission's. With nothing `posted`, all that the form holds is a person's."""

    def __init__(
        self, book: Gradebook, record: Record, posted: Posted | None, points: Mapping[str, float]
    ) -> None:
        self._book, self._record, self._posted, self._points = book, record, posted, points
        self._marker = f"{current_user()}, in nbgrader"

    def take_in(self, form: Form) -> None:
        """The caller refreshes the grades."""
        before = self._posted.form if self._posted else Form()
        for name, box in form.boxes.items():
            self._take_in_box(name, before.boxes.get(name, Box()), box)
        was, now = comments_in(before), comments_in(form)
        for name in sorted({name for name, _ in was.items() ^ now.items()}):
            self._withdraw([Kind.COMMENT], name)
            if name in now:  # for any work, since nbgrader keeps a comment through a regrade
                self._decide(Kind.COMMENT, name, text=now[name])
        if form.extension != before.extension:
            self._withdraw([Kind.EXTENSION], WHOLE)
            if form.extension:
                self._decide(Kind.EXTENSION, WHOLE, form.extension / DAY)

    def _take_in_box(self, name: str, was: Box, box: Box) -> None:
        # Saving a flagged box, as Resolve does, says that it is right for the work on the page.
        is_resolved = was.needs_manual_grade and not box.needs_manual_grade
        score, extra = box.manual_score, box.extra_credit or 0
        is_doubted = not self._posted and box.needs_manual_grade and score is not None
        work = EARLIER_WORK if is_doubted else work_id(self._record, name)
        if score != was.manual_score or (is_resolved and score is not None):
            self._withdraw(POINTS, name)
            if score is not None:
                left_over = self._give(name, score, work)
                extra += 0 if is_doubted or abs(left_over) <= ROUNDING else left_over
        if extra != (was.extra_credit or 0) or (is_resolved and extra):
            self._withdraw([Kind.ADJUSTMENT], name)
            if extra:
                self._decide(Kind.ADJUSTMENT, name, extra, f"extra credit for {name}", work)

    def _give(self, name: str, score: float, work: str) -> float:
        """Returns the points that are out of range, which nbgrader's API lets through."""
        result = self._record.exercises.get(name)
        most = result.max_score if result else self._points.get(name, 0)
        given = min(max(score, 0), most)
        if result and result.pending and given >= result.score:
            mark = round(given - result.score, 9)
            self._decide(Kind.MARK, name, mark, work=work, out_of=result.pending)
        elif most:
            self._decide(Kind.OVERRIDE, name, given, work=work, out_of=most)
        return score - given

    def _withdraw(self, kinds: Collection[Kind], exercise: str) -> None:
        student, assignment = self._record.student, self._record.assignment
        decisions = self._book.decisions(student, assignment)
        replaced = [each for each in decisions if each.kind in kinds and each.exercise == exercise]
        shown = self._posted.last_decision if self._posted else None
        if replaced and replaced[-1].id > (shown[0] if shown else 0):
            warn(
                f"{student}, {assignment}: the {replaced[-1].kind} for {exercise or 'the total'} "
                "was changed both in nbgrader and elsewhere. The one in nbgrader stands."
            )
        self._book.retract(replaced, self._marker)

    def _decide(
        self,
        kind: Kind,
        exercise: str,
        value: float = 0,
        text: str = "",
        work: str = "",
        out_of: float | None = None,
    ) -> None:
        about = self._record.student, self._record.assignment, kind, exercise
        self._book.insert(
            Decision(*about, value, text, marker=self._marker, work=work, out_of=out_of)
        )
