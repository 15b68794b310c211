"""From the value of a student's variable to its lines: each with its label, and its tree."""

import math
import re
from collections.abc import Collection
from difflib import get_close_matches
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from mcrl.maths.display import as_latex, as_text
from mcrl.maths.fingerprint import fingerprint
from mcrl.maths.markup import without_markup
from mcrl.maths.parser import EULER, parse_expression
from mcrl.maths.tokens import MAX_LENGTH, MathsError
from mcrl.maths.tree import Node, Tree, free_names, substitute, walk

MAX_LINES = 40
MAX_EXPRESSIONS_IN_LINE = 10
MAX_TYPED = 100_000  # characters of one answer, before spaces and markup are removed
_TOO_LONG = f"This is too long: the limit is {MAX_LENGTH:,} characters a line."

_EQUALS = re.compile(
    r"==?>|:=|<-|->|(?<![<>!])==?|[←→⇒⟹≡≔]"
    r"|(?<!\b[a-z])(?<!\b[a-z] ):"  # "top: a*b" has a label, but "p : b" may be a ratio.
    r"|\\(?:leftarrow|gets|to|rightarrow|Rightarrow|implies|equiv|doteq|coloneqq)(?![A-Za-z])"
)
_ROUGHLY = re.compile(r"≈|≃|\\approx(?![A-Za-z])")
_NAME = re.compile(r"\\?[^\W\d]\w*'? ?(?:\([\w, ]*\)|\[[\w, ]*\])?")
_PLAIN_LABEL = re.compile(r"[A-Za-z][A-Za-z0-9_/()']{0,29}")  # safe in a terminal and in LaTeX
_OPENS_WITH_OPERATOR = re.compile(r"[+*/×·]|\\(?:cdot|times)")
_ENDS_WITH_OPERATOR = re.compile(r"(?:[-−+*/×·=]|\\cdot|\\times)$")
# Words with no arithmetic among them, such as "the moves cancel".
_WORDS = r"[^-+*/^=×·()\\]*"
_REMARK = re.compile(_WORDS)
_CLOSING_REMARK = re.compile(rf" \({_WORDS}\)$|(?: \(|, ?| )for (?:all |any )?\w+ ?[<>≥≤].*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+\.\d+")


class NotAnAnswer(ValueError):
    """A value that holds no maths to read. The message is a sentence for the student."""


class Line(NamedTuple):
    """One expression as it was read. "a = b" gives two, with the same `number`.

    `tree` is None if it cannot be read, and `problem` then says why. `doubt` is a reading that
    the student should confirm. A line that `continues` comes after "=", so it claims to equal the
    line before.
    """

    number: int
    typed: str
    tree: Tree | None
    problem: str = ""
    doubt: str = ""
    label: str = ""
    continues: bool = False

    @property
    def text(self) -> str:
        """Plain text with explicit brackets: 2^k+1 is `(2^k) + 1`."""
        return "" if self.tree is None else as_text(self.tree)

    @property
    def latex(self) -> str:
        """LaTeX without delimiters. It is made from the tree, so it holds nothing as typed."""
        return "" if self.tree is None else as_latex(self.tree)

    @property
    def in_working(self) -> tuple[str, str]:
        """The text and the LaTeX, after the label or the "=" that ties the line to others."""
        if _PLAIN_LABEL.fullmatch(self.label):
            name = self.label.replace("_", r"\_")
            return f"{self.label} = {self.text}", rf"\mathrm{{{name}}} = {self.latex}"
        sign = "= " if self.continues else ""
        return sign + self.text, sign + self.latex


def parse(text: str, symbols: Collection[str]) -> Tree:
    """The tree of an expression in `symbols`, less any label. Raises MathsError for all else."""
    text = without_markup(text[:MAX_TYPED])
    *before, expression = _split(text, _EQUALS)
    is_equation = any(
        _is_expression(part, symbols) and not _NAME.fullmatch(part) for part in before
    )
    return parse_expression(text if is_equation else expression, symbols)


def read_answer(answer: object, symbols: Collection[str], *, working: bool = False) -> list[Line]:
    """The one line of a formula, or every line of working. Raises NotAnAnswer if there is none.

    >>> [line.text for line in read_answer(["top = a*b", "top / c*a"], "abc", working=True)]
    ['a*b', '((a*b)/c)*a']
    """
    reader = _Reader(symbols)
    if working:
        lines = reader.read_working(_rows(answer))
    else:
        if isinstance(answer, list | tuple) and len(answer) == 1:
            answer = answer[0]
        text = _typed(answer, 'Give one expression in quotes, such as "2*x + 1"')
        lines = reader.read(1, text.replace("\n", " "))
        if len(lines) > 1 and _is_rounding(lines[-1], lines[-2]):
            lines.pop()
        lines = lines[-1:]
    if not lines:
        raise NotAnAnswer(f"Your {'working' if working else 'answer'} is empty.")
    return lines


def _typed(value: object, request: str) -> str:
    """A string or a number as text without markup. Anything else is met with `request`."""
    if isinstance(value, str):
        if len(value) > MAX_TYPED:
            raise NotAnAnswer(_TOO_LONG)
        return without_markup(value)
    if isinstance(value, float) and not math.isnan(value):
        # Fifteen digits undo the last-place noise in a value such as 0.1 + 0.2.
        return f"{value:.15g}"
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        if max(abs(value.numerator), value.denominator) >= 10**MAX_LENGTH:
            raise NotAnAnswer(f"This number is too long: the limit is {MAX_LENGTH:,} characters.")
        return str(value)
    if isinstance(value, list | tuple):
        kind = f"a list of {len(value)} items"
    elif value is None or isinstance(value, float):
        kind = str(value)
    else:
        kind = f"a {type(value).__name__}"
    raise NotAnAnswer(f"{request}, not {kind}.")


def _rows(working: object) -> list[tuple[int, str]]:
    """The lines that hold maths, numbered as typed. One that was broken in two is joined again."""
    too_long = NotAnAnswer(f"Your working is too long: the limit is {MAX_LINES} lines.")
    if not isinstance(working, list | tuple):
        working = [_typed(working, "Give your working as a list of strings, one a line")]
    if len(working) > MAX_LINES:
        raise too_long
    if sum(len(item) for item in working if isinstance(item, str)) > MAX_TYPED:
        raise NotAnAnswer(_TOO_LONG)
    items = [
        _typed(item, f"Line {number} must be an expression in quotes")
        for number, item in enumerate(working, 1)
    ]
    if len(items) == 1:
        items = [text.strip() for text in items[0].split("\n") if text.strip()]
    if len(items) > MAX_LINES:
        raise too_long
    rows: list[tuple[int, str]] = []
    for number, item in enumerate(items, 1):
        text = re.sub(rf"^(?:\(?{number}\)|{number}\.) (?![-+*/^])", "", item.replace("\n", " "))
        if not text or text.endswith(":"):
            continue
        if rows and _is_broken_off(rows[-1][1], text):
            number, before = rows.pop()
            text = f"{before} {text}"
        rows.append((number, text))
    # "top = a, bottom = b" is two lines.
    statements = [
        (number, statement)
        for number, text in rows
        for statement in _split(text, re.compile(r"[,;](?=[^=,;]{1,30}=)"))
    ]
    if len(statements) > MAX_LINES:
        raise too_long
    return statements


def _is_broken_off(before: str, after: str) -> bool:
    if _ENDS_WITH_OPERATOR.search(before) or _OPENS_WITH_OPERATOR.match(after):
        return True
    return _depths(before)[-1] > 0 and _depths(after)[-1] < 0


def _depths(text: str) -> list[int]:
    """How many brackets are open before each character, and at the end."""
    steps = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
    return list(accumulate((steps.get(character, 0) for character in text), initial=0))


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """The parts between those separators that are outside all brackets."""
    depths, parts, start = _depths(text), [], 0
    for match in separator.finditer(text):
        if depths[match.start()] == 0:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip().rstrip(".,; ")]


class _Reader:
    """Reads lines in order, so that a label can stand for its expression in later ones."""

    def __init__(self, symbols: Collection[str]) -> None:
        self.symbols = symbols
        self.definitions: dict[str, str] = {}

    def read_working(self, rows: list[tuple[int, str]]) -> list[Line]:
        lines = []
        for line in [line for row in rows for line in self.read(*row)]:
            if line.problem:
                # It may use a label that a later line defines.
                again = self.expression(line.number, line.typed)
                line = line._replace(tree=again.tree, problem=again.problem, doubt=again.doubt)
            if not self.is_remark(line):
                lines.append(line)
        return lines

    def is_remark(self, line: Line) -> bool:
        if line.tree is not None or line.label or line.continues or len(line.typed) > MAX_LENGTH:
            return False
        return bool(_REMARK.fullmatch(line.typed)) and self.is_english(line.typed)

    def read(self, number: int, text: str) -> list[Line]:
        exact, *rough = _split(text, _ROUGHLY)
        parts = _split(exact, _EQUALS)
        if len(text) > MAX_EXPRESSIONS_IN_LINE * MAX_LENGTH or len(parts) > MAX_EXPRESSIONS_IN_LINE:
            problem = (
                f"This is too long: the limit is {MAX_EXPRESSIONS_IN_LINE} parts joined by =, "
            )
            return [Line(number, text, None, f"{problem}of {MAX_LENGTH:,} characters each.")]
        if rough and self.expression(number, parts[-1]).tree is None:
            parts += _split(rough[0], _EQUALS)  # "x ≈ 0.3" has nothing more exact to read.
        follows_equals = len(parts) > 1 and not parts[0]
        lines = [self.expression(number, part) for part in parts if part]
        labels = []
        while len(lines) > 1 and (lines[0].tree is None or _is_name(lines[0])):
            labels.append(lines.pop(0).typed)
        if len(lines) > 1 and lines[-1].problem and re.fullmatch(r"[^-+*/]{1,20}", lines[-1].typed):
            lines.pop()  # A name may come last too, as in "... = V^b".
        if not lines:
            return []
        if labels and lines[-1].tree is not None:
            self.define(labels[0], lines[-1].typed)
        first = lines[0]._replace(label=labels[0] if labels else "", continues=follows_equals)
        return [first, *(line._replace(continues=True) for line in lines[1:])]

    def expression(self, number: int, typed: str) -> Line:
        line = self.read_exactly(number, typed)
        remark = (
            _CLOSING_REMARK.search(typed) if line.problem and len(typed) <= MAX_LENGTH else None
        )
        if remark and self.is_english(remark[0]):
            return self.read_exactly(number, typed[: remark.start()])
        return line

    def is_english(self, text: str) -> bool:
        """Whether text has a word that is neither maths nor a mistyped symbol."""
        return any(
            not _is_expression(word, self.symbols) and not get_close_matches(word, [*self.symbols])
            for word in re.findall(r"[A-Za-z]{3,}", text)[:10]
        )

    def read_exactly(self, number: int, typed: str) -> Line:
        text = re.sub(r"[, ]", "", typed) if _THOUSANDS.fullmatch(typed) else self.expand(typed)
        try:
            tree, doubt = self.settle_e(text, parse_expression(text, self.symbols))
        except MathsError as error:
            return Line(number, typed, None, problem=str(error))
        return Line(number, typed, tree, doubt=doubt)

    def settle_e(self, text: str, tree: Tree) -> tuple[Tree, str]:
        """An `e` is Euler's number in e^x. Anywhere else it is more likely to stand for ε."""
        if EULER not in walk(tree):
            return tree, ""
        with_e = parse_expression(text, [*self.symbols, "e"])
        parts = list(walk(with_e))
        if "e" in self.symbols or parts.count("e") == sum(map(_is_exponential, parts)):
            return tree, ""
        if "eps" in self.symbols and "eps" not in free_names(tree):
            doubt = "The letter e was taken to mean ε. Write eps for ε, or exp(1) for 2.718..."
            return substitute(with_e, {"e": "eps"}), doubt
        return tree, "The letter e was read as 2.718..., not as ε. If you mean that, write exp(1)."

    def define(self, label: str, typed: str) -> None:
        """Let later lines use a label, and also the L of a label L(V). A symbol keeps its sense."""
        value = self.expand(typed)
        for name in (label, re.split(r"[(\[]", label)[0].strip()):
            is_name = re.match(r"\\?[^\W\d]", name) and len(name) <= 30
            if is_name and not _is_expression(name, self.symbols):
                self.definitions[name] = value

    def expand(self, text: str) -> str:
        for name in sorted(self.definitions, key=len, reverse=True):
            if len(text) > MAX_LENGTH:
                break  # The parser refuses it, and each further name could multiply its length.
            spaced = " ?".join(map(re.escape, re.findall(r"\\?\w+|\S", name)))
            # A whole name, or one after the d of dL/dV.
            begins = "" if name.startswith("\\") else r"(?:(?<![^\W\d]|\\)|(?<=\bd))"
            whole_name = rf"{begins}{spaced}(?:(?<!\w)|(?![\w']))"
            text = f"({self.definitions[name]})".join(re.split(whole_name, text))
        return text


def _is_expression(text: str, symbols: Collection[str]) -> bool:
    try:
        parse_expression(text, symbols)
    except MathsError:
        return False
    return True


def _is_rounding(line: Line, exact: Line) -> bool:
    """Whether a line is the decimal that closes "17/108 = 0.157"."""
    decimal = re.fullmatch(r"-?\d*\.(\d+)", line.typed)
    value = None if exact.tree is None else fingerprint(exact.tree, ())
    if decimal is None or value is None:
        return False
    return round(value, len(decimal[1])) == float(line.typed)


def _is_name(line: Line) -> bool:
    """Whether what stands before "=" only names the rest, as V and p(k) do."""
    return isinstance(line.tree, str) or bool(_NAME.fullmatch(line.typed))


def _is_exponential(tree: Tree) -> bool:
    match tree:
        case Node("pow", ("e", exponent)):
            return not isinstance(exponent, Fraction)
    return False
