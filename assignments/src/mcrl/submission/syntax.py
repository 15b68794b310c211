"""Questions about one statement's syntax tree. Only `is_stub` looks inside a definition."""

import ast
from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


def flatten(node: ast.AST, in_loop: bool = False) -> Iterator[tuple[ast.AST, bool]]:
    """The statement and those nested in it, each with whether a loop repeats it."""
    pending = [(node, in_loop)]
    while pending:
        node, in_loop = pending.pop()
        yield node, in_loop
        if isinstance(node, ast.Match) or (
            hasattr(node, "body") and not isinstance(node, DEFINITIONS)
        ):
            in_loop = in_loop or isinstance(node, LOOPS)
            children = [child for block in BLOCKS for child in getattr(node, block, ())]
            pending += [(child, in_loop) for child in reversed(children)]


def targets(node: ast.AST) -> list[ast.expr]:
    """The names, items and attributes that the statement itself assigns to."""
    if isinstance(node, ast.Assign):
        found = list(node.targets)
    elif isinstance(node, ast.AugAssign | ast.For | ast.AsyncFor) or (
        isinstance(node, ast.AnnAssign) and node.value
    ):
        found = [node.target]
    elif isinstance(node, ast.With | ast.AsyncWith):
        found = [item.optional_vars for item in node.items if item.optional_vars]
    else:
        return []
    for target in found:
        if isinstance(target, ast.Tuple | ast.List):
            found += target.elts
        elif isinstance(target, ast.Starred):
            found.append(target.value)
    return [each for each in found if isinstance(each, ast.Name | ast.Subscript | ast.Attribute)]


def bound_names(node: ast.AST) -> list[str]:
    """The names that the statement itself binds, apart from its nested blocks."""
    if isinstance(node, DEFINITIONS):
        return [node.name]
    if isinstance(node, IMPORTS):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return [target.id for target in targets(node) if isinstance(target, ast.Name)]


def is_literal(node: ast.AST) -> bool:
    """An assignment of a plain number, string or None."""
    return isinstance(node, ASSIGNMENTS) and isinstance(node.value, ast.Constant)


def is_stub(node: ast.AST) -> bool:
    """A function that does nothing yet, a class whose methods do nothing yet, or `name = None`."""
    if isinstance(node, ast.ClassDef):
        return _is_stub_class(node)
    if isinstance(node, ASSIGNMENTS):
        return isinstance(node.value, ast.Constant) and node.value.value in (None, ...)
    return isinstance(node, FUNCTIONS) and all(map(_is_filler, node.body))


def _is_stub_class(node: ast.ClassDef) -> bool:
    """A lesson may give the set-up, and methods that only work through the unwritten ones."""
    methods = [each for each in node.body if isinstance(each, FUNCTIONS)]
    unwritten = {m.name for m in methods if is_stub(m) and isinstance(m.body[-1], ast.Raise)}

    def is_given(part: ast.stmt) -> bool:
        if not isinstance(part, FUNCTIONS):
            return _is_filler(part) or is_literal(part) or isinstance(part, ast.AnnAssign)
        return part.name in (*unwritten, "__init__", "__post_init__", "__repr__") or any(
            isinstance(inner, ast.Attribute)
            and inner.attr in unwritten
            and getattr(inner.value, "id", "") == "self"
            for inner in ast.walk(part)
        )

    return bool(unwritten) and all(map(is_given, node.body))


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        error = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(error, ast.Name) and error.id == "NotImplementedError"
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def is_placeholder(node: ast.AST) -> bool:
    """An assignment of None or of an empty container, which later code is expected to replace."""
    match getattr(node, "value", None):
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            return True
    return is_stub(node)


def is_main_guard(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.If)
        and isinstance(node.test, ast.Compare)
        and ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")
    )


def called_name(node: ast.AST) -> str | None:
    """The `f` of a statement such as `x = f(...)` or `module.f(...)`."""
    match getattr(node, "value", None):
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None
