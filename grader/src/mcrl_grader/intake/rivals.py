"""Several files that could each be the work. The doubt is harmless if all earn the same."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from mcrl.submission import Unreadable
from mcrl_grader.records import ExerciseResult, Record
from mcrl_grader.text import listed

MAX_RIVALS = 4


class Ambiguous(Unreadable):
    """It is not clear which file is the work."""

    @classmethod
    def between(cls, paths: Sequence[str]) -> "Ambiguous":
        return cls(f"Several different files could be the work: {listed(paths)}. Keep only one.")


def settle(records: Sequence[Record]) -> Record:
    """One record from those of each candidate file, which name it as their `filename`.

    A group's files may have been graded with each member's numbers. The best of those stands.
    """
    by_student: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.status == "grader_error":
            return record
        by_student[record.student].append(record)
    settled = (_agreed(by_student[student]) for student in sorted(by_student))
    return max(settled, key=lambda record: -1 if record.score is None else record.score)


def _agreed(records: Sequence[Record]) -> Record:
    first, *others = records
    if others and (first.score is None or any(_earned(r) != _earned(first) for r in others)):
        doubt = Ambiguous.between([record.filename for record in records])
        message = f"{doubt} They do not all earn the same."
        return replace(
            first, status="unreadable", score=None, pending=0, message=message, exercises={}
        )
    exercises = {name: _with_every_answer(name, records) for name in first.exercises}
    return replace(first, exercises=exercises)


def _earned(record: Record) -> tuple[float | None, dict[str, float]]:
    return record.score, {name: result.pending for name, result in record.exercises.items()}


def _with_every_answer(name: str, records: Sequence[Record]) -> ExerciseResult:
    """A marker reads all the versions of an answer that differs between the files."""
    first = records[0].exercises[name]
    answers = {record.filename: record.exercises[name].answer for record in records}
    if not first.pending or len(set(answers.values())) == 1:
        return first
    versions = (f"In {filename}:\n{answer}" for filename, answer in answers.items())
    figures = [figure for record in records if (figure := record.exercises[name].figure)]
    if figures:
        from mcrl_grader.api.figures import stacked  # slow to import

        first = replace(first, figure=stacked(figures))
    return replace(first, answer="\n\n".join(versions))
