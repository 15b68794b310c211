"""Looking for an assignment's solutions in what its students would receive."""

import ast
import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from keyword import iskeyword

from mcrl.public import Exercise, Maths, Written
from mcrl_grader.course.source import Source

# In characters without spaces. Less than this is an idiom that any code or text may share.
_WHOLE, _LINE, _PASSAGE, _ANSWER = 16, 30, 100, 5
# Code is compared by its runs of this many tokens. A solution with few runs is an idiom too.
_RUN, _FEWEST_RUNS, _MOST = 6, 40, 0.5
Runs = set[tuple[str, ...]]


def leaks(
    source: Source, pack: dict[str, Exercise], code: dict[str, str], prose: dict[str, str]
) -> Iterator[str]:
    """Where a solution shows. `code` and `prose` map each place's name to its text.

    Code may share a line with a solution. Hints and diagnoses, the prose, may not.
    """
    places = [(place, _squeeze(text), False) for place, text in code.items()]
    places += [(place, _squeeze(text), True) for place, text in prose.items()]
    for name, exercise in pack.items():
        solution = source.solutions[name]
        passages, lines = _giveaways(solution, exercise)
        for place, text, is_prose in places:
            for secret in [*passages, *(lines if is_prose else [])]:
                if _holds(text, _squeeze(secret)):
                    yield f"the solution of {name} would leak through {place}: {secret.strip()!r}"
                    break


def near_copies(source: Source, code: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each (exercise, place, function) where a function has most of a solution, under any names."""
    given = [(place, *each) for place, text in code.items() for each in _functions(text)]
    for name, solution in _functions(source.text):
        if name in source.exercises and len(solution) >= _FEWEST_RUNS:
            for place, function, runs in given:
                if len(solution & runs) >= _MOST * len(solution):
                    yield name, place, function


@lru_cache(maxsize=256)
def _functions(code: str) -> list[tuple[str, Runs]]:
    """Each function's name, and the runs in its body with variables and annotations left out."""
    if "def " not in code:  # a large data file may parse as Python, slowly
        return []
    try:
        tree = _WithoutAnnotations().visit(ast.parse(code))
    except (SyntaxError, ValueError):
        return []
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            body = "\n".join(map(ast.unparse, node.body[bool(ast.get_docstring(node)) :]))
            tokens = [
                "name" if token.isidentifier() and not iskeyword(token) else token
                for token in re.findall(r"\.?\w+|\S", body)
            ]
            starts = range(len(tokens) - _RUN + 1)
            found.append((node.name, {tuple(tokens[start : start + _RUN]) for start in starts}))
    return found


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return node
        return ast.copy_location(ast.Assign([node.target], node.value), node)


def _holds(text: str, secret: str) -> bool:
    # 1/3 is not given away by 11/32.
    return secret in text and bool(re.search(rf"(?<!\d){re.escape(secret)}(?!\.?\d)", text))


def _giveaways(solution: str, exercise: Exercise) -> tuple[list[str], list[str]]:
    """The passages that no place may hold, and the lines that no prose may."""
    lines = [line for line in solution.split("\n") if _squeeze(line)]
    passages = ["\n".join(lines)] if len(_squeeze(solution)) >= _WHOLE else []
    if isinstance(exercise, Maths | Written):
        # Working starts from what is given, so only its last line is secret.
        texts = [
            node.value
            for node in ast.walk(ast.parse(textwrap.dedent(solution)))
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        return passages + [text for text in texts[-1:] if len(_squeeze(text)) >= _ANSWER], []
    runs = ["\n".join(lines[start : start + 4]) for start in range(len(lines))]
    passages += [run for run in runs if len(_squeeze(run)) >= _PASSAGE]
    statements = [line for line in lines if not _squeeze(line).endswith(":")]
    return passages, [line for line in statements if len(_squeeze(line)) >= _LINE]


def _squeeze(text: str) -> str:
    """Without spaces, quotes or the signs that start a comment, and with one sign for a power."""
    text = re.sub(r"[\s#`'\"$]", "", text)
    return text.replace("**", "^")
