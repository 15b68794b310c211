"""Figures for the `off_policy` assignment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from mcrl.envs import corner_grid, corner_grid_policy, wall_grid, wall_grid_policy
from mcrl.mdp import MDP, Episode, Policy, State
from mcrl.plots.support import exact, row_of

ByState = Mapping[State, Any]
Values = dict[State, float]
ByGridAndEstimator = Mapping[str, Mapping[str, ByState]]
ARROWS = "↑↓←→"


class Grid(NamedTuple):
    mdp: MDP
    target: Policy
    values: dict[State, float]


def grids() -> dict[str, Grid]:
    """Both grids by name, each with its optimal target and that target's exact values."""
    problems = {
        "Corner grid": (corner_grid(), corner_grid_policy()),
        "Wall grid": (wall_grid(), wall_grid_policy(0.0)),
    }
    return {
        name: Grid(mdp, target, {state: known["value"] for state, known in _exact(name).items()})
        for name, (mdp, target) in problems.items()
    }


def estimates(grid: Grid, episodes: Sequence[Episode]) -> tuple[Values, Values]:
    """First-visit V by ordinary and by weighted IS, from episodes of the uniform behavior.

    This is a short cut that holds only where the world and the target are both deterministic.
    """
    visits: Counter[State] = Counter()
    weights: Counter[State] = Counter()
    for episode in episodes:
        states = [state for state, _, _ in episode]
        visits.update(set(states))
        for length, (state, action, _) in enumerate(reversed(episode), 1):
            if not grid.target[state][action]:
                break
            if states.index(state) == len(states) - length:
                weights[state] += grid.mdp.n_actions**length
    ordinary = {state: grid.values[state] * weights[state] / n for state, n in visits.items()}
    return ordinary, {state: grid.values[state] * bool(weights[state]) for state in visits}


def worst_states() -> None:
    """The exact error of the worst state at each distance, on scales that show the ranking."""
    _, rows = plt.subplots(2, 2, figsize=(11, 6.5), layout="constrained")
    for row, grid in zip(rows, grids(), strict=True):
        known = _exact(grid).values()
        distances = sorted({facts["distance"] for facts in known})
        for axes, estimator in zip(row, ("ordinary", "weighted"), strict=True):
            for place, count in enumerate((10, 100, 1000)):
                index = _exact("counts").index(count)
                errors = np.array(
                    [
                        max(f["mse"][estimator][index] for f in known if f["distance"] == distance)
                        for distance in distances
                    ]
                )
                axes.bar(
                    np.add(distances, 0.28 * (place - 1)),
                    errors / errors.max(),
                    width=0.28,
                    label=f"{count:,} episodes",
                )
            axes.set(title=f"{grid}, {estimator} IS", xlabel="Distance", xticks=distances)
            axes.set(ylabel="Exact MSE / the worst state's")
    rows[0][0].legend()
    plt.show()


def mse_curves(errors: ByGridAndEstimator, checkpoints: Sequence[int]) -> None:
    """Each state's measured errors as dots on its exact curve, colored by its distance."""
    figure, rows = plt.subplots(len(errors), 2, figsize=(11, 7.5), layout="constrained")
    for row, (grid, by_estimator) in zip(rows, errors.items(), strict=True):
        for axes, (estimator, curves) in zip(row, by_estimator.items(), strict=True):
            for state, known in _exact(grid).items():
                color, label = f"C{known['distance'] - 1}", f"distance {known['distance']}"
                axes.plot(_exact("counts"), known["mse"][estimator], color=color, lw=1, label=label)
                axes.plot(checkpoints, curves[state], "o", color=color, ms=4, alpha=0.7)
            axes.set_yscale("log")
            if estimator == "weighted":  # its error reaches exactly 0
                axes.set_yscale("symlog", linthresh=0.01, linscale=0.4)
                axes.set_ylim(-0.002, 150)
            axes.set(title=f"{grid}, {estimator} IS", xscale="log", xlabel="Episodes")
            axes.set_ylabel("Mean squared error")
    lines, labels = rows[-1][0].get_legend_handles_labels()
    names, handles = zip(*sorted(dict(zip(labels, lines, strict=True)).items()), strict=True)
    title = "Each state has an exact line; the dots are yours"
    figure.legend(handles, names, loc="outside upper center", ncols=len(names), title=title)
    plt.show()


def variances(spreads: ByGridAndEstimator, n_episodes: int) -> None:
    """Each state's variance across runs of `n_episodes`, beside the exact one."""
    _, panels = plt.subplots(1, len(spreads), figsize=(11, 4.2), layout="constrained")
    log_counts = np.log(_exact("counts"))
    for axes, (grid, by_estimator) in zip(panels, spreads.items(), strict=True):
        known = _exact(grid)
        distances = np.array([facts["distance"] for facts in known.values()])
        styles = ((-0.14, "tab:orange"), (0.14, "tab:green"))
        for (name, measured), (shift, color) in zip(by_estimator.items(), styles, strict=True):
            truth = [
                np.exp(np.interp(np.log(n_episodes), log_counts, np.log(facts["variance"][name])))
                for facts in known.values()
            ]
            x, yours = distances + shift, [measured[state] for state in known]
            axes.plot(x, truth, "_", color=color, ms=18, mew=2, label=f"{name}, exact")
            axes.plot(x, yours, "o", color=color, ms=4, alpha=0.6, label=f"{name}, yours")
        axes.set(title=grid, xlabel="Distance", xticks=np.unique(distances), yscale="log")
        axes.set_ylabel(f"Variance of an estimate from {n_episodes:,} episodes")
    panels[0].legend()
    plt.show()


def control_progress(learned: Mapping[float, Sequence[ByState]], sizes: Sequence[int]) -> None:
    """For each q0, how the greedy policy on the corner grid improves, and where it ends."""
    _, (curve, *maps) = plt.subplots(1, 1 + len(learned), figsize=(12, 4), layout="constrained")
    optimal = _exact("corner_actions")
    for axes, (q0, tables) in zip(maps, learned.items(), strict=True):
        right = [
            sum(_greedy(q, state, q0)[1] <= set(best) for state, best in optimal.items())
            for q in tables
        ]
        curve.semilogx(sizes, right, "o-", label=f"q0 = {q0:g}")
        _draw_greedy(axes, tables[-1], q0)
        axes.set_title(f"q0 = {q0:g}, after {sizes[-1]:,} episodes")
    curve.axhline(len(optimal), color="black", linestyle="--", label="all states")
    curve.set(xlabel="Episodes", ylabel="States whose greedy actions are all optimal")
    curve.minorticks_off()
    curve.legend(loc="center right")
    plt.show()


def _greedy(q: ByState, state: State, q0: float) -> tuple[float, set[int]]:
    """A state's best value, and the actions that have it."""
    values = row_of(q, state, len(ARROWS), q0)
    return max(values), {action for action, value in enumerate(values) if value == max(values)}


def _draw_greedy(axes: Axes, q: ByState, q0: float) -> None:
    colors = np.full((4, 4, 3), 0.6)
    for state, known in _exact("Corner grid").items():
        value, actions = _greedy(q, state, q0)
        is_optimal = actions <= set(_exact("corner_actions")[state])
        colors[state] = (0.8, 0.92, 0.8) if is_optimal else (0.98, 0.85, 0.82)
        arrows = "".join(ARROWS[action] for action in sorted(actions))
        text = f"{arrows}\n{value:.1f} ({known['value']:.0f})"
        axes.text(state[1], state[0], text, ha="center", va="center", fontsize=9)
    axes.imshow(colors)
    key = "Greedy actions, green if optimal\nmax Q (exact V*)"
    axes.set(xticks=range(4), yticks=range(4), xlabel=f"Column\n{key}", ylabel="Row")


def _exact(name: str) -> Any:
    return exact("off_policy")[name]
