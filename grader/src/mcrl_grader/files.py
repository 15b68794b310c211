"""Reading an instructor's files, and writing ours so that a crash never leaves half of one."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from mcrl_grader.errors import UserError

T = TypeVar("T")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_toml(path: Path, shape: type[T]) -> T:
    """An optional file's table, as `shape`. An absent file counts as an empty one."""
    try:
        return msgspec.convert(tomllib.loads(read_text(path)) if path.is_file() else {}, shape)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error


def require_replaceable(path: Path, kind: str, is_that_kind: Callable[[Path], bool]) -> None:
    """Refuse to write to `path` if it holds anything but an earlier `kind` of our making."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_that_kind(path))):
        raise UserError(
            f"{path} exists and is not {kind}, so it was left alone. Choose another name, or "
            "move it away."
        )


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Replace `path` with `data` in one step. Callers serialise writes to one path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
