"""Simulated submissions, made from an assignment's own solutions and bugs."""

import json
import re
from pathlib import Path
from random import Random

from mcrl_grader.course import catalogue, source
from mcrl_grader.course.layout import Assignment

ENDLESS = "endless-loop"


def as_notebook(text: str) -> str:
    """A script as a notebook, with a cell for each `# %%` section."""
    cells: list[dict[str, object]] = [
        {
            "cell_type": "code",
            "source": part,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for part in re.split(r"^# %%.*\n", text, flags=re.MULTILINE)
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def right_texts(assignment: Assignment) -> dict[str, str]:
    return {"solution": source.read(assignment).text, **catalogue.right_solutions(assignment)}


def mixed_class(assignment: Assignment) -> dict[str, tuple[str, str]]:
    """Right, buggy, blank and broken work: a file's suffix and text for each student id."""
    authored = source.read(assignment)
    functions = [name for name, found in authored.exercises.items() if found.is_function]

    def with_body(body: str, name: str = functions[0]) -> str:
        code = f"def {name}(*arguments):\n    {body}"
        return catalogue.apply(catalogue.Bug(name, "", "", code=code), authored.text)

    bugs = [
        bug for bug in catalogue.bugs(assignment) if authored.exercises[bug.exercise].is_function
    ]
    rights = right_texts(assignment).values()
    texts = {f"right-{n}": text for n, text in zip((1, 2, 3), rights, strict=False)}
    for number, bug in enumerate(Random(0).sample(bugs, min(6, len(bugs))), 1):
        texts[f"buggy-{number}"] = catalogue.apply(bug, authored.text)
    texts |= {
        "blank": source.stub_text(assignment),
        "syntax-error": with_body("return (1 +"),
        # No other exercise calls the last, so the loop is waited for once.
        ENDLESS: with_body("while True: pass", functions[-1]),
        "crash": with_body("import os; os._exit(1)"),
        "reads-the-suite": with_body(f"return open({str(assignment.suite_files[0])!r}).read(0)"),
    }
    files = {
        student: (".ipynb", as_notebook(text)) if number % 2 else (".py", text)
        for number, (student, text) in enumerate(texts.items())
    }
    return files | {"cut-off": (".ipynb", as_notebook(authored.text)[:500])}


def hand_in(folder: Path, student: str, filename: str, text: str) -> None:
    (folder / student).mkdir(parents=True, exist_ok=True)
    (folder / student / filename).write_text(text, encoding="utf-8")
