"""Splitting a class's folder or download into one bundle of files for each student."""

import stat
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec.structs import replace as replace_fields

from mcrl.submission import Unreadable
from mcrl_grader.errors import UserError
from mcrl_grader.intake.search import CODE, Wanted, is_clutter
from mcrl_grader.intake.tree import MAX_ENTRIES, OUTSIDE, InZip, Node, OnDisk, reading
from mcrl_grader.lms.canvas import Canvas
from mcrl_grader.lms.interface import Download
from mcrl_grader.lms.moodle import Moodle
from mcrl_grader.records import Origin
from mcrl_grader.text import one_line, squashed, warn

_SUBMITTED = (*CODE, ".zip")


@dataclass(slots=True)
class Bundle:
    student: str
    origin: Origin
    nodes: tuple[Node, ...]


def bundles_in(path: Path, wanted: Wanted) -> list[Bundle]:
    expected = (
        f"Expected a folder or zip that holds <student>/{wanted.assignment}.py or .ipynb, "
        "or a Canvas or Moodle download."
    )
    if not path.exists():
        raise UserError(f"{path} does not exist. {expected}")
    try:
        with reading(str(path)):
            entries = _class_entries(path, wanted)
    except Unreadable as error:
        raise UserError(f"{error} {expected}") from error

    bundles: dict[tuple[str, str], Bundle] = {}
    strays = []
    downloads = _downloads(entries)
    # A bundle bears its first entry's name, and feedback goes back under it: let that be the work.
    for entry in sorted(entries, key=lambda entry: not entry.name.lower().endswith(_SUBMITTED)):
        download = downloads.get(entry.name)
        if bundle := _from_download(entry, download) if download else _from_folder(entry):
            key = bundle.origin.lms, bundle.origin.lms_id or bundle.student
            if (first := bundles.setdefault(key, bundle)) is not bundle:
                first.nodes += bundle.nodes
                first.origin = replace_fields(
                    first.origin, late=first.origin.late or bundle.origin.late
                )
        elif entry.name.lower().endswith(_SUBMITTED) or entry.name == OUTSIDE:
            strays.append(entry.name)
    if not bundles:
        found = f" It holds {one_line(strays[0])}, in no student's folder." if strays else ""
        raise UserError(f"{path} holds no submissions.{found} {expected}")
    for name in strays:
        warn(f"{name} in {path} is in no student's folder, so it is not graded.")
    return list(bundles.values())


def _class_entries(path: Path, wanted: Wanted) -> list[Node]:
    if path.is_dir():
        entries = _entries(OnDisk("", stat.S_IFDIR, str(path)))
    elif path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)):
        entries = _entries(InZip.root(zipfile.ZipFile(path)))
    else:
        entries = [OnDisk(path.name, stat.S_IFREG, str(path.resolve()))]
        if not path.is_file() or not path.name.lower().endswith(CODE):
            raise Unreadable("it is neither a folder nor a zip")
        if not _downloads(entries):
            raise UserError(
                f"The name of {path} does not say whose it is. Put it in a folder named with the "
                f"student's id, as in late/<student>/{path.name}, and grade the folder `late`."
            )
    # Zipping a folder, or unpacking a download, wraps the class in one more folder.
    if len(entries) == 1 and entries[0].kind == stat.S_IFDIR and not _downloads(entries):
        try:
            inner = _entries(entries[0])
        except (OSError, Unreadable):
            return entries  # a class of one, whose refusal comes when it is read
        if _is_class(inner, wanted, zipped=not path.is_dir()):
            return inner
    return entries


def _is_class(entries: Sequence[Node], wanted: Wanted, *, zipped: bool) -> bool:
    origins = [download.origin for download in _downloads(entries).values()]
    if any(each.lms == "moodle" for each in origins) or len({each.lms_id for each in origins}) > 1:
        return True
    assignments = {squashed(wanted.assignment), *wanted.others}
    return zipped and not any(
        entry.name.lower().endswith(_SUBMITTED) or squashed(entry.name) in assignments
        for entry in entries
    )


def _entries(folder: Node) -> list[Node]:
    children = folder.children()
    if len(children) > MAX_ENTRIES:
        raise Unreadable(f"it holds more than {MAX_ENTRIES:,} entries")
    return sorted(filter(_matters, children), key=lambda child: child.name)


def _matters(entry: Node) -> bool:
    # Moodle shows a student who has one name as ". Name".
    return entry.name == OUTSIDE or entry.name.startswith(". ") or not is_clutter(entry)


def _from_folder(entry: Node) -> Bundle | None:
    if entry.name == OUTSIDE or entry.kind not in (stat.S_IFDIR, stat.S_IFLNK):
        return None
    name = "" if entry.kind == stat.S_IFDIR else "The student's folder"
    return Bundle(entry.name, Origin(file=one_line(entry.name)), (replace(entry, name=name),))


def _downloads(entries: Sequence[Node]) -> dict[str, Download]:
    names = [entry.name for entry in entries]
    moodle = Moodle.downloads(names)
    canvas = Canvas.downloads([name for name in names if name not in moodle])
    # A folder has a Canvas name only where someone unpacked a student's zip in a download.
    is_canvas = any(entry.kind == stat.S_IFREG and entry.name in canvas for entry in entries)
    return moodle | canvas if is_canvas else moodle


def _from_download(entry: Node, download: Download) -> Bundle:
    origin = download.origin
    name = download.filename or ("" if entry.kind == stat.S_IFDIR else entry.name)
    student = f"{origin.name}_{origin.lms_id.removeprefix('anon_')}"
    return Bundle(student, origin, (replace(entry, name=name),))
