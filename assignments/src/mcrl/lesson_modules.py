"""The author's own modules that come with a lesson, imported from the course's copies of them."""

import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

_sources: dict[str, tuple[Path, bytes]] = {}


class _Importer:
    """Unlike an entry in `sys.path`, it reaches no other file and writes no bytecode."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _sources else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path, code = _sources[module.__name__]
        module.__file__ = str(path)
        exec(compile(code, path.name, "exec"), vars(module))


_IMPORTER = _Importer()


def provide(files: Iterable[Path]) -> None:
    """Make the Python files among these importable, in place of any earlier ones of their names."""
    found = {path.stem: (path, path.read_bytes()) for path in files if path.suffix == ".py"}
    if any(_sources.get(name, source) != source for name, source in found.items()):
        for name in _sources:  # all of them, since one may have imported another
            sys.modules.pop(name, None)
    _sources.update(found)
    if found and _IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, _IMPORTER)


def provided() -> set[str]:
    return set(_sources)
