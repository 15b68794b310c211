"""Find what a student wrote beside a task, in a text cell or a comment, by ruling out our text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from mcrl.submission.cells import Cell
from mcrl.submission.form import MAX_TEXT
from mcrl.submission.passages import passages
from mcrl.values import printable

_OUR_SHARE = 0.5  # of a paragraph's phrases, above which it is the lesson's, perhaps reworded
_NO_ANSWER = re.compile(
    r"(?i)\W*(?:$|%%|In\[|todo\b|your (?:code|answer) here|(?:begin|end) solution|noqa|type:"
    r"|points for `\w+`: [\d.]+\W*$|all the public checks, as"  # in nbgrader's notebooks
    r"|task\*\* \(`\w+`, \S+ points?\)\W*$"
    r"|commented out ipython|set this to true|`\w+` is not set in this course)|[%!]\w|#+ "
)
# A handout puts each task's points after this word, and its text on a line of its own.
_TASK = re.compile(r"^\*\*Task\b[.:]?\*\*[.:]?\s*")
_DEFINITION = re.compile(r"(?m)^(?:(?:def|class) +(\w+)|(\w+) *(?::[^=\n]*+)?=|(?=@|if ))")
_CODE = re.compile(r"(?m)^\W*(?:def +\w+ *\(|return\b)")

Phrase = tuple[str, str, str]


class LessonText(NamedTuple):
    """What we wrote in a handout. It is plain data, so that a release can hold it as JSON."""

    handout: str
    parts: list[tuple[str, str]]  # each cell's text, and the exercise that it sets, if any
    is_function: dict[str, bool]  # by exercise


class Lesson:
    """Knows our own text, also when it is reworded."""

    def __init__(self, text: LessonText) -> None:
        self._exercises = text.is_function
        self._lines: dict[str, str | None] = dict.fromkeys(map(_bare, text.handout.split("\n")))
        self._phrases: dict[Phrase, list[str]] = {}
        for part, task in text.parts:
            for line in map(_bare, part.split("\n")):
                self._lines[line] = task if self._lines.get(line) in (None, task) else ""
            for phrase in _phrases(part):
                self._phrases.setdefault(phrase, []).append(task)

    def stray_answers(self, cells: list[Cell]) -> dict[str, str]:
        """By exercise, the text that lies between its task and whatever comes next."""
        found: dict[str, list[str]] = {}
        current = ""
        for defined, text in (event for cell in cells for event in _in_order(cell)):
            if not text:
                current = defined
                continue
            for is_known, group in groupby(text.split("\n"), self._is_known):
                lines = list(group)
                typed = "\n".join(line for line in lines if not _NO_ANSWER.match(line))
                if is_known:
                    task = self._lines[_bare(lines[-1])]
                    current = current if task is None else task
                elif (task := self._reworded_task(typed)) is not None:
                    current = task
                elif typed:
                    named = (word for word in re.findall(r"\w+", typed) if word in self._exercises)
                    owner = current if current in self._exercises else next(named, "")
                    found.setdefault(owner, []).append(typed)
        answers = {name: "\n".join(parts) for name, parts in found.items() if name}
        return {
            name: printable(text[:MAX_TEXT])
            for name, text in answers.items()
            if (_CODE.search(text) if self._exercises[name] else _is_complete(text))
        }

    def _is_known(self, line: str) -> bool:
        """A short line, such as a lone bracket, could be anyone's."""
        return _bare(line) in self._lines and not (len(line) < 12 and _NO_ANSWER.match(line))

    def _reworded_task(self, text: str) -> str | None:
        phrases = _phrases(text)
        known = [self._phrases[phrase] for phrase in phrases if phrase in self._phrases]
        is_ours = len(known) > _OUR_SHARE * len(phrases) >= 4 or len(known) == len(phrases) >= 3
        if not is_ours:
            return None
        return Counter(task for tasks in known for task in tasks).most_common(1)[0][0]


def _is_complete(text: str) -> bool:
    """Unlike "My answer:", which only announces something."""
    return not text.rstrip(" *").endswith(":") or "\n" in text


def _in_order(cell: Cell) -> Iterator[tuple[str, str]]:
    """(name, "") for each definition, and ("", text) for each passage."""
    events = [(each.offset, "", each.text) for each in passages(cell) if each.text.strip()]
    for number, line in enumerate([] if cell.is_text else cell.source.split("\n")):
        if definition := _DEFINITION.match(line):
            events.append((number, definition[1] or definition[2] or "", ""))
    for _, defined, text in sorted(events, key=lambda event: (event[0], event[2])):
        yield defined, text


def _bare(line: str) -> str:
    return _TASK.sub("", line.strip().lstrip("# "))


def _phrases(text: str) -> list[Phrase]:
    words = re.findall(r"\w+", text)
    return list(zip(words, words[1:], words[2:], strict=False))
