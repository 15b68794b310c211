"""Keeping grades.csv and the static pages in step with what is marked on the site."""

import subprocess
import sys
import threading
import time
from pathlib import Path

from mcrl_grader.errors import UserError
from mcrl_grader.gradebook.announcing import print_changes
from mcrl_grader.gradebook.opening import open_gradebook
from mcrl_grader.review.publishing import publish
from mcrl_grader.text import warn

_REST = 5  # times as long as the last rebuild took
_SHORTEST_REST = 2  # seconds


class Rebuilder(threading.Thread):
    """Rebuilds soon after a change, in a process that leaves the pages quick, and at the end."""

    def __init__(self, out: Path, course: Path | None) -> None:
        super().__init__(daemon=True)
        self._paths = [out, course] if course else [out]
        self._is_due = True  # the last run may have been killed
        self._is_ending = threading.Event()

    def note_change(self) -> None:
        self._is_due = True

    def run(self) -> None:
        # -P keeps the working folder, which may hold students' files, off the import path.
        command = [sys.executable, "-P", "-m", __name__, *map(str, self._paths)]
        seconds = 0.0
        while not self._is_ending.wait(max(_SHORTEST_REST, _REST * seconds)):
            began = time.monotonic()
            if self._is_due:
                self._is_due = False
                # In a session of its own, Ctrl+C lets it finish.
                subprocess.run(command, check=False, start_new_session=True)
            seconds = time.monotonic() - began

    def close(self) -> None:
        self._is_ending.set()
        self.join()
        if self._is_due:
            rebuild(*self._paths)


def rebuild(out: Path, course: Path | None = None) -> None:
    try:
        with open_gradebook(out, course) as book:
            changes = publish(book).changes
    except (UserError, OSError) as error:
        warn(f"The marks are saved, but grades.csv and the pages were not rebuilt: {error}")
    else:
        if changes:
            print_changes(book.course, changes)


if __name__ == "__main__":
    rebuild(*map(Path, sys.argv[1:]))
