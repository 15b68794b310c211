"""What would cost marks whatever the right answer is, put into words before it is handed in."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from mcrl.maths.fingerprint import differ
from mcrl.maths.reading import Line, parse
from mcrl.maths.tokens import MathsError
from mcrl.maths.tree import NOUNS, UNEVALUATED, Tree, free_names, operations, substitute
from mcrl.maths.working import chains, shows_a_step
from mcrl.precision import FREE_PLACES

_MAX_CUTS = 60


def with_given(tree: Tree, given: Mapping[str, str], symbols: Collection[str]) -> Tree:
    """With each symbol that the task defines replaced by its definition."""
    definitions = {name: parse(text, symbols) for name, text in given.items()}
    for _ in definitions:  # One definition may use another.
        tree = substitute(tree, definitions)
    return tree


def fault_in_steps(
    lines: Sequence[Line], symbols: Collection[str], given: Mapping[str, str]
) -> str:
    """The first line that cannot be read or does not follow, or "" if there is none."""

    def are_unequal(*trees: Tree) -> bool | None:
        return differ(*(with_given(tree, given, symbols) for tree in trees))

    last_step = None
    for chain in chains(lines):
        before = None if chain.stands_apart else last_step
        for line in chain.lines:
            if line.tree is None:
                if chain.stands_apart:
                    break
                unreadable = f"Line {line.number} cannot be read:\n{line.problem}"
                return _missing_comma(line, symbols) or unreadable
            if before and before.tree is not None and are_unequal(line.tree, before.tree):
                joined = _missing_comma(before, symbols) or _missing_comma(line, symbols)
                return joined or _does_not_follow(line, before)
            before = line
        if not chain.stands_apart:
            last_step = before
    return _missing_comma(lines[0], symbols) if len(lines) == 1 else ""


def fault_in_result(line: Line, closed_form: bool, without: Collection[str]) -> str:
    assert line.tree is not None
    if closed_form and (unevaluated := operations(line.tree) & UNEVALUATED):
        return f"no closed form: it ends with a {NOUNS[min(unevaluated)]} still to work out"
    if left := free_names(line.tree).intersection(without):
        return f"The last line still has {', '.join(sorted(left))}. Go on until that is gone."
    return ""


def lack_of_steps(lines: Sequence[Line], without: Collection[str], given_start: Tree | None) -> str:
    """For working that `fault_in_steps` has passed."""
    result = lines[-1].tree
    assert result is not None
    steps: list[Tree] = []
    side_lines: list[Tree] = []
    for chain in chains(lines):
        trees = [line.tree for line in chain.lines if line.tree is not None]
        is_side = chain.stands_apart and trees and differ(trees[0], result)
        (side_lines if is_side else steps).extend(trees)
    if shows_a_step(steps, side_lines, without, given_start):
        return ""
    fault = "This is a result with no step that leads to it, which earns at most half."
    if len(lines) == 1:
        return f"{fault} Add the lines before it, with a comma after each."
    return (
        f"{fault} A copy of the result or of the task's formula is no step, and neither is a side "
        "line about only a few of the symbols. Add a line on the way to the result."
    )


def possible_rounding(line: Line) -> str:
    """Only the grader knows whether a short decimal is exact, so this is no fault."""
    if not re.fullmatch(rf"-?\d*\.\d{{1,{FREE_PLACES - 1}}}", line.typed):
        return ""
    return f"If {line.typed} is rounded, give the arithmetic instead: rounding costs marks."


def _does_not_follow(line: Line, before: Line) -> str:
    if line.number == before.number:
        return f"The two sides of the = in line {line.number} are not equal."
    return (
        f"Line {line.number} does not equal line {before.number}. Check that step. If one of them "
        'is a side calculation, give it a name, as in "top = a*b".'
    )


def _missing_comma(line: Line, symbols: Collection[str]) -> str:
    """Python joins two strings that have no comma between them, which leaves two equal halves."""
    text = line.typed
    # Each place outside brackets where one expression could end and another begin.
    places = (match.start() for match in re.finditer(r"(?<=[\w)\]}])(?= ?[-\w(\[\\])", text))
    cuts = [cut for cut in places if text.count("(", 0, cut) == text.count(")", 0, cut)]
    for cut in cuts[:_MAX_CUTS]:
        with suppress(MathsError):
            if differ(parse(text[:cut], symbols), parse(text[cut:], symbols)) is False:
                return (
                    f"Line {line.number} looks like two lines run together. "
                    f'Is a comma missing after "{text[:cut][-60:]}"?'
                )
    return ""
