"""Cutting hints out of a public module, since students can read whatever the kit holds."""

import ast

from mcrl.public import load_pack
from mcrl_grader.course.layout import Assignment
from mcrl_grader.errors import UserError
from mcrl_grader.files import read_text


def public_module(assignment: Assignment, hints: bool | int) -> bytes:
    """With all its hints, with none, or with that many for each exercise."""
    if hints is True:
        return assignment.public.read_bytes()
    tree = ast.parse(read_text(assignment.public))
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg == "hints":
            node.value = _first(int(hints), node.value)
    text = ast.unparse(tree) + "\n"
    for name, exercise in load_pack(compile(text, assignment.public, "exec")).items():
        if len(exercise.hints) > hints:
            raise UserError(
                f"{assignment.public}: the hints of {name} cannot be left out. Write them in the "
                "call, as hints=(...)."
            )
    return text.encode()


def _first(count: int, hints: ast.expr) -> ast.expr:
    if isinstance(hints, ast.Tuple | ast.List):
        hints = ast.Tuple(hints.elts[:count], ast.Load())
    return ast.Subscript(hints, ast.Slice(upper=ast.Constant(count)), ast.Load())
