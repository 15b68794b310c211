"""The racetrack's driver, and its routes beside the exact optimum's."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from mcrl.envs import BEND, CHICANE, deterministic_policy, racetrack, soften
from mcrl.envs.racing import Dynamics, Track
from mcrl.mdp import MDP, Policy, State
from mcrl.plots.control import filled
from mcrl.plots.evaluation import start_value
from mcrl.plots.support import exact

TRACKS = {"Bend": BEND, "Chicane": CHICANE}
_MARKS = {"#": "#a9cfa0", ".": "#f4f4f4", "S": "#f6d98b", "F": "#777777"}
_ENDLESS = 1000  # steps

Route = list[tuple[int, int]]


def driver(race: MDP, q: Mapping[State, Any], epsilon: float) -> Policy:
    """Mostly the first of the best actions of `q`, and otherwise any."""
    actions = {state: row.index(max(row)) for state, row in filled(q, race).items()}
    return soften(deterministic_policy(actions, race.n_actions), epsilon)


def slipless_routes(track: Track, move_car: Dynamics, policy: Policy) -> list[Route]:
    """From each start, the cells where the car stands until it finishes or crashes."""
    race = racetrack(track, move_car, slip=0)
    found = []
    for start in race.start:
        cars: list[Any] = [start]
        # A right car never stands still, so no route is longer than this.
        for _ in range(len(track) + len(track[0])):
            after = race.transitions[cars[-1]][int(np.argmax(policy[cars[-1]]))][0].next_state
            if after is None:
                cars.append(_nearest_finish(track, cars[-1]))
            if after is None or after in race.start:
                break
            cars.append(after)
        found.append([(car[0], car[1]) for car in cars])
    return found


def _nearest_finish(track: Track, car: Sequence[int]) -> tuple[int, int]:
    line = [(r, c) for r, row in enumerate(track) for c, mark in enumerate(row) if mark == "F"]
    return min(line, key=lambda cell: abs(cell[0] - car[0]) + abs(cell[1] - car[1]))


def tracks() -> None:
    """The tracks, with a key."""
    figure, row = plt.subplots(1, len(TRACKS), figsize=(9, 4.4), layout="constrained")
    for axes, (name, track) in zip(row, TRACKS.items(), strict=True):
        _draw(axes, track, [], name)
    figure.legend(handles=_key(), loc="outside lower center", ncols=len(_MARKS))
    plt.show()


def _key() -> list[Artist]:
    kinds = zip(_MARKS.items(), ("grass", "road", "start", "finish"), strict=True)
    return [Patch(fc=colour, ec="grey", label=f"{kind} ({mark})") for (mark, colour), kind in kinds]


def routes(learned: Mapping[str, Mapping[State, Any]], move_car: Dynamics) -> None:
    """For each track, the greedy routes of the learned Q and those of an optimal policy."""
    figure, rows = plt.subplots(
        len(learned), 2, figsize=(9, 8), layout="constrained", squeeze=False
    )
    for (name, q), (left, right) in zip(learned.items(), rows, strict=True):
        track, best = TRACKS[name], exact("advanced")["races"][name]
        race = racetrack(track, move_car)
        # A trace of exploring ends every race, even for a driver that would crash for ever.
        steps = -start_value(race, driver(race, q, 1e-7))
        length = f"{steps:.2f}" if steps < _ENDLESS else f"over {_ENDLESS:,}"
        yours = slipless_routes(track, move_car, driver(race, q, 0))
        _draw(left, track, yours, f"{name}, yours: {length} steps on average")
        _draw(
            right, track, best["routes"], f"{name}, optimal: {best['steps']:.2f} steps on average"
        )
    marks = [
        Line2D([], [], color="C0", marker="o", markersize=4, label="a route"),
        Line2D([], [], color="C0", marker="x", linestyle="", label="a crash"),
    ]
    figure.legend(handles=[*_key(), *marks], loc="outside lower center", ncols=6)
    plt.show()


def _draw(axes: Axes, track: Track, drawn: Sequence[Route], title: str) -> None:
    kinds = [[list(_MARKS).index(mark) for mark in row] for row in track]
    axes.imshow(kinds, cmap=ListedColormap(list(_MARKS.values())), vmin=0, vmax=len(_MARKS) - 1)
    for number, route in enumerate(drawn):
        rows, columns = np.transpose(route) + 0.1 * (number - 1)  # so that shared parts show
        (line,) = axes.plot(columns, rows, marker="o", markersize=4)
        if track[route[-1][0]][route[-1][1]] != "F":
            axes.plot(columns[-1], rows[-1], "x", markersize=14, color=line.get_color())
    axes.set(title=title, xlabel="Column", ylabel="Row")
