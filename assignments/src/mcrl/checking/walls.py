"""Refuse at home what the grader refuses, so that it comes as no surprise. This is no sandbox."""

import builtins
import os
import sys
from collections.abc import Collection
from pathlib import Path
from types import FrameType
from typing import Any

from mcrl import stand_ins
from mcrl.libraries import WALLS, unavailable
from mcrl.submission.program import MODULE_NAME

_REFUSED = {
    *("_thread.start_new_thread", "_thread.start_joinable_thread", "subprocess.Popen"),
    *("os.fork", "os.system", "os.posix_spawn", "os.exec", "socket.connect", "socket.getaddrinfo"),
    *("os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree", "open"),
}


def enter(allowed_imports: Collection[str], attachments: Path) -> None:
    """For the rest of this process, and for the student's code alone."""
    real_import = builtins.__import__
    libraries = [Path(each).absolute() for each in sys.path if each]
    if has_data := attachments.is_dir():
        os.chdir(attachments)

    def checked_import(name: str, globals: Any = None, *more: Any, **options: Any) -> Any:
        package = name.partition(".")[0]
        if globals and globals.get("__name__") == MODULE_NAME and package not in allowed_imports:
            raise unavailable(package)
        module = real_import(name, globals, *more, **options)
        if package == "numpy" and globals and globals.get("__name__") == MODULE_NAME:
            stand_ins.discard_saved_arrays()
        return module

    def is_readable(file: str | bytes) -> bool:
        path = Path(os.fsdecode(file))
        if has_data and path.resolve().is_relative_to(attachments.resolve()):
            return True
        return any(map(path.is_relative_to, libraries))

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _REFUSED or not _is_for_the_student(sys._getframe()):
            return
        if event == "open" and (isinstance(arguments[0], int) or is_readable(arguments[0])):
            return
        raise PermissionError(WALLS)

    stand_ins.replace_displays()
    stand_ins.discard_writes(os.open(os.devnull, os.O_WRONLY))
    vars(builtins)["__import__"] = checked_import
    sys.addaudithook(refuse)


def _is_for_the_student(frame: FrameType | None) -> bool:
    """What a library does while it is being imported is its own business."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_globals.get("__name__") == MODULE_NAME:
            return True
        frame = frame.f_back
    return False
