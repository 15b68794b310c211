"""What a kind of question is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from mcrl_grader.quiz.notation import Block, Exact

Value = Exact | str
Mistake = tuple[Value, str]


class Redraw(Exception):
    """Raised by a kind to turn down the numbers that it drew."""


@dataclass(frozen=True)
class Problem:
    """One instance of a kind.

    Args:
        text: paragraphs, tables and listings, in order.
        answer: an int, a Fraction or text.
        mistakes: three or more pairs: what a misconception gives here, and a sentence naming it.
            A generator is only run if the answer is friendly.
        steps: the worked solution, one line each.
    """

    text: Sequence[Block]
    answer: Value
    mistakes: Iterable[Mistake]
    steps: Sequence[str]


@dataclass(frozen=True)
class Kind:
    name: str
    topic: str
    title: str
    draw: Callable[[Random], Problem]


def kind(topic: str, title: str) -> Callable[[Callable[[Random], Problem]], Kind]:
    """Make a kind of question, named after a function that draws a `Problem` from its generator.

    ```python
    @kind("prediction", "A two-step return")
    def two_step_return(rng): ...
    ```
    """
    if not (isinstance(topic, str) and isinstance(title, str)):
        raise TypeError('The topic and the title are text, as in @kind("control", "A title").')
    return lambda draw: Kind(draw.__name__, topic, title, draw)
