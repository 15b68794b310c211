"""Whether other users of this machine, such as students on a shared hub, can read our secrets."""

import shlex
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from mcrl_grader.course.layout import PACKAGE, REFERENCE, SOLUTIONS
from mcrl_grader.gradebook.seeds import SEED_FILE


def exposures(course: Path, *, groupshared: bool) -> Iterator[str]:
    """What is open, and the command that closes it. A `groupshared` course trusts its group."""
    who = "o" if groupshared else "go"
    if is_open(course, groupshared):
        yield (
            "Other users can read the course's sources, submissions and gradebook. "
            f"Run: chmod {who}-rwx {_typed(course)}"
        )
    if is_open(course / SEED_FILE, groupshared):
        yield f"Other users can read the seed. Run: chmod 600 {_typed(course / SEED_FILE)}"
    if install := [path for path in (PACKAGE, REFERENCE, SOLUTIONS) if is_open(path, groupshared)]:
        yield (
            "Other users can read this install, which holds the solutions and the hidden checks. "
            "Give students only the kit, and keep mcrl-grader in an environment of your own. "
            f"Run: chmod {who}-rwx {_typed(*install)}"
        )


def is_open(path: Path, groupshared: bool) -> bool:
    """By permission bits. Entering a folder is enough, since its files have well-known names."""
    if sys.platform == "win32":
        return False
    path = path.resolve()
    needs = [(path, stat.S_IXOTH if path.is_dir() else stat.S_IROTH)]
    needs += [(parent, stat.S_IXOTH) for parent in path.parents]
    return all(_grants(each, bit, groupshared) for each, bit in needs)


def _grants(path: Path, bit: int, groupshared: bool) -> bool:
    status = path.stat()
    by_group = not groupshared and status.st_mode & bit << 3 and not _has_private_group(path)
    return bool(status.st_mode & bit or by_group)


def _has_private_group(path: Path) -> bool:
    import grp

    try:
        group = grp.getgrgid(path.stat().st_gid)
        return {group.gr_name, *group.gr_mem} == {path.owner()}
    except KeyError:
        return False


def _typed(*paths: Path) -> str:
    return shlex.join(map(str, paths))
