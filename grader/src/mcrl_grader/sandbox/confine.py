"""The walls: which files a process sees, and which system calls it may make."""

import contextlib
import ctypes
import errno
import fcntl
import os
import resource
import shutil
import signal
import sys
import sysconfig
import tempfile
import termios
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import pyseccomp
from py_landlock import AccessFs, Landlock, LandlockError, get_abi_version

from mcrl_grader.sandbox.readable import shared_objects

_libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_NOBODY = 65534
_OPEN_FILES = 64

# Computing, reading what is open, sleeping and exiting. Anything else fails with EPERM.
_HARMLESS_CALLS = """
    read readv pread64 write writev lseek close dup dup2 dup3 getdents64
    fstat stat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getcwd
    brk mmap munmap mremap mprotect madvise mbind futex getrandom
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    clock_gettime clock_getres gettimeofday time times getrusage
    nanosleep clock_nanosleep select pselect6 poll ppoll pause sched_yield sched_getaffinity
    getpid gettid getuid geteuid getgid getegid uname sysinfo exit exit_group
"""
# A jail holds no system libraries, so the modules that need one are loaded first.
_NEED_SYSTEM_LIBRARIES = ("bz2", "decimal", "hashlib", "lzma", "pyexpat", "ssl", "uuid", "zlib")


class _FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def build_walls(readable: list[Path], cleanup: contextlib.ExitStack) -> Callable[[], None]:
    """Do the slow part once, in the server. Each child then calls the returned function.

    The working folder must be `/` or among the `readable`.

    Raises OSError, with the cause in words, if this machine would refuse a child any step.
    """
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most_files < _OPEN_FILES:
        raise OSError(
            f"a process may have only {most_files} open files and needs {_OPEN_FILES} "
            "(raise `ulimit -n`)"
        )
    with _failing_as("this kernel offers no seccomp filters"):
        program = _system_call_filter()
    jail, working_folder = None, Path.cwd()
    try:
        get_abi_version()
    except LandlockError as error:
        if os.geteuid() != 0:
            raise OSError("this kernel offers no Landlock") from error
        jail = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mcrl-jail-")))
        _furnish(jail, readable)
    else:
        with _failing_as("Landlock refused its rules"):
            _restrict_reading(readable)

    def enter() -> None:
        if jail:
            with _failing_as("this kernel offers no Landlock, and root may not use chroot"):
                os.chroot(jail)
                os.chdir(working_folder)
            with _failing_as("this kernel offers no Landlock, and root may not change its user"):
                os.setgroups([])
                os.setgid(_NOBODY)
                os.setuid(_NOBODY)
        header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
        with _failing_as("a process may not drop its capabilities"):
            _require(_libc.capset(header, (ctypes.c_uint32 * 6)()))
        die_with_parent()  # a change of user clears it
        resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, _OPEN_FILES))
        with _failing_as("this kernel offers no seccomp filters"):
            _require(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
            rules = ctypes.byref(program)
            _require(_libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, rules, 0, 0))

    _rehearse(enter)
    return enter


def _rehearse(enter: Callable[[], None]) -> None:
    """Enter the walls in a process that does nothing else, and raise what went wrong there."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            enter()
        except Exception as error:
            os.write(writing, str(error).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        problem = pipe.read().decode()
    if os.waitpid(pid, 0)[1] or problem:
        raise OSError(problem or "the system ends a process that tries to confine itself")


@contextlib.contextmanager
def _failing_as(cause: str) -> Iterator[None]:
    try:
        yield
    except (OSError, LandlockError) as error:
        raise OSError(f"{cause} ({error})") from error


def die_with_parent() -> None:
    _require(_libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))


def _require(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _system_call_filter() -> _FilterProgram:
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: pyseccomp.Arg) -> None:
        rules.add_rule(pyseccomp.ALLOW, name, *conditions)

    for name in _HARMLESS_CALLS.split():
        allow(name)
    changing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    allow("open", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, changing, 0))
    allow("openat", pyseccomp.Arg(2, pyseccomp.MASKED_EQ, changing, 0))
    allow("prlimit64", pyseccomp.Arg(0, pyseccomp.EQ, 0), pyseccomp.Arg(2, pyseccomp.EQ, 0))
    # Other commands of these two can signal or block another process.
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", pyseccomp.Arg(1, pyseccomp.EQ, command))
    allow("ioctl", pyseccomp.Arg(1, pyseccomp.EQ, termios.FIOCLEX))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        instructions = file.read()
    return _FilterProgram(len(instructions) // 8, instructions)


def _restrict_reading(readable: list[Path]) -> None:
    rules = Landlock(strict=False)
    for path in (*readable, *shared_objects()):
        listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
        rules.add_path_rule(path, access=AccessFs.READ_FILE | listing)
    # Importing lists the folders on the search path. That shows names, never contents.
    holders = {path.parent for path in readable} | {Path(sysconfig.get_path("stdlib"))}
    rules.add_path_rule(*(holders & set(map(Path, sys.path))), access=AccessFs.READ_DIR)
    rules.apply()


def _furnish(jail: Path, readable: list[Path]) -> None:
    for name in _NEED_SYSTEM_LIBRARIES:
        with contextlib.suppress(ImportError):
            import_module(name)
    # Bulky parts that no answer imports.
    unused = shutil.ignore_patterns("tests", "*.a", "*.opt-?.pyc")
    for path in readable:
        copy = jail / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file():
            shutil.copy2(path, copy)
        elif path.name != "test":
            ignore = None if path == Path.cwd() else unused
            shutil.copytree(
                path, copy, ignore=ignore, ignore_dangling_symlinks=True, dirs_exist_ok=True
            )
    for path in (jail, *jail.rglob("*")):
        path.chmod(0o755)
