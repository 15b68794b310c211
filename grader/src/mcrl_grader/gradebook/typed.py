"""Keeping the gradebook's decisions in step with what is typed in `marks.csv`.

A cell becomes a decision when it is first read, and is bound to the work that is current then.
Changing the cell makes a new decision, and clearing it withdraws the decision. Sorting the rows,
or editing another cell of the row, does neither. See `older_copies` for when clearing is doubted.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.decisions import (
    EVERYONE,
    ROUNDING,
    Decision,
    Kind,
    answer_id,
    bound,
    current_user,
    exercise_named,
    work_id,
)
from mcrl_grader.gradebook.folder import MARKS
from mcrl_grader.gradebook.history import describe
from mcrl_grader.gradebook.hosting import forget_lost_views
from mcrl_grader.gradebook.marks import Blank, Cell, Marks, read_marks, row_of
from mcrl_grader.gradebook.older_copies import could_be_older_copy, note_settled, taken_back
from mcrl_grader.sheets import number_text
from mcrl_grader.text import warn

_Key = tuple[str, str]  # a student and an assignment
_ANYONE: _Key = (EVERYONE, "")
_NO_ANSWER = answer_id("")
_PERHAPS_OVERWRITTEN = (
    "An older copy may have been saved over it. Run `mcrl-grader report` with --restore to write "
    "this back, or with --withdraw if you meant it."
)


def take_in_marks(book: Gradebook, *, is_deliberate: bool = False) -> Marks:
    """Take in each folder's marks.csv, and what the host has. Returns the file in `book.out`.

    With `is_deliberate`, a person has said that whatever the files lack was cleared on purpose.
    """
    with book.transaction():
        earlier = book.select_decisions("row != ''")
        files = _read_all(book, earlier)
        affected = _reconcile(book, _together(files), earlier, is_deliberate)
        book.refresh(each for key in affected for each in book.with_teammates(*key))
    if book.host:
        book.host.exchange()
    return files[0]


def restore_marks(book: Gradebook) -> None:
    """Write the values that marks.csv has lost back into it."""
    earlier = book.select_decisions("row != ''")
    files = _read_all(book, earlier)
    marks = _together(files)
    if not marks.mistakes:  # or a row that could not be read would be written twice
        files[0].append(map(row_of, taken_back(book, marks.cells, earlier)))


def _read_all(book: Gradebook, earlier: list[Decision]) -> list[Marks]:
    """Rows that went with a whole file or folder were not cleared, so they are written again."""
    files = [read_marks(folder / MARKS, book) for folder in book.folders]
    gone = [marks for marks in files if not marks.sheet and not marks.mistakes]
    if forget_lost_views(book.home):
        gone.append(files[0])
    if not gone or not (earlier or len(files) > 1):
        return files
    present = {cell.identity for marks in files for cell in marks.cells}
    lost = [d for d in earlier if d.cell_identity not in present]
    if rows := [row_of(each) for each in lost if not each.withdrawn_at]:
        warn(f"A marks.csv was gone. It has been written again, as {gone[0].path}.")
    for marks in gone:
        read_marks(marks.path, book).append(rows)
        rows = []
    return [read_marks(marks.path, book) for marks in files]


def _together(files: list[Marks]) -> Marks:
    """What is typed alike in two folders counts once."""
    together = Marks(files[0].path)
    for marks in files:
        seen = {cell.identity for cell in together.cells}
        together.cells += [cell for cell in marks.cells if not seen or cell.identity not in seen]
        together.mistakes += marks.mistakes
    return together


def blank_rows(book: Gradebook) -> Iterator[Blank]:
    """What awaits a mark or its days, in the class report's order. A group gets one row."""
    doubted = set(book.db.execute("SELECT student, assignment FROM mistakes"))
    for assignment in book.assignments():
        blanks, covered = [], set[str]()
        for grade in book.grades(assignment, only_held=True):
            record, key = grade.record, (grade.record.student, assignment)
            if key in doubted or record.student in covered:
                continue
            covered.update(book.teammates(*key) if record.origin.group else ())
            if grade.needs_days:
                blanks.append(Blank(*key))
            for name, result in grade.awaiting.items():
                blanks.append(Blank(*key, name, number_text(result.pending), work_id(record, name)))
        yield from sorted(blanks, key=lambda blank: blank.exercise)


def _reconcile(
    book: Gradebook, marks: Marks, earlier: list[Decision], is_deliberate: bool
) -> set[_Key]:
    """Returns the grades that may have changed."""
    unmatched: dict[tuple[str, str, str], list[Decision]] = defaultdict(list)
    for decision in earlier:
        unmatched[decision.cell_identity].append(decision)
    mistakes = [(*_ANYONE, message) for message in marks.mistakes]
    doubted = set(book.db.execute("SELECT student, assignment FROM mistakes"))
    affected, read, marker = set(doubted), [], current_user()
    for cell in marks.cells:
        key = cell.student, cell.assignment
        if same := unmatched.get(cell.identity):
            read.append((cell, same.pop()))
            continue
        try:
            decision = _decision(book, cell, was_in_doubt=bool({key, _ANYONE} & doubted))
            read.append((cell, book.insert(replace(decision, marker=marker))))
        except UserError as error:
            mistakes.append((*key, _located(cell, str(error))))
        affected.add(key)
    if not marks.mistakes:  # or a row that could not be read would count as cleared
        cleared = [decision for decisions in unmatched.values() for decision in decisions]
        mistakes += _withdraw(book, cleared, marks, earlier, is_deliberate)
        affected.update((decision.student, decision.assignment) for decision in cleared)
    mistakes += _contradictions(book, read)

    book.db.execute("DELETE FROM mistakes")
    book.db.executemany("INSERT INTO mistakes VALUES (?, ?, ?)", dict.fromkeys(mistakes))
    if not doubted:
        book.set_fact("last result before a mistake", book.value("SELECT max(id) FROM results"))
    return affected | {(student, assignment) for student, assignment, _ in mistakes}


def _withdraw(
    book: Gradebook,
    cleared: list[Decision],
    marks: Marks,
    earlier: list[Decision],
    is_deliberate: bool,
) -> list[tuple[str, str, str]]:
    """Withdraw what is no longer typed. What an older copy may have erased stays, as a mistake."""
    lost = taken_back(book, marks.cells, earlier) if cleared else []
    notices = [
        (
            d.student,
            d.assignment,
            f"{MARKS} no longer has this for {d.student} in {d.assignment}: {describe(book, d)}.",
        )
        for d in lost
    ]
    if lost and not is_deliberate and could_be_older_copy(book, marks.cells, earlier, lost):
        book.retract(set(cleared) - set(lost), current_user(), unlink=True)
        return [
            (student, name, f"{text} {_PERHAPS_OVERWRITTEN}") for student, name, text in notices
        ]
    book.retract(cleared, current_user(), unlink=True)
    note_settled(book)
    for _, _, text in notices:
        warn(f"{text} It is withdrawn.")
    return []


def _decision(book: Gradebook, cell: Cell, *, was_in_doubt: bool) -> Decision:
    record = book.record(cell.student, cell.assignment)
    if not record:
        raise UserError("this student has no result yet. Run `mcrl-grader grade` again.")
    record = book.as_set(record)
    decision = Decision(
        cell.student, cell.assignment, cell.kind, cell.exercise, cell.value, cell.text
    )
    decision = replace(decision, row=cell.signature)
    answer = "" if cell.answer_id == _NO_ANSWER else cell.answer_id
    if cell.exercise:
        set_aside = book.settings.of(cell.assignment).skip
        names = [*record.exercises, *book.exercises(cell.assignment), *set_aside]
        name = exercise_named(cell.exercise, list(dict.fromkeys(names))) if names else cell.exercise
        is_gone = record.status == "graded" and name not in record.exercises
        if is_gone or answer not in ("", work_id(record, name)):
            # There is nothing to check it against, but that work or that exercise may return.
            return replace(
                decision, exercise=name, work=answer or work_id(record), out_of=cell.out_of
            )

    # A row that was appended before the exercise's points changed is out of the old ones.
    is_out_of_row = cell.out_of is not None and cell.value <= cell.out_of + ROUNDING
    if answer and is_out_of_row:
        decision = bound(replace(decision, value=0), record)
        return replace(decision, value=cell.value, out_of=cell.out_of)
    decision = bound(decision, record)
    if was_in_doubt and not answer:
        # It may have been typed, and unreadable, before the current work came.
        last = book.fact("last result before a mistake", int) or 0
        then = [each for each in book.results(cell.student, cell.assignment) if each.id <= last]
        if then:
            return replace(decision, work=work_id(then[-1].record, decision.exercise))
    return decision


def _contradictions(
    book: Gradebook, read: list[tuple[Cell, Decision]]
) -> Iterator[tuple[str, str, str]]:
    """Cells that decide the same thing for the same work."""
    by_subject = defaultdict(list)
    for cell, decision in read:
        if decision.kind != Kind.COMMENT and not decision.withdrawn_at:
            is_days = decision.kind == Kind.DAYS_LATE
            by_subject[cell.student, cell.assignment, decision.exercise, is_days].append(
                (cell, decision)
            )
    for (student, assignment, exercise, is_days), rivals in by_subject.items():
        if len(rivals) < 2 or not (record := book.record(student, assignment)):
            continue
        fitting = [(cell, each) for cell, each in rivals if each.fits(book.as_set(record))]
        # An override beside a mark, in one row, simply stands over it.
        rows = {cell.where: cell for cell, _ in fitting}
        what = "gives the days late" if is_days else "overrides this total"
        what = f"gives points for {exercise}" if exercise else what
        for cell in list(rows.values())[1:]:
            yield student, assignment, _located(cell, f"an earlier row already {what}.")


def _located(cell: Cell, message: str) -> str:
    return f"{cell.where}: {message[:1].lower()}{message[1:]}"
