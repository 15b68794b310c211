"""Results in the wrong form, which may hold the right numbers all the same."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mcrl_grader.diagnosis.glossary import Finding
from mcrl_grader.diagnosis.outcomes import Raised

NO_RESULT = Finding(
    "nothing returned",
    "Your function returns None. Its `return` is missing, or hands back the result of a method "
    "such as `reverse` or `append`, which works in place.",
)
_EXTRA = Finding(
    "more returned than asked for",
    "You return the result together with something else. Return only what the task asks for.",
)
_FLAT = Finding(
    "table keyed by pairs",
    "Your table has a key for each (state, action). It should map a state to a row of values.",
)
_NESTED = Finding(
    "table keyed by states",
    "Your table maps each state to a row. It should have a key for each (state, action).",
)


def _nested(table: Any) -> Any:
    rows: dict[Any, Any] = {}
    for (state, action), value in table.items():
        rows.setdefault(state, {})[action] = value
    return rows


def _flat(table: Any) -> Any:
    rows = {s: row if isinstance(row, dict) else dict(enumerate(row)) for s, row in table.items()}
    return {(state, action): row[action] for state, row in rows.items() for action in row}


_REPAIRS: tuple[tuple[Finding, Callable[[Any], Any]], ...] = (
    (_EXTRA, lambda value: value[0]),
    (_EXTRA, lambda value: value[1]),
    (_FLAT, _nested),
    (_NESTED, _flat),
)


def form_of(value: Any) -> str:
    if isinstance(value, dict):
        entry = next(iter(value.values()), 0)
        return "a dict of rows" if isinstance(entry, list | tuple | dict) else "a dict of numbers"
    if isinstance(value, list | tuple):
        if not value:
            return "an empty sequence"
        if isinstance(value[0], dict):
            return "a sequence of dicts"
        is_nested = isinstance(value[0], list | tuple)
        return "a sequence of sequences" if is_nested else "a sequence of numbers"
    if value is None:
        return "None"
    return "text" if isinstance(value, str) else "a single number"


def repairs(outcomes: Sequence[Any], wanted: str) -> Iterator[tuple[Finding, list[Any]]]:
    """Each mistake of form that, once undone, leaves results of the `wanted` form."""
    for finding, repair in _REPAIRS:
        try:
            repaired = [each if isinstance(each, Raised) else repair(each) for each in outcomes]
        except (TypeError, ValueError, LookupError, AttributeError):
            continue
        if wanted in map(form_of, repaired):
            yield finding, repaired


def wrong_form(got: str, wanted: str) -> Finding:
    return Finding("result of the wrong form", f"You return {got}. The task asks for {wanted}.")
