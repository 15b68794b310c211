"""The small files beside a submission: the exchange's two, which students can alter, and ours."""

import secrets
import stat
import time
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from mcrl.submission import Unreadable
from mcrl_grader.files import write_atomically
from mcrl_grader.intake.tree import MB, OnDisk, chunks

TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"
LAST_CHANGE = ".last_change"


def note_last_change(original: Path, collected: Path) -> None:
    """Only the system sets a change time. It is read after copying, so no edit slips between."""
    try:
        seconds = max(path.lstat().st_ctime for path in (original, *original.rglob("*")))
    except OSError:  # it is being changed right now
        seconds = time.time()
    collected.chmod(collected.stat().st_mode | stat.S_IRWXU)  # it has the student's permissions
    text = datetime.fromtimestamp(seconds, UTC).isoformat()
    write_atomically(collected / LAST_CHANGE, text.encode())


def last_change(folder: Path) -> str:
    """In ISO 8601, or empty for work that did not come through the file exchange."""
    try:
        return datetime.fromisoformat(_read(folder / LAST_CHANGE)).isoformat()
    except (ValueError, Unreadable):
        return ""


def can_fetch_feedback(folder: Path, name: str) -> bool:
    """`fetch_feedback` finds a page by the secret and the notebook's name in what was submitted."""
    return (folder / SECRET).exists() and (folder / f"{name}.ipynb").exists()


def timestamp(folder: Path) -> datetime | None:
    """When the work in `folder` was handed in, if that is recorded. Raises Unreadable."""
    text = _read(folder / TIMESTAMP)
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError, OSError) as error:
        raise Unreadable(f"{TIMESTAMP} holds no date, so lateness cannot be judged.") from error


def time_if_any(folder: Path) -> datetime | None:
    try:
        return timestamp(folder)
    except Unreadable:
        return None


def receipts(folder: Path) -> dict[str, bytes]:
    """Copies for `release_feedback`, which stops for everyone if one student lacks either."""
    try:
        timestamp(folder)
        texts = {TIMESTAMP: _read(folder / TIMESTAMP), SECRET: _read(folder / SECRET)}
    except Unreadable:
        texts = {TIMESTAMP: "", SECRET: ""}
    texts[SECRET] = texts[SECRET] or secrets.token_hex(32)
    return {name: text.encode() for name, text in texts.items()}


def _read(path: Path) -> str:
    try:
        node = OnDisk(path.name, stat.S_IFMT(path.lstat().st_mode), str(path))
    except OSError:
        return ""
    return b"".join(chunks(node, path.name, MB)).decode("utf-8-sig", "replace").strip()[:200]
