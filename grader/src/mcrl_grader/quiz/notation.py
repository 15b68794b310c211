"""How a question is written: exact numbers, and blocks that become plain text or HTML.

All text is escaped. The only markup is `x_{sub}` and `x^{sup}`, so the maths needs no script, font
or filter wherever it is shown.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from html import escape

from mcrl_grader.text import one_line

Exact = int | Fraction

_SCRIPT = re.compile(r"([_^])\{([^{}]*)\}")
_SETTING = re.compile(r"\b(\w) = ")  # as in "γ = 1", which must stay on one line
# Inline, because an LMS keeps no style sheet.
_TABLE = '<table border="1" cellpadding="4" style="border-collapse:collapse;text-align:center">'


@dataclass(frozen=True)
class Table:
    """Rows under `headings`. The first cell of a row names it. Cells are text or exact numbers."""

    headings: Sequence[str | Exact]
    rows: Sequence[Sequence[str | Exact]]


@dataclass(frozen=True)
class Listing:
    """Lines of code, which are shown with their numbers."""

    lines: Sequence[str]


Block = str | Table | Listing


def number(value: Exact) -> str:
    """An exact number as it is printed: 3, −0.25 or 7/3."""
    if not isinstance(value, Exact):
        raise TypeError(f"{value!r} is not exact. Use an int or a Fraction.")
    return _quotient_text(value.numerator, value.denominator)


@lru_cache(maxsize=10_000)
def _quotient_text(top: int, bottom: int) -> str:
    text = f"{top}/{bottom}" if 10_000 % bottom else f"{Decimal(top) / bottom:f}"
    return text.replace("-", "−")


def factor(value: Exact) -> str:
    """A number for use inside a formula, in brackets if it is negative or a fraction."""
    text = number(value)
    return f"({text})" if value < 0 or "/" in text else text


def printed(value: str | Exact) -> str:
    return value if isinstance(value, str) else number(value)


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(_lines(block)) for block in blocks)


def as_html(blocks: Iterable[Block]) -> str:
    return "".join(map(_block_html, blocks))


@lru_cache(maxsize=10_000)
def inline_html(text: str) -> str:
    unbroken = _SETTING.sub("\\1\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}", _escaped(text))
    return _SCRIPT.sub(_script_html, unbroken)


def _lines(block: Block) -> list[str]:
    if isinstance(block, Table):
        return [" | ".join(map(printed, row)) for row in (block.headings, *block.rows)]
    if isinstance(block, Listing):
        return [f"{place:>2}  {line}" for place, line in enumerate(block.lines, 1)]
    return [block]


def _block_html(block: Block) -> str:
    if isinstance(block, Table):
        rows = ["".join(_cell('th scope="col"', heading) for heading in block.headings)]
        for name, *cells in block.rows:
            rows.append(_cell('th scope="row"', name) + "".join(_cell("td", c) for c in cells))
        return _TABLE + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    if isinstance(block, Listing):
        return "<pre>" + "\n".join(map(_escaped, _lines(block))) + "</pre>"
    return f"<p>{inline_html(block)}</p>"


def _cell(tag: str, value: str | Exact) -> str:
    return f"<{tag}>{inline_html(printed(value))}</{tag.split()[0]}>"


def _escaped(text: str) -> str:
    """XML cannot hold control characters at all."""
    return escape(one_line(text.replace("\n", " ").expandtabs(4)), quote=False)


def _script_html(match: re.Match[str]) -> str:
    tag = "sub" if match[1] == "_" else "sup"
    return f"<{tag}>{match[2]}</{tag}>"
