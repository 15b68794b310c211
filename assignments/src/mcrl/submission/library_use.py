"""What some statements take from libraries, by its full name: `math.sumprod` for `m.sumprod`."""

import ast
from collections.abc import Iterable, Iterator


def library_names(nodes: Iterable[ast.AST], star_imports: Iterable[ast.AST]) -> set[str]:
    parts = [part for node in nodes for part in ast.walk(node)]
    stars = [node.module for node in star_imports if isinstance(node, ast.ImportFrom)]
    aliases: dict[str, str] = {}
    own = {part.name for part in parts if isinstance(part, ast.FunctionDef | ast.ClassDef)}
    own |= {part.arg for part in parts if isinstance(part, ast.arg)}
    own |= {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    for part in parts:
        match part:
            case ast.Import(names):
                for each in names:
                    package = each.name.partition(".")[0]
                    aliases[each.asname or package] = each.name if each.asname else package
            case ast.ImportFrom(module, names):
                aliases |= {each.asname or each.name: f"{module}.{each.name}" for each in names}
            case ast.Assign([ast.Name(name)], value) if full := _full_name(value, aliases):
                aliases[name] = full
    found = {full for part in parts if (full := _full_name(part, aliases))}
    loose = {part.id for part in parts if isinstance(part, ast.Name)} - own - aliases.keys()
    return found | {f"{module}.{name}" for module in stars for name in loose}


def _full_name(node: ast.AST, aliases: dict[str, str]) -> str | None:
    match node:
        case ast.Name(name):
            return aliases.get(name)
        case ast.Attribute(owner, name) | ast.Call(
            ast.Name("getattr"), [owner, ast.Constant(str(name))]
        ):
            return (full := _full_name(owner, aliases)) and f"{full}.{name}"
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]):
            return name if called in ("__import__", "import_module") else None
    return None


def required_packages(node: ast.AST) -> Iterator[str]:
    """The packages that a statement imports, apart from those that it tries and can do without."""
    pending = [node]
    for part in pending:
        match part:
            case ast.Import(names):
                yield from (each.name.partition(".")[0] for each in names)
            case ast.ImportFrom(module):
                yield (module or ".").partition(".")[0]
            case ast.Try(handlers=[_, *_]):
                pass
            case _:
                pending += ast.iter_child_nodes(part)
