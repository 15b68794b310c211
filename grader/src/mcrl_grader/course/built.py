"""Keeping an authored assignment's public data, which takes seconds to build from its bugs."""

import json
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version

from mcrl.public import ExerciseData
from mcrl_grader.course import attachments, source
from mcrl_grader.course.layout import BUILT_FILE, Assignment, files_in, product_files
from mcrl_grader.files import write_atomically

PublicData = dict[str, ExerciseData]


def kept(assignment: Assignment, *, complete: bool) -> PublicData | None:
    """What was built from the files as they are now. The kit needs it `complete`."""
    try:
        stored = json.loads((assignment.folder / BUILT_FILE).read_bytes())
    except (OSError, ValueError):
        return None
    is_usable = stored["inputs"] == _inputs(assignment) and stored["complete"] >= complete
    data: PublicData = stored["data"]
    return data if is_usable else None


def keep(assignment: Assignment, data: PublicData, *, complete: bool = True) -> PublicData:
    """Data is `complete` when it has the mistakes' fingerprints as well as what the probes see."""
    text = json.dumps({"inputs": _inputs(assignment), "complete": complete, "data": data})
    with suppress(OSError):  # the folder is read-only, or another worker was quicker
        write_atomically(assignment.folder / BUILT_FILE, text.encode())
    as_read: PublicData = json.loads(text)["data"]
    return as_read


def _inputs(assignment: Assignment) -> str:
    """A digest of all that the data depends on. The lesson's text is no part of that."""
    code = [cell.text for cell in source.read(assignment).cells if cell.is_code]
    files = [
        (path.relative_to(assignment.folder).as_posix(), sha256(path.read_bytes()).digest())
        for path in files_in(assignment.folder)
        if path != assignment.source and path.suffix.lower() not in attachments.IMAGES
    ]
    return sha256(repr((code, files, _product())).encode()).hexdigest()


@cache
def _product() -> str:
    digests = sorted(sha256(path.read_bytes()).digest() for path in product_files())
    return f"{sha256(b''.join(digests)).hexdigest()} {sys.version_info[:2]} {version('numpy')}"
