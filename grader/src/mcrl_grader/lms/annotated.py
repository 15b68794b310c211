"""Feedback in the format of a student's own file, for an LMS that shows it under that name.

The work that was graded comes with it, as a student may save the file over their own copy.
"""

import json
import re
from importlib.util import decode_source
from pathlib import PurePosixPath

from mcrl_grader.files import zipped
from mcrl_grader.lms.interface import ReturnedFeedback
from mcrl_grader.text import one_line

FORMATS = (".py", ".ipynb", ".zip")
_FIRST_WITH_CELL_IDS = 5  # the minor version of the notebook format


def annotated(filename: str, feedback: ReturnedFeedback) -> bytes:
    """`filename` ends in one of FORMATS."""
    suffix = _suffix(filename)
    work = (feedback.work or b"") if suffix == _suffix(feedback.filename) else b""
    if suffix == ".py":
        return _script(feedback.text, work)
    if suffix == ".ipynb":
        return _notebook(feedback.text, work)
    files = {"feedback.html": feedback.page}
    if feedback.work:
        files[f"graded{_suffix(feedback.filename)}"] = feedback.work
    return zipped(files.items())


def _suffix(filename: str) -> str:
    return PurePosixPath(filename).suffix.lower()


def _script(text: str, work: bytes) -> bytes:
    comments = "".join(f"# {one_line(line)}".rstrip() + "\n" for line in text.splitlines())
    try:
        code = decode_source(work)
    except (SyntaxError, UnicodeError):
        code = work.decode(errors="replace")
    return f"{comments}\n{code}".encode()


def _notebook(text: str, work: bytes) -> bytes:
    # Inside a longer fence than any that it holds, the text is never Markdown or HTML.
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"{fence}text\n{text}\n{fence}"}
    try:
        book = json.loads(work)
        if book["nbformat_minor"] >= _FIRST_WITH_CELL_IDS:
            cell["id"] = "mcrl-feedback"
        book["cells"].insert(0, cell)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cell.pop("id", None)
        book = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    return json.dumps(book, indent=1).encode()
