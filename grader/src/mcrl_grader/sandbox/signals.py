"""Telling a student's own crash from a signal that something else sent to their process."""

import signal
import sys

# What the kernel raises for a faulty instruction. Confined code cannot send itself any signal.
_FAULT_NAMES = ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP")
_FAULTS = frozenset(each for each in signal.Signals if each.name in _FAULT_NAMES)


def prepare_signals() -> None:
    """In a student's process, let no signal from outside pass for a mistake in their code."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # or it would be their KeyboardInterrupt
    if sys.platform == "linux":
        # A real fault ends a process whatever its mask, but one that was sent now has no effect.
        signal.pthread_sigmask(signal.SIG_BLOCK, _FAULTS)


def is_own_crash(number: int, *, confined: bool) -> bool:
    # Where it may not signal itself, `abort` falls back on a faulty instruction.
    return number in _FAULTS or (number == signal.SIGABRT and not confined)
