"""Keeping the key from standing out among its choices.

Mistakes scatter round the right answer and tend to be less round, so "take a middle value" or
"take the shortest" would beat chance. A `Tally` counts the places that a pool's keys have taken
when the choices are ranked by each cue, and the next choices are picked to level those counts.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mcrl_grader.quiz.api import Value
from mcrl_grader.quiz.notation import printed

N_CHOICES = 4
CUES = (
    "length",
    "value",
    "magnitude",
    "roundness",
    "distance from the mean",
    "notation",
    "familiarity",
)


class Look(NamedTuple):
    """What can be seen of a choice without reading the question."""

    length: int
    value: float
    denominator: int
    notation: tuple[bool, ...]
    is_familiar: bool  # a number that was an answer on the practice page

    @classmethod
    def of(cls, value: Value, familiar: Collection[str]) -> "Look":
        text = printed(value)
        if isinstance(value, str):
            return cls(len(text), 0.0, 1, (), False)
        notation = value < 0, "." in text, "/" in text
        return cls(len(text), float(value), value.denominator, notation, text in familiar)


class Tally:
    """For each cue and place, how many more keys stood there than chance would put."""

    def __init__(self, excess: Sequence[float] = (0.0,) * (len(CUES) * N_CHOICES)) -> None:
        self.excess = excess
        self.imbalance = sum([count * count for count in excess])

    def after(self, looks: Sequence[Look]) -> "Tally":
        """The tally with one more question, whose key comes first in `looks`."""
        lengths, values, denominators, notations, familiar = zip(*looks, strict=True)
        mean = sum(values) / N_CHOICES
        rankings = (
            lengths,
            values,
            [abs(value) for value in values],
            denominators,
            [round(abs(value - mean), 9) for value in values],  # so that ties stay ties
            [notations.count(notation) for notation in notations],
            familiar,
        )
        excess = [count - 1 / N_CHOICES for count in self.excess]
        for cue, measures in enumerate(rankings):
            first = cue * N_CHOICES + sorted(measures).index(measures[0])
            tied = measures.count(measures[0])
            for place in range(first, first + tied):
                excess[place] += 1 / tied
        return Tally(excess)

    def strongest(self) -> tuple[str, float]:
        """The cue that has pointed to the key most often, and by how many beyond chance."""
        most = max(self.excess)
        return CUES[self.excess.index(most) // N_CHOICES], most
