"""Reduce typed text to plain maths: no LaTeX layout, remarks, spare spaces or Python idioms."""

import re
import unicodedata

# Without an r before its quotes, Python reads the \f of \frac as one control character.
# Tabs and line breaks are also typed on purpose, so they count only before the rest of a command.
_ESCAPED = re.compile(
    r"""[\a\x08\f\v](?=[a-z])
    |\t(?=imes|ext|frac|o(?![a-z])|ag\b|au|heta|herefore|hinspace)
    |\r(?=ho|ight|vert|brack|brace|m\b)
    |\n(?=abla|icefrac|onumber|otag|ewline|olimits)""",
    re.VERBOSE,
)
_ESCAPE_LETTERS = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))

_FONT = r"\\(?:text(?:rm|it|bf|tt)?|mbox|math(?:rm|it|bf|bb|cal|sf|tt)|operatorname|boldsymbol|bm)"
_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\\\(?:\[\d+[a-z]{2}\])?|\\newline\b|\\[ ]*\r?\n|\r\n?", "\n"),
        (r"\\(?:begin|end|tag|label|hspace|color|textcolor)\*? ?\{[^{}]*\}(?:\{[lcr]+\})?", " "),
        (r"\\(?:left|right)\.|\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])", ""),
        (r"\\(?:(?:display|text)style|(?:no)?limits|nonumber|notag|rm)(?![A-Za-z])", ""),
        (r"\\(?:q?quad|thinspace|therefore)(?![A-Za-z])|\\[][(),;:! ]|[$`&~∴∎□✓]", " "),
        (r"\\[lr]?vert(?![A-Za-z])|\\mid\b", "|"),
        (r"\\(?:\{|lbrace\b|lbrack\b)", "{"),
        (r"\\(?:\}|rbrace\b|rbrack\b)", "}"),
        (r"\\([%_])|\{(,)\}", r"\1\2"),
        (r"(\\(?:cdot|times|div|ast|ln|log|exp|sqrt|to))(?=\d)", r"\1 "),
        (r"\b(max|min)\(\[([^][]*)\]\)", r"\1(\2)"),
        (r"\blog(2|10)(?=\()", r"log_{\1}"),
        (r"(?:\\partial|∂)_", r"\\nabla_"),
        (r"\b(?:np\.|numpy\.)?float\d*(?=\()", ""),
        (r" +", " "),
        # One word in another font is a name, as is text before "=". Other text is a remark.
        (rf"(?<=_){_FONT} ?\{{ ?(\\?\w+) ?\}}", r"{\1}"),
        (rf"{_FONT} ?\{{ ?(\\?\w+) ?\}}(?=_)", r" \1"),
        (rf"{_FONT} ?\{{ ?(\\?\w+) ?\}}", r" \1 "),
        (rf"(?m)^ *{_FONT} ?\{{([^{{}}]*)\}}(?= *[=:])", r"\1"),
        (r"\\(?:text(?:rm|it|bf|tt)?|mbox) ?\{[^{}]*\}", " "),
        (rf"\\(?:underbrace|overbrace) ?({_GROUP})(?: ?[_^] ?(?:{_GROUP}|\\?\w+))?", r"\1"),
        (rf"(?:{_FONT}|\\boxed|\\[bx]?cancel|\\underline)(?![A-Za-z])", " "),
        (r"(?i)#.*|[,(]? ?\b(?:since|because|where|using|by the)\b.*", ""),
        (r"(?im)^ *(?:so|then|thus|hence|therefore|finally)\b[,:]?", ""),
        (r" +", " "),
        (r"(?m)^ ?(\w+) ?([-+])= ?(.*)", r"\1 = \1 \2 (\3)"),
    )
]


def restore_backslashes(text: str) -> str:
    """LaTeX as it was typed between the quotes."""
    return _ESCAPED.sub(lambda match: "\\" + _ESCAPE_LETTERS[match[0]], text)


def without_markup(text: str) -> str:
    """The maths alone, with a line break wherever the text or its LaTeX has one."""
    text = restore_backslashes(text)
    if re.search(r"\\\\[a-z]{2}", text) and "\\" not in text.replace("\\\\", ""):
        text = text.replace("\\\\", "\\")  # Both an r and doubled backslashes.
    if not text.isascii():
        text = "".join(map(_plain_character, text))
    text = re.sub(r"[^\S\r\n]+", " ", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip(" \n\"'")


def _plain_character(character: str) -> str:
    """Undo italics, full width and subscripts. Superscripts are powers, so they stay."""
    if unicodedata.category(character) == "Cf":
        return " "
    plain = unicodedata.normalize("NFKC", character)
    is_raised = unicodedata.decomposition(character).startswith("<super>")
    return plain if len(plain) == 1 and not is_raised else character
