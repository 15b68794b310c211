"""Recognising neighbouring statements whose order cannot matter. In doubt, it does."""

import ast
import re
from typing import NamedTuple

_PURE = {"abs", "dict", "float", "int", "len", "list", "max", "min", "range", "set", "sum", "tuple"}
_READING_METHODS = {"get", "items", "keys", "values"}
_WRITING_METHODS = {"add", "append", "setdefault"}
_CONTAINERS = ast.Dict | ast.List | ast.Set | ast.DictComp | ast.ListComp | ast.SetComp
_SIMPLE = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr


class _Effects(NamedTuple):
    reads: set[str]
    writes: set[str]
    opaque: bool  # it may also touch objects that its names do not reveal


def independent(first: ast.stmt, second: ast.stmt, function: ast.AST) -> bool:
    if not (isinstance(first, _SIMPLE) and isinstance(second, _SIMPLE)):
        return False
    if any(_hides_effects(node) for node in ast.walk(function) if node is not function):
        return False
    attributes = [_attributes_set_up(each, function) for each in (first, second)]
    if all(attributes) and not attributes[0] & attributes[1]:
        return True
    private = _private_names(function)
    pair = _effects(first, private), _effects(second, private)
    return not any(
        one.writes & (other.reads | other.writes)
        or (one.opaque and (other.opaque or other.reads - _PURE))
        for one, other in (pair, pair[::-1])
    )


def _attributes_set_up(statement: ast.stmt, function: ast.AST) -> set[str]:
    """Those that an `__init__` assigns here, from its arguments and with no other effect."""
    if getattr(function, "name", "") != "__init__" or not isinstance(statement, ast.Assign):
        return set()
    value = _effects(ast.Expr(statement.value), set())
    targets = [part for each in statement.targets for part in getattr(each, "elts", [each])]
    names = {ast.unparse(target) for target in targets}
    are_attributes = all(re.fullmatch(r"self\.\w+", name) for name in names)
    return names if are_attributes and not value.opaque and "self" not in value.reads else set()


def _hides_effects(node: ast.AST) -> bool:
    """Whether code may run, or stop running, at a place other than where it stands."""
    if isinstance(getattr(node, "value", None), ast.GeneratorExp):
        return True
    return isinstance(node, ast.Try | ast.Global | ast.Nonlocal | ast.FunctionDef | ast.Lambda)


def _effects(statement: ast.stmt, private: set[str]) -> _Effects:
    reads, writes, opaque = set(), set(), False
    changed: list[ast.expr] = []
    annotation = getattr(statement, "annotation", None)
    ignored = set(ast.walk(annotation)) if annotation else set()
    for node in set(ast.walk(statement)) - ignored:
        match node:
            case ast.Name(id=name, ctx=ast.Store()):
                writes.add(name)
            case ast.Name(id=name):
                reads.add(name)
            case ast.Subscript(value=owner, ctx=ast.Store()):
                changed.append(owner)
            case ast.AugAssign(target=ast.Name() as owner):
                changed.append(owner)
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _WRITING_METHODS:
                changed.append(owner)
            case ast.Call(func=ast.Attribute(attr=name)):
                opaque |= name not in _READING_METHODS
            case ast.Call(func=function):
                opaque |= getattr(function, "id", "") not in _PURE
            case ast.Attribute(ctx=ast.Store()) | ast.Yield() | ast.YieldFrom():
                opaque = True
    owners = {getattr(owner, "id", "") for owner in changed}
    return _Effects(reads, writes | owners & private, opaque or not owners <= private)


def _private_names(function: ast.AST) -> set[str]:
    """Locals that start as numbers, or as new containers that no other name can reach."""
    started: dict[ast.expr, ast.expr | None] = {}
    harmless: set[ast.AST] = set()
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
                started |= dict(zip(names, values, strict=False))
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target, _, value):
                started[target] = value
            case ast.Assign(targets=names, value=ast.Constant() as number):
                started |= dict.fromkeys(names, number)
            case (
                ast.Subscript(value=owner)
                | ast.Call(func=ast.Attribute(value=owner))
                | ast.AugAssign(target=owner)
                | ast.comprehension(iter=owner)
                | ast.Return(value=ast.expr() as owner)
                | ast.Compare(comparators=[owner])
            ):
                harmless.add(owner)
    numbers, containers, rebound, escaped = set(), set(), set(), set()
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            rebound.add(node.arg)
        elif isinstance(node, ast.Name) and node not in harmless:
            if isinstance(node.ctx, ast.Load):
                escaped.add(node.id)
            elif isinstance(started.get(node), ast.Constant):
                numbers.add(node.id)
            elif _is_new_container(started.get(node)):
                containers.add(node.id)
            else:
                rebound.add(node.id)
    return ((numbers - containers) | (containers - escaped)) - rebound


def _is_new_container(value: ast.expr | None) -> bool:
    match value:
        case ast.Call(func=ast.Name(id="dict" | "list" | "set")):
            return True
    return isinstance(value, _CONTAINERS)
