"""The secret seed that a folder keeps, so that a rerun draws the same cases."""

import hashlib
import secrets
from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.store import Database
from mcrl_grader.text import warn

SEED_FILE = ".seed"


def secret_seed(folder: Path, book: Database | None = None) -> int:
    """The folder's seed, drawn on first use. The caller holds the folder's lock."""
    path = folder / SEED_FILE
    if not path.exists():
        if book and book.fact("graded with the secret seed", bool):
            raise UserError(
                f"{path} is gone, and a new seed could move grades. Restore it. To regrade with a "
                "new one instead, put a long random number in a file of that name."
            )
        write_atomically(path, b"%d\n" % secrets.randbits(128), mode=0o600)
    try:
        seed = int(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged. Restore it: it holds one whole number.") from error
    if book:
        book.set_fact("graded with the secret seed", True)
    return seed


def announce_new_seed(book: Database, assignment: str, seed: int) -> None:
    name = f"seed of {assignment}"
    digest = hashlib.sha256(b"seed %d" % seed).hexdigest()
    if book.fact(name, str) not in (None, digest):
        warn(f"{assignment} was last graded with another seed, so it is all graded again.")
    book.set_fact(name, digest)
