"""A quiz as files: JSON, pages, a Canvas QTI 1.2 package and Moodle XML."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256

import jinja2
import msgspec

from mcrl_grader.files import zipped
from mcrl_grader.quiz.drawing import LETTERS, Pool, Question
from mcrl_grader.quiz.notation import inline_html
from mcrl_grader.text import one_line


@dataclass(frozen=True)
class Paper:
    version: int
    questions: Sequence[Question]

    @cached_property
    def code(self) -> str:
        """Printed on the paper and on its key, so that a key from another run is noticed."""
        return _checksum(self.questions)[:6].upper()


@dataclass(frozen=True)
class Quiz:
    title: str
    pools: Sequence[Pool]

    @cached_property
    def papers(self) -> list[Paper]:
        by_version = zip(*(pool.questions for pool in self.pools), strict=True)
        return [Paper(version, questions) for version, questions in enumerate(by_version, 1)]

    @cached_property
    def identifier(self) -> str:
        """An LMS overwrites or merges what has the same one, so it follows the questions."""
        return _checksum(question for pool in self.pools for question in pool.questions)[:24]


def questions_json(quiz: Quiz) -> bytes:
    entries = [
        {
            "version": paper.version,
            "number": place,
            "kind": question.kind.name,
            "topic": question.kind.topic,
            "text": question.text,
            "choices": [choice.text for choice in question.choices],
            "answer": question.answer,
            "letter": question.letter,
            "feedback": [choice.feedback for choice in question.choices],
            "steps": question.steps,
        }
        for paper in quiz.papers
        for place, question in enumerate(paper.questions, 1)
    ]
    return msgspec.json.format(msgspec.json.encode(entries), indent=1) + b"\n"


def canvas_zip(quiz: Quiz) -> bytes:
    # Canvas finds a quiz's settings by this folder's name, which must be the quiz's identifier.
    ident = f"quiz{quiz.identifier}"
    members = {
        "imsmanifest.xml": "canvas_manifest.xml",
        f"{ident}/{ident}.xml": "canvas_questions.xml",
        f"{ident}/assessment_meta.xml": "canvas_settings.xml",
    }
    return zipped((name, render(each, quiz, ident=ident)) for name, each in members.items())


def render(template: str, quiz: Quiz, **context: str) -> bytes:
    stream = _environment().get_template(template).stream(quiz=quiz, **context)
    stream.enable_buffering(1000)
    data = io.BytesIO()
    stream.dump(data, "utf-8")  # in pieces: as one string, a large quiz takes far more memory
    return data.getvalue()


def _checksum(questions: Iterable[Question]) -> str:
    """Covers only what students see, so that it cannot be used to test a guess at the key."""
    seen = [(each.text, [choice.text for choice in each.choices]) for each in questions]
    return sha256(msgspec.json.encode(seen)).hexdigest()


def _steps_html(question: Question) -> str:
    return "<ol>" + "".join(f"<li>{inline_html(step)}</li>" for step in question.steps) + "</ol>"


@cache
def _environment() -> jinja2.Environment:
    """In XML, HTML is text and is escaped once more. The pages mark it `safe`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mcrl_grader.quiz"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(html=inline_html, steps_html=_steps_html, one_line=one_line)
    environment.globals.update(letters=LETTERS)
    return environment
