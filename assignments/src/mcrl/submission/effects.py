"""Which globals a statement changes in place, itself or through the student's own functions."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from mcrl.submission import syntax

_CHANGE_THEIR_OBJECT = {
    *("append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "subtract", "register"),
    *("sort", "reverse", "rotate", "fill", "resize", "put", "setflags", "difference_update"),
}
_CHANGE_THEIR_ARGUMENT = {
    *("shuffle", "heapify", "heappush", "insort", "setattr"),
    *("fill_diagonal", "copyto", "put", "putmask", "place", "at"),
}
_RETURN_A_PART = {"get", "setdefault", "values", "items"}
# Far past real code, these keep the analysis linear.
_MAX_CALL_DEPTH = _MAX_ALIASES = 30

Function = ast.FunctionDef | ast.AsyncFunctionDef
Aliases = dict[str, set[str]]


class Effects:
    """`shared` names the functions that exercises use: a loop that calls one is an experiment."""

    def __init__(self, nodes: Iterable[ast.stmt], shared: Collection[str]) -> None:
        self._shared = shared
        self._functions: dict[str, Function] = {}
        self._methods: dict[str, list[Function]] = defaultdict(list)
        self._summaries: dict[Function, tuple[set[str], set[str]]] = {}
        self._aliases: Aliases = {}
        self._depth = 0
        for node in nodes:
            if isinstance(node, syntax.FUNCTIONS):
                self._functions[node.name] = node
            elif isinstance(node, ast.ClassDef):
                for method in node.body:
                    if isinstance(method, syntax.FUNCTIONS):
                        name = node.name if method.name == "__init__" else method.name
                        self._methods[name].append(method)

    def changed_by(self, node: ast.stmt) -> set[str]:
        """Call this on the top-level statements in order, so that it can follow their aliases."""
        return self._changes([node], self._aliases)

    def _changes(self, body: Iterable[ast.stmt], aliases: Aliases) -> set[str]:
        changed: set[str] = set()
        for node, in_loop in (pair for each in body for pair in syntax.flatten(each)):
            for call, repeated in _calls(node, in_loop):
                changed |= self._call(call, repeated, aliases)
            for target in node.targets if isinstance(node, ast.Delete) else syntax.targets(node):
                if not isinstance(target, ast.Name):
                    changed |= _roots(target, aliases)
                elif isinstance(node, ast.AugAssign):
                    if target.id not in aliases:
                        changed |= _roots(target, aliases)
                else:
                    source = getattr(node, "value", None) or getattr(node, "iter", None)
                    aliases[target.id] = set(sorted(_roots(source, aliases))[:_MAX_ALIASES])
        return changed

    def _call(self, call: ast.Call, in_loop: bool, aliases: Aliases) -> set[str]:
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        touched = [keyword.value for keyword in call.keywords if keyword.arg == "out"]
        if owner and name in _CHANGE_THEIR_OBJECT:
            touched.append(owner)
        if name in _CHANGE_THEIR_ARGUMENT and not (in_loop and name == "shuffle"):
            touched += call.args[:1]
        callees = [(method, [owner, *call.args]) for method in self._methods.get(name, ())]
        if not owner and name in self._functions:
            callees.append((self._functions[name], [*call.args]))
        if in_loop and name in self._shared:
            callees = []
        changed: set[str] = set()
        for function, arguments in callees:
            changed_globals, changed_parameters = self._summary(function)
            changed |= changed_globals - {name}  # what a function notes on itself prepares nothing
            parameters = [each.arg for each in function.args.posonlyargs + function.args.args]
            passed: dict[str | None, ast.expr | None] = {k.arg: k.value for k in call.keywords}
            passed.update(zip(parameters, arguments, strict=False))
            touched += filter(None, map(passed.get, changed_parameters))
        return changed.union(*(_roots(each, aliases) for each in touched))

    def _summary(self, function: Function) -> tuple[set[str], set[str]]:
        """The globals and the parameters that a call changes."""
        if function not in self._summaries:
            self._summaries[function] = set(), set()
            if self._depth < _MAX_CALL_DEPTH:
                nodes = [node for each in function.body for node, _ in syntax.flatten(each)]
                # A decorator with arguments does its work in an inner function.
                inner = [each for n in nodes if isinstance(n, syntax.FUNCTIONS) for each in n.body]
                self._depth += 1
                changed = self._changes([*function.body, *inner], {})
                self._depth -= 1
                declared = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
                bound = {name for node in nodes for name in syntax.bound_names(node)}
                signature = function.args
                parameters = {
                    each.arg
                    for each in signature.posonlyargs + signature.args + signature.kwonlyargs
                }
                self._summaries[function] = (
                    (changed - parameters - (bound - declared)) | (declared & bound),
                    changed & parameters,
                )
        return self._summaries[function]


def _calls(node: ast.AST, in_loop: bool) -> Iterator[tuple[ast.Call, bool]]:
    """The calls that a statement makes for their own sake, and those in their arguments."""
    pending = [(getattr(node, "value", None), in_loop)]
    for decorator in getattr(node, "decorator_list", ()):
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        pending.append((call, in_loop))
    for value, repeated in pending:
        if isinstance(value, ast.Call):
            yield value, repeated
            pending += [(each, repeated) for each in [value.func, *value.args]]
        elif isinstance(value, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            pending.append((value.elt, True))
        elif isinstance(value, ast.Await | ast.Attribute):
            pending.append((value.value, repeated))


def _roots(expression: ast.AST | None, aliases: Aliases) -> set[str]:
    """The variables that hold the object which `expression` names."""
    found: set[str] = set()
    pending = [expression]
    for node in pending:
        match node:
            case ast.Name(id=name):
                found |= {name, *aliases.get(name, ())}
            case ast.Subscript(value=value) | ast.Attribute(value=value):
                pending.append(value)
            case ast.Call(func=ast.Attribute(value=value, attr=method)) if method in _RETURN_A_PART:
                pending.append(value)
            case (
                ast.Call(func=ast.Name(id="enumerate" | "zip"), args=parts) | ast.Tuple(elts=parts)
            ):
                pending += parts
    return found
