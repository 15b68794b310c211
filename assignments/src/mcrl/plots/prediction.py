"""Figures for the `prediction` assignment."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

from mcrl.envs import uniform_policy
from mcrl.mdp import MDP, Episode, State
from mcrl.plots.evaluation import start_value
from mcrl.plots.importance_sampling import random_walks
from mcrl.plots.support import exact

Table = Mapping[State, float]
Snapshot = tuple[Table, Table]
Estimator = Callable[[list[Episode], float], Table]

_TOTALS, _CARDS = range(12, 22), range(1, 11)
_MOST_STEPS = 500_000  # a student's world may have very long episodes
_ACES = ((1, "Usable ace", "tab:orange"), (0, "No usable ace", "tab:blue"))


def plot_surfaces(snapshots: Sequence[Snapshot], counts: Sequence[int]) -> None:
    """Your blackjack values after each number of hands, beside the exact ones."""
    columns = [
        (f"{count:,} hands", values) for count, (values, _) in zip(counts, snapshots, strict=True)
    ]
    columns.append(("exact", exact("prediction")["stick_on_20"]))
    figure = plt.figure(figsize=(4 * len(columns), 7.5))
    figure.suptitle("The value of sticking on 20")
    figure.subplots_adjust(left=0, right=0.95, bottom=0.05, top=0.91, wspace=0.05)
    cards, totals = np.meshgrid(_CARDS, _TOTALS)
    for row, (ace, name, _) in enumerate(_ACES):
        for column, (label, values) in enumerate(columns):
            place = row * len(columns) + column + 1
            axes: Any = figure.add_subplot(2, len(columns), place, projection="3d")
            axes.plot_surface(
                *(cards, totals, _grid(values, ace)),
                cmap="coolwarm_r",
                vmin=-1,
                vmax=1,
                edgecolor="0.25",
                linewidth=0.3,
            )
            axes.set(title=f"{name}, {label}", xlabel="Dealer shows", ylabel="Player's total")
            axes.set(zlabel="Value", zlim=(-1, 1), zticks=(-1, 0, 1), yticks=(12, 15, 18, 21))
            axes.set_xticks((1, 4, 7, 10), ("A", "4", "7", "10"))
            axes.set_box_aspect(None, zoom=0.88)
    plt.show()


def plot_errors(snapshots: Sequence[Snapshot], counts: Sequence[int]) -> None:
    """Each blackjack state's error against its own number of visits."""
    truth = exact("prediction")["stick_on_20"]
    _, axes = plt.subplots(figsize=(8, 4.5), layout="constrained")
    for index, (count, (values, visits)) in enumerate(zip(counts, snapshots, strict=True)):
        for ace, name, color in _ACES:
            seen = _grid(visits, ace)
            errors = abs(_grid(values, ace) - _grid(truth, ace))
            axes.scatter(
                *(seen[seen > 0], errors[seen > 0]),
                s=14,
                marker="o^s"[index % 3],
                color=color,
                alpha=0.6,
                label=f"{name}, {count:,} hands",
            )
    span = np.geomspace(1, max(snapshots[-1][1].values()), 2)
    axes.loglog(span, span**-0.5, "k--", label=r"$1/\sqrt{N}$, the largest standard error")
    axes.set(
        title="A state's error follows its own visits",
        xlabel="Hands that visit the state, N",
        ylabel="Distance from the exact value",
        ylim=(1e-4, 2),
    )
    axes.legend(loc="lower left", fontsize="small")
    plt.show()


def plot_bias(world: MDP, n_runs: int, first_visit: Estimator, every_visit: Estimator) -> None:
    """The mean estimate of the start's value over runs in `world`, with two standard errors."""
    (state,), counts = world.start, [1, 2, 4, 8, 16]
    runs: list[list[Episode]] = []
    steps = 0
    while len(runs) < 2 or (len(runs) < n_runs and steps < _MOST_STEPS):
        runs.append(random_walks(world, counts[-1], seed=len(runs)))
        steps += sum(map(len, runs[-1]))
    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for name, estimator in (("First-visit", first_visit), ("Every-visit", every_visit)):
        estimates = np.array(
            [[estimator(_copy(run[:n]), world.gamma)[state] for n in counts] for run in runs]
        )
        margins = 2 * estimates.std(axis=0, ddof=1) / np.sqrt(len(runs))
        axes.errorbar(counts, estimates.mean(axis=0), margins, marker="o", capsize=3, label=name)
    value = start_value(world, uniform_policy(world))
    axes.axhline(value, color="black", ls="--", label="Exact value")
    axes.set(
        title=f"Your world: the mean of {len(runs):,} runs, ± 2 standard errors",
        xlabel="Episodes",
        ylabel=f"Estimate of the value of {state!r}",
        xscale="log",
    )
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    axes.legend()
    plt.show()


def _grid(table: Table, ace: int) -> NDArray[np.float64]:
    return np.array([[table.get((t, card, ace), 0) for card in _CARDS] for t in _TOTALS], float)


def _copy(episodes: list[Episode]) -> list[Episode]:
    """An estimator may edit its input."""
    return [list(episode) for episode in episodes]
