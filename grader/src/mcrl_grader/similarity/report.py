"""`mcrl-grader similar`: writing the flagged pairs, with their evidence, for a person to read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.files import write_own_files
from mcrl_grader.gradebook.book import Gradebook
from mcrl_grader.gradebook.folder import SIMILAR
from mcrl_grader.gradebook.hosting import home_of
from mcrl_grader.review import pages
from mcrl_grader.sheets import csv_text, read_sheet
from mcrl_grader.similarity.scoring import Match, Pair, flagged_pairs
from mcrl_grader.similarity.works import Works

_COLUMNS = ("assignment", "student_a", "student_b", "score", "evidence")
_MANIFEST = ".similar.json"
_SHARED = {
    "structure": "{exercise} has {likeness} structure",
    "wording": "{exercise} has {likeness} wording",
    "comments": "the comments have {likeness} wording",
    "output": "{exercise} gives the same wrong output",
    "answer": "{exercise} is the same, but fits only one student's numbers",
}


def find_similar(book: Gradebook, name: str, past: Sequence[Path]) -> list[str]:
    """Write similar.csv and the assignment's page. Returns what to tell the instructor."""
    book.require_finished(name)
    for folder in past:
        if home_of(folder).resolve() == book.home.resolve():
            raise UserError(f"{folder} holds this class's results. Give --past an earlier term's.")
    works = Works(book.course.assignment(name))
    classmates = list(works.of_class(book))
    earlier = [work for folder in past for work in works.of_past(folder)]
    pairs = flagged_pairs([*classmates, *earlier], works.key)

    rows = [
        (name, pair.a.name, pair.b.name, f"{pair.score:g}", "; ".join(map(_sentence, pair.matches)))
        for pair in pairs
    ]
    table = csv_text([_COLUMNS, *_other_rows(book.out / SIMILAR, name), *rows])
    page = f"similar-{name}.html"
    files = {SIMILAR: table.encode(), page: _page(name, len(classmates), pairs)}
    write_own_files(book.out, _MANIFEST, files, owner_only=files)
    return [
        f"{name}: compared {len(classmates):,} submissions with each other, with the solution "
        f"and with {len(earlier):,} from earlier terms.",
        f"Pairs that share more than is usual: {len(pairs):,}. No grade was changed.",
        f"Pairs  {book.out / SIMILAR}",
        f"Page   {book.out / page}",
    ]


def _sentence(match: Match) -> str:
    likeness = "the same" if match.likeness > 0.995 else f"{match.likeness:.0%} the same"
    shared = _SHARED[match.place.kind].format(exercise=match.place.exercise, likeness=likeness)
    if not match.compared:
        return f"{shared} (no other work shows how common that is)"
    return f"{shared} ({match.others} of {match.compared} others come as close)"


def _other_rows(path: Path, assignment: str) -> Iterator[list[str]]:
    if path.exists():
        sheet = read_sheet(path, lambda headings: "evidence" in headings, "our columns")
        yield from (row.cells for row in sheet.rows if row[0] != assignment)


def _page(assignment: str, count: int, pairs: Sequence[Pair]) -> bytes:
    """Each text is stored once, however many pairs show it."""
    texts: dict[str, int] = {}

    def sides(pair: Pair, match: Match) -> list[int]:
        shown = (work.parts[match.place].shown for work in (pair.a, pair.b))
        return [texts.setdefault(text, len(texts)) for text in shown]

    listed = [
        (pair, [(_sentence(match), *sides(pair, match)) for match in pair.matches])
        for pair in pairs
    ]
    context = {"assignment": assignment, "count": count, "pairs": listed, "texts": list(texts)}
    return pages.render("similar.html", **context)
