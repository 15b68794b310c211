"""Becoming another Unix account, by number, in a process that root has forked.

The interpreter may be installed where only root can enter. So the right to read any file is kept,
but is in effect only during an import, or throughout for a command that must start Python again.
"""

import ctypes
import os
from importlib import _bootstrap
from typing import NamedTuple

_READ_ANY_FILE = 2  # CAP_DAC_READ_SEARCH
_VERSION = 0x20080522
_KEEP_CAPABILITIES, _AMBIENT, _RAISE = 8, 47, 2


class Account(NamedTuple):
    name: str
    uid: int
    starts_python: bool = False


def can_become_another():
    with open("/proc/self/status") as status:  # noqa: PTH123
        held = next(int(line.split()[1], 16) for line in status if line.startswith("CapEff"))
    return os.getuid() == 0 and bool(held >> _READ_ANY_FILE & 1)


def become(account):
    libc, bit = ctypes.CDLL(None), 1 << _READ_ANY_FILE

    def may_read_any_file(allowed):
        header, sets = (
            (ctypes.c_uint32 * 2)(_VERSION),
            (ctypes.c_uint32 * 6)(bit * allowed, bit, bit),
        )
        assert libc.capset(header, sets) == 0

    os.environ["JUPYTERHUB_USER"] = os.environ["LOGNAME"] = account.name
    assert libc.prctl(_KEEP_CAPABILITIES, 1, 0, 0, 0) == 0
    os.setgroups([])
    os.setgid(account.uid)
    os.setuid(account.uid)
    may_read_any_file(account.starts_python)
    if account.starts_python:
        assert libc.prctl(_AMBIENT, _RAISE, _READ_ANY_FILE, 0, 0) == 0
        return
    load, importing = _bootstrap._find_and_load, []

    def load_from_anywhere(name, importer):
        importing.append(name)
        may_read_any_file(True)
        try:
            return load(name, importer)
        finally:
            importing.pop()
            may_read_any_file(bool(importing))

    _bootstrap._find_and_load = load_from_anywhere
