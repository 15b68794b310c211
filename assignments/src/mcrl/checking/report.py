"""Results in words. Every line reads well without colour, and in ASCII."""

import codecs
import io
import os
import shutil
import sys
import textwrap
import unicodedata

from mcrl.checking.results import Result
from mcrl.values import printable

_LABELS = {
    "passed": "passes",
    "failed": "WRONG",
    "error": "ERROR",
    "timeout": "TOO SLOW",
    "crashed": "CRASHED",
    "broken": "BROKEN",
    "waiting": "waiting",
    "unanswered": "to do",
}
_COLOURS = {"passed": "32", "waiting": "33", "unanswered": "2"}
_ASCII = {"−": "-", "–": "-", "·": "*", "×": "*", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~"}
_ASCII |= {"←": "<-", "→": "->", "Σ": "sum ", "Π": "prod ", "√": "sqrt", "’": "'", "∞": "inf"}


def focus(results: list[Result]) -> Result | None:
    """The exercise to work on: the first that was tried and fails, or else the first to do."""
    left = [result for result in results if result.status != "passed"]
    tried = [result for result in left if result.status != "unanswered"]
    return (tried or left)[0] if left else None


def label(result: Result) -> str:
    return "readable" if result.form_only and result.status == "passed" else _LABELS[result.status]


def details(result: Result) -> list[tuple[str, str]]:
    """The labelled parts of a failure."""
    kind = "differs" if result.got else "problem"
    if result.status == "error":
        kind = "error"
    # What is "got" of an answer whose form alone is checked is a sentence about its fault.
    expected, got = ("wanted", "problem") if result.form_only else ("expected", "got")
    rows = [
        ("given", result.shows),
        ("read as", read_as(result)),
        (expected, result.expected),
        (got, result.got),
        (kind, result.problem),
        ("printed", result.printed),
    ]
    return [(name, printable(text)) for name, text in rows if text]


def read_as(result: Result) -> str:
    """Typed maths with its brackets made explicit, and numbered if it has several lines."""
    if len(result.read_as) == 1:
        return result.read_as[0][1]
    return "\n".join(f"{number}. {text}" for number, text, _ in result.read_as)


def tally(assignment: str, results: list[Result]) -> str:
    labels = [label(result) for result in results]
    if set(labels) == {"readable"}:
        return f"{assignment}: {len(labels)} can be read, but may be right or wrong"
    text = f"{assignment}: {labels.count('passes')} of {len(results)} pass the public checks"
    if readable := labels.count("readable"):
        text += f"; {readable} more can be read, but may be right or wrong"
    return text


def hidden_note(result: Result) -> str:
    return f"The hidden checks add: {result.hidden.rstrip('.') or 'more inputs'}."


def overview(assignment: str, results: list[Result]) -> str:
    rows = []
    for result in results:
        status = _paint(f"{label(result):8}", _COLOURS.get(result.status, "1;31"))
        rows.append(f"  {status}  {result.name}")
        if result.read_as and result.status == "passed":
            rows.append(" " * 14 + "read as  " + read_as(result).replace("\n", "\n" + " " * 23))
            if result.caution:
                rows.append(_wrap(" " * 14 + result.caution, " " * 14))
    return "\n".join([_paint(tally(assignment, results), "1"), "", *rows])


def explanation(result: Result) -> str:
    if result.status == "unanswered":
        return f"Next: {result.name} is not answered yet."
    heading = f"{result.name} fails: {result.claim}" if result.claim else result.name
    lines = [_paint(heading, "1")]
    for name, text in details(result):
        lines.append(f"  {name:9} " + text.replace("\n", "\n" + " " * 12))
    if result.diagnosis:
        lines += ["", _paint(_wrap(f"Diagnosis: {result.diagnosis}"), "1;33")]
    return "\n".join(lines)


def warnings(results: list[Result]) -> str:
    """What may cost marks for form, whatever the checks say."""
    lines = [
        _wrap(f"  {each.name}: {printable(text)}", "    ")
        for each in results
        for text in each.warnings
    ]
    return (
        "\n".join([_paint("Put this right before you hand in:", "1;33"), *lines]) if lines else ""
    )


def outcome(results: list[Result]) -> str:
    return "\n\n".join(filter(None, [warnings(results), _next_step(results)]))


def _next_step(results: list[Result]) -> str:
    """The first failure in full or, with none, what is left for the hidden checks."""
    if result := focus(results):
        return f"{explanation(result)}\n\n{_wrap(hidden_note(result))}"
    if len(results) == 1:
        return _wrap(hidden_note(results[0]))
    alike: dict[str, list[str]] = {}
    for each in results:
        alike.setdefault(each.hidden or "more inputs", []).append(each.name)
    notes = [_wrap(f"  {', '.join(names)}: {adds}", "    ") for adds, names in alike.items()]
    return "\n".join(["Your marks come from the hidden checks, which add:", *notes])


def hint(result: Result, level: int) -> str:
    """The hints up to `level`."""
    total = len(result.hints)
    lines = [_wrap(f"{n}/{total}  {text}", "     ") for n, text in enumerate(result.hints, 1)]
    return "\n".join(
        [_paint(f"Hints for {result.name}", "1"), *(lines[:level] or ["It has none."])]
    )


def prepare_console() -> None:
    """Spell out what the console's encoding lacks: γ becomes gamma."""
    codecs.register_error("mcrl", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mcrl", line_buffering=True)


def takes_escapes() -> bool:
    modern = os.name != "nt" or "WT_SESSION" in os.environ
    return modern and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    name, simpler = unicodedata.name(character, ""), unicodedata.normalize("NFKD", character)
    if character in _ASCII:
        text = _ASCII[character]
    elif name.startswith("GREEK"):
        text = name.split()[-1].lower()
    elif simpler[0].isascii():
        mark = "^" if "SUPERSCRIPT" in name else "_" if "SUBSCRIPT" in name else ""
        text = mark + simpler.encode("ascii", "ignore").decode()
    else:
        text = ascii(character)[1:-1]
    return text, error.start + 1


def _paint(text: str, style: str) -> str:
    coloured = takes_escapes() and not os.environ.get("NO_COLOR")
    return f"\x1b[{style}m{text}\x1b[0m" if coloured else text


def _wrap(text: str, indent: str = "") -> str:
    width = max(40, min(shutil.get_terminal_size().columns - 1, 100))
    return textwrap.fill(text, width, subsequent_indent=indent, break_on_hyphens=False)
