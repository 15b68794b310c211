"""The exceptions that are outcomes. Any other one is a fault of ours."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from mcrl.values import show, show_apart


class UserError(Exception):
    """Something the instructor can put right. The message says what and how."""


class Wrong(Exception):
    """The student's work fails a check. `credit` is the share of its points earned anyway.

    `example` is the failing case: text, or plain values by name, such as `{"got": result}`.
    """

    def __init__(
        self, message: str, *, example: str | Mapping[str, object] = "", credit: float = 0
    ) -> None:
        super().__init__(message)
        if not isinstance(example, str):
            shown = {name: show(value) for name, value in example.items()}
            if "expected" in shown and "got" in shown:
                shown["expected"], shown["got"] = show_apart(example["expected"], example["got"])
            example = "\n".join(f"{name} = {text}" for name, text in shown.items())
        self.example = example
        self.credit = credit


class CodeRaised(Wrong):
    """The student's code raised an exception."""


class NeedsReview(Exception):
    """Only a person can mark `answer`, so the check's points are pending."""

    def __init__(
        self, message: str, *, answer: str = "", rubric: str = "", figure: bytes = b""
    ) -> None:
        super().__init__(message)
        self.answer = answer
        self.rubric = rubric
        self.figure = figure


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them all if none is near."""
    known = list(choices)
    nearest = get_close_matches(word.lower(), known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
