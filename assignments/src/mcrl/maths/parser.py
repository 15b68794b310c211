"""A recursive-descent parser for ordinary maths. Where two readings are common, it asks."""

from collections.abc import Collection
from difflib import get_close_matches
from fractions import Fraction
from typing import NoReturn

from mcrl.maths.tokens import FUNCTIONS, MathsError, Token, tokenize
from mcrl.maths.tree import INFINITY, ONE, ZERO, Tree, free_names, minus, node, over, substitute

MAX_DEPTH = 30
MAX_NUMBER_EXPONENT = 999
EULER = node("exp", ONE)

CLOSERS = {"(": ")", "[": "]", "{": "}"}
STARTS_FACTOR = FUNCTIONS | {"number", "name", "inf", "sum", "prod", "frac", "nabla", "√", *CLOSERS}
USAGE = {
    "sum": "sum(term, k, first, last)",
    "prod": "prod(factor, k, first, last)",
    "diff": "diff(expression, variable)",
    "limit": "limit(expression, n, inf)",
    "pow": "pow(base, exponent)",
    "min": "min(a, b)",
    "max": "max(a, b)",
    "frac": "\\frac{top}{bottom}",
}


def parse_expression(text: str, symbols: Collection[str]) -> Tree:
    """The tree of one expression without markup. Raises MathsError for anything else."""
    parser = _Parser(text, symbols)
    if parser.next.kind == "end":
        parser.fail("There is no expression here.")
    tree = parser.expression()
    parser.close("end")
    unknown = free_names(tree).difference(symbols)
    for token in parser.tokens:
        if token.kind == "name" and token.text in unknown - {"e", "E"}:
            parser.fail(_unknown_symbol(token.text, symbols), token)
    return substitute(tree, dict.fromkeys(unknown, EULER)) if unknown else tree


def _unknown_symbol(name: str, symbols: Collection[str]) -> str:
    for words, cutoff in ((symbols, 0.6), ([*FUNCTIONS, "sum", "inf"], 0.65)):
        known = {word.lower(): word for word in sorted(words)}
        if nearest := get_close_matches(name.lower(), known, n=1, cutoff=cutoff):
            return f"Unknown symbol {name[:30]!r}. Did you mean {known[nearest[0]]!r}?"
    allowed = f"Use only {', '.join(sorted(symbols))}." if symbols else "The answer is a number."
    hint = " To multiply, write *." if name.lower().startswith("x") else ""
    return f"Unknown symbol {name[:30]!r}. {allowed}{hint}"


class _Parser:
    def __init__(self, text: str, symbols: Collection[str]) -> None:
        self.text = text
        self.symbols = symbols
        self.tokens = tokenize(text, symbols)
        self.kinds = tuple(token.kind for token in self.tokens)
        self.texts = tuple(token.text for token in self.tokens)
        self.position = 0
        self.depth = 0
        self.inside_bars = False

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def ahead(self, *kinds: str) -> bool:
        return self.kinds[self.position : self.position + len(kinds)] == kinds

    def take(self, *kinds: str) -> Token | None:
        if self.kinds[self.position] not in kinds:
            return None
        self.position += 1
        return self.tokens[self.position - 1]

    def need(self, function: str, *kinds: str) -> Token:
        return self.take(*kinds) or self.misused(function)

    def misused(self, function: str) -> NoReturn:
        self.fail(f"Write this as {USAGE.get(function, f'{function}(x)')}.")

    def fail(self, reason: str, token: Token | None = None) -> NoReturn:
        raise MathsError(self.text, (token or self.next).start, reason)

    def close(self, closer: str) -> None:
        kind = self.next.kind
        if self.take(closer):
            return
        if self.ahead(",", "number") and self.tokens[self.position - 1].kind == "number":
            self.fail("A comma in a number is ambiguous. Write decimals with a point, as in 2.5.")
        if kind == "=":
            self.fail("Give one expression, not an equation. In working, start a new line.")
        if closer == "end" and kind in CLOSERS.values():
            self.fail("This bracket closes nothing.")
        if kind == "end" or kind in CLOSERS.values():
            self.fail(f"A closing {closer} is missing.")
        self.fail(f"Unexpected {self.next.text!r}.")

    def expression(self) -> Tree:
        top = self.terms()
        return over(top, self.terms()) if self.take("over") else top

    def terms(self) -> Tree:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            term = self.product()
            terms.append(node("neg", term) if sign.kind == "-" else term)
        return node("add", *terms)

    def product(self) -> Tree:
        factors = [self.signed()]
        divided = False
        while True:
            if operator := self.take("*", "/"):
                divided = operator.kind == "/"
                factors.append(node("inv", self.signed()) if divided else self.signed())
            elif self.next.kind in STARTS_FACTOR or (self.ahead("|") and not self.inside_bars):
                if self.next.kind == self.tokens[self.position - 1].kind == "number":
                    self.fail("Two numbers in a row. Put an operator between them.")
                if divided:
                    self.fail("Ambiguous: is this above or below the /? Write (a/b)*c or a/(b*c).")
                factors.append(self.signed())
            else:
                return node("mul", *factors)

    def signed(self) -> Tree:
        # Every kind of nesting passes through here.
        if self.depth > MAX_DEPTH:
            self.fail(f"This is nested too deeply: the limit is {MAX_DEPTH} levels.")
        self.depth += 1
        if sign := self.take("+", "-"):
            tree = node("neg", self.signed()) if sign.kind == "-" else self.signed()
        elif self.take("√"):
            tree = node("pow", self.unbracketed("root"), ONE / 2)
        else:
            tree = self.atom()
            if self.take("%"):
                tree = over(tree, Fraction(100))
            if self.take("^"):
                tree = node("pow", tree, self.unbracketed("exponent"))
        self.depth -= 1
        return tree

    def unbracketed(self, place: str) -> Tree:
        """What follows ^ or √, refusing "2^3n"."""
        tree = self.signed()
        last = self.tokens[self.position - 1]
        if last.kind in ("number", "name") and self.ahead("name") and last.end == self.next.start:
            self.fail(f"Ambiguous: is this part of the {place}? Add brackets, or a * before it.")
        return tree

    def atom(self) -> Tree:
        if number := self.take("number"):
            return self.number(number)
        if derivative := self.derivative():
            return derivative
        if self.next.text.lower() in ("rational", "fraction") and self.ahead("name", "("):
            self.position += 1
            return self.call("frac")
        if name := self.take("name"):
            return name.text
        if self.take("inf"):
            return INFINITY
        if opener := self.take(*CLOSERS, "|"):
            outside, self.inside_bars = self.inside_bars, opener.kind == "|"
            tree = self.expression()
            self.close(CLOSERS.get(opener.kind, "|"))
            self.inside_bars = outside
            return node("abs", tree) if opener.kind == "|" else tree
        if self.take("frac"):
            return over(self.braced("frac"), self.braced("frac"))
        if series := self.take("sum", "prod"):
            return self.series(series.kind)
        if function := self.take(*FUNCTIONS):
            return self.function(function.kind)
        found = "the end" if self.ahead("end") else repr(self.next.text)
        return self.fail(f"Expected a number, a symbol or a bracket, but found {found}.")

    def number(self, token: Token) -> Fraction:
        _, _, power_of_ten = token.text.lower().partition("e")
        if power_of_ten and abs(int(power_of_ten)) > MAX_NUMBER_EXPONENT:
            self.fail(f"The limit for a power of ten is {MAX_NUMBER_EXPONENT}.", token)
        return Fraction(token.text)

    def braced(self, function: str) -> Tree:
        """An argument of a LaTeX command, which needs no braces if it is one symbol."""
        if single := self.take("name", "number"):
            return single.text if single.kind == "name" else self.number(single)
        self.need(function, "{")
        tree = self.expression()
        self.close("}")
        return tree

    def take_spelled(self, *texts: str) -> bool:
        if self.texts[self.position : self.position + len(texts)] != texts:
            return False
        self.position += len(texts)
        return True

    def derivative(self) -> Tree | None:
        r"""Read d/dV f, d(f)/dV, \frac{d}{dV} f, \frac{d f}{dV} or \nabla_V f, if one is next."""
        term = None
        if self.take("nabla"):
            self.need("diff", "_")
            variable = self.braced("diff")
        elif "d" in self.symbols:
            return None
        elif self.take_spelled("d", "/", "d"):
            variable = self.need("diff", "name").text
        elif self.take_spelled("(", "d", "/", "d"):
            variable = self.need("diff", "name").text
            self.close(")")
        elif self.take_spelled("frac", "{", "d"):
            term = None if self.ahead("}") else self.expression()
            if not self.take_spelled("}", "{", "d"):
                self.misused("diff")
            variable = self.need("diff", "name").text
            self.close("}")
        elif self.take_spelled("d", "("):
            term = self.expression()
            if not self.take_spelled(")", "/", "d"):
                self.misused("diff")
            variable = self.need("diff", "name").text
        else:
            return None
        if not isinstance(variable, str):
            self.misused("diff")
        if term is None:
            self.take("*")
            term = self.product()
        return node("diff", term, variable)

    def function(self, name: str) -> Tree:
        """What follows a function's name, in LaTeX's notation or as a call."""
        if name == "limit" and self.take("_"):
            closer = CLOSERS[self.need(name, *CLOSERS).kind]
            index = self.need(name, "name").text
            self.need(name, "..")
            point = self.expression()
            self.close(closer)
            return node("limit", self.product(), index, point)
        if name == "log" and self.take("_"):
            base = self.braced(name)
            return over(self.function(name), node("log", base))
        if name == "sqrt" and self.ahead("[", "number", "]", "{"):
            degree = self.atom()
            return node("pow", self.braced(name), over(ONE, degree))
        if name in ("log", "exp", "sqrt") and self.next.kind in ("number", "name"):
            value = self.unbracketed("argument")
            return node("pow", value, ONE / 2) if name == "sqrt" else node(name, value)
        return self.call(name)

    def call(self, function: str) -> Tree:
        closer = CLOSERS[self.need(function, *CLOSERS).kind]
        args = [self.expression()]
        while self.take(","):
            args.append(self.expression())
        tree: Tree
        match function, args:
            case "sqrt", [value]:
                tree = node("pow", value, ONE / 2)
            case "frac", [top, bottom]:
                tree = over(top, bottom)
            case "log", [Fraction(), Fraction()] if self.touches_comma():
                self.fail("A comma in a number is ambiguous. Write log(2.5), or log(2)/log(5).")
            case "log", [value, base]:
                tree = over(node("log", value), node("log", base))
            case (
                ("exp" | "log" | "abs", [_])
                | ("pow", [_, _])
                | ("min" | "max", [_, _, *_])
                | ("diff", [_, str()])
                | ("limit", [_, str(), _])
            ):
                tree = node(function, *args)
            case _:
                self.misused(function)
        self.close(closer)
        return tree

    def touches_comma(self) -> bool:
        comma, number = self.tokens[self.position - 2 : self.position]
        return comma.kind == "," and comma.end == number.start

    def series(self, op: str) -> Tree:
        if self.take("_"):
            closer = CLOSERS[self.need(op, *CLOSERS).kind]
            index = self.need(op, "name").text
            self.need(op, "=")
            low = self.expression()
            self.close(closer)
            self.need(op, "^")
            if self.next.kind not in ("number", "name", "inf", *CLOSERS):
                self.misused(op)
            high = self.atom()
            return node(op, self.product(), index, low, high)
        closer = CLOSERS[self.need(op, *CLOSERS).kind]
        if self.ahead("name", "="):
            extent = self.extent(op)
            self.need(op, ",")
            term = self.expression()
        else:
            term = self.expression()
            extent = self.python_range(op) if self.take("for") else self.extent_after_comma(op)
        self.need(op, closer)
        return node(op, term, *extent)

    def extent_after_comma(self, op: str) -> tuple[Tree, Tree, Tree]:
        self.need(op, ",")
        opener = self.take(*CLOSERS)
        extent = self.extent(op)
        if opener:
            self.need(op, CLOSERS[opener.kind])
        return extent

    def extent(self, op: str) -> tuple[Tree, Tree, Tree]:
        """Read "k, 0, n", "k = 0..n" or "k from 0 to n"."""
        index = self.need(op, "name").text
        self.need(op, ",", "=", "..")
        low = self.expression()
        self.need(op, ",", "..")
        return index, low, self.expression()

    def python_range(self, op: str) -> tuple[Tree, Tree, Tree]:
        """Read "k in range(a, b)", which stops before b, or "k = 0 to n"."""
        if not self.ahead("name", "in"):
            return self.extent(op)
        index = self.need(op, "name").text
        for kind in ("in", "range", "("):
            self.need(op, kind)
        first = self.expression()
        low, stop = (first, self.expression()) if self.take(",") else (ZERO, first)
        self.need(op, ")")
        return index, low, minus(stop, ONE)
