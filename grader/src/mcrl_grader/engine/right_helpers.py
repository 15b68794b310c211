"""Right versions of earlier exercises, which stand in for a student's wrong or missing ones."""

from collections.abc import Hashable
from itertools import count
from typing import Any

from mcrl.precision import FREE_PLACES
from mcrl_grader.api.trial import Shared
from mcrl_grader.sandbox.protocol import MAX_PREFETCH, MAX_REPLY_BYTES, HelperCall
from mcrl_grader.sandbox.requests import RunHelper
from mcrl_grader.sandbox.session import Session, Stopped

_MOST_KNOWN, _SMALL_RESULT = 20_000, 256  # calls, and bytes


class RightHelpers:
    """They run in `solution`, so their source never enters the student's process."""

    def __init__(
        self, exercise: str, names: list[str], caller: Session, solution: Session, shared: Shared
    ) -> None:
        self.names, self._caller, self._solution, self._shared = names, caller, solution, shared
        self._calls = count()
        self._results: list[Any] = []
        self._bytes_given = 0
        solution.select(exercise)

    def answer(self, call: HelperCall) -> bytes:
        number, known = next(self._calls), self._shared.helper_results
        key = call.name, call.arguments, min(call.count, MAX_PREFETCH)
        if key in known:
            pickled, results = known[key]
        else:
            # The caller pays, since only its clock knows of the further time that sampling gets.
            with self._solution.own_clock() as used:
                reply = self._solution.request(RunHelper(*key, self._shared.seed("helper", number)))
                self._caller.charge(used())
            if reply.failure:
                raise Stopped("error", f"The right {call.name} could not stand in for yours.")
            pickled, results, is_repeatable = reply.values
            if is_repeatable and len(pickled) <= _SMALL_RESULT and len(known) < _MOST_KNOWN:
                known[key] = pickled, results
        self._bytes_given += len(pickled)
        if self._bytes_given <= MAX_REPLY_BYTES:
            self._results += results
        return bytes(pickled)

    def gave(self, returned: list[Any]) -> bool:
        """Whether all that a function returned is what these helpers had returned to it."""
        contents = set(map(_content, returned))
        return bool(contents) and contents <= set(map(_content, self._results))

    @property
    def note_on_handing_on(self) -> str:
        return (
            f"This only hands on the result of {' or '.join(self.names)}, so a right version of "
            "that earns nothing here."
        )


def _content(value: Any) -> Hashable:
    """The same for equivalent containers, and with or without a table's untouched entries."""
    if isinstance(value, dict):
        entries = ((key, _content(entry)) for key, entry in value.items())
        return frozenset(entry for entry in entries if not _is_zero(entry[1]))
    if isinstance(value, list | tuple):
        return tuple(map(_content, value))
    if isinstance(value, float):
        return round(value, FREE_PLACES)
    return value if isinstance(value, int | str) else None


def _is_zero(content: Hashable) -> bool:
    return not any(content) if isinstance(content, tuple) else not content
