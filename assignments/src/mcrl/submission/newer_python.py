"""Code for a newer Python than the grader's: rewritten where that is safe, or else recognised."""

import ast
import re
from contextlib import suppress

from mcrl.submission.literals import COMMENT_OR_STRING, prefix_of

OLDEST_PYTHON = "3.11"
NEWER_LIBRARY_NAMES = {
    *("math.sumprod", "math.fma", "itertools.batched", "random.binomialvariate", "copy.replace"),
    *("statistics.kde", "statistics.kde_random", "functools.Placeholder", "warnings.deprecated"),
    *("typing.override", "typing.ReadOnly", "typing.TypeIs", "typing.TypeAliasType"),
    *("heapq.heapify_max", "heapq.heappush_max", "heapq.heappop_max", "heapq.heapreplace_max"),
    *("heapq.heappushpop_max", "operator.is_none", "operator.is_not_none"),
}
# Template strings, lazy imports, and unpacking in a comprehension.
NOT_REWRITTEN = re.compile(
    r"""[=(,] *t["'][^"'\n]{0,200}\{|^[ \t]*+lazy (?:import|from) |[\[({] *\*\*?[\w.]++ for """,
    re.MULTILINE,
)

_PARAMETERS = r"\[(?:[^][\n]|\[[^][\n]*+\])*\]"
_STATEMENTS = {
    rf"(?m)^([ \t]*+(?:async +)?(?:def|class) +\w+){_PARAMETERS}(?= *[(:])": r"\1",
    rf"(?m)^([ \t]*+)type +(\w+)(?:{_PARAMETERS})? *=": r"\1\2 = lambda:",  # as lazy as an alias
    r"(?m)^([ \t]*+except\*? +)([\w.]+(?:, *[\w.]+)+) *:": r"\1(\2):",
}
_IN_FIELD = re.compile(rf"{COMMENT_OR_STRING.pattern}|!=|[][(){{}}:!\n]")
_LONGEST_STRING, _MOST_FAILURES = 20_000, 20  # these keep the work linear


def backported(source: str) -> str:
    """The same program in Python 3.11's syntax, with each statement on the line where it was."""
    parts, copied, position, failures = [], 0, 0, 0
    while failures < _MOST_FAILURES and (string := COMMENT_OR_STRING.search(source, position)):
        position = string.end()
        if string[0][0] != "#" and "f" in (prefix := prefix_of(string)):
            failures += 1
            with suppress(SyntaxError, ValueError, RecursionError):
                formatted = _FString(source, string.start(), prefix)
                position, failures = formatted.end, failures - 1
                if formatted.is_newer:
                    parts += [source[copied : string.start() - len(prefix)], formatted.literal()]
                    copied = position
    source = "".join(parts) + source[copied:]
    for pattern, replacement in _STATEMENTS.items():
        source = re.sub(pattern, replacement, source)
    return source


class _FString:
    """An f-string, read by the rules of Python 3.12. Raises SyntaxError if it does not end.

    Its `_expressions` lie between its `_texts`, and hold no quotes, comments or line breaks.
    """

    def __init__(self, source: str, start: int, prefix: str) -> None:
        self._source, self._prefix, self._start = source, prefix, start
        self._quote = source[start] * (3 if source.startswith(source[start] * 3, start) else 1)
        self._stop = min(len(source), start + _LONGEST_STRING)
        self._texts: list[str] = []
        self._expressions: list[str] = []
        self.is_newer = False
        self.end = self._read_texts(start + len(self._quote))

    def literal(self) -> str:
        """Still an f-string, so that it joins the strings beside it as before."""
        pairs = zip(self._texts, [*self._expressions, ""], strict=True)
        body = "".join(text + expression for text, expression in pairs)
        lost_lines = self._source.count("\n", self._start, self.end) - body.count("\n")
        return f"{self._prefix}{self._quote}{body}{self._quote}" + " \\\n''" * lost_lines

    def _call(self) -> str:
        template = (
            f"{self._prefix.replace('f', '')}{self._quote}{''.join(self._texts)}{self._quote}"
        )
        arguments = (f"({each.rstrip(' =')})" for each in self._expressions)
        return f"{_unquoted(template)}.format({', '.join(arguments)})"

    def _read_texts(self, position: int) -> int:
        source, copied, open_fields = self._source, position, 0
        while not source.startswith(self._quote, position):
            if position >= self._stop or (source[position] == "\n" and len(self._quote) == 1):
                raise SyntaxError("the f-string does not end")
            pair = source[position : position + 2]
            is_escape = pair[0] == "\\" and pair[1:] not in "{}"
            position += 2 if is_escape or (not open_fields and pair in ("{{", "}}")) else 1
            if pair[0] == "{" and (open_fields or pair != "{{"):
                self._texts.append(source[copied:position])
                copied = position = self._read_expression(position)
                open_fields += 1
            elif pair[0] == "}" and open_fields:
                open_fields -= 1
        self._texts.append(source[copied:position])
        return position + len(self._quote)

    def _read_expression(self, start: int) -> int:
        source, position, depth, expression = self._source, start, 0, ""
        while token := _IN_FIELD.search(source, position, self._stop):
            text = token[0]
            expression += source[position : token.start()]
            position = token.end()
            if not depth and text in ("}", ":", "!"):
                typed = source[start : token.start()]
                refused = [self._quote, "\\", "#", *["\n"] * (len(self._quote) == 1)]
                self.is_newer |= any(each in typed for each in refused)
                self._expressions.append(expression)
                return token.start()
            if text[0] in "\"'":
                prefix = prefix_of(token)
                expression = expression[: len(expression) - len(prefix)]
                if "f" in prefix:
                    inner = _FString(source, token.start(), prefix)
                    text, position = inner._call(), inner.end
                else:
                    text = _unquoted(prefix + text)
            elif text[0] in "#\n":
                text = " "
            else:
                depth += (text in "([{") - (text in ")]}")
            expression += text
        raise SyntaxError("the field does not end")


def _unquoted(literal: str) -> str:
    """An expression for a string's value that needs no quotes and no backslash."""
    value = ast.literal_eval(literal)
    if isinstance(value, bytes):
        return f"bytes({list(value)})"
    return f"bytes({list(value.encode())}).decode()"
