"""An itemised rubric, kept in a record as text that reads well wherever a rubric is shown."""

import re
from collections.abc import Mapping
from fractions import Fraction
from math import isclose
from typing import NamedTuple

_ITEM = re.compile(r"^- \[(-?\d+(?:/[1-9]\d*)?) of the points\] (.+)$", re.MULTILINE)


class Rubric(NamedTuple):
    guidance: str
    items: dict[str, float]  # each with its share of the points; a negative share deducts

    @property
    def text(self) -> str:
        lines = [
            f"- [{Fraction(share).limit_denominator(1000)} of the points] {' '.join(item.split())}"
            for item, share in self.items.items()
        ]
        return "\n".join([*lines, self.guidance]).strip() if lines else self.guidance

    @classmethod
    def checked(cls, guidance: str, items: Mapping[str, float]) -> "Rubric":
        earned = sum(share for share in items.values() if share > 0)
        if earned and not isclose(earned, 1, abs_tol=1e-6):
            raise ValueError(f"The shares of a rubric's items must add up to 1, not {earned:g}.")
        if not all(item.strip() for item in items):
            raise ValueError("Each of a rubric's items needs some text.")
        return cls(guidance, dict(items))

    @classmethod
    def read(cls, text: str) -> "Rubric":
        items = {item: float(Fraction(share)) for share, item in _ITEM.findall(text)}
        return cls(_ITEM.sub("", text).strip(), items)
