"""What can be said of an answer's form, as against what it computes."""

import re
from collections.abc import Collection
from functools import cached_property

from mcrl.submission import syntax
from mcrl.submission.library_use import library_names, required_packages
from mcrl.submission.newer_python import NEWER_LIBRARY_NAMES, NOT_REWRITTEN, backported
from mcrl.submission.statements import Outline, Statement

MAX_TEXT = 10_000
_NEXT_PART = re.compile(r"\n(?:# ?%%|# In\[|def |class |@)")


class Form:
    """Of the statements that one exercise runs, apart from the earlier exercises that it calls."""

    def __init__(self, name: str, statements: Collection[Statement], outline: Outline) -> None:
        self._name, self._outline = name, outline
        self._statements = sorted(statements, key=lambda each: each.position)

    @cached_property
    def text(self) -> str:
        """The code as it was typed."""
        tops = dict.fromkeys(each.top for each in self._statements)
        return "\n".join(dict.fromkeys(map(self._typed, tops))).strip()[-MAX_TEXT:]

    @property
    def is_function(self) -> bool:
        return any(each.is_definition for each in self._statements if self._name in each.binds)

    @property
    def is_recovered(self) -> bool:
        """Whether the answer was found in a comment or a text cell."""
        return self._name in self._outline.recovered

    @property
    def has_newer_syntax(self) -> bool:
        """Of the kinds that are rewritten for an older Python."""
        return backported(self.text) != self.text

    @property
    def newer_feature(self) -> str:
        """Something that an older Python lacks, and that is not rewritten for it."""
        if found := NOT_REWRITTEN.search(self.text):
            return found[0].strip(" =(,")
        return min(self._library_names & NEWER_LIBRARY_NAMES, default="")

    @property
    def packages(self) -> set[str]:
        tops = {each.top for each in self._statements}
        return {package for each in tops for package in required_packages(each.node)}

    def borrowed(self, off_limits: Collection[str]) -> str:
        """Which of the kit's `off_limits` names the code uses, if any."""
        if not off_limits or ("mcrl" not in self.text and not self._star_imports):
            return ""
        paths = (name.split(".") for name in sorted(self._library_names))
        return next((p[-1] for p in paths if p[0] == "mcrl" and p[-1] in off_limits), "")

    def doubt(self, *, should_be_function: bool, timed_out: bool) -> str:
        """Why code that raised or timed out may still hold a right answer, if there is a reason."""
        if not should_be_function:
            return "Its value could not be worked out from the file."
        if not timed_out and (feature := self.newer_feature):
            return f"It uses `{feature}`, which needs a newer Python than the grader may have."
        if not timed_out and self.is_recovered:
            return "It is in a text cell or a comment, and does not run as it stands."
        return ""

    @cached_property
    def _star_imports(self) -> list[Statement]:
        return [each for each in self._outline.statements if "*" in each.binds]

    @cached_property
    def _library_names(self) -> set[str]:
        nodes = (each.keeping(()) for each in self._statements if not each.error)
        try:
            return library_names(nodes, (each.node for each in self._star_imports))
        except RecursionError:
            return set()

    def _typed(self, statement: Statement) -> str:
        piece, node = self._outline.pieces[statement.filename], statement.node
        lines = self._outline.lines(piece.cell)
        if not hasattr(node, "lineno"):
            # Where a broken statement was meant to end is unknown, so take the rest of its part.
            rest = "\n".join(lines[piece.offset : piece.offset + MAX_TEXT])
            end = _NEXT_PART.search(rest, 1)
            return rest[: end.start() if end else None][:MAX_TEXT]
        decorators = node.decorator_list if isinstance(node, syntax.DEFINITIONS) else []
        first = min([node.lineno, *(each.lineno for each in decorators)])
        return "\n".join(
            lines[piece.offset + first - 1 : piece.offset + (node.end_lineno or first)]
        )


def borrowing_message(name: str) -> str:
    return (
        f"This uses the kit's own `{name}`, which already does what you were asked to write, so "
        "it earns no marks. Write that part yourself."
    )
