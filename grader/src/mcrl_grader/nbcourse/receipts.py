"""The two small files that nbgrader's exchange adds to a submission. Students can alter both."""

import secrets
import stat
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from mcrl.submission import Unreadable
from mcrl_grader.intake.tree import MB, OnDisk, chunks

TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"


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
