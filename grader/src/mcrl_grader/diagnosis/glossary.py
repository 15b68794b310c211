"""Mistakes by name, and the models that can make them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from mcrl_grader.files import read_toml

Made = Mapping[str, Any]
"""The mistakes that a model is to make, each with its constant or the number of its form."""

Model = Callable[..., Any]
"""`model(made, *arguments)` is an exercise's result under those mistakes: right if none is made."""


class Finding(NamedTuple):
    """Something true of a student's function. It has no name if it is only a description."""

    name: str
    text: str


def joined(findings: Sequence[Finding]) -> Finding:
    """As one misconception and one diagnosis."""
    names = sorted({finding.name for finding in findings if finding.name})
    return Finding(" + ".join(names), " ".join(finding.text for finding in findings))


class Mistake(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Without a text it is no mistake, but a choice that is the student's, such as a tie rule."""

    text: str = ""  # "{c}" stands for the constant
    usual: tuple[int | float, ...] = ()  # constants, in rising order; one between them is fitted
    forms: int = 1  # ways of making it that differ in detail
    misses_the_point: bool = False  # it leaves out what the exercise is about, so is no mere slip

    @property
    def settings(self) -> tuple[float, ...]:
        return self.usual or tuple(range(1, self.forms + 1))


class Glossary(dict[str, Mistake]):
    @classmethod
    def read(cls, path: Path) -> "Glossary":
        """From a TOML table of names, each with its text or with the fields of a `Mistake`."""
        entries = read_toml(path, dict[str, str | Mistake])
        return cls({n: Mistake(e) if isinstance(e, str) else e for n, e in entries.items()})

    def finding(self, name: str, constant: float = 0) -> Finding:
        return Finding(name, " ".join(self[name].text.replace("{c}", f"{constant:g}").split()))

    def findings(self, made: Made) -> list[Finding]:
        return [self.finding(name, made[name]) for name in made if self[name].text]
