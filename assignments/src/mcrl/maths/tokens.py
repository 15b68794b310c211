"""Split typed or pasted maths into tokens, with one spelling for each thing."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

MAX_LENGTH = 1000
SHOWN = 70

FUNCTIONS = frozenset({"exp", "log", "sqrt", "abs", "min", "max", "pow", "diff", "limit"})
KEYWORDS = FUNCTIONS | {"sum", "prod", "frac", "inf", "nabla", "over", "for", "in", "range"}
GREEK = frozenset({"eps", "gamma", "alpha", "rho", "pi", "delta", "mu"})
SPELLINGS = {
    spelling: usual
    for usual, spellings in {
        "eps": "ε ɛ ∊ epsilon varepsilon",
        "gamma": "γ",
        "alpha": "α",
        "rho": "ρ varrho",
        "pi": "π",
        "delta": "δ",
        "mu": "μ",
        "d": "∂ partial",
        "log": "ln",
        "inf": "∞ oo infty infinity",
        "sum": "Σ ∑ summation",
        "prod": "Π ∏ product",
        "diff": "derivative",
        "limit": "lim",
        "frac": "dfrac tfrac cfrac nicefrac",
        "nabla": "∇",
        "abs": "fabs",
        "min": "minimum",
        "max": "maximum",
        "pow": "power",
        "*": "× · ⋅ ∙ • ∗ ✕ ⨯ cdot times ast",
        "/": "÷ ∕ ⁄ div",
        "-": "− – — ‐ ‒ ―",
        "^": "** ˆ",
        "..": "... … to from -> → rightarrow",
    }.items()
    for spelling in spellings.split()
}
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵀᵗⁿᵏᵐⁱʲᴺᴷ"
VULGAR_FRACTIONS = frozenset("½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒")
OPERATORS = frozenset([*"+-*/^()[]{}|,=_√%", ".."])

_SUBSCRIPT = r"(?:_?[0-9]+|_\ ?\{\ ?[0-9]+\ ?\})"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\b(?:math|np|numpy|sp|sym|sympy)\.(?=[A-Za-z]))
    |(?P<short_fraction>\\[dt]?frac\ ?[0-9]\ ?[0-9A-Za-z]?)
    |(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |\\?(?P<word>nabla|log(?=_)|(?:[A-Za-z]+|[α-ω])(?:{_SUBSCRIPT}|_[A-Za-z]+)?)
    |(?P<raised>[{SUPERSCRIPTS}]+)
    |(?P<other>\*\*|\.\.\.?|->|.)""",
    re.VERBOSE | re.DOTALL,
)


class MathsError(ValueError):
    """Text that is not maths, shown with a caret under the place and the reason."""

    def __init__(self, text: str, position: int, reason: str) -> None:
        super().__init__(text, position, reason)
        self.text, self.position, self.reason = text, position, reason

    def __str__(self) -> str:
        start = max(0, min(self.position - SHOWN // 2, len(self.text) - SHOWN))
        before = "…" if start else ""
        after = "…" if start + SHOWN < len(self.text) else ""
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : start + SHOWN])
        indent = " " * (len(before) + self.position - start)
        return f"{before}{shown}{after}\n{indent}^\n{self.reason}"


class Token(NamedTuple):
    """`kind` is "number", "name", "end", or the operator or keyword itself."""

    kind: str
    text: str
    start: int
    end: int


def tokenize(text: str, symbols: Collection[str]) -> list[Token]:
    if len(text) > MAX_LENGTH:
        reason = f"This is too long: {len(text):,} characters, and the limit is {MAX_LENGTH:,}."
        raise MathsError(text, MAX_LENGTH, reason)
    # A letter that stands alone may be a sum's index, as k is in "sum(kp^k, k, 0, n)".
    names = {letter: letter for letter in re.findall(r"(?<![A-Za-z])[a-z]\b", text)}
    names |= {"d": "d"} | {_key(symbol): symbol for symbol in symbols}
    return [*_scan(text, names), Token("end", "", len(text), len(text))]


def _scan(text: str, names: dict[str, str]) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind, (start, end) = str(match.lastgroup), match.span()
        found = match[kind]
        if kind == "number":
            yield Token("number", found.replace("−", "-"), start, end)
        elif kind == "word":
            yield from _word(found, end - len(found), names)
        elif spelled := _spelled_out(kind, found):
            if found in VULGAR_FRACTIONS and text[:start].rstrip()[-1:].isdigit():
                raise MathsError(text, start, "Is this a sum or a product? Put + or * before it.")
            for token in _scan(spelled, names):
                yield token._replace(start=start, end=end)
        elif kind == "other":
            usual = SPELLINGS.get(found, found)
            if usual not in OPERATORS and found not in SPELLINGS:
                raise MathsError(text, start, f"The character {found!r} has no meaning here.")
            yield Token("name" if usual in ("d", "eps") else usual, usual, start, end)


def _spelled_out(kind: str, found: str) -> str | None:
    """The long way to write ², ½ or \\frac12."""
    if kind == "short_fraction":
        arguments = found.partition("frac")[2].replace(" ", "")
        return "frac" + "".join(f"{{{argument}}}" for argument in arguments)
    if kind == "raised":
        return f"^({unicodedata.normalize('NFKC', found)})"
    return f"({unicodedata.normalize('NFKC', found)})" if found in VULGAR_FRACTIONS else None


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """What pi1, pi_1, pi_{1} and π₁ have in common."""
    stem, rest = re.split(r"(?=[_0-9]|$)", name, maxsplit=1)
    return SPELLINGS.get(stem, stem) + re.sub(r"[_{} ]", "", rest)


def _word(word: str, start: int, names: dict[str, str]) -> Iterator[Token]:
    """A symbol, a keyword, or symbols run together, as in "neps"."""
    end = start + len(word)
    keyword = SPELLINGS.get(word.lower(), word.lower())
    if _key(word) not in names and (keyword in KEYWORDS or keyword in OPERATORS):
        yield Token(keyword, keyword, start, end)
        return
    for piece in _split(word, names) or [word]:
        yield Token("name", names.get(_key(piece), _key(piece)), start, start + len(piece))
        start += len(piece)


def _split(word: str, names: dict[str, str]) -> list[str]:
    """The known names that make up a word, longest first; none if anything is left over."""
    if _key(word) in names:
        return [word]
    pieces = []
    while word:
        sizes = range(min(len(word), 16), 0, -1)
        piece = next((word[:size] for size in sizes if _key(word[:size]) in names), None)
        if piece is None:
            return []
        pieces.append(piece)
        word = word[len(piece) :]
    return pieces
