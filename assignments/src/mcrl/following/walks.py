"""Running a function down each path that its draws can take, likeliest first."""

import heapq
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from mcrl.following.draws import Deck, Draws, Lost, TooUnlikely
from mcrl.following.sources import FollowedEnv, FollowedGenerator, following
from mcrl.mdp import MDP

NEGLIGIBLE = 1e-9  # a walk ends when the paths still to go have this probability in all
_HELPER_TRIALS = 300
_STRETCH = 256  # paths, after each of which a walk asks whether it can finish at this pace


class Path(NamedTuple):
    chance: float
    picks: Sequence[int]  # the option taken at each draw
    cards: Sequence[int]  # those taken from the deck
    result: Any


def gives_cards(helper: Callable[[object], Any], deck: Deck) -> bool:
    rng = np.random.default_rng(0)
    with suppress(Exception):
        return all(helper(rng) in deck.ranks for _ in range(_HELPER_TRIALS))
    return False


class Walker:
    """Give the function under study `rng`, an `env`, and `draw_card` as the deck's helper.

    Then, while `following`, each `run` is a call of that function which returns plain data.
    """

    def __init__(self, deck: Deck | None = None) -> None:
        self.draws = Draws(deck)
        self.rng = FollowedGenerator(self.draws)

    def env(self, mdp: MDP, max_steps: int | None = None) -> FollowedEnv:
        return FollowedEnv(mdp, max_steps, self.rng, self.draws)

    def draw_card(self, rng: object) -> int:
        return self.draws.card()

    def vouch_for(self, helper: Callable[[object], Any]) -> None:
        """`draw_card` may only stand in for a helper that gives the same cards."""
        assert self.draws.deck
        if not gives_cards(helper, self.draws.deck):
            raise Lost

    @contextmanager
    def following(self, others: Iterable[object]) -> Iterator[None]:
        """`others` are whatever may be a generator of the code's own."""
        with following(self.draws, self.rng, others):
            yield

    def take(
        self,
        run: Callable[[], Any],
        picks: Sequence[int] = (),
        stacked: Sequence[int] | None = None,
    ) -> Path | None:
        """The path that begins with `picks`, or None if it is too unlikely to finish."""
        self.draws.start(picks, stacked)
        return self._finish(run, picks)

    def prove(
        self, run: Callable[[], Any], picks: Sequence[int], stacked: Sequence[int] | None = None
    ) -> Path | None:
        """`take`, but `Lost` unless real numbers that fall the same way give the same result.

        Code can tell an undecided number from a real one, by its type or by catching an error.
        """
        path = self.take(run, picks, stacked)
        if path and (again := self.draws.realised()):
            self.draws.start(*again)
            real = self._finish(run, again[0])
            if not real or real.result != path.result or self.draws.forks or self.draws.real:
                raise Lost
        return path

    def _finish(self, run: Callable[[], Any], picks: Sequence[int]) -> Path | None:
        draws = self.draws
        try:
            result = run()
        except TooUnlikely:
            return None
        except Exception as error:  # perhaps only because a draw is not the number that it seems
            raise Lost from error
        if draws.is_lost or draws.seeds or len(draws.picks) < len(picks):
            raise Lost
        return Path(draws.chance, draws.picks, draws.cards, result)

    def walk(
        self,
        run: Callable[[], Any],
        stacked: Sequence[int] | None = None,
        *,
        most: int,
        seconds: float,
    ) -> list[Path]:
        """Up to `most` paths. Their chances add up to 1 if there are no others."""
        deadline = time.process_time() + seconds
        waiting: list[tuple[float, tuple[int, ...]]] = [(-1.0, ())]
        paths: list[Path] = []
        left = left_before = 1.0
        for count in range(1, most + 1):
            if path := self.take(run, heapq.heappop(waiting)[1], stacked):
                paths.append(path)
                left -= path.chance
            picks = self.draws.picks
            for depth, so_far, chances in self.draws.forks:
                for option in range(picks[depth] + 1, len(chances)):
                    if chances[option]:
                        heapq.heappush(
                            waiting, (-so_far * chances[option], (*picks[:depth], option))
                        )
            if not waiting or left < NEGLIGIBLE:
                break
            if count % 16 == 0 and time.process_time() > deadline:
                break
            if count % _STRETCH == 0:
                if left * _STRETCH > 2 * most * (left_before - left):  # no end is in sight
                    break
                left_before = left
        # Code that keeps something between calls shows it when a path is taken twice running.
        if any(self.take(run, p.picks, stacked) != p for p in paths[-1:] + paths[:1] * 2):
            raise Lost
        return paths

    def repeat(
        self, run: Callable[[], Any], paths: Iterable[Path], stacked: Sequence[int] | None = None
    ) -> None:
        """Raises `Lost` unless the same draws, as real numbers too, give the same results."""
        for path in paths:
            if self.prove(run, path.picks, stacked) != path:
                raise Lost
