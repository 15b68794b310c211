"""Runs a command as on a kernel without Landlock: `python no_landlock.py COMMAND...`."""

import errno
import os
import sys

import pyseccomp


def remove_system_call(name, *conditions):
    """From this process and those that it starts."""
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name, *conditions)
    rules.load()


if __name__ == "__main__":
    remove_system_call("landlock_create_ruleset")
    os.execvp(sys.argv[1], sys.argv[1:])
