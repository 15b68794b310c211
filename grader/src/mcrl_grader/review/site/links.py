"""Markers' secret links, in a file that only its owner can read."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.files import write_atomically
from mcrl_grader.gradebook.decisions import current_user
from mcrl_grader.gradebook.opening import require_ours
from mcrl_grader.text import folded, one_line, print_lines

LONGEST_NAME = 60


class Marker(msgspec.Struct, frozen=True):
    name: str
    secret: str
    is_owner: bool = False  # and so may make and revoke links


class _Stored(msgspec.Struct):
    address: str = ""  # of the site, when it was last served
    markers: list[Marker] = []


class Links:
    """The file is read at every use, so that a link ends the moment that it is revoked."""

    def __init__(self, out: Path) -> None:
        self._path = out / ".markers"

    def markers(self) -> list[Marker]:
        return self._read().markers

    def holder(self, secret: str) -> Marker | None:
        given = secret.encode(errors="replace")
        return next(
            (m for m in self.markers() if secrets.compare_digest(m.secret.encode(), given)), None
        )

    def url(self, marker: Marker) -> str:
        return f"{self._read().address}/{marker.secret}/"

    def serve_at(self, address: str) -> Marker:
        """Returns the owner, whose link is made if there is none."""
        with self._changing() as stored:
            stored.address = address
            if not any(marker.is_owner for marker in stored.markers):
                stored.markers.insert(0, Marker(current_user(), _new_secret(), is_owner=True))
        return stored.markers[0]

    def add(self, name: str) -> Marker:
        marker = Marker(one_line(" ".join(name.split())), _new_secret())
        if not 0 < len(marker.name) <= LONGEST_NAME:
            raise UserError(f"Give the marker a name of 1 to {LONGEST_NAME} characters.")
        with self._changing() as stored:
            if not stored.address:
                raise UserError("The site has no address yet. Run `mcrl-grader review DIR` first.")
            if any(folded(each.name) == folded(marker.name) for each in stored.markers):
                raise UserError(f"{marker.name} has a link. Revoke it, or use another name.")
            stored.markers.append(marker)
        return marker

    def revoke(self, name: str) -> None:
        with self._changing() as stored:
            typed = folded(" ".join(name.split()))
            kept = [each for each in stored.markers if folded(each.name) != typed]
            if kept == stored.markers:
                hint = did_you_mean(name, (each.name for each in kept)) if kept else ""
                raise UserError(f"There is no link for {name!r}. {hint}")
            stored.markers = kept

    def _read(self) -> _Stored:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=_Stored)
        except FileNotFoundError:
            return _Stored()
        except (PermissionError, msgspec.DecodeError) as error:
            raise UserError(
                f"{self._path} is damaged or belongs to another account. Ask its owner for a "
                "link, or delete it, which revokes every link and loses no marks."
            ) from error

    @contextmanager
    def _changing(self) -> Iterator[_Stored]:
        with FileLock(f"{self._path}.lock"):
            stored = self._read()
            yield stored
            write_atomically(self._path, msgspec.json.encode(stored), 0o600)


def manage_links(out: Path, adding: list[str], revoking: list[str]) -> None:
    """With nothing to add or revoke, list them all."""
    require_ours(out, grading=False)
    links = Links(out)
    for name in revoking:
        links.revoke(name)
        print_lines([f"Revoked the link of {name}. Their marks stay."])
    for name in adding:
        marker = links.add(name)
        print_lines([f"{marker.name}: {links.url(marker)}"])
    if not (adding or revoking):
        lines = [f"{marker.name}: {links.url(marker)}" for marker in links.markers()]
        print_lines(lines or ["There are no links yet. Serving the site makes yours."])


def _new_secret() -> str:
    return secrets.token_hex(20)
