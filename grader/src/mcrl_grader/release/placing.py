"""Where a lesson's images and data go in a release.

They lie beside the handout for the student's own runs. The kit has a second copy, which its checks
read as the grader reads its own, wherever the student's file is and whatever became of the first.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mcrl.checking.packs import ATTACHMENTS, RELEASED_KIT
from mcrl_grader.course.attachments import attachments
from mcrl_grader.course.layout import Assignment, files_in
from mcrl_grader.errors import UserError

_IN_KIT = RELEASED_KIT / ATTACHMENTS


def attachment_files(assignment: Assignment) -> dict[str, bytes]:
    files = {}
    for name, path in attachments(assignment).items():
        if name.casefold().startswith(f"{RELEASED_KIT.parts[0]}/"):
            raise UserError(f"A release needs the folder of {path} for itself. Rename that folder.")
        files[name] = files[(_IN_KIT / assignment.name / name).as_posix()] = path.read_bytes()
    return files


def refuse_clashes(out: Path, chosen: Sequence[Assignment]) -> None:
    """Assignments share a folder, so one's data.csv must not replace another's."""
    seen: dict[str, tuple[str, Path]] = {}
    for owner, files in _after_release(out, chosen).items():
        for name, path in files.items():
            first, its_path = seen.setdefault(name.casefold(), (owner, path))
            if its_path != path and its_path.read_bytes() != path.read_bytes():
                raise UserError(
                    f"Nothing was released, because {first} and {owner} each have a different "
                    f"{name}, and they would share {out}. Rename one, or use another --out."
                )


def withdrawn(out: Path, chosen: Sequence[Assignment]) -> list[str]:
    """The files that an earlier release of these put into `out`, and that no lesson names now."""
    before, after = _released(out), _after_release(out, chosen)
    wanted = {name for files in after.values() for name in files}

    def unwanted(owner: str) -> Iterator[str]:
        for name in before[owner].keys() - after[owner].keys():
            yield (_IN_KIT / owner / name).as_posix()
            if name not in wanted:
                yield name

    return [name for owner in before for name in unwanted(owner)]


def _released(out: Path) -> dict[str, dict[str, Path]]:
    return {
        folder.name: {path.relative_to(folder).as_posix(): path for path in files_in(folder)}
        for folder in sorted((out / _IN_KIT).glob("*"))
    }


def _after_release(out: Path, chosen: Sequence[Assignment]) -> dict[str, dict[str, Path]]:
    return _released(out) | {assignment.name: attachments(assignment) for assignment in chosen}
