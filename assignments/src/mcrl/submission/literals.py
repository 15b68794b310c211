r"""Strings as their author typed them: in "\frac{a}{b}" nobody means a form feed."""

import re

# Groups are atomic rather than possessive, which early releases of Python 3.11 match wrongly.
STRING = (
    r'"""(?>(?:[^"\\]++|\\[\s\S]|"(?!""))*)(?:""")?'
    r"|'''(?>(?:[^'\\]++|\\[\s\S]|'(?!''))*)(?:''')?"
    r'|"(?>(?:[^"\\\n]++|\\[\s\S])*)"?'
    r"|'(?>(?:[^'\\\n]++|\\[\s\S])*)'?"
)
COMMENT_OR_STRING = re.compile(rf"#.*+|{STRING}")

_PREFIX = re.compile(r"(?<!\w)(?i:[rbuf]{1,2})\Z")
# A tab or a newline may well come before a word, so after \t and \n only LaTeX's own count.
_COMMAND = (
    r"[abfrv](?=[A-Za-z])"
    r"|t(?=(?:heta|au|imes|ext[a-z]*|op?|ilde|frac|anh?|riangle[a-z]*|herefore|ag|iny)(?![a-z]))"
    r"|n(?=(?:abla|eq?|u|ot|otin|eg|ewline|mid|leq|geq|i|onumber|oindent|orm)(?![a-z]))"
    r"|x(?![0-9a-fA-F]{2})|u(?![0-9a-fA-F]{4})|U(?!00[01][0-9a-fA-F]{5})|N(?!\{[A-Za-z \d-]{4,}\})"
    r"|[cdeg-mo-qswyzA-MO-TV-Z]"
)
_ESCAPE = re.compile(rf"\\(?:(?P<command>{_COMMAND})|(?P<line_break>\\(?=\s))|[\s\S])")


def prefix_of(string: re.Match[str]) -> str:
    """The letters before a string's opening quote, in lower case."""
    found = _PREFIX.search(string.string, max(0, string.start() - 2), string.start())
    return found[0].lower() if found else ""


def as_typed(source: str) -> str:
    r"""Double each backslash that starts a LaTeX command, or that Python would refuse.

    >>> print(as_typed(r'"\alpha \underbrace{x}\n\\beta"'))
    "\\alpha \\underbrace{x}\n\\beta"
    """
    return COMMENT_OR_STRING.sub(_string_as_typed, source) if "\\" in source else source


def _string_as_typed(string: re.Match[str]) -> str:
    text = string[0]
    if text[0] == "#" or "\\" not in text or set(prefix_of(string)) & set("rb"):
        return text
    if not any(escape["command"] for escape in _ESCAPE.finditer(text)):
        return text
    return _ESCAPE.sub(_doubled, text)


def _doubled(escape: re.Match[str]) -> str:
    if escape["line_break"]:
        return escape[0] * 2
    return "\\" + escape[0] if escape["command"] else escape[0]
