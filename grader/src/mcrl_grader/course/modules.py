"""Loading a module from an assignment's folder, so that it can import its neighbours."""

import sys
from hashlib import sha256
from importlib import import_module
from types import ModuleType

from mcrl_grader.course.layout import SUITES, Assignment, files_in


def load_module(assignment: Assignment, name: str) -> ModuleType:
    if assignment.folder.parent == SUITES:
        return import_module(f"mcrl_grader.suites.{assignment.name}.{name}")
    # Each version of each folder is a package of its own, so an edit is never missed.
    files = [path for path in files_in(assignment.folder) if path.suffix in (".py", ".toml")]
    version = sha256(repr([(path, path.read_bytes()) for path in files]).encode()).hexdigest()
    package = ModuleType(f"mcrl_authored_{version[:16]}")
    package.__path__ = [str(assignment.folder)]
    sys.modules.setdefault(package.__name__, package)
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return import_module(f"{package.__name__}.{name}")
    finally:
        sys.dont_write_bytecode = before
