"""Finding the files in one submission that could be the student's work."""

import re
import stat
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from mcrl.submission import MAX_FILE_BYTES, Unreadable
from mcrl_grader.intake.tree import MAX_ENTRIES, OUTSIDE, Node, chunks, open_zip, reading
from mcrl_grader.text import mentioned, squashed

MAX_DEPTH = 12
MAX_ZIPS = 4
CODE = (".py", ".ipynb")

_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_COPY_NUMBER = re.compile(r"(\s*\(\d+\)|-\d+)+$")


class Naming(IntEnum):
    """How surely a file's name says that it is the assignment. Lower is surer."""

    EXACT = 0
    MENTIONS = 1
    UNRELATED = 2


@dataclass(frozen=True)
class Wanted:
    assignment: str
    others: frozenset[str]  # squashed
    source: Path

    def naming(self, filename: str) -> Naming | None:
        """None for a file that is named for another assignment."""
        stem, own = filename.rpartition(".")[0], squashed(self.assignment)
        if own in (squashed(stem), squashed(_COPY_NUMBER.sub("", stem))):
            return Naming.EXACT
        return {own: Naming.MENTIONS, "": Naming.UNRELATED}.get(
            mentioned((own, *self.others), stem)
        )


@dataclass(frozen=True)
class Candidate:
    path: str
    node: Node
    naming: Naming

    def read(self) -> bytes:
        return b"".join(chunks(self.node, self.path, MAX_FILE_BYTES))


@dataclass
class Search:
    wanted: Wanted
    cleanup: ExitStack
    candidates: list[Candidate] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    for_others: list[str] = field(default_factory=list)  # what is named for another assignment
    refusals: list[Unreadable] = field(default_factory=list)  # places that could hide the work
    entries: int = 0
    zips: int = 0

    def visit(self, nodes: Sequence[Node], prefix: str = "", depth: int = 0) -> None:
        self.entries += len(nodes)
        for node in sorted(nodes, key=lambda node: node.name):
            if node.name == OUTSIDE or self.entries > MAX_ENTRIES:
                break
            if not is_clutter(node):
                try:
                    self._visit(node, prefix + node.name, depth)
                except Unreadable as refusal:
                    self.refusals.append(refusal)
        if self.entries > MAX_ENTRIES:
            raise Unreadable(f"The submission holds more than {MAX_ENTRIES:,} files.")
        if any(node.name == OUTSIDE for node in nodes):
            raise Unreadable("The submission holds a path that leaves its folder.")

    def _visit(self, node: Node, path: str, depth: int) -> None:
        name = node.name.lower()
        if node.kind == stat.S_IFDIR:
            if squashed(name) in self.wanted.others:
                self.for_others.append(path)
            else:
                self._descend(node, path, depth)
        elif name.endswith(".zip"):
            self.zips += 1
            if self.zips > MAX_ZIPS:
                raise Unreadable(f"The submission holds more than {MAX_ZIPS} zips.")
            self._descend(open_zip(node, path, self.cleanup), path, depth)
        elif name.endswith(CODE) and (naming := self.wanted.naming(name)) is not None:
            self.candidates.append(Candidate(path, node, naming))
        elif node.kind == stat.S_IFLNK and "." not in name:
            raise Unreadable(f"{path} is a link, and links are never followed.")
        else:
            self.other_files.append(path)
            if name.endswith(CODE):
                self.for_others.append(path)

    def _descend(self, folder: Node, path: str, depth: int) -> None:
        if depth >= MAX_DEPTH:
            raise Unreadable(f"The submission's folders are nested more than {MAX_DEPTH} deep.")
        with reading(path or "The submission"):
            children = folder.children()
        names = {child.name for child in children}
        is_kit = folder.name == "mcrl" and "__init__.py" in names
        # An environment made in the working folder itself sits beside the work.
        is_environment = names & _ENVIRONMENT_MARKS and not any(n.endswith(CODE) for n in names)
        if not is_kit and not is_environment:
            self.visit(children, path and f"{path}/", depth + 1)


def is_clutter(node: Node) -> bool:
    return node.name.startswith(".") or node.name in _CLUTTER
