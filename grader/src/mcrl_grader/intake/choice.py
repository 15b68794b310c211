"""Choosing the one file to grade. A doubt lists the files, and is never a guess."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from mcrl.submission import Unreadable, read_cells
from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment
from mcrl_grader.intake.rivals import MAX_RIVALS, Ambiguous
from mcrl_grader.intake.search import Candidate, Naming, Search, Wanted
from mcrl_grader.text import listed

MAX_CANDIDATES = 20

_STUB = re.compile(r"\s+raise NotImplementedError.*|\w+\s*(:[^=]+)?= None\s*(#.*)?")
_DEFINITION = re.compile(r"def (\w+)")
# The start of a top-level statement, with the name that it defines, if any.
_STATEMENT = re.compile(r"(?:def|class) +(\w+)|(\w+) *[:=]|\w")


class Missing(Exception):
    """The student handed in nothing for this assignment."""


class OnlyOtherWork(Missing):
    """What the student handed in is named for another assignment."""


@dataclass(frozen=True)
class Release:
    """What students were given. Both are empty if the assignment's source is not known."""

    lines: frozenset[str]
    exercises: frozenset[str]

    def is_attempted_in(self, lines: Iterable[str]) -> bool:
        statements: list[tuple[str, list[str]]] = []
        for line in lines:
            if start := _STATEMENT.match(line):
                statements.append((start[1] or start[2], []))
            if statements:
                statements[-1][1].append(line)
        return not self.exercises or any(
            not (self.lines.issuperset(body) and any(map(_STUB.fullmatch, body)))
            for name, body in statements
            if name in self.exercises
        )


@dataclass(frozen=True)
class Draft:
    """What a candidate's text shows of its progress. Its Python is never parsed here."""

    candidate: Candidate
    code: int  # equal for a script and a notebook that hold the same code
    own_lines: frozenset[int]  # hashes of the student's lines; none unless something is answered
    stubs: int
    functions: frozenset[str]

    @classmethod
    def of(cls, candidate: Candidate, release: Release) -> "Draft":
        data = candidate.read()
        try:
            cells = read_cells(candidate.node.name, data)
        except Unreadable as error:
            raise Unreadable(f"{candidate.path}: {error}") from error
        lines = [line for cell in cells for line in _code_lines(cell.source)]
        work = [line for line in lines if not _STUB.fullmatch(line)]
        own_lines = frozenset(hash(line) for line in work if line not in release.lines)
        if not release.is_attempted_in(lines):
            own_lines = frozenset()
        functions = frozenset(found[1] for line in work if (found := _DEFINITION.match(line)))
        return cls(candidate, hash(tuple(lines)), own_lines, len(lines) - len(work), functions)

    def is_behind(self, other: "Draft") -> bool:
        """Whether `other` is the same assignment with more of it filled in."""
        return self.stubs > other.stubs and bool(self.functions & other.functions)

    def is_earlier_stage_of(self, other: "Draft") -> bool:
        return self.is_behind(other) and self.own_lines <= other.own_lines


def choose(search: Search) -> list[Candidate]:
    """The file that is the work, or the few that could each be it."""
    candidates, refusals = search.candidates, list(search.refusals)
    if not candidates and not refusals:
        name = search.wanted.assignment
        held = search.other_files or search.for_others
        instead = f" It holds {listed(held)}." if held else ""
        absence = OnlyOtherWork if search.for_others else Missing
        raise absence(f"The submission has no {name}.py or {name}.ipynb.{instead}")
    if len(candidates) == 1 and not refusals:
        return candidates
    if len(candidates) > MAX_CANDIDATES:
        candidates = [each for each in candidates if each.naming < Naming.UNRELATED] or candidates
    if len(candidates) > MAX_CANDIDATES:
        raise Ambiguous.between([candidate.path for candidate in candidates])

    drafts = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.naming):
        try:
            drafts.append(Draft.of(candidate, _release(search.wanted)))
        except Unreadable as refusal:
            if candidate.naming < Naming.UNRELATED or not any(d.own_lines for d in drafts):
                refusals.append(refusal)
    if not drafts:
        raise refusals[0]
    best, *rivals = _most_likely(drafts)
    if refusals and (best.stubs or not best.own_lines or best.candidate.naming > Naming.EXACT):
        raise refusals[0]
    chosen = [draft.candidate for draft in (best, *rivals)]
    if len(chosen) > MAX_RIVALS:
        raise Ambiguous.between([candidate.path for candidate in chosen])
    return chosen


def _most_likely(drafts: Sequence[Draft]) -> list[Draft]:
    """The best of `drafts`, which are ordered by their naming, and then its rivals."""
    worked = [
        draft
        for draft in drafts
        if draft.own_lines and not any(draft.is_earlier_stage_of(other) for other in drafts)
    ]
    if not worked:
        return [drafts[0]]
    best = worked[0]
    rivals = {
        other.code: other
        for other in worked
        if other.code != best.code
        and (other.candidate.naming == best.candidate.naming or best.is_behind(other))
    }
    return [best, *rivals.values()]


@cache
def _release(wanted: Wanted) -> Release:
    if not wanted.source.is_file():
        return Release(frozenset(), frozenset())
    assignment = replace(Assignment.built_in(wanted.assignment), source=wanted.source)
    authored = source.read(assignment)
    texts = [source.stub_text(assignment), *(cell.stub for cell in authored.cells if cell.is_code)]
    return Release(frozenset(_code_lines("\n".join(texts))), frozenset(authored.exercises))


def _code_lines(text: str) -> Iterable[str]:
    return (line.rstrip() for line in text.splitlines() if line.lstrip()[:1] not in "#%!")
