"""Finding the kinds, ours and an instructor's, and choosing those that a quiz asks."""

import runpy
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path

from mcrl_grader.errors import UserError, did_you_mean
from mcrl_grader.quiz import kinds as built_in
from mcrl_grader.quiz.api import Kind
from mcrl_grader.quiz.drawing import generator
from mcrl_grader.text import squashed


def all_kinds(files: Sequence[Path] = ()) -> list[Kind]:
    """The built-in kinds in the chapter's order, then those that `files` define."""
    kinds = [kind for module in built_in.MODULES for kind in _kinds_in(vars(module))]
    for path in files:
        if not path.is_file():
            raise UserError(f"{path} is not a file. Give --kinds a Python file.")
        with blaming(str(path), str(path)):
            own = _kinds_in(runpy.run_path(str(path)))
        if not own:
            raise UserError(f"{path} defines no kind. Put @kind(topic, title) on a function.")
        kinds += own
    name, count = Counter(kind.name for kind in kinds).most_common(1)[0]
    if count > 1:
        raise UserError(f"{count} kinds are named {name}. Give each function its own name.")
    return kinds


def on_topics(kinds: list[Kind], topics: Sequence[str]) -> list[Kind]:
    """The kinds that `topics` name, by their topic or their own name. No topic means all."""
    known = {squashed(name): name for kind in kinds for name in (kind.topic, kind.name)}
    asked = [name.strip() for topic in topics for name in topic.split(",") if name.strip()]
    for name in asked:
        if squashed(name) not in known:
            advice = did_you_mean(name, known.values())
            raise UserError(f"There is no topic or kind {name!r}. {advice}")
    wanted = set(map(squashed, asked)) or set(known)
    return [kind for kind in kinds if {squashed(kind.topic), squashed(kind.name)} & wanted]


def shortened(kinds: list[Kind], length: int, seed: int) -> list[Kind]:
    """`length` of the kinds, picked by the seed and spread evenly over their topics."""
    by_topic: dict[str, list[Kind]] = {}
    for kind in generator(seed).sample(kinds, len(kinds)):
        by_topic.setdefault(kind.topic, []).append(kind)
    in_turn = [kind for kind in chain(*zip_longest(*by_topic.values())) if kind]
    return [kind for kind in kinds if kind in in_turn[:length]]


@contextmanager
def blaming(subject: str, filename: str) -> Iterator[None]:
    """Report a failure of an instructor's code as bad input, with its line in `filename`."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == filename]
        where = f" on line {lines[-1]}" if lines else ""
        raise UserError(f"{subject} failed{where}. {type(error).__name__}: {error}") from error


def _kinds_in(namespace: Mapping[str, object]) -> list[Kind]:
    return [value for value in namespace.values() if isinstance(value, Kind)]
