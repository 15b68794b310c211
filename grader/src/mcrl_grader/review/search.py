"""Finding students by id, name, state or note. `templates/students.js` follows the same rule."""

from functools import lru_cache
from itertools import chain

from mcrl_grader.review.summary import Line, Members
from mcrl_grader.text import words

# Letters that are more than a plain one with an accent, as they are typed without them.
PLAIN_LETTERS = {
    "ø": "o", "æ": "ae", "œ": "oe", "ß": "ss", "đ": "d", "ð": "d", "þ": "th", "ł": "l", "ı": "i",
    "ħ": "h", "ς": "σ", "'": "", "’": "",
}  # fmt: skip
_PLAIN = str.maketrans(PLAIN_LETTERS)
_LONGEST_START = 8  # of a word, by which a name is looked up


class Directory:
    def __init__(self) -> None:
        self._plain: dict[str, tuple[str, tuple[str, ...]]] = {}  # each one's name, and labels
        self._by_start, self._by_label = Members(), Members()

    def add(self, line: Line) -> None:
        who, labels = _plain(f"{line.student} {line.name}"), tuple({*map(_plain, line.labels)})
        self._plain[line.student] = who, labels
        self._by_start.enter(line.student, _starts(who))
        self._by_label.enter(line.student, labels)

    def remove(self, student: str) -> None:
        who, labels = self._plain.pop(student)
        self._by_start.leave(student, _starts(who))
        self._by_label.leave(student, labels)

    def search(self, query: str) -> list[str]:
        """Those with just this label or name; failing that these words; failing that their start.

        Words that are not in the id or the name must stand side by side in one label.
        """
        phrase = _plain(query)
        if not (wanted := phrase.split()):
            return sorted(self._plain)
        named = {each for word in wanted for each in self._by_start[word[:_LONGEST_START]]}
        exact = [each for each in named if phrase in self._plain[each][0]]
        found = _merged([self._by_label[phrase], sorted(exact)])
        for ending in (" ", ""):
            if not found:
                part = phrase.rstrip() + ending
                labelled = [members for label, members in self._by_label.items() if part in label]
                matching = [each for each in named if self._has(each, wanted, ending)]
                found = _merged([*labelled, sorted(matching)])
        return found

    def _has(self, student: str, wanted: list[str], ending: str) -> bool:
        who, labels = self._plain[student]
        rest = [word for word in wanted if f" {word}{ending}" not in who]
        return not rest or any(f" {' '.join(rest)}{ending}" in label for label in labels)


def _starts(who: str) -> tuple[str, ...]:
    return tuple({word[: end + 1] for word in who.split() for end in range(_LONGEST_START)})


def _merged(lists: list[list[str]]) -> list[str]:
    filled = [each for each in lists if each]
    return filled[0] if len(filled) == 1 else sorted({*chain(*filled)})


@lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    """Its words, with a space on both sides of each."""
    return f" {' '.join(words(text.lower().translate(_PLAIN)))} "
