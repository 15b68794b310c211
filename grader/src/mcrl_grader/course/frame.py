"""What every handout has round its lesson: how to work, the set-up, the points and the end."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Literal

from mcrl.libraries import ALLOWED_IMPORTS, DISPLAY_IMPORTS
from mcrl_grader.course.layout import Assignment
from mcrl_grader.files import read_text

_TEMPLATES = Path(__file__).with_name("templates") / "handout"

SWITCH = """\
# Set this to True to run the experiments and plots along with this file.
RUN_DEMOS = False"""
CLOSING = """\
## Before you hand in

The grader reads the **saved** file, and not what the kernel remembers. Save (Ctrl+S or Cmd+S), \
then run this cell. Unfinished work can be handed in too, and earns what it earns."""


def how_to_work(
    form: Literal["notebook", "script"],
    assignment: Assignment,
    points: Mapping[str, float],
    extra_imports: Sequence[str],
) -> str:
    allowed = ", ".join(f"`{module}`" for module in (*ALLOWED_IMPORTS, *extra_imports))
    shown = ", ".join(f"`{module}`" for module in DISPLAY_IMPORTS)
    total = f"There are {points_text(sum(points.values()))} in all. " if points else ""
    but = ", except in a figure that is marked" if assignment.drawing_libraries else ""
    rules = (
        f"{total}The checks that you see carry no marks: hidden checks on more inputs do. Answers "
        f"may import the standard library and {allowed}, but no other file of yours. You may use "
        f"{shown} to look at things; under the grader they do nothing{but}."
    )
    template = Template(read_text(_TEMPLATES / f"{form}.md"))
    return template.substitute(name=assignment.name, rules=textwrap.fill(rules, 96)).strip()


def set_up() -> str:
    return read_text(_TEMPLATES / "set_up.py.in").strip()


def call(function: str, *arguments: str) -> str:
    """A cell that calls the kit. It imports it too, so that it works straight after a restart."""
    quoted = ", ".join(f'"{argument}"' for argument in arguments)
    return f"import mcrl\n\nmcrl.{function}({quoted})"


def points_text(points: float) -> str:
    return f"{round(points, 6):g} point{'s' * (points != 1)}"
