"""The files that student code may read: libraries, listed package by package."""

import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from mcrl.libraries import ALLOWED_IMPORTS, DISPLAY_IMPORTS, THEIR_DEPENDENCIES, unavailable

_SITE_FOLDERS = ("site-packages", "dist-packages")


def packages(extra_imports: Iterable[str]) -> set[str]:
    """What may be imported besides the standard library."""
    return {*ALLOWED_IMPORTS, *THEIR_DEPENDENCIES, *_with_dependencies(set(extra_imports))}


class OtherPackages:
    """An import finder that makes the unreadable look absent, as optional imports expect."""

    def __init__(self, allowed: set[str]) -> None:
        self._allowed = allowed | sys.stdlib_module_names

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if path is None and name not in self._allowed and not name.startswith("_sysconfigdata"):
            raise unavailable(name)


def libraries(allowed: set[str]) -> list[Path]:
    """The standard library and the allowed packages, never the folder that holds them all."""
    roots = {Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("platstdlib"))}
    paths = [entry for root in roots for entry in root.iterdir() if entry.name not in _SITE_FOLDERS]
    for name in allowed:
        # For a library that only shows things, `find_spec` would find its stand-in.
        spec = PathFinder.find_spec(name) if name in DISPLAY_IMPORTS else find_spec(name)
        if spec is None:
            continue
        for place in map(Path, spec.submodule_search_locations or filter(None, [spec.origin])):
            # Wheels keep their compiled libraries beside the package.
            paths += [place, place.with_name(f"{name}.libs")]
    return [path for path in paths if path.is_absolute() and path.exists()]


def shared_objects() -> list[Path]:
    """System libraries that a later import may load. Their folders can hold site-packages."""
    mapped = re.findall(r"/.*/lib[^/]*\.so[^/\n]*$", Path("/proc/self/maps").read_text(), re.M)
    folders = {Path(name).parent for name in mapped}
    found = [path for folder in folders for path in folder.glob("lib*.so*")]
    return [path for path in (*found, Path("/etc/ld.so.cache")) if path.is_file()]


def _with_dependencies(modules: set[str]) -> set[str]:
    if not modules:
        return set()
    from importlib import metadata

    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    owners = {
        module: {canonicalize_name(name) for name in names}
        for module, names in metadata.packages_distributions().items()
        if module.isidentifier() and not module.startswith("__")
    }
    installed = set().union(*owners.values())
    waiting = [name for module in modules for name in owners.get(module, ())]
    needed = set()
    while waiting:
        name = waiting.pop()
        if name in installed and name not in needed:
            needed.add(name)
            for requirement in map(Requirement, metadata.requires(name) or ()):
                if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                    waiting.append(canonicalize_name(requirement.name))
    return modules | {module for module, names in owners.items() if names & needed}
