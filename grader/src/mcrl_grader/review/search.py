"""Finding students by id, name, state or note. `templates/students.js` follows the same rule."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from mcrl_grader.review.summary import Line
from mcrl_grader.text import words

# Letters that are more than a plain one with an accent, as they are typed without them.
PLAIN_LETTERS = {
    "ø": "o", "æ": "ae", "œ": "oe", "ß": "ss", "đ": "d", "ð": "d", "þ": "th", "ł": "l", "ı": "i",
    "ħ": "h", "ς": "σ", "'": "", "’": "",
}  # fmt: skip
_PLAIN = str.maketrans(PLAIN_LETTERS)


class Entry(NamedTuple):
    """Each part is plain words, with a space on both sides of each."""

    who: str
    labels: str  # between bars

    @classmethod
    def of(cls, line: Line) -> "Entry":
        labels = "|".join(map(_plain, line.labels))
        return cls(_plain(f"{line.student} {line.name}"), f"|{labels}|")


def search(query: str, entries: Mapping[str, Entry]) -> list[str]:
    """Those with exactly this label or name; failing that these words; failing that their start.

    Words that are not in the id or the name must stand side by side in one label.
    """
    phrase = _plain(query)
    if not (wanted := phrase.split()):
        return list(entries)
    longest = f" {max(wanted, key=len)}"
    near = {key: each for key, each in entries.items() if longest in each[0] or longest in each[1]}
    label = f"|{phrase}|"
    exact = [key for key, (who, labels) in near.items() if label in labels or phrase in who]
    return (
        exact
        or [key for key, entry in near.items() if _has(entry, wanted, " ")]
        or [key for key, entry in near.items() if _has(entry, wanted, "")]
    )


def _has(entry: Entry, wanted: list[str], ending: str) -> bool:
    rest = [word for word in wanted if f" {word}{ending}" not in entry.who]
    return not rest or f" {' '.join(rest)}{ending}" in entry.labels


@lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    return f" {' '.join(words(text.lower().translate(_PLAIN)))} "
