"""Which episodes a snapshot has seen."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import add

from mcrl.mdp import Episode
from mcrl_grader.diagnosis import Made


def at_checkpoints(
    made: Made, episodes: Sequence[Episode], checkpoints: Sequence[int]
) -> list[list[Episode]]:
    if form := made.get("checkpoint off by one"):
        checkpoints = [n + 1 for n in checkpoints if form == 1 or n < len(episodes)]
    elif "snapshot before the update" in made:
        checkpoints = [n - 1 for n in checkpoints]
    elif "a snapshot after every episode" in made:
        checkpoints = range(1, len(episodes) + 1)
    elif "checkpoints taken as batch sizes" in made:
        checkpoints = list(accumulate(checkpoints))
    if "earlier episodes forgotten" in made:
        return [list(episodes[start:end]) for start, end in pairwise([0, *checkpoints])]
    used = [list(episodes[:n]) for n in checkpoints]
    return list(accumulate(used, add)) if "earlier episodes counted again" in made else used
