"""The images, data and modules that travel with a lesson: those that it names, and no other."""

import re
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from mcrl.lesson_modules import provide
from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment, files_in
from mcrl_grader.course.lesson_modules import lesson_modules
from mcrl_grader.errors import UserError

IMAGES = (".gif", ".jpeg", ".jpg", ".pdf", ".png", ".svg", ".webp")
DATA = (
    *(".csv", ".dat", ".json", ".jsonl", ".npy", ".npz", ".parquet", ".tsv", ".txt"),
    *(".xlsx", ".xml", ".yaml", ".yml"),
)
MOST_FILES, MOST_MB = 200, 20  # for one assignment
ADVICE = "code can open a file beside source.py only if the lesson names it outside the solutions"

_PATTERN = re.compile(r"(?<![\w./-])(?:\./)?((?:\w[\w.-]*/)+[\w.-]*\*[\w.-]*\.\w+)")
_IMAGE = re.compile(
    r"""!\[[^\]]*\]\(\s*(?:<([^>]+)>|([^)\s]+))|<img\b[^>]*\bsrc=["']([^"']+)""", re.IGNORECASE
)
_one_at_a_time = threading.RLock()  # threads share the working folder


def attachments(assignment: Assignment) -> dict[str, Path]:
    """By the relative path that the lesson, students' code and graded code all use."""
    if assignment.source.parent != assignment.folder:
        return {}
    found = {
        name: path
        for name, path in _named(assignment).items()
        if path.suffix.lower() in IMAGES + DATA
    } | lesson_modules(assignment)
    for path in found.values():
        if path.is_symlink():
            raise UserError(f"{path} is a link, so it might lead to a secret. Put a copy there.")
    size = sum(path.stat().st_size for path in found.values()) / 2**20
    if len(found) > MOST_FILES or size > MOST_MB:
        raise UserError(
            f"{assignment.source} names {len(found):,} files of {size:,.1f} MB in all, and an "
            f"assignment may have {MOST_FILES} of {MOST_MB} MB. Use fewer or smaller ones."
        )
    return found


def left_behind(assignment: Assignment) -> list[str]:
    """The files that students do not get, besides code and settings."""
    sent = set(attachments(assignment).values())
    return [
        path.relative_to(assignment.folder).as_posix()
        for path in files_in(assignment.folder)
        if path not in sent and path.suffix not in (".py", ".toml")
    ]


def missing(assignment: Assignment) -> Iterator[str]:
    """What the lesson leads students to expect, and they would not get."""
    sent = attachments(assignment)
    prose = "\n".join(cell.stub for cell in source.read(assignment).cells if not cell.is_code)
    for forms in _IMAGE.findall(prose):
        target = unquote("".join(forms)).removeprefix("./")
        if target not in sent and not re.match(r"(?i)https?://|data:", target):
            yield f"the lesson shows {target}, but {assignment.folder} has no image of that name"
    for name, path in _named(assignment).items():
        is_the_handouts_own = name in ("README.md", "GUIDE.md")
        is_code = path.suffix in ("", ".py", ".ipynb", ".toml")
        if not (name in sent or is_code or is_the_handouts_own):
            yield f"the lesson names {name}, but only these are sent: {' '.join(IMAGES + DATA)}"


def provide_modules(assignment: Assignment) -> None:
    """Let this process import the lesson's modules, as its suite and public checks may."""
    if assignment.source.parent == assignment.folder:
        provide(lesson_modules(assignment).values())


@contextmanager
def within_reach(assignment: Assignment) -> Iterator[None]:
    """For running a solution or a bug in this process, where it may open a data file."""
    if not attachments(assignment):
        yield
        return
    with _one_at_a_time, chdir(assignment.folder):
        provide_modules(assignment)
        yield


def _named(assignment: Assignment) -> dict[str, Path]:
    """Solutions are not searched, so a file that only they or the suite use stays hidden."""
    handout = "\n".join(cell.stub for cell in source.read(assignment).cells)
    handout += f"\n{unquote(handout)}"
    patterns = _PATTERN.findall(handout)

    def is_named(name: str) -> bool:
        if name in handout:
            whole = rf"(?<![\w./\\-])(?:\./)?{re.escape(name)}(?![\w/-]|\.\w)"
            if re.search(whole, handout):
                return True
        return any(fnmatchcase(name, p) and name.count("/") == p.count("/") for p in patterns)

    paths = {p.relative_to(assignment.folder).as_posix(): p for p in files_in(assignment.folder)}
    return {name: path for name, path in paths.items() if is_named(name)}
