"""Reading an instructor's files, and writing ours so that a crash never leaves half of one."""

import hashlib
import io
import os
import tomllib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from mcrl_grader.errors import UserError

T = TypeVar("T")

# What a file manager or a new repository puts into an empty folder.
HARMLESS = {".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".gitignore", ".gitattributes"}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_paths(path: Path) -> list[Path]:
    """An optional file's lines, each a path."""
    lines = path.read_bytes().splitlines() if path.is_file() else []
    return [Path(os.fsdecode(line)) for line in lines]


def write_paths(path: Path, listed: Iterable[Path | str]) -> None:
    write_atomically(path, b"\n".join(map(os.fsencode, listed)))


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


def write_own_files(
    out: Path, manifest: str, files: dict[str, bytes], owner_only: Collection[str] = ()
) -> None:
    """Write all the files, or none if that would replace something that `manifest` lacks."""
    written = written_files(out / manifest)
    present = {name: _digest((out / name).read_bytes()) for name in files if (out / name).exists()}
    wanted = {name: _digest(data) for name, data in files.items()}
    for name, digest in wanted.items():
        written[name] = sorted({*written.get(name, ()), digest})
    if changed := [name for name, digest in present.items() if digest not in written[name]]:
        raise UserError(
            f"Nothing was written, because these files in {out} are not as mcrl-grader left them "
            f"and may hold someone's work: {', '.join(changed)}. Move them, or use another --out."
        )
    # The manifest goes first, so that a run that was cut short can be repeated.
    listing = msgspec.json.encode(written, order="sorted")
    write_atomically(out / manifest, listing, 0o600 if owner_only else 0o666)
    for name, data in files.items():
        if name in owner_only:
            write_atomically(out / name, data, 0o600)
        elif present.get(name) != wanted[name]:
            write_atomically(out / name, data)


def written_files(manifest: Path) -> dict[str, list[str]]:
    """For each file, the digests of all the versions that `write_own_files` has written."""
    try:
        return msgspec.json.decode(manifest.read_bytes(), type=dict[str, list[str]])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def is_as_written(path: Path, digests: Collection[str]) -> bool:
    """Whether a file is one of the versions that its manifest lists."""
    return path.is_file() and _digest(path.read_bytes()) in digests


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """The same files always give the same bytes."""
    import zipfile  # few commands need it

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
