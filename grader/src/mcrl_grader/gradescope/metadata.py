"""What Gradescope says of a submission: whose it is, and when it came."""

from datetime import datetime
from pathlib import Path

import msgspec

from mcrl_grader.errors import UserError
from mcrl_grader.records import Origin


class _Dates(msgspec.Struct):
    due_date: datetime | None = None


class _User(msgspec.Struct):
    sid: str | int | None = None
    email: str | None = None
    assignment: _Dates | None = None  # with this user's extension


class Metadata(msgspec.Struct):
    created_at: datetime | None = None
    assignment: _Dates | None = None
    users: list[_User] = []

    @classmethod
    def read(cls, path: Path) -> "Metadata":
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise UserError(f"{path} cannot be understood: {error}") from error

    @property
    def students(self) -> list[str]:
        return [str(user.sid or user.email or "student") for user in self.users] or ["student"]

    @property
    def origin(self) -> Origin:
        """A group has one score, so the latest due date of any member is the group's."""
        if not self.created_at:
            return Origin()
        origin = Origin(submitted_at=self.created_at.isoformat())
        common = self.assignment and self.assignment.due_date
        own = (user.assignment and user.assignment.due_date for user in self.users or [_User()])
        dates = [date for each in own if (date := each or common)]
        if not dates:
            return origin
        seconds = max(0.0, (self.created_at - max(dates)).total_seconds())
        return msgspec.structs.replace(origin, late=seconds > 0, seconds_late=seconds)
