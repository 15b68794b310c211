"""Text with TeX in it, as HTML with MathML. Whatever cannot be typeset safely is shown as typed."""

import re
from functools import cache, lru_cache
from html import escape, unescape
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from markdown_it import MarkdownIt

LONGEST_FORMULA = 1000
_MOST_ELEMENTS = 2000
_MOST_FORMULAS = 100  # in one text

# As in Pandoc, a lone dollar hugs its formula, so "$5 or $6" is money.
_FORMULA = re.compile(
    r"\$\$([^$]{1,1000})\$\$|\\\[((?:(?!\\\[).){1,1000}?)\\\]|\\\(((?:(?!\\\().){1,1000}?)\\\)"
    r"|(?<!\\)\$(?!\s)([^$]{1,1000})(?<!\s)\$(?!\d)",
    re.DOTALL,
)
# A macro can expand without bound, and a comment would hide the rest of its line.
_REFUSED = re.compile(r"\\(?:[a-z]*(?:new|def)|let|Declare)|(?<!\\)%")
# Nothing that links, colours, hides or moves what a student wrote is let through.
_TAGS = frozenset({
    "math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mroot", "mrow", "mspace",
    "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder",
    "munderover",
})  # fmt: skip
_PARTS = dict.fromkeys(("mfrac", "mover", "mroot", "msub", "msup", "munder"), 2)
_PARTS |= {"msubsup": 3, "munderover": 3}
_ATTRIBUTES = {
    "display": re.compile("block"),
    "mathvariant": re.compile("normal"),
    "linethickness": re.compile("0"),
    "width": re.compile(r"[0-2](\.\d{1,4})?em"),
    **dict.fromkeys(("accent", "displaystyle", "fence", "stretchy"), re.compile("true|false")),
}


def formula(tex: str, is_display: bool = False) -> Markup | None:
    if len(tex) > LONGEST_FORMULA or _REFUSED.search(tex):
        return None
    return _converted(tex, is_display)


def typeset(text: str) -> Markup:
    """A student's or a marker's text. It is not Markdown, which would take `a*b*c` for italics."""
    parts, end = [], 0
    for _, found in zip(range(_MOST_FORMULAS), _FORMULA.finditer(text), strict=False):
        group = found.lastindex or 0
        parts += [
            escape(text[end : found.start()]),
            formula(found[group], group <= 2) or escape(found[0]),
        ]
        end = found.end()
    return Markup("".join([*parts, escape(text[end:])]))


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    """A lesson's text, without raw HTML, links or images."""
    return Markup(_markdown_parser().render(text))


@lru_cache(maxsize=1024)
def _converted(tex: str, is_display: bool) -> Markup | None:
    from latex2mathml.converter import convert_to_element

    try:
        tree = convert_to_element(tex, display="block" if is_display else "inline")
        elements = list(tree.iter())
        is_safe = len(elements) <= _MOST_ELEMENTS and all(map(_is_allowed, elements))
        return Markup(_written(tree)) if is_safe else None
    except Exception:  # the converter's errors for bad TeX share no base class
        return None


def _is_allowed(element: "Element") -> bool:
    return element.tag in _TAGS and len(element) == _PARTS.get(element.tag, len(element))


def _written(element: "Element") -> str:
    """The converter's own writer leaves the text of \\text{...} unescaped."""
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    inner = escape(unescape(element.text or "")) + "".join(map(_written, element))
    return f"<{element.tag}{attributes}>{inner}</{element.tag}>"


@cache
def _markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def maths(tex: str, options: dict[str, bool]) -> str:
        return formula(tex, options["display_mode"]) or f"<code>{escape(tex)}</code>"

    parser = MarkdownIt("js-default").disable(["link", "image", "autolink"])
    return parser.use(dollarmath_plugin, renderer=maths, double_inline=True, allow_labels=False)
