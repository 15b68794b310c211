"""Showing how far a long run has come."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_FEWEST_LOGGED = 50


def with_progress(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """A live bar on a terminal; in a log, a line for each tenth of a large run."""
    if not sys.stderr.isatty():
        for done, item in enumerate(items, 1):
            starts_a_tenth = 10 * done // total > 10 * (done - 1) // total
            if total >= _FEWEST_LOGGED and starts_a_tenth:
                print(f"{label}: {done:,} of {total:,}", file=sys.stderr)
            yield item
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # No refresh thread, since the pool forks.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task(label, total=total)
        for item in items:
            bar.update(task, advance=1, refresh=True)
            yield item
