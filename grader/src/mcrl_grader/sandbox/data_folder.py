"""The folder that students' processes work in: copies of a lesson's files, and nothing hidden."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

# A pool's workers end without closing their graders, and the confined server may delete nothing.
_SWEEP = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class DataFolder:
    """It lasts until `remove`, or until this process ends. Without files, its `path` is empty."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.path = tempfile.mkdtemp(prefix="mcrl-data-") if files else ""
        if not files:
            return
        command = [sys.executable, "-I", "-S", "-c", _SWEEP, self.path]
        self._sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        for name, original in files.items():
            copy = Path(self.path, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)

    def remove(self) -> None:
        if self.path:
            shutil.rmtree(self.path, ignore_errors=True)
            with self._sweeper:
                self._sweeper.kill()
