"""What the search for a shoe is asked, and what it answers."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Question(NamedTuple):
    """An exercise is called `calls` times, and `read` says which event of `law` its results are.

    `read` gives None for any other results. An event's name is the start of a sentence.
    """

    arguments: tuple[Any, ...]  # before the generator
    calls: int
    read: Callable[[list[Any]], str | None]
    law: Mapping[str, float]


class Excess(NamedTuple):
    event: str
    chance: float

    def explain(self, question: Question) -> str:
        return (
            f"{self.event} with probability about {self.chance:.5g}, which should be "
            f"{question.law[self.event]:.5g}. Your cards seem to be dealt without replacement, so "
            "that each changes the chances of the next. The deck is infinite: draw every card "
            "afresh from all the ranks."
        )
