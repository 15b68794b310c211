"""Writing a release into a folder that students may already have worked in."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from mcrl_grader.course.layout import AUTHORED_FOLDER, RELEASE_MANIFEST
from mcrl_grader.course.settings import SETTINGS_FILE
from mcrl_grader.errors import UserError
from mcrl_grader.files import HARMLESS, is_as_written, write_own_files, written_files
from mcrl_grader.text import listed

# What trying a release out leaves in it.
_LEFT_BY_USE = {".venv", ".pytest_cache", ".ipynb_checkpoints", "__pycache__"}
# What shows a course or its results.
_PRIVATE = {SETTINGS_FILE, AUTHORED_FOLDER, "nbgrader_config.py", "grades.csv", ".seed"}


def require_handout_folder(out: Path) -> None:
    """Students get all of `out`, so it must be new, empty or an earlier release."""
    if out.is_file():
        raise UserError(f"{out} is a file. Give --out a new folder.")
    others = other_files(out)
    if written_files(out / RELEASE_MANIFEST):
        others = [name for name in others if _PRIVATE.intersection(name.split("/"))]
    if others:
        raise UserError(
            f"Nothing was released, because students would get everything in {out}, and it holds "
            f"{listed(others)}. Give --out a new folder, such as {out / 'handout'}."
        )


def other_files(out: Path) -> list[str]:
    """The paths in `out` that no release wrote."""
    written = written_files(out / RELEASE_MANIFEST)
    ignored = HARMLESS | (_LEFT_BY_USE | {RELEASE_MANIFEST} if written else set())
    folders = {folder.as_posix() for name in written for folder in Path(name).parents}

    def walk(folder: Path) -> Iterator[str]:
        for entry in sorted(folder.iterdir()):
            name = entry.relative_to(out).as_posix()
            if entry.name in ignored or name in written:
                continue
            if name in folders:
                yield from walk(entry)
            else:
                yield name
                if entry.is_dir():
                    yield from (f"{name}/{each}" for each in _PRIVATE if (entry / each).exists())

    return list(walk(out)) if out.is_dir() else []


def refuse_edited(out: Path, names: Iterable[str], advice: str) -> None:
    written = written_files(out / RELEASE_MANIFEST)
    present = [name for name in names if name in written and (out / name).exists()]
    if edited := [name for name in present if not is_as_written(out / name, written[name])]:
        raise UserError(
            f"Nothing was released, because {listed(edited)} in {out} has been edited and may hold "
            f"someone's work. A handout is only a copy. {advice} Then move the edited copy away, "
            "or use another --out."
        )


def write_release(out: Path, files: dict[str, bytes], withdrawn: Iterable[str] = ()) -> None:
    """Write all the files, or none if that would replace something that no release wrote.

    The `withdrawn` ones are deleted, unless they have been edited.
    """
    write_own_files(out, RELEASE_MANIFEST, files)
    written = written_files(out / RELEASE_MANIFEST)
    for name in withdrawn:
        if is_as_written(out / name, written.get(name, ())):
            (out / name).unlink()
