"""Cutting a submission into the parts that are compared, without what the stub gave."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mcrl.submission import Cell
from mcrl.submission.parsing import parse
from mcrl_grader.records import ExerciseResult
from mcrl_grader.similarity.structure import shapes
from mcrl_grader.text import words

Kind = Literal["structure", "wording", "comments", "output", "answer"]

_PHRASE = 2  # words
_FEWEST_WORDS = 12  # of an answer that counts as prose
_COMMENT = re.compile(r"#(.*)")
_LONGEST_SHOWN = 6000  # characters


class Place(NamedTuple):
    kind: Kind
    exercise: str = ""


class Part(NamedTuple):
    features: frozenset[str]
    shown: str


@dataclass
class ComparedWork:
    """One file. Works of one `author`, such as a group's, are never paired."""

    name: str
    author: str
    parts: dict[Place, Part] = field(default_factory=dict)
    passed: frozenset[str] = frozenset()
    is_classmate: bool = True


class _Definition(NamedTuple):
    node: ast.stmt
    text: str


class Cutter:
    def __init__(self, exercises: Sequence[str], stub: Sequence[Cell]) -> None:
        self._exercises = exercises
        self._given = _phrases(cell.source for cell in stub)
        self._shapes: dict[str, frozenset[str]] = {}  # by text, since classmates' often agree
        self._stub = dict(self._code_parts(_definitions(stub)))

    def parts(
        self, cells: Sequence[Cell], results: Mapping[str, ExerciseResult]
    ) -> dict[Place, Part]:
        found = {
            place: part
            for place, part in self._code_parts(_definitions(cells))
            if place not in self._stub or part.features != self._stub[place].features
        }
        code = "\n".join(part.shown for place, part in found.items() if place.kind == "structure")
        comments = [line for line in _COMMENT.findall(code) if _phrases([line]) - self._given]
        if comments:
            found[Place("comments")] = self._text_part(comments)
        for name, result in results.items():
            examples = [each.example for each in result.checks if each.status == "failed"]
            if example := next(filter(None, examples), None):
                found[Place("output", name)] = Part(frozenset([example]), example)
        return {place: part for place, part in found.items() if part.features}

    def _code_parts(self, definitions: dict[str, _Definition]) -> Iterator[tuple[Place, Part]]:
        for name in self._exercises:
            if name not in definitions:
                continue
            node, text = definitions[name]
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                yield Place("structure", name), self._function_part(name, definitions)
                continue
            strings = _strings_in(node)
            if len(re.findall(r"[^\W\d]{4,}", " ".join(strings))) >= _FEWEST_WORDS:
                yield Place("wording", name), self._text_part(strings)
            else:
                answer = re.sub(r"\s", "", "|".join(strings) or text.partition("=")[2])
                yield Place("answer", name), Part(frozenset([answer]), text[:_LONGEST_SHOWN])

    def _function_part(self, name: str, definitions: dict[str, _Definition]) -> Part:
        """The function, with the student's own helpers and constants that it reaches."""
        reached = [name]
        for each in reached:
            used = {node.id for node in ast.walk(definitions[each].node) if type(node) is ast.Name}
            reached += sorted(used.intersection(definitions).difference(reached, self._exercises))
        text = "\n\n".join(definitions[each].text for each in reached)
        if text not in self._shapes:
            self._shapes[text] = frozenset()
            with suppress(RecursionError):  # such code has nothing that a person could compare
                nodes = [definitions[each].node for each in reversed(reached)]
                self._shapes[text] = frozenset(shapes(nodes, self._exercises))
        return Part(self._shapes[text], text[:_LONGEST_SHOWN])

    def _text_part(self, lines: Sequence[str]) -> Part:
        shown = "\n".join(line.strip() for line in lines)[:_LONGEST_SHOWN]
        return Part(frozenset(_phrases(lines) - self._given), shown)


def _definitions(cells: Iterable[Cell]) -> dict[str, _Definition]:
    """The last top-level definition of each name."""
    found = {}
    for piece in (piece for cell in cells for piece in parse(cell)):
        lines = piece.text.split("\n")
        for node in piece.body:
            match node:
                case (
                    ast.FunctionDef(name)
                    | ast.ClassDef(name)
                    | ast.Assign([ast.Name(name)])
                    | ast.AnnAssign(ast.Name(name))
                ):
                    text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                    found[name] = _Definition(node, text)
    return found


def _strings_in(statement: ast.stmt) -> list[str]:
    constants = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _phrases(texts: Iterable[str]) -> set[str]:
    return {
        " ".join(each[start : start + _PHRASE])
        for each in map(words, texts)
        for start in range(len(each) - _PHRASE + 1)
    }
