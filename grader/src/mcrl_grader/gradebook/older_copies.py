"""Noticing that an older copy of `marks.csv` may have been saved over a newer one.

A spreadsheet saves the whole file as it was opened, with its own edits. That clears the cells that
were typed meanwhile, and puts changed ones back, just as a person might on purpose. The file does
not say which it was, so only a change to a single row is taken at its word.
"""

from collections import defaultdict
from collections.abc import Sequence

from mcrl_grader.gradebook.decisions import Decision
from mcrl_grader.gradebook.ledger import Ledger
from mcrl_grader.gradebook.marks import Cell
from mcrl_grader.text import squashed

_SETTLED = "last decision before marks.csv was in doubt"


def taken_back(book: Ledger, cells: Sequence[Cell], earlier: Sequence[Decision]) -> list[Decision]:
    """Those of the `earlier` decisions whose cell is now empty, or has a former value again."""
    present = {cell.identity for cell in cells}
    edited = defaultdict(list)
    for cell in _new_cells(book, cells, earlier):
        edited[_subject(cell), cell.kind].append(cell)
    return [
        each
        for each in earlier
        if not each.withdrawn_at and each.cell_identity not in present
        if all(_is_former(book, cell) for cell in edited[_subject(each), each.kind])
    ]


def could_be_older_copy(
    book: Ledger, cells: Sequence[Cell], earlier: Sequence[Decision], lost: Sequence[Decision]
) -> bool:
    changed = {*map(_subject, lost), *map(_subject, _new_cells(book, cells, earlier))}
    return len(changed) > 1


def note_settled(book: Ledger) -> None:
    """Until this is called, the cells that came with a doubtful save still count as new."""
    book.set_fact(_SETTLED, book.value("SELECT max(id) FROM decisions"))


def _new_cells(book: Ledger, cells: Sequence[Cell], earlier: Sequence[Decision]) -> list[Cell]:
    settled = book.fact(_SETTLED, int) or 0
    known = {each.cell_identity for each in earlier if each.id <= settled}
    return [cell for cell in cells if cell.identity not in known]


def _is_former(book: Ledger, cell: Cell) -> bool:
    typed = _subject(cell), cell.kind, cell.value, cell.text.split()
    return any(
        each.withdrawn_at and (_subject(each), each.kind, each.value, each.text.split()) == typed
        for each in book.decisions(cell.student, cell.assignment, withdrawn=True)
    )


def _subject(about: Cell | Decision) -> tuple[str, str, str]:
    return about.student, about.assignment, squashed(about.exercise)
