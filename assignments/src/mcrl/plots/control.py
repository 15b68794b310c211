"""The figures of `control`: what exploring costs, and blackjack's boundary as it is learned."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from mcrl.envs import TableEnv, blackjack, deterministic_policy, wall_grid
from mcrl.envs.table import StepResult
from mcrl.mdp import MDP, Episode, Policy, State
from mcrl.plots.evaluation import start_value
from mcrl.plots.support import exact, progress, row_of

Table = dict[State, list[float]]
_SUMS, _CARDS = range(12, 22), range(1, 11)
_STICK_COLOUR, _HIT_COLOUR = "#dbe9f6", "#fdd9b0"


class Logbook(TableEnv):
    """An environment that keeps its finished `episodes`, and shows the progress to `n_episodes`."""

    def __init__(self, mdp: MDP, n_episodes: int, seed: int | None = None) -> None:
        super().__init__(mdp, seed=seed)
        self.episodes: list[Episode] = []
        self._episode: Episode = []
        self._progress = progress(range(n_episodes), "Episodes")
        next(self._progress)

    def step(self, action: int) -> StepResult:
        if not self._steps:
            self._episode = []
        state, result = self._state, super().step(action)
        self._episode.append((state, int(action), result[1]))
        if result[2]:
            self.episodes.append(self._episode)
            next(self._progress, None)
        return result


def filled(q: Mapping[State, Any], mdp: MDP) -> Table:
    """`q` with a list for every state of `mdp`, and 0 for whatever it leaves out."""
    return {state: row_of(q, state, mdp.n_actions) for state in mdp.states}


def price_of_exploring(learned: Sequence[tuple[float, Policy]]) -> None:
    """The exact value of each (ε, policy) on the wall grid, under the best ε-soft policy's."""
    best, grid = exact("control")["best_soft_values"], wall_grid()
    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    axes.axhline(best[0], color="grey", linestyle=":", label="optimal policy")
    axes.plot(list(best), list(best.values()), color="black", label="best ε-soft policy")
    values = [start_value(grid, policy) for _, policy in learned]
    axes.scatter([eps for eps, _ in learned], values, alpha=0.6, zorder=3, label="your runs")
    axes.set(xlabel="ε", ylabel="exact value of the start", title="What exploring costs")
    axes.legend()
    plt.show()


def _greedy(q: Table) -> dict[State, int]:
    return {state: int(np.argmax(row)) for state, row in q.items()}


def _mistakes(actions: Mapping[State, int]) -> list[Any]:
    advantage = exact("control")["hit_advantage"]
    return [state for state, action in actions.items() if action != (advantage[state] > 0)]


def boundaries(history: Mapping[int, Table], threshold: Callable[[Table, int, int], int]) -> None:
    """The greedy actions and the boundary at three moments of `history`, with the exact one."""
    advantage, last = exact("control")["hit_advantage"], max(history)
    moments = sorted({min(history, key=lambda k: abs(k - last / part)) for part in (50, 5, 1)})
    figure, grid = plt.subplots(
        2, len(moments), figsize=(11, 7), squeeze=False, layout="constrained"
    )
    edges, colours = np.arange(0.5, 11), ListedColormap([_STICK_COLOUR, _HIT_COLOUR])
    for row, ace in zip(grid, (1, 0), strict=True):
        best = [11.5 + sum(advantage[total, card, ace] > 0 for total in _SUMS) for card in _CARDS]
        for axes, moment in zip(row, moments, strict=True):
            actions = _greedy(history[moment])
            cells = [[actions[total, card, ace] for card in _CARDS] for total in _SUMS]
            axes.pcolormesh(edges, edges + 11, cells, cmap=colours, vmin=0, vmax=1)
            yours = [threshold(history[moment], card, ace) - 0.5 for card in _CARDS]
            axes.stairs(yours, edges, baseline=None, color="C0", lw=4, label="your boundary")
            axes.stairs(best, edges, baseline=None, color="black", ls="--", label="exact boundary")
            wrong = [state for state in _mistakes(actions) if state[2] == ace]
            cards, totals = [state[1] for state in wrong], [state[0] for state in wrong]
            axes.scatter(cards, totals, marker="x", color="C3", label="not the best action")
            axes.set_title(f"{moment:,} episodes, {'usable' if ace else 'no usable'} ace")
            axes.set(xlabel="dealer's card", ylabel="your sum", yticks=_SUMS, ylim=(11.4, 21.6))
            axes.set_xticks(_CARDS, ["A", *map(str, _CARDS[1:])])
    key = [Patch(color=_STICK_COLOUR, label="stick"), Patch(color=_HIT_COLOUR, label="hit")]
    lines, _ = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles=key + lines, loc="outside lower center", ncols=5)
    plt.show()


def regret_over_time(history: Mapping[int, Table]) -> None:
    """The greedy policy's exact regret at each moment, and the gaps of the states it gets wrong."""
    known, cards = exact("control"), blackjack()
    greedy = {moment: _greedy(q) for moment, q in history.items()}
    regrets = [
        known["blackjack_value"] - start_value(cards, deterministic_policy(actions, 2))
        for actions in greedy.values()
    ]
    _, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    left.semilogx(list(greedy), regrets, marker="o")
    left.set_yscale("symlog", linthresh=1e-4, linscale=0.3)  # a lucky run reaches 0
    left.set(xlabel="episodes", ylabel="reward lost in a game", title="Exact regret")
    for moment, actions in greedy.items():
        gaps = [abs(known["hit_advantage"][state]) for state in _mistakes(actions)]
        right.loglog([moment] * len(gaps), gaps, "x", color="C3", alpha=0.6)
    right.set(
        xscale="log",
        xlim=left.get_xlim(),
        xlabel="episodes",
        ylabel="exact gap between the two actions",
        title="Each state whose greedy action is wrong",
    )
    plt.show()
