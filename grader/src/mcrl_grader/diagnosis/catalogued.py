"""A `bugs.toml` as a model, so that its bugs are combined, fitted and confirmed like any others."""

import pickle
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from mcrl.calls import invoke
from mcrl.deadline import TooSlow, within
from mcrl.submission import Cell, Program
from mcrl.values import plain
from mcrl_grader.course import catalogue
from mcrl_grader.course.source import Source
from mcrl_grader.diagnosis.glossary import Glossary, Made, Mistake
from mcrl_grader.sandbox.protocol import pack

_SECONDS = 2  # for one call: two edits that each end may together never do so
_FACTORS = (0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 100)


class CataloguedModel:
    """Runs the author's own code, on the trusted side. Bugs whose edits clash raise."""

    def __init__(self, source: Source, exercise: str, bugs: Sequence[catalogue.Bug]) -> None:
        self._source, self._exercise = source, exercise
        self._bugs = {bug.name: bug for bug in bugs}
        functions = tuple(name for name, each in source.exercises.items() if each.is_function)
        self._namespace = _namespace_of(source.text, functions)
        self._function = lru_cache(maxsize=1_000)(self._define)
        self._endless: set[tuple[tuple[str, float], ...]] = set()
        self.glossary = Glossary({bug.name: _mistake(bug) for bug in bugs})

    def __call__(self, made: Made, *arguments: Any) -> Any:
        chosen = tuple((name, made[name]) for name in self._bugs if name in made)
        if chosen in self._endless:
            raise TimeoutError
        function = self._function(chosen)
        copies = pickle.loads(pack(arguments))
        try:
            return within(_SECONDS, lambda: plain(invoke(function, copies)))
        except TooSlow as error:
            self._endless.add(chosen)
            raise TimeoutError from error

    def _define(self, made: tuple[tuple[str, float], ...]) -> Any:
        span = self._source.exercises[self._exercise].span
        definition = "\n".join(self._source.text.split("\n")[span])
        for name, constant in made:
            definition = catalogue.edited(self._bugs[name], definition, constant)
        namespace = dict(self._namespace)
        exec(f"from __future__ import annotations\n{definition}", namespace)
        return namespace[self._exercise]


@lru_cache(maxsize=8)
def _namespace_of(text: str, functions: tuple[str, ...]) -> dict[str, Any]:
    """All that the source's functions use: a bug may call one that its solution does not."""
    program = Program([Cell("", text)], functions)
    namespace: dict[str, Any] = {}
    for name in functions:
        loaded = program.load(name)
        for function in [loaded, *vars(loaded).values()]:  # a class has its methods' globals
            if (its_globals := getattr(function, "__globals__", {})).get(name) is loaded:
                namespace |= its_globals
    return namespace


def _mistake(bug: catalogue.Bug) -> Mistake:
    if bug.constant is None:
        return Mistake(bug.diagnosis)
    usual = {type(bug.constant)(bug.constant * factor) for factor in _FACTORS}
    return Mistake(bug.diagnosis, usual=tuple(sorted(usual)))
