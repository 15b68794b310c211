"""The part of a kept file that answers an exercise, for a person to read. Nothing is parsed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from mcrl.submission import read_cells

_START = r"(?:async +)?(?:def|class) +(\w+)|(\w+) *(?::[^=\n]{1,200})?=(?!=)|[\w@]|# ?%%"
_START_OR_LONG_STRING = re.compile(
    rf"\n(?={_START})|\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)", re.DOTALL
)
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")
_NAME = re.compile(r"[^\W\d]\w*")
_DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)


class Excerpts:
    def __init__(self, filename: str, data: bytes) -> None:
        """Raises Unreadable."""
        self._definitions: dict[str, list[tuple[int, str]]] = defaultdict(list)
        statements = (each for cell in read_cells(filename, data) for each in _split(cell.source))
        for place, (name, text) in enumerate(statements):
            self._definitions[name].append((place, text))

    def code_for(self, exercise: str, leaving_out: Collection[str] = ()) -> list[str]:
        """Each definition of the exercise and of the names that it uses, in the file's order."""
        shown, wanted, seen = [], [exercise], {exercise, *leaving_out}
        while wanted:
            for place, text in self._definitions.get(wanted.pop(), ()):
                shown.append((place, text))
                if text.startswith(("def", "class")) or not _TRIPLE_QUOTE.search(text):
                    used = set(_NAME.findall(_DOCSTRING.sub("", text))) - seen
                    wanted += used & self._definitions.keys()
                    seen |= used
        return [text for _, text in sorted(shown)]


def _split(source: str) -> Iterator[tuple[str, str]]:
    """Top-level statements, each with the name that it defines, if any."""
    name, start, source = "", 0, f"\n{source}"
    for found in _START_OR_LONG_STRING.finditer(source):
        if found[0] == "\n":
            yield name, source[start + 1 : found.start()].rstrip()
            name, start = found[1] or found[2] or "", found.start()
    yield name, source[start + 1 :].rstrip()
