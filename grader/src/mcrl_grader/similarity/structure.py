"""The shapes in a piece of code, which renaming, reordering and reformatting leave as they are."""

import ast
import builtins
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

_DEPTHS = 4  # a shape is a node with its descendants down to 2, 3 or 4 levels
_COMMUTATIVE = (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr)
_MIRRORED: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_UNSEEN_FIELDS = {"ctx", "annotation", "returns", "type_comment", "type_params", "kind"}
_BUILT_IN = frozenset(dir(builtins))

Shapes = tuple[str, ...]  # one node's, at each depth


def shapes(statements: Sequence[ast.stmt], kept_names: Collection[str]) -> set[str]:
    """Every shape in the statements. Only `kept_names` and Python's own names are told apart."""
    return _Reader(statements, kept_names).found


class _Reader:
    def __init__(self, statements: Sequence[ast.stmt], kept_names: Collection[str]) -> None:
        nodes = [node for statement in statements for node in ast.walk(statement)]
        names = [node for node in nodes if isinstance(node, ast.Name)]
        self._reads = Counter(name.id for name in names if isinstance(name.ctx, ast.Load))
        self._writes = Counter(name.id for name in names if not isinstance(name.ctx, ast.Load))
        self._writes.update(node.arg for node in nodes if isinstance(node, ast.arg))
        self._kept = kept_names
        self._temporaries: dict[str, ast.expr] = {}
        self._seen: Counter[str] = Counter()
        self.found: set[str] = set()
        self._block(statements)

    def _block(self, statements: Iterable[ast.stmt]) -> list[Shapes]:
        """Sorted, since the order of independent statements is easily changed."""
        return sorted(self._node(each) for each in statements if not self._sets_aside(each))

    def _sets_aside(self, statement: ast.stmt) -> bool:
        """Whether it does nothing, or only names a value that is then read in one place."""
        match statement:
            case ast.Pass() | ast.Assert() | ast.Import() | ast.ImportFrom():
                return True
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
                return True
            case ast.If(ast.Constant(False | 0), orelse=[]):
                return True
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if name in self._kept or self._writes[name] > 1 or self._reads[name] > 1:
                    return False
                if value:
                    self._temporaries[name] = value
                return True
        return False

    def _node(self, node: ast.AST) -> Shapes:
        while isinstance(node, ast.Name) and node.id in self._temporaries:
            node = self._temporaries.pop(node.id)
        node = _usual_form(node)
        label = self._label(node)
        children = list(self._children(node))
        if not children:
            return (label,) * _DEPTHS
        if _is_symmetric(node):
            children.sort()
        below = (",".join(child[depth] for child in children) for depth in range(_DEPTHS - 1))
        found = (label, *(f"{label}({inner})" for inner in below))
        for shape in set(found[1:]):
            self._seen[shape] += 1
            self.found.add(f"{shape}#{self._seen[shape]}")
        return found

    def _label(self, node: ast.AST) -> str:
        match node:
            case ast.Name(name):
                is_own = name in self._writes or not (name in _BUILT_IN or name in self._kept)
                return "_" if is_own else name
            case ast.Constant(str()):
                return "text"
            case ast.Constant(value):
                return repr(value)[:20].removesuffix(".0")
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
                return f".{name}"
            case ast.BinOp(op=operator) | ast.BoolOp(op=operator) | ast.UnaryOp(op=operator):
                return type(operator).__name__
            case ast.Compare(ops=operators):
                return "".join(type(operator).__name__ for operator in operators)
        return type(node).__name__

    def _children(self, node: ast.AST) -> Iterator[Shapes]:
        for field, value in ast.iter_fields(node):
            if (
                field in _UNSEEN_FIELDS
                or field in ("op", "ops")
                or isinstance(value, ast.arguments)
            ):
                continue
            items = value if isinstance(value, list) else [value]
            if items and isinstance(items[0], ast.stmt):
                yield from self._block(items)
            else:
                yield from (self._node(item) for item in items if isinstance(item, ast.AST))


def _usual_form(node: ast.AST) -> ast.AST:
    """One spelling for what can be written in several ways."""
    match node:
        case ast.AugAssign(target, operator, value):
            return ast.Assign([target], ast.BinOp(target, operator, value))
        case ast.AnnAssign(target, _, ast.expr() as value):
            return ast.Assign([target], value)
        case ast.Compare(left, [operator], [right]) if type(operator) in _MIRRORED:
            return ast.Compare(right, [_MIRRORED[type(operator)]()], [left])
        case ast.If(ast.UnaryOp(ast.Not(), test), body, [_, *_] as orelse):
            return ast.If(test, orelse, body)
        case ast.IfExp(ast.UnaryOp(ast.Not(), test), body, orelse):
            return ast.IfExp(test, orelse, body)
    return node


def _is_symmetric(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(op=operator):
            return isinstance(operator, _COMMUTATIVE)
        case ast.BoolOp() | ast.Compare(ops=[ast.Eq() | ast.NotEq()]):
            return True
    return False
