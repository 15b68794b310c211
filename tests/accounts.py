"""Becoming another Unix account, by number and with no privilege, in a process that root forked.

Python or this repository may be installed below a folder that only root can enter. The process
then gets mounts of its own, in which that folder is open and holds nothing but them.
"""

import ctypes
import os
import pwd
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_NEEDED = {
    Path(each).resolve() for each in (sys.base_prefix, sys.prefix, Path(__file__).parents[1])
}
_NEW_MOUNTS, _BIND, _RECURSIVE, _PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


class Account(NamedTuple):
    name: str
    uid: int


def obstacle():
    """Why this process cannot act as other accounts, if it cannot."""
    if sys.platform != "linux" or os.getuid() != 0:
        return "Only root on Linux can act as other accounts."
    probe = ["unshare", "--mount", "true"]
    if _closed() and (not shutil.which(probe[0]) or subprocess.run(probe).returncode):
        return "Other accounts cannot reach this Python, and mounts cannot be unshared."
    return ""


def become(account):
    if closed := _closed():
        _open_privately(closed)
    # The account has no line in /etc/passwd, where nbgrader looks for its name.
    own = pwd.struct_passwd((account.name, "x", account.uid, account.uid, "", "/", "/bin/sh"))
    look_up = pwd.getpwuid
    pwd.getpwuid = lambda uid: own if uid == account.uid else look_up(uid)
    os.environ.update(LOGNAME=account.name, HOME=str(Path.cwd().parent))
    os.setgroups([])
    os.setgid(account.uid)
    os.setuid(account.uid)


def _closed():
    """For each needed folder that others cannot reach, the first that is closed on the way."""
    return {
        folder: parent
        for folder in _NEEDED
        for parent in folder.parents
        if not parent.stat().st_mode & stat.S_IXOTH
    }


def _open_privately(closed):
    libc = ctypes.CDLL(None, use_errno=True)

    def require(status):
        if status:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    require(libc.unshare(_NEW_MOUNTS))
    require(libc.mount(None, b"/", None, _RECURSIVE | _PRIVATE, None))
    handles = {folder: os.open(folder, os.O_PATH) for folder in sorted(closed)}
    for parent in set(closed.values()):
        require(libc.mount(b"tmpfs", bytes(parent), b"tmpfs", 0, b"mode=755"))
    for folder, handle in handles.items():
        folder.mkdir(parents=True, exist_ok=True)
        require(libc.mount(b"/proc/self/fd/%d" % handle, bytes(folder), None, _BIND, None))
        os.close(handle)
