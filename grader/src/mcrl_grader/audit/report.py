"""An audit's findings for people: in a terminal, or as Markdown."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from mcrl.values import printable
from mcrl_grader.api.sampling import EFFECT
from mcrl_grader.api.statistics import POWER
from mcrl_grader.audit.findings import ExerciseFindings, Findings
from mcrl_grader.audit.plan import Part
from mcrl_grader.audit.survivors import FILE

Rows = list[list[str]]


class _Column(NamedTuple):
    title: str
    part: Part
    counts: tuple[str, ...]  # fields of ExerciseFindings, shown as "a" or "a/b"


_COLUMNS = (
    _Column("Bugs caught", Part.bugs, ("bugs_caught", "bugs")),
    _Column("Diagnosed", Part.diagnoses, ("bugs_diagnosed", "bugs")),
    _Column("Mutants caught", Part.mutants, ("mutants_caught", "mutants")),
    _Column("Stopped", Part.mutants, ("mutants_stopped",)),
    _Column("Referred", Part.mutants, ("mutants_referred",)),
    _Column("Equivalent", Part.mutants, ("mutants_equivalent",)),
    _Column("Below threshold", Part.mutants, ("mutants_below_threshold",)),
    _Column("Unexplained", Part.mutants, ("mutants_unexplained",)),
    _Column("Trivial refused", Part.trivial, ("trivial_refused", "trivial")),
    _Column("Definitions", Part.right, ("definitions",)),
    _Column("Right accepted", Part.right, ("gradings_accepted", "gradings")),
)


def as_text(findings: Findings) -> str:
    blocks = [f"== {findings.assignment} ==", *_figures(findings, _aligned)]
    if findings.survivors_to_explain:
        blocks.append(f"# Catch these with a better check, or explain them in {FILE}:")
        blocks += findings.survivors_to_explain
    return printable("\n\n".join([*blocks, *_verdict(findings)])) + "\n"


def as_markdown(findings: Findings) -> str:
    blocks = [f"### `{findings.assignment}`", *_figures(findings, _piped), *_verdict(findings)]
    return "\n\n".join(blocks) + "\n"


def is_markdown_report(path: Path) -> bool:
    """Whether a file holds reports from its first line to its last, under no other heading."""
    lines = path.read_text(encoding="utf-8", errors="replace").strip().splitlines() or [""]
    headings = [lines[0], *(line for line in lines if line.startswith("#"))]
    is_verdict = re.fullmatch(r"\w+ (passes|falls short) \(.* s\)\.", lines[-1])
    return bool(is_verdict) and all(re.fullmatch(r"### `\w+`", line) for line in headings)


def is_json_report(path: Path) -> bool:
    try:
        return bool(msgspec.json.decode(path.read_bytes(), type=list[Findings]))
    except msgspec.DecodeError:
        return False


def _figures(findings: Findings, table: Callable[[Rows], str]) -> Iterator[str]:
    exercises = findings.exercises
    if columns := [column for column in _COLUMNS if column.part in findings.parts]:
        rows = [[name, *_cells(columns, [row])] for name, row in exercises.items()]
        total = ["All", *_cells(columns, list(exercises.values()))]
        yield table([["Exercise", *(column.title for column in columns)], *rows, total])
    if tests := [
        [f"{t.check}: {t.what}", f"{t.level:.2g}", f"{t.samples:,}", f"{t.smallest_effect:.3g}"]
        for row in exercises.values()
        for t in row.tests
    ]:
        yield (
            f"Right work loses a mark with probability at most {findings.false_fail_bound:g}. "
            f"Smallest effects are at {POWER:.1%} power, for code that draws as the solution does. "
            f"Code whose draws cannot be followed is sampled, usually for an effect of {EFFECT}."
        )
        yield table([["Statistical test", "Level", "Samples", "Smallest effect"], *tests])
    if calibrations := [
        [name, f"{found.bound:g}", f"{found.failures}/{found.runs}", f"{found.p_value:.2g}"]
        for name, row in exercises.items()
        if (found := row.calibration)
    ]:
        yield table([["Calibration", "Bound", "False fails", "p-value"], *calibrations])


def _cells(columns: list[_Column], rows: list[ExerciseFindings]) -> list[str]:
    return [
        "/".join(f"{sum(getattr(row, count) for row in rows):,}" for count in column.counts)
        for column in columns
    ]


def _verdict(findings: Findings) -> Iterator[str]:
    for title, items in (("Remarks", findings.remarks), ("Shortfalls", findings.shortfalls)):
        if items:
            listed = ("- " + item.strip().replace("\n", "\n    ") for item in items)
            yield "\n".join([f"{title}:", *listed])
    verdict = "falls short" if findings.shortfalls else "passes"
    ran = ", ".join(findings.parts) or "the solution only"
    yield f"{findings.assignment} {verdict} ({ran}; {findings.seconds:g} s)."


def _aligned(rows: Rows) -> str:
    """Titles take two lines, to keep the table narrow."""
    halves = [title.rpartition(" ") for title in rows[0][1:]]
    titles = [["", *(half[0] for half in halves)], [rows[0][0], *(half[2] for half in halves)]]
    rows = [*titles, *rows[1:]]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _piped(rows: Rows) -> str:
    rows = [rows[0], ["---", *["--:"] * (len(rows[0]) - 1)], *rows[1:]]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows
    )
