"""Comparing and showing the names that people type."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

# Controls, bidirectional overrides, line separators and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def folded(text: str) -> str:
    """An id, whatever its letter case and however its accents are encoded."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def words(text: str) -> list[str]:
    """The words of a name or a heading, without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))


def squashed(text: str) -> str:
    return "".join(words(text))


def name_orders(name: str) -> set[str]:
    """A person's squashed name, whether the family name is written first or last."""
    parts = words(name)
    return {"".join(parts[i:] + parts[:i]) for i in range(len(parts))}


def mentioned(names: Iterable[str], text: str) -> str:
    """The longest of the squashed names in `text`: "off-policy control" is not about "control"."""
    return max(sorted(name for name in names if name in squashed(text)), key=len, default="")


def one_line(text: str) -> str:
    """A name or a cell that cannot steer a terminal or start a new line."""
    return _UNPRINTABLE.sub("\ufffd", text)


def listed(names: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(one_line(name[-200:]) for name in names[:most]) + rest


def print_lines(lines: Iterable[str]) -> None:
    """Print lines that may hold students' text, on a console of any encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(map(one_line, lines)).encode(encoding, "replace").decode(encoding))


def warn(message: str) -> None:
    print(f"warning: {one_line(message)}", file=sys.stderr)
